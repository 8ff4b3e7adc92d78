/* SPDX-License-Identifier: GPL-2.0 */
/* A worker's life: thread.c, loop.c, and its own half of idle.c. */

#define FLOOR	(state == RUNNING -> (core_timeout -> 0 : core_size) : !drained)

inline turn_to(to)
{
	lane_of[me] = to;
	set_duty(me, CALLED);
	need[to] = CONTENT
}

/* Not executable unless a lane needs a worker. */
inline turn_to_neediest()
{
	if
	:: need[0] && need[0] >= need[1] -> turn_to(0)
	:: need[1] && need[1] >= need[0] -> turn_to(1)
	fi
}

inline end_run()
{
	unfinished--;
	tickets[l]--;
	if
	:: !tickets[l] -> defer_manager()
	:: else
	fi
}

/* The task may block. */
inline start_next()
{
	queue[l]--;
	moved[l] = ticking[l];
	may_pause()
}

/* Go onto the idle list of lane @l, or else to a lane that needs a worker. */
inline rest()
{
	if
	:: d_step { offered[l] || broken == NO_OFFER_CHECK -> idle_on[me] = l; unlock(l) }
	:: !offered[l] && broken != NO_OFFER_CHECK ->
		atomic {
			need[l] = CONTENT;
			if
			:: need[1 - l] && broken != NO_NEED_CHECK -> turn_to_neediest()
			:: else -> idle_on[me] = l; offered[l] = true
			fi;
			unlock(l)
		}
	fi
}

proctype worker(byte me)
{
	DISPATCHER;
	byte l;

	/* Of the workers that have no thread, the first gets one. */
wanted_yet:
	atomic {
		wanted && (me < 1 || has_thread[0]) && (me < 2 || has_thread[1]) ->
		wanted--;
		has_thread[me] = true
	};
	atomic {
		if
		:: turn_to_neediest()
		:: !need[0] && !need[1] -> turn_to(0)
		:: !need[0] && !need[1] && lanes > 1 -> turn_to(1)
		fi
	};
	live++;
	if
	:: broken != NO_NEXT_GROWTH -> grow()
	:: else
	fi;

	/*
	 * The quick step is only a choice, since the run may have been timed. It is open
	 * even if a lane is starved, since the look at that is unlocked and may be stale.
	 */
step:
	do
	:: atomic {
		RESUMED && duty[me] == BUSY && queue[l] && held[l] != BOTH ->
		end_run();
		start_next()
	   }
	:: atomic {
		RESUMED && duty[me] == BUSY && inbox[l] && MAY_LOCK(l) ->
		lock_head(l);
		end_run();
		start_next();
		unlock(l)
	   }
	:: atomic {
		RESUMED && MAY_LOCK(lane_of[me]) ->
		l = lane_of[me];
		lock_head(l);
		if
		:: duty[me] == BUSY ->
			end_run();
			if
			:: need[l] == STARVED -> need[l] = SHORT
			:: need[1 - l] == STARVED ->
				set_duty(me, IDLE);
				turn_to(1 - l);
				goto dispatch
			:: else
			fi
		:: else
		fi;
		if
		:: BACKLOG(l) ->
			start_next();
			set_duty(me, BUSY);
			if
			:: broken == NO_HAND_ON -> unlock(l); goto step
			:: else -> goto dispatch
			fi
		/* A poll only reads, and may end at any time. */
		:: !BACKLOG(l) && searching[l] == (duty[me] == SEARCHING) ->
			set_duty(me, SEARCHING);
			goto dispatch
		:: !BACKLOG(l) ->
			if
			:: ticking[l] && !tickets[l] -> ticking[l] = false; moved[l] = false
			:: skip
			fi;
			set_duty(me, IDLE);
			break
		fi
	   }
	od;
	rest();

	/* The keep-alive may be over whenever the worker looks, or never. */
sleep:
	atomic {
		!asleep[me] ->
		if
		:: duty[me] != IDLE -> goto step
		:: duty[me] == IDLE && (live <= FLOOR || state == RUNNING) ->
			asleep[me] = true;
			goto sleep
		:: duty[me] == IDLE && live > FLOOR
		fi
	};
	atomic {
		if
		:: (idle_on[me] != NONE || broken == NO_RETIRE_CHECK) && live > FLOOR ->
			idle_on[me] = NONE;
			live--;
			size--;
			has_thread[me] = false;
			lane_of[me] = 0;
			l = 0;
			defer_manager();
			goto wanted_yet
		:: else -> goto sleep
		fi
	};

dispatch:
	dispatch_and_unlock(l);
	goto step
}
