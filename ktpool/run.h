/* SPDX-License-Identifier: GPL-2.0 */
/* The start and end of a run, on a worker or on any other thread. */
#ifndef KTPOOL_RUN_H
#define KTPOOL_RUN_H

#include "pending.h"

typedef void (*ktpool_run_fn)(struct ktpool_task *task);

void ktpool_run_time_start(struct ktpool_run *run);
void ktpool_run_time_end(struct ktpool_run *run);
void ktpool_guest_run(struct ktpool_lane *lane, struct ktpool_task *task, bool is_drop,
		      unsigned long flags);
struct ktpool_run *ktpool_guest_find(bool (*match)(struct ktpool_run *run, void *arg), void *arg);

/* Record that @task, which is in no place any more, starts. It is its owner's after this. */
static __always_inline void ktpool_run_begin(struct ktpool_run *run, struct ktpool_lane *lane,
					     struct ktpool_task *task, u64 state,
					     const void *function)
{
	lockdep_assert_held(&lane->lock);

	WRITE_ONCE(run->lane, lane);
	run->task = task;
	run->identity = task->identity;
	run->ticket = task->ticket;
	run->function = function;
	run->state = state;
	run->since = jiffies;
	hlist_add_head(&run->node, ktpool_lane_bucket(lane, task));
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&run->lockdep_map, &task->lockdep_map);
#endif
	if (unlikely(state & KTPOOL_TASK_TIMING || run->follows_slow))
		ktpool_run_time_start(run);
	if (unlikely(state & KTPOOL_TASK_SERIES))
		ktpool_repeat(run, task);
	else
		ktpool_task_release(task);
}

/*
 * Lockdep sees a run hold its pool and its task, and a wait for either take it.
 * A run never blocks on them, hence the trylocks.
 */
static inline void ktpool_run_enter(struct ktpool_run *run, struct ktpool *pool)
{
	lock_map_acquire_tryread(&pool->lockdep_map);
	lock_map_acquire_tryread(&run->lockdep_map);
}

static inline void ktpool_run_leave(struct ktpool_run *run, struct ktpool *pool)
{
	lock_map_release(&run->lockdep_map);
	lock_map_release(&pool->lockdep_map);
}

/*
 * Take a run or a drop off the books; the caller counts a run as completed.
 * Returns the task if it waited for this, to start or to ktpool_resume().
 */
static __always_inline struct ktpool_task *ktpool_run_finish(struct ktpool_run *run)
{
	struct ktpool_task *next = run->next;
	struct ktpool_lane *lane = run->lane;

	lockdep_assert_held(&lane->lock);

	ktpool_lane_unhash(run);
	if (unlikely(run->state & KTPOOL_TASK_TIMING || jiffies - run->since > 1))
		ktpool_run_time_end(run);
	if (likely(run->holds_slot))
		ktpool_lane_free_slot(lane);
	else
		lane->lingering--;
	run->next = NULL;
	WRITE_ONCE(run->lane, NULL);
	ktpool_lane_ended(lane, run->task, run->ticket);
	return next;
}

static inline void ktpool_run_end(struct ktpool_run *run)
{
	struct ktpool_lane *lane = run->lane;
	struct ktpool_task *next = ktpool_run_finish(run);

	lane->completed += !run->is_drop;
	if (next)
		ktpool_resume(lane, next);
}

#endif /* KTPOOL_RUN_H */
