/* SPDX-License-Identifier: GPL-2.0 */
/* The start and end of a run, inline for the worker's loop. The lane's head is locked. */
#ifndef KTPOOL_RUN_H
#define KTPOOL_RUN_H

#include "lane/lane.h"

typedef void (*ktpool_run_fn)(struct ktpool_task *task);

void ktpool_run_repeat(struct ktpool_run *run, struct ktpool_task *task);
void ktpool_run_time_start(struct ktpool_run *run);
void ktpool_run_time_end(struct ktpool_run *run);
void ktpool_run_end(struct ktpool_run *run);
void ktpool_run_end_fatal(struct ktpool_run *run);

/*
 * Take the next task out of a lane that has a backlog. NULL if that one cannot start.
 * A caller without the tail's lock has just seen the pool running.
 */
static __always_inline struct ktpool_task *ktpool_lane_take(struct ktpool_lane *lane, bool has_tail)
{
	struct ktpool_task *task = ktpool_queue_first(&lane->queue);
	struct ktpool_run *running = ktpool_lane_find_run(lane, task);

	if (has_tail && unlikely(ktpool_run_state(lane->pool) != KTPOOL_RUNNING) &&
	    ktpool_task_state(task) & KTPOOL_TASK_SERIES) {
		ktpool_drop(lane, task, -ESHUTDOWN);
		return NULL;
	}
	ktpool_queue_remove(&lane->queue, task);
	if (likely(!running))
		return task;
	ktpool_park(running, task);
	return NULL;
}

/* Record that @task, which is in no list any more, starts. It is its owner's after this. */
static __always_inline void ktpool_run_begin(struct ktpool_run *run, struct ktpool_lane *lane,
					     struct ktpool_task *task, u64 state,
					     const void *function, bool holds_slot)
{
	lockdep_assert_held(&lane->head_lock);
	ktpool_assert(!run->lane && !ktpool_lane_find_run(lane, task));

	WRITE_ONCE(run->lane, lane);
	run->task = task;
	run->identity = task->identity;
	run->ticket = task->ticket;
	run->function = function;
	run->state = state;
	run->since = jiffies;
	run->holds_slot = holds_slot;
	WRITE_ONCE(run->urgent, false);
	lane->active += holds_slot;
	WRITE_ONCE(lane->started, lane->started + holds_slot);
	hlist_add_head(&run->node, ktpool_lane_bucket(lane, task));
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(&run->lockdep_map, &task->lockdep_map);
#endif
	if (unlikely(state & KTPOOL_TASK_TIMING || run->follows_slow))
		ktpool_run_time_start(run);
	if (unlikely(state & KTPOOL_TASK_SERIES))
		ktpool_run_repeat(run, task);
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

static __always_inline void ktpool_call_hook(struct ktpool *pool,
					     void (*const *hook)(struct ktpool *pool))
{
	void (*function)(struct ktpool *pool) = READ_ONCE(*hook);

	if (unlikely(function))
		function(pool);
}

static __always_inline void ktpool_run_free_slot(struct ktpool_run *run)
{
	if (likely(run->holds_slot)) {
		ktpool_assert(run->lane->active);
		run->holds_slot = false;
		run->lane->active--;
		ktpool_slots_free(run->lane->pool, 1);
	}
}

/* Take a run or a drop off the books. Unless run->next is NULL, use ktpool_run_end(). */
static __always_inline void ktpool_run_finish(struct ktpool_run *run)
{
	struct hlist_node *next = run->node.next, **pprev = run->node.pprev;
	struct ktpool_lane *lane = run->lane;

	lockdep_assert_held(&lane->head_lock);

	/* The run's accesses come before this; pairs with ktpool_may_be_running(). */
	smp_store_release(pprev, next);
	if (next)
		next->pprev = pprev;
	if (unlikely(run->state & KTPOOL_TASK_TIMING || jiffies - run->since > 1))
		ktpool_run_time_end(run);
	ktpool_run_free_slot(run);
	lane->completed += !run->is_drop;
	WRITE_ONCE(run->lane, NULL);
	ktpool_lane_ended(lane, run->task, run->ticket);
}

#endif /* KTPOOL_RUN_H */
