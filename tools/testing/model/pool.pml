/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of how a pool with an unbounded queue admits tasks, matches workers
 * with lanes, grows, shrinks and shuts down. Names follow those in ktpool/. Memory
 * is sequentially consistent. A hold of pool->lock or of an idle_lock is one step,
 * and so is an unlocked look at a lane's counts.
 *
 * Under the real-time rule there is no backstop, so nothing rescues a lost wake-up.
 * Under the guessing rule the backstop fires only when nothing else can move. Any
 * task may block, and any keep-alive may be endless. Whenever the pool is at rest,
 * init checks it, and then lets one of the blocked tasks or paused callers go on.
 *
 * The verifier takes its settings from the environment; see configure(). To read
 * the trail of a violation, run "./pan -r pool.pml.trail" with the same settings.
 */

#include "state.pml"
#include "place.pml"
#include "worker.pml"

/* lane/admit.c. Each submit may come from any CPU. */
proctype submitter(byte left)
{
	DISPATCHER;
	bool below_core;
	byte l;

	do
	:: atomic {
		left && RESUMED && state == RUNNING && (MAY_LOCK(0) || MAY_LOCK(1)) ->
		if
		:: MAY_LOCK(0) -> l = 0
		:: MAY_LOCK(1) -> l = 1
		fi;
		held[l] = TAIL;
		below_core = size < core_size;
		left--
	   };
		if
		:: d_step {
			below_core && size < core_size && state != TERMINATED ->
			below_core = false;
			add_worker()
		   };
			d_step { lock_head(l); queue[l]++; tickets[l]++; unfinished++ };
			dispatch_and_unlock(l)
		:: d_step {
			!below_core || size >= core_size || state == TERMINATED ->
			below_core = false;
			inbox[l]++;
			unfinished++
		   };
			/* Arrivals from one CPU are dispatched only as the inbox doubles. */
			if
			:: d_step { inbox[l] & (inbox[l] - 1) -> unlock(l) }
			:: dispatch_arrival_and_unlock(l)
			fi
		fi;
		atomic {
			l = 0;
			if
			:: left && guessing -> may_pause()
			:: else
			fi
		}
	od
}

/* A worker that is not asleep yet looks at the pool afterwards. */
inline nudge_workers()
{
	d_step { asleep[0] = false; asleep[1] = false; asleep[2] = false }
}

/* Add @amount to @sum for each lane in turn, under its locks. */
inline sum_lanes(amount, unlocked)
{
	do
	:: d_step {
		MAY_LOCK(l) || l < lanes && unlocked ->
		sum = sum + amount;
		l++
	   }
	:: d_step { l == lanes -> l = 0 }; break
	od
}

/* pool/shutdown.c: ktpool_close(), and from then on the manager's ktpool_tidy(). */
proctype closer()
{
	DISPATCHER;
	byte l, sum;

	state = SHUTDOWN;
	nudge_workers();
tidy:
	do
	:: wanted ->
		sum_lanes(tickets[l] + inbox[l], false);
		atomic {
			if
			:: wanted && size > sum -> wanted--; size--; sum = 0
			:: else -> sum = 0; break
			fi
		};
		do
		:: d_step { lock(l) };
			dispatch_and_unlock(l);
			l++
		:: d_step { l == lanes -> l = 0 }; break
		od
	:: else -> break
	od;
	if
	:: !drained ->
		sum_lanes(tickets[l] + inbox[l], broken == NO_FINAL_LOCK);
		atomic { drained = !sum; sum = 0 };
		if
		:: drained && broken != NO_FINAL_NUDGE -> nudge_workers()
		:: else
		fi
	:: else
	fi;
	if
	:: d_step { drained && !size -> assert(!unfinished); state = TERMINATED }
	:: !drained || size -> d_step { manager_due -> manager_due = false }; goto tidy
	fi
}

c_decl {
\#include <stdlib.h>
\#define SETTING(name, usual) (getenv(name) ? atoi(getenv(name)) : (usual))
}

inline configure()
{
	c_code {
		lanes = SETTING("LANES", 1);
		guessing = SETTING("GUESSING", 0);	/* 0: the real-time rule */
		max_size = SETTING("MAX", 2);		/* up to 3 */
		core_size = SETTING("CORE", max_size);
		core_timeout = SETTING("CORE_TIMEOUT", 0);
		eager = SETTING("EAGER", 0);
		prestarted = SETTING("PRESTARTED", 0);	/* workers that are decided on at once */
		submitters = SETTING("SUBMITTERS", 1);	/* up to 2 */
		tasks = SETTING("TASKS", 2);		/* of each submitter */
		racing = SETTING("RACING", 0);		/* 0: the shutdown comes last */
		broken = SETTING("BROKEN", 0);
	}
}

inline check_lane(l)
{
	assert(held[l] == UNLOCKED && !called[l] && !searching[l]);
	assert(tickets[l] == queue[l] + WORKERS(l, BUSY));
	/* No task waits while a worker is free or owed. */
	assert(!BACKLOG(l) || WORKERS(0, BUSY) + WORKERS(1, BUSY) == size && !OWES_WORKER(size))
}

inline check()
{
	check_lane(0);
	check_lane(1);
	assert(size == live && size == has_thread[0] + has_thread[1] + has_thread[2]);
	assert(unfinished == tickets[0] + inbox[0] + tickets[1] + inbox[1]);
	/* Every accepted task ends. */
	assert(paused || !unfinished)
}

init
{
	DISPATCHER;
	byte l;

	atomic {
		configure();
		size = prestarted;
		wanted = prestarted;
		run worker(0);
		run worker(1);
		run worker(2);
		run submitter(tasks);
		run submitter((submitters > 1 -> tasks : 0));
		if
		:: racing -> run closer()
		:: else
		fi
	};
again:
	do
	:: atomic {
		timeout ->
		if
		:: ticking[0] -> l = 0
		:: ticking[1] -> l = 1
		:: else ->
			check();
			if
			:: paused & 2 -> paused = paused & ~2; goto again
			:: paused & 4 -> paused = paused & ~4; goto again
			:: paused & 8 -> paused = paused & ~8; goto again
			:: paused & 16 -> paused = paused & ~16; goto again
			:: paused & 32 -> paused = paused & ~32; goto again
			:: !paused && state == RUNNING -> run closer(); goto again
			:: else -> break
			fi
		fi
	   };
		backstop(l);
		l = 0
	od;
	assert(state == TERMINATED);
	/* A model that never came to rest would check nothing. */
	c_code { puts("a run passed every check"); }
}
