/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of how a pool with an unbounded queue submits, searches, sleeps,
 * wakes, retires and shuts down. An inline or a process is named after the
 * function in ktpool/ that it stands for. Memory is sequentially consistent, and
 * each atomic block is one step.
 *
 * Any task may block and any keep-alive may be endless, so nothing comes to the
 * rescue of a lost wake-up. When no process can move, init checks that:
 *
 * - no task waits while a worker is free, or while the pool owes it a worker;
 * - once the blocked tasks go on, each accepted task has ended;
 * - after a shutdown, the pool has terminated.
 *
 * The verifier takes its parameters from the environment; see configure().
 */

#define WORKERS		2	/* max_size */
#define NO_LANE		2

#define RUNNING		0
#define SHUTDOWN	1
#define STOP		2
#define TERMINATED	3

/* Values of BROKEN. Each takes one step out of the protocol. */
#define NO_BARRIER		1	/* a submit reads nr_idle before it queues */
#define NO_LAST_LOOK		2	/* a worker sleeps without a look at the other lanes */
#define NO_HAND_ON		3	/* a searcher that takes a task wakes no other */
#define NO_SECOND_TRY		4	/* a waker that finds nobody does not start over */
#define NO_PARTING_KICK		5	/* a worker retires without a look at the lanes */
#define NO_RETIRE_CHECK		6	/* a worker retires although it has been called */
#define NO_GROWTH_RECHECK	7	/* a free worker turns busy, and nobody grows the pool */
#define NO_FINAL_NUDGE		8	/* the last worker is not told that all is done */
#define NO_LOCKED_LOOK		9	/* a searcher goes idle although its own lane has a task */

hidden byte lanes, core, core_timeout, eager, prestart, submitters, tasks_each, closing, broken;

/* The pool */
byte state, size, unborn, starting, threads, nr_idle;
bool drained, manager_due;

/* Its lanes */
bool locked[2];
byte count[2], load[2], searching[2];

/* Its workers */
byte lane[WORKERS], idle_on[WORKERS] = NO_LANE;
bool is_searching[WORKERS], woken[WORKERS];

/* The observer */
byte unfinished, blocked, submitting;
bool released;

#define min(a, b)	((a) < (b) -> (a) : (b))
#define OTHER(l)	((l + 1) % lanes)
#define HOME		(me % lanes)
#define ASLEEP		(idle_on[me] != NO_LANE)
#define LOAD		(load[0] + load[1])
#define MAY_START	(state <= SHUTDOWN)
#define LEAST		(core -> core : 1)
#define FLOOR		(state == RUNNING -> (core_timeout -> 0 : core) : \
			 (state == SHUTDOWN && !drained))
#define SIZE_WANTED	(LOAD <= size -> size : \
			 (eager && !starting -> size + 1 : min(LOAD, LEAST)))
#define LACKS(l)	(searching[l] < min(count[l], lanes))
#define NEEDS_KICK(l)	(LACKS(l) && (nr_idle || size < WORKERS))

inline lock(l)
{
	!locked[l] -> locked[l] = true
}

inline add_worker(limit)
{
	if
	:: state <= SHUTDOWN && size < min(limit, WORKERS) -> size++; unborn++; starting++
	:: else
	fi
}

inline grow()
{
	atomic { t = SIZE_WANTED };
	atomic { add_worker(t); t = 0 }
}

/* Sets t to 1 + the worker that it called, if there is one. Any idle one may be the latest. */
inline wake_from(from, l)
{
	atomic {
		if
		:: !locked[from] && idle_on[0] == from -> t = 1
		:: !locked[from] && idle_on[1] == from -> t = 2
		:: idle_on[0] != from && idle_on[1] != from
		fi;
		if
		:: t -> lane[t - 1] = l; is_searching[t - 1] = true;
			idle_on[t - 1] = NO_LANE; nr_idle--
		:: else
		fi
	}
}

inline wake_for(l)
{
	if
	:: wake_from(0, l); if :: !t && lanes > 1 -> wake_from(1, l) :: else fi
	:: lanes > 1 -> wake_from(1, l); if :: !t -> wake_from(0, l) :: else fi
	fi
}

/* With ktpool_kick_and_unlock() and ktpool_find_searcher(). */
inline lane_unlock(l)
{
	do
	:: atomic { !NEEDS_KICK(l) -> locked[l] = false; break }
	:: atomic { NEEDS_KICK(l) && !nr_idle -> t = !searching[l]; locked[l] = false };
		if :: t -> grow() :: else fi;
		break
	:: atomic { NEEDS_KICK(l) && nr_idle -> searching[l]++; locked[l] = false };
		wake_for(l);
		if
		:: atomic { t -> woken[t - 1] = true; t = 0; break }
		:: atomic { !t && !locked[l] -> locked[l] = true; searching[l]-- }
		fi;
		if
		:: atomic { broken == NO_SECOND_TRY -> locked[l] = false; break }
		:: else
		fi
	od
}

inline kick_all()
{
	do
	:: atomic { l < lanes && !locked[l] -> locked[l] = true };
		lane_unlock(l);
		l++
	:: atomic { l == lanes -> l = 0; break }
	od
}

inline nudge_workers()
{
	woken[0] = woken[0] || idle_on[0] != NO_LANE;
	woken[1] = woken[1] || idle_on[1] != NO_LANE
}

inline lane_ended(l)
{
	manager_due = manager_due || (state != RUNNING && !load[l])
}

proctype execute()
{
	byte l, t, left = tasks_each;
	bool none_idle;

	do
	:: atomic {
		left ->
		if :: true :: lanes > 1 -> l = 1 fi;
		lock(l);
		none_idle = broken == NO_BARRIER && !nr_idle;
		if
		:: state == RUNNING -> add_worker(core); left--; t = 1
		:: else -> left = 0
		fi
	   };
		atomic { if :: t -> load[l]++; count[l]++; unfinished++; t = 0 :: else fi };
		if
		:: atomic { none_idle && size == WORKERS -> locked[l] = false }
		:: else -> lane_unlock(l)
		fi;
		l = 0
	:: atomic { !left -> submitting--; break }
	od
}

inline set_searching(on)
{
	searching[lane[me]] = searching[lane[me]] + on - is_searching[me];
	is_searching[me] = on
}

/* Sets l to a lane that has work, or to NO_LANE. */
inline find_work()
{
	if
	:: atomic { count[HOME] -> l = (MAY_START -> HOME : NO_LANE) }
	:: !count[HOME] -> l = (count[OTHER(HOME)] && MAY_START -> OTHER(HOME) : NO_LANE)
	fi
}

/* To l, which it clears. */
inline change_lane()
{
	if
	:: atomic { l == lane[me] -> l = 0 }
	:: atomic { l != lane[me] && !locked[lane[me]] -> locked[lane[me]] = true; set_searching(0) };
		lane_unlock(lane[me]);
		atomic { lane[me] = l; l = 0 }
	fi
}

/* Sets stays, unless the keep-alive ran out. */
inline sleep()
{
	do
	:: woken[me] = false;
		if
		:: broken == NO_LAST_LOOK -> l = NO_LANE
		:: else -> find_work()
		fi;
		atomic {
			stays = !ASLEEP || l != NO_LANE; l = 0;
			if
			:: stays || size > FLOOR -> woken[me] = false; break
			:: !stays && (size <= FLOOR || state == RUNNING)
			fi
		};
end_asleep:	woken[me]
	od
}

/* With ktpool_retire(). It starts with the lane locked, and clears stays if it retired. */
inline rest()
{
	atomic {
		set_searching(0); idle_on[me] = lane[me]; nr_idle++; locked[lane[me]] = false
	};
	sleep();
	atomic {
		if
		:: !ASLEEP && (stays || broken != NO_RETIRE_CHECK) -> stays = true
		:: !ASLEEP && !stays && broken == NO_RETIRE_CHECK -> size--
		:: ASLEEP && !locked[lane[me]] ->
			idle_on[me] = NO_LANE; nr_idle--; locked[lane[me]] = true; t = 1
		fi
	};
	if
	:: atomic {
		t -> stays = stays || (count[lane[me]] && MAY_START) || size <= FLOOR;
		size = size - !stays; locked[lane[me]] = false; t = 0
	   }
	:: else
	fi
}

/* It starts with the lane locked. */
inline idle()
{
	atomic { set_searching(1); locked[lane[me]] = false };
	find_work();
	atomic { stays = l != NO_LANE; l = (stays -> l : HOME) };
	change_lane();
	if
	:: atomic { !stays && !locked[lane[me]] ->
		stays = count[lane[me]] && MAY_START && broken != NO_LOCKED_LOOK;
		locked[lane[me]] = !stays };
		if :: !stays -> rest() :: else fi
	:: stays
	fi
}

/* It starts with the lane locked. */
inline take_and_run()
{
	atomic { count[lane[me]]--; set_searching(0) };
	if
	:: atomic { broken == NO_HAND_ON -> locked[lane[me]] = false }
	:: else -> lane_unlock(lane[me])
	fi;
	if
	:: was_free && lanes > 1 && size < WORKERS && !nr_idle && broken != NO_GROWTH_RECHECK ->
		grow()
	:: else
	fi;
	if
	:: atomic { !released -> blocked++ };
end_blocked:	atomic { released && !locked[lane[me]] -> blocked--; locked[lane[me]] = true }
	:: atomic { lock(lane[me]) }
	fi;
	atomic { load[lane[me]]--; unfinished--; was_free = false; lane_ended(lane[me]) };
	/* ktpool_rebalance() */
	if
	:: atomic { lanes > 1 -> locked[lane[me]] = false };
		l = (count[OTHER(lane[me])] -> OTHER(lane[me]) : lane[me]);
		change_lane();
		atomic { lock(lane[me]) }
	:: true
	fi
}

inline work()
{
	atomic { lock(lane[me]); was_free = true };
	do
	:: count[lane[me]] && MAY_START -> take_and_run()
	:: else ->
		idle();
		if
		:: atomic { stays && !locked[lane[me]] ->
			locked[lane[me]] = true; was_free = true; stays = false }
		:: !stays -> break
		fi
	od
}

/* A thread after another, as ktpool_spawn_one() makes them. */
proctype worker(byte me)
{
	byte l, t;
	bool stays, was_free;

end:	do
	:: atomic { unborn && (state == RUNNING || (MAY_START && size <= LOAD)) ->
		unborn--; threads++; lane[me] = HOME };
		starting--;
		work();
		if :: broken != NO_PARTING_KICK -> kick_all() :: else fi;
		atomic { threads--; manager_due = state != RUNNING; lane[me] = 0; woken[me] = false }
	:: atomic { unborn && state != RUNNING && (!MAY_START || size > LOAD) ->
		size--; unborn--; starting--; threads++ };
		kick_all();
		atomic { threads--; manager_due = true }
	od
}

proctype try_to_end()
{
end:	do
	:: atomic { manager_due -> manager_due = false };
		if
		:: !drained ->
			atomic { !locked[0] -> if :: load[0] -> goto end :: else fi };
			atomic { !locked[1] -> if :: load[1] -> goto end :: else fi };
			drained = true;
			if :: broken != NO_FINAL_NUDGE -> atomic { nudge_workers() } :: else fi
		:: else
		fi;
		atomic {
			if
			:: !threads && !size -> assert(!unfinished); state = TERMINATED
			:: else
			fi
		}
	od
}

inline drop_ready(l)
{
	atomic {
		!locked[l] -> unfinished = unfinished - count[l];
		load[l] = load[l] - count[l]; count[l] = 0; lane_ended(l)
	}
}

/* ktpool_shutdown(), or with STOP, ktpool_shutdown_now(). */
proctype close(byte to)
{
	state = to;
	atomic { nudge_workers() };
	manager_due = true;
	if :: to == STOP -> drop_ready(0); drop_ready(1) :: else fi
}

c_decl {
\#include <stdlib.h>
\#define SETTING(name, usual) (getenv(name) ? atoi(getenv(name)) : (usual))
}

inline configure()
{
	c_code {
		lanes = SETTING("LANES", 1);
		core = SETTING("CORE", 2);
		core_timeout = SETTING("CORE_TIMEOUT", 0);
		eager = SETTING("EAGER", 0);
		prestart = SETTING("PRESTART", 0);
		submitters = SETTING("SUBMITTERS", 1);
		tasks_each = SETTING("TASKS", 2);
		closing = SETTING("CLOSING", 0);	/* SHUTDOWN or STOP races with the rest */
		broken = SETTING("BROKEN", 0);
	}
}

init
{
	atomic {
		configure();
		size = prestart * core; unborn = size; starting = size;
		run worker(0); run worker(1); run try_to_end();
		do
		:: submitting < submitters -> submitting++; run execute()
		:: else -> break
		od;
		if :: closing -> run close(closing) :: else fi
	};

	atomic {
		timeout ->
		assert(!submitting && !locked[0] && !locked[1] && !searching[0] && !searching[1]);
		assert(count[0] + count[1] == 0 ||
		       (blocked == size && size >= (eager -> WORKERS : LEAST)));
		released = true
	};
	atomic {
		timeout -> assert(!unfinished);
		if :: !closing -> run close(SHUTDOWN) :: else fi
	};
	timeout -> assert(state == TERMINATED)
}
