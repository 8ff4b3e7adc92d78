// SPDX-License-Identifier: GPL-2.0
/* Calling drop functions, and dropping tasks wholesale: one to each hold of the lock. */

#include "drop.h"
#include "run.h"

/* Call the drop of a task on lane->drops, or leave it for its run to end. Unlocks the lane. */
static void ktpool_deliver_drop(struct ktpool_lane *lane, struct ktpool_task *task,
				unsigned long flags)
{
	struct ktpool_run *run = ktpool_lane_find_run(lane, task);

	list_del_init(&task->link);
	if (run) {
		run->next = task;
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	} else {
		ktpool_guest_run(lane, task, true, flags);
	}
}

static bool ktpool_is_drop_of(struct ktpool_run *run, void *pool)
{
	return run->is_drop && run->lane->pool == pool;
}

/* Is this thread inside a drop of @pool? Then the pool's other drops may be waiting for it. */
bool ktpool_is_dropping(struct ktpool *pool)
{
	return ktpool_guest_find(ktpool_is_drop_of, pool);
}

/*
 * For a drop that waits for @task: if all that is left of that is its own drop,
 * call it now, with the lane unlocked, and return true.
 */
bool ktpool_hasten_drop(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags)
{
	if (ktpool_run_state(lane->pool) == KTPOOL_STOP &&
	    ktpool_is_pending(ktpool_lane_place(lane, task)))
		ktpool_drop(lane, task, -ESHUTDOWN);
	if (ktpool_lane_place(lane, task) != KTPOOL_DROPPING || ktpool_lane_find_run(lane, task))
		return false;
	ktpool_deliver_drop(lane, task, flags);
	return true;
}

/* Deliver the drop of each task that @next picks, dropping it for @reason unless that is 0. */
static void ktpool_drop_each(struct ktpool_lane *lane, int reason,
			     struct ktpool_task *(*next)(struct ktpool_lane *lane))
{
	struct ktpool_task *task;
	unsigned long flags;

	do {
		flags = ktpool_lane_lock(lane);
		task = next(lane);
		if (task && (!reason || ktpool_drop_quietly(lane, task, reason)))
			ktpool_deliver_drop(lane, task, flags);
		else
			raw_spin_unlock_irqrestore(&lane->lock, flags);
		cond_resched();
	} while (task);
}

static struct ktpool_task *ktpool_next_dropped(struct ktpool_lane *lane)
{
	return list_first_entry_or_null(&lane->drops, struct ktpool_task, link);
}

void ktpool_dropper(struct work_struct *work)
{
	struct ktpool *pool = container_of(work, struct ktpool, dropper.work);
	struct ktpool_lane *lane;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		ktpool_drop_each(lane, 0, ktpool_next_dropped);
}

static struct ktpool_task *ktpool_next_ready(struct ktpool_lane *lane)
{
	return ktpool_queue_first(&lane->queue);
}

/* Drop, in queue order, every task that a worker could take. */
void ktpool_drop_ready(struct ktpool *pool, int reason)
{
	struct ktpool_lane *lane;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		ktpool_drop_each(lane, reason, ktpool_next_ready);
}

static struct ktpool_task *ktpool_next_armed(struct ktpool_lane *lane)
{
	struct ktpool_timer *timer = ktpool_deadlines_first(&lane->pool->deadlines);

	return timer ? &timer->task : NULL;
}

void ktpool_drop_armed(struct ktpool *pool)
{
	ktpool_drop_each(pool->lanes, -ESHUTDOWN, ktpool_next_armed);
}

/* Drop every armed series. This leaves the drop functions to the dropper. */
void ktpool_drop_series(struct ktpool *pool)
{
	struct ktpool_lane *lane = pool->lanes;
	struct ktpool_task *task;

	do {
		raw_spin_lock_irq(&lane->lock);
		task = list_first_entry_or_null(&pool->deadlines.series, struct ktpool_task, link);
		if (task)
			ktpool_drop(lane, task, -ESHUTDOWN);
		raw_spin_unlock_irq(&lane->lock);
		cond_resched();
	} while (task);
}

static void ktpool_drop_parked_in(struct ktpool_lane *lane, struct hlist_head *bucket)
{
	struct ktpool_run *run;

	raw_spin_lock_irq(&lane->lock);
	hlist_for_each_entry(run, bucket, node)
		if (ktpool_task_pending(run->next))
			ktpool_drop(lane, run->next, -ESHUTDOWN);
	raw_spin_unlock_irq(&lane->lock);
}

/* Drop every task that waits for its own run to end. */
void ktpool_drop_parked(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	unsigned int i;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		for (i = 0; i < HASH_SIZE(lane->runs); i++)
			ktpool_drop_parked_in(lane, &lane->runs[i]);
}
