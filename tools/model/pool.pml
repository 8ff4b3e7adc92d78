/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A Spin model of how a pool with an unbounded queue submits, searches, sleeps,
 * wakes, grows, retires and shuts down. A file, an inline or a process is named
 * after what it stands for in ktpool/. Memory is sequentially consistent, and
 * each atomic block is one step.
 *
 * Any task may block and any keep-alive may be endless, so nothing comes to the
 * rescue of a lost wake-up. When no process can move, init checks that:
 *
 * - no task waits while a worker is free, or while the pool owes it a worker;
 * - once the blocked tasks go on, each accepted task has ended;
 * - after a shutdown, the pool has terminated.
 *
 * The verifier takes its settings from the environment; see configure(). To read
 * the trail of a violation, run "./pan -r" with the same settings.
 */

#include "broken.pml"
#include "state.pml"
#include "intake.pml"
#include "wake.pml"
#include "execute.pml"
#include "idle.pml"
#include "worker.pml"
#include "lifecycle.pml"

c_decl {
\#include <stdlib.h>
\#define SETTING(name, usual) (getenv(name) ? atoi(getenv(name)) : (usual))
}

inline configure()
{
	c_code {
		lanes = SETTING("LANES", 1);
		homes = SETTING("HOMES", lanes);	/* lanes whose CPUs the workers may use */
		core = SETTING("CORE", 2);
		core_timeout = SETTING("CORE_TIMEOUT", 0);
		eager = SETTING("EAGER", 0);
		streams = SETTING("INTAKE", 1);		/* 0: no intake ever opens */

		first_live = SETTING("LIVE", 0);	/* workers that are up at the outset */
		first_unborn = SETTING("UNBORN", 0);	/* ...and that are decided on */
		stuck = SETTING("STUCK", 0);		/* one more, in a task that never ends */

		submitters = SETTING("SUBMITTERS", 1);
		tasks_each = SETTING("TASKS", 2);
		onlooker = SETTING("ONLOOKER", 0);
		closing = SETTING("CLOSING", 0);	/* SHUTDOWN or STOP races with the rest */
		broken = SETTING("BROKEN", 0);
	}
}

/* A pool that has workers may have had a stream of submits, which left its intakes open. */
inline set_out()
{
	unborn = first_unborn; live = first_live + stuck; size = live + unborn;
	has_thread[0] = first_live > 0; has_thread[1] = first_live > 1;
	load[0] = stuck; blocked = stuck;
	intake_open(0);
	if :: lanes > 1 -> intake_open(1) :: else fi
}

#define WAITING	(count[0] + count[1] + intake_count[0] + intake_count[1])

init
{
	atomic {
		configure();
		set_out();
		run worker(0); run worker(1); run try_to_end();
		do
		:: submitting < submitters -> submitting++; run execute()
		:: else -> break
		od;
		if :: onlooker -> run look_on() :: else fi;
		if :: closing -> run close(closing) :: else fi
	};

	atomic {
		timeout ->
		assert(!submitting && !locked[0] && !locked[1] && !searching[0] && !searching[1]);
		assert(!WAITING || (blocked == size && size >= (eager -> MAX_SIZE : LEAST)));
		released = !stuck
	};
	if
	:: released ->
		atomic {
			timeout -> assert(!unfinished);
			if :: !closing -> run close(SHUTDOWN) :: else fi
		};
		timeout -> assert(state == TERMINATED)
	:: else
	fi;
	/* A model that never came to rest would check nothing. */
	c_code { puts("a run passed every check"); }
}
