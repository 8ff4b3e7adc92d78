/* SPDX-License-Identifier: GPL-2.0 */
/* ktpool/idle.c. These use the variables of worker(). */

#define HOME		(me % homes)
#define ASLEEP		(idle_on[me] != NO_LANE)
#define FLOOR		(state == RUNNING -> (core_timeout -> 0 : core) : \
			 (state == SHUTDOWN && !drained))
#define CAN_TAKE	(count[lane[me]] && MAY_START)

/* Sets l to a lane that has work, or to NO_LANE. */
inline find_work()
{
	if
	:: atomic { HAS_WORK(HOME) -> l = (MAY_START -> HOME : NO_LANE) }
	:: atomic { !HAS_WORK(HOME) && lanes == 1 -> l = NO_LANE }
	:: !HAS_WORK(HOME) && lanes > 1 ->
		l = (HAS_WORK(OTHER(HOME)) && MAY_START -> OTHER(HOME) : NO_LANE)
	fi
}

/* To the other one. */
inline change_lane()
{
	atomic { lock(lane[me]); stop_searching() };
	if
	:: atomic { broken == NO_LANE_HAND_ON -> locked[lane[me]] = false }
	:: broken != NO_LANE_HAND_ON -> lane_unlock(lane[me])
	fi;
	lane[me] = OTHER(lane[me])
}

/* Sets stays, unless the keep-alive ran out. */
inline sleep()
{
	do
	:: find_work();
		atomic {
			stays = !ASLEEP || (l != NO_LANE && broken != NO_LAST_LOOK); l = 0;
			if
			:: stays || live > FLOOR -> break
			:: !stays && (live <= FLOOR || state == RUNNING)
			fi
		};
end_asleep:	if
		:: atomic { !ASLEEP -> stays = true; break }
		:: atomic { ASLEEP && nudged[me] -> nudged[me] = false }
		fi
	od
}

/* It starts with the lane locked and leaves it unlocked. Sets stays, unless it retired. */
inline retire()
{
	atomic {
		intake_close(lane[me]);
		stays = CAN_TAKE || live <= FLOOR;
		size = size - !stays; live = live - !stays;
		locked[lane[me]] = false
	}
}

inline unlist_self()
{
	ASLEEP && !locked[lane[me]] -> idle_on[me] = NO_LANE; nr_idle--; nudged[me] = false
}

/* It starts with the lane locked and the search ended. Sets stays, unless it retired. */
inline rest()
{
	if
	:: atomic {
		CAN_TAKE && broken != NO_LOCKED_LOOK ->
		start_searching(); locked[lane[me]] = false; stays = true
	   }
	:: atomic {
		!CAN_TAKE || broken == NO_LOCKED_LOOK ->
		idle_on[me] = lane[me]; nr_idle++; locked[lane[me]] = false
	   };
		sleep();
		if
		:: atomic {
			!ASLEEP -> nudged[me] = false;
			if
			:: !stays && broken == NO_RETIRE_CHECK -> size--; live--
			:: else -> stays = true
			fi
		   }
		:: atomic {
			unlist_self();
			if :: stays -> goto rested :: else -> locked[lane[me]] = true fi
		   };
			retire()
		fi
	fi;
rested:
}

/* It starts as a searcher, with the lane unlocked. One look stands for the poll. */
inline idle()
{
	find_work();
	if
	:: atomic { l == lane[me] -> l = 0; stays = true }
	:: atomic { l == NO_LANE && lane[me] == HOME -> l = 0 }
	:: atomic { else -> stays = l != NO_LANE; l = 0 };
		change_lane()
	fi;
	if
	:: stays
	:: atomic { !stays && !locked[lane[me]] -> lock(lane[me]); stop_searching() };
		rest()
	fi
}
