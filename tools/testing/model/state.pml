/* SPDX-License-Identifier: GPL-2.0 */
/* The settings, and the fields of the pool, its lanes and its workers. */

/* Values of BROKEN. Each takes one safeguard away. */
#define NO_HAND_ON		1	/* a worker that takes a task calls no other */
#define NO_RETIRE_CHECK		2	/* a worker retires although it is off its idle list */
#define NO_OFFER_CHECK		3	/* a worker rests on a lane that does not offer */
#define NO_NEED_CHECK		4	/* a lane begins to offer although another needs a worker */
#define NO_ONE_HOLD		5	/* pool->lock is dropped between offers and need */
#define NO_NEXT_GROWTH		6	/* a new worker does not consider the next */
#define NO_ARRIVAL_GROWTH	7	/* a submit to a lane in need does not grow the pool */
#define NO_BACKSTOP		8	/* a submit does not set the backstop */
#define NO_FINAL_NUDGE		9	/* the last worker is not told that the pool has drained */
#define NO_FINAL_LOCK		10	/* a lane is found empty without its tail */

hidden byte lanes, guessing, core_size, max_size, core_timeout, eager;
hidden byte prestarted, submitters, tasks, racing, broken;

#define NONE		3	/* no worker, or no lane */

#define RUNNING		0
#define SHUTDOWN	1
#define TERMINATED	2

byte state, size, live, wanted;
bool drained, manager_due;

/* Which of a lane's locks are held. A hold of the head alone is one step. */
#define UNLOCKED	0
#define TAIL		1
#define BOTH		2

#define CONTENT		0
#define SHORT		1
#define STARVED		2

byte held[2], inbox[2], queue[2], tickets[2], called[2], searching[2], need[2];
bool offered[2], ticking[2];
bool moved[2];			/* a task has started since the backstop was set */

#define IDLE		0
#define CALLED		1
#define SEARCHING	2
#define BUSY		3

byte lane_of[3], duty[3];
byte idle_on[3] = NONE;		/* the lane whose idle list it is on */
bool has_thread[3], asleep[3];

/* The model's own books. */
byte unfinished;		/* tasks that were accepted */
byte paused;			/* a bit for each process that waits for init */

#define MAY_LOCK(l)	(l < lanes && held[l] == UNLOCKED)
#define BACKLOG(l)	(queue[l] + inbox[l])
#define IS_SHORT(l)	(BACKLOG(l) > called[l] + searching[l])
#define ANY_STARVED	(need[0] == STARVED || need[1] == STARVED)
#define HAS_IDLE(l)	(idle_on[0] == l || idle_on[1] == l || idle_on[2] == l)
#define IS_AT(w, l, d)	(lane_of[w] == l && duty[w] == d)
#define WORKERS(l, d)	(IS_AT(0, l, d) + IS_AT(1, l, d) + IS_AT(2, l, d))
#define OWES_WORKER(n)	(n < max_size && (eager || n < core_size || n == 0))

inline lock(l)
{
	MAY_LOCK(l) -> lock_head(l)
}

inline lock_head(l)
{
	held[l] = BOTH;
	queue[l] = BACKLOG(l);
	tickets[l] = tickets[l] + inbox[l];
	inbox[l] = 0
}

inline unlock(l)
{
	held[l] = UNLOCKED
}

/* In a running pool the manager only makes threads, which worker() does for itself. */
inline defer_manager()
{
	manager_due = state == SHUTDOWN
}

/* Perhaps go no further until the pool has come to rest and been checked. */
inline may_pause()
{
	if
	:: paused = paused | 1 << _pid
	:: skip
	fi
}

#define RESUMED		(!(paused & 1 << _pid))
