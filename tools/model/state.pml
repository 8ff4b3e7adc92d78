/* SPDX-License-Identifier: GPL-2.0 */
/* What the processes share: ktpool/pool.h and ktpool/ctl.c. */

#define WORKERS		2	/* that are processes */
#define NO_LANE		2

#define RUNNING		0
#define SHUTDOWN	1
#define STOP		2
#define TERMINATED	3

/* The settings; see configure() */
hidden byte lanes, homes, core, core_timeout, eager, streams;
hidden byte first_live, first_unborn, stuck;
hidden byte submitters, tasks_each, onlooker, closing, broken;

/* The pool */
byte state, size, unborn, live, nr_idle;
bool drained, manager_due;

/* Its lanes */
bool locked[2];
byte count[2], load[2], searching[2];

/* Their intakes. intake_ctl is the size that the credit holds for, or 0 if it is closed. */
bool intake_locked[2];
byte intake_count[2], intake_ctl[2];

/* Its workers */
byte lane[WORKERS], idle_on[WORKERS] = NO_LANE;
bool has_thread[WORKERS], is_searching[WORKERS], nudged[WORKERS];

/* The observer */
byte unfinished, blocked, submitting;
bool released;

#define min(a, b)	((a) < (b) -> (a) : (b))
#define OTHER(l)	((l + 1) % lanes)
#define LOAD		(load[0] + load[1])
#define MAX_SIZE	(WORKERS + stuck)
#define LEAST		(core -> core : 1)
#define MAY_START	(state <= SHUTDOWN)
#define MAY_GROW_EAGERLY (eager && size == live)

inline lock(l)
{
	!locked[l] -> locked[l] = true
}

inline add_worker(limit)
{
	if
	:: state <= SHUTDOWN && size < min(limit, MAX_SIZE) -> size++; unborn++
	:: else
	fi
}
