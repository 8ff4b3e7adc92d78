/* SPDX-License-Identifier: GPL-2.0 */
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
#define NO_LANE_HAND_ON		10	/* a searcher turns to another lane, and wakes no other */

#define NO_INTAKE_BARRIER	11	/* a submit reads nr_idle before it fills the intake */
#define NO_INTAKE_LOOK		12	/* a worker's look at a lane leaves out the intake */
#define NO_INTAKE_GROWTH	13	/* a submit to the intake never grows an eager pool */
#define NO_SEARCHER_COLLECT	14	/* a searcher stops without collecting the intake */
#define NO_FINAL_CLOSE		15	/* a pool is found empty without closing its intakes */
#define NO_STARTING_KICK	16	/* a new worker sets to work without a look at the lanes */
#define NO_FREE_SEARCHER	17	/* a worker that looks free takes a task, as no searcher */
