/* SPDX-License-Identifier: GPL-2.0 */
/* ktpool/worker.c and ktpool/spawn.c: a worker from its birth to its exit. */

/* Part of a step. */
inline lane_ended(l)
{
	manager_due = manager_due || (state != RUNNING && !load[l])
}

/* Part of a step, which takes the lock. */
inline run_finish()
{
	locked[lane[me]] = true; load[lane[me]]--; unfinished--; lane_ended(lane[me]);
	if
	:: lanes > 1 && !count[lane[me]] && size < MAX_SIZE && broken != NO_FREE_SEARCHER ->
		start_searching()
	:: else
	fi
}

/* It starts with a task just taken, and ends with the lane locked again. */
inline run_task()
{
	if
	:: atomic { was_searching && broken == NO_HAND_ON -> locked[lane[me]] = false }
	:: !was_searching || broken != NO_HAND_ON -> lane_unlock(lane[me])
	fi;
	/* The rest of ktpool_end_search() */
	if
	:: atomic {
		was_searching && lanes > 1 && size < MAX_SIZE && !nr_idle &&
		broken != NO_GROWTH_RECHECK -> was_searching = false
	   };
		grow()
	:: atomic { else -> was_searching = false }
	fi;
	if
	:: atomic { !released -> blocked++ };
end_blocked:	atomic { released && !locked[lane[me]] -> blocked--; run_finish() }
	:: atomic { !locked[lane[me]] -> run_finish() }
	fi
}

/*
 * It may have chores whenever it has locked its lane. To stand back is to stay a
 * searcher with the lock released, for a time that ends by itself.
 */
inline do_chores()
{
	atomic { start_searching(); locked[lane[me]] = false };
	if
	:: lanes > 1 && HAS_WORK(OTHER(lane[me])) -> change_lane()	/* ktpool_rebalance() */
	:: true								/* ktpool_stand_back() */
	fi
}

inline lock_and_search()
{
	atomic { lock(lane[me]); start_searching(); stays = false }
}

inline work()
{
	lock_and_search();
holding:
	do
	:: do_chores(); lock_and_search()
	:: atomic {
		/* ktpool_dequeue(). An else here would also yield to the chores. */
		if :: !count[lane[me]] -> intake_collect(lane[me]) :: count[lane[me]] fi;
		if
		:: CAN_TAKE -> count[lane[me]]--; was_searching = is_searching[me]; stop_searching()
		:: else -> start_searching(); locked[lane[me]] = false; goto idling
		fi
	   };
		run_task()
	od;
idling:	idle();
	if :: stays -> lock_and_search(); goto holding :: !stays fi
}

#define IS_NEXT		(unborn && (me == 0 || has_thread[0]))
#define IS_NEEDED	(state == RUNNING || (state == SHUTDOWN && size <= LOAD))

/* A thread after another, as ktpool_spawn_one() makes them. */
proctype worker(byte me)
{
	byte l, t;
	bool stays, was_searching;

	if :: has_thread[me] -> goto working :: else fi;
end:	do
	:: atomic { IS_NEXT && IS_NEEDED -> unborn--; has_thread[me] = true };
		live++;
		if :: broken != NO_STARTING_KICK -> kick_all() :: else fi;
working:	lane[me] = HOME;
		work();
		if :: broken != NO_PARTING_KICK -> kick_all() :: else fi;
		atomic { has_thread[me] = false; manager_due = state != RUNNING; lane[me] = 0 }
	:: atomic { IS_NEXT && !IS_NEEDED -> size--; unborn--; has_thread[me] = true };
		kick_all();
		atomic { has_thread[me] = false; manager_due = true }
	od
}
