// SPDX-License-Identifier: GPL-2.0
/* The slow half of a lane's books, and finding the lane of a task. */

#include "lane.h"

void ktpool_lane_init(struct ktpool *pool, unsigned int index)
{
	struct ktpool_lane *lane = &pool->lanes[index];

	raw_spin_lock_init(&lane->lock);
	raw_spin_lock_init(&lane->intake.lock);
	ktpool_intake_init(lane);
	ktpool_queue_init(&lane->queue, pool->order);
	INIT_LIST_HEAD(&lane->waiters);
	INIT_LIST_HEAD(&lane->idle);
	INIT_LIST_HEAD(&lane->drops);
	lane->pool = pool;
	lane->tag = FIELD_PREP(KTPOOL_TASK_POOL, pool->id) | FIELD_PREP(KTPOOL_TASK_LANE, index);
	lane->countdown = KTPOOL_TIMING_ONE_IN;
	ktpool_lane_end_tick(lane);
	lane->served = jiffies;
	if (ktpool_has_lanes(pool) && pool->tuning.queue_capacity != KTPOOL_UNBOUNDED)
		lane->shared_load = &pool->load;
}

u64 ktpool_lane_stamp_timed(struct ktpool_lane *lane)
{
	bool sampling = READ_ONCE(ktpool_sampling);
	enum ktpool_timing timing = KTPOOL_TIMED;

	if (!lane->countdown) {
		lane->countdown = KTPOOL_TIMING_ONE_IN;
		timing = KTPOOL_SAMPLED;
	} else if (!ktpool_ticked_since(lane->tick) && lane->burst) {
		lane->burst--;
	} else {
		lane->tick = jiffies;
		lane->burst = sampling ? KTPOOL_TIMING_BURST - 1 : 0;
		ktpool_keep_watch(lane->pool);
	}
	if (sampling || timing == KTPOOL_TIMED)
		lane->ticket = max(lane->ticket, ktpool_clock());
	return FIELD_PREP(KTPOOL_TASK_TIMING, sampling ? timing : KTPOOL_UNTIMED);
}

/* The waiter lives on its owner's stack, and may be gone as soon as it is told. */
void ktpool_waiter_release(struct ktpool_waiter *waiter)
{
	struct completion *done = waiter->done;

	list_del(&waiter->link);
	/* The task's effects come before this; pairs with ktpool_waiter_is_done(). */
	smp_store_release(&waiter->left, 0);
	if (done)
		complete(done);
}

bool ktpool_lane_is_empty(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;

	lockdep_assert_held(&lane->lock);

	return !lane->load && !lane->lingering && !lane->visitors &&
	       (lane != pool->lanes || !pool->deadlines.count);
}

void ktpool_lane_notify(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket)
{
	struct ktpool_waiter *waiter, *next;

	lockdep_assert_held(&lane->lock);

	list_for_each_entry_safe(waiter, next, &lane->waiters, link) {
		if (ticket < waiter->first || ticket > waiter->last ||
		    (waiter->task && waiter->task != task))
			continue;
		if (waiter->left == 1)
			ktpool_waiter_release(waiter);
		else
			WRITE_ONCE(waiter->left, waiter->left - 1);
	}
	if (ktpool_run_state(lane->pool) != KTPOOL_RUNNING && ktpool_lane_is_empty(lane))
		ktpool_defer(lane->pool, &lane->pool->manager);
}

/* The slots in use as of a moment ago, less those in an intake. ktpool_kick_all() empties them. */
unsigned int ktpool_load(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	unsigned int load = 0;

	if (pool->lanes->shared_load)
		return atomic_read(&pool->load);
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		load += READ_ONCE(lane->load);
	return load;
}

/* A task that has been to another pool since may be running in any lane of this one. */
static struct ktpool_lane *ktpool_search_lanes(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_lane *lane;
	unsigned long flags;
	bool running;

	/*
	 * A run is hashed before its task is released, and so before the claim
	 * whose tag the caller read. Pairs with ktpool_task_release().
	 */
	smp_rmb();
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		/* Pairs with ktpool_lane_unhash(). */
		if (!smp_load_acquire(&ktpool_lane_bucket(lane, task)->first))
			continue;
		raw_spin_lock_irqsave(&lane->lock, flags);
		running = ktpool_lane_find_run(lane, task);
		raw_spin_unlock_irqrestore(&lane->lock, flags);
		if (running)
			return lane;
	}
	return NULL;
}

/*
 * The only one of several lanes where a task in @state can be waiting or running, or
 * NULL if there is none. A tag names it: a tag moves to another lane of the same
 * pool only under the old lane's lock, and only if the task is not running.
 */
struct ktpool_lane *ktpool_lane_of(struct ktpool *pool, struct ktpool_task *task, u64 state)
{
	unsigned int index = FIELD_GET(KTPOOL_TASK_LANE, state);

	if (state & KTPOOL_TASK_TIMER)
		return pool->lanes;
	/* The index can be too large if the id was an earlier pool's. */
	if (FIELD_GET(KTPOOL_TASK_POOL, state) == pool->id && index < pool->nr_lanes)
		return &pool->lanes[index];
	return state & KTPOOL_TASK_POOL ? ktpool_search_lanes(pool, task) : NULL;
}

/* The lane that a moment ago held the pool's ktpool_queue_oldest(), or any if none did. */
struct ktpool_lane *ktpool_oldest_lane(struct ktpool *pool, bool evictable)
{
	struct ktpool_lane *lane, *oldest = pool->lanes;
	struct ktpool_task *task;
	u64 ticket = U64_MAX;
	unsigned long flags;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		if (!ktpool_lane_has_work(lane))
			continue;
		flags = ktpool_lane_lock(lane);
		task = ktpool_queue_oldest(&lane->queue, evictable);
		if (task && task->ticket < ticket) {
			ticket = task->ticket;
			oldest = lane;
		}
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	}
	return oldest;
}
