// SPDX-License-Identifier: GPL-2.0
/* The admission steps before the policy, and the choice of a lane. */

#include "admit.h"

/* The slot and place of a task that has just had a worker started for it. */
static enum ktpool_place ktpool_starter(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;

	ktpool_lane_force_slot(lane);
	if (pool->flags & KTPOOL_ORDERED || pool->order == KTPOOL_PRIORITY)
		return KTPOOL_QUEUED;
	return KTPOOL_AHEAD;
}

int ktpool_find_room_slowly(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;
	unsigned int ctl;

	do {
		ctl = ktpool_ctl(pool);
		if (ktpool_refuse_late(lane))
			return -ESHUTDOWN;
		if (ktpool_add_worker(pool, READ_ONCE(pool->tuning.core_size)))
			return ktpool_starter(lane);
		if (ktpool_lane_take_slot(lane, READ_ONCE(pool->capacity) + ktpool_size(pool)))
			return KTPOOL_QUEUED;
		if (ktpool_add_worker(pool, READ_ONCE(pool->tuning.max_size)))
			return ktpool_starter(lane);
		/* A worker that someone else added meanwhile has brought a slot. */
	} while (ctl != ktpool_ctl(pool));
	return -EAGAIN;
}

/*
 * The lane for a task that is idle in @state: this CPU's, unless it is still
 * running in another. NULL means that its state has changed.
 */
struct ktpool_lane *ktpool_choose_lane(struct ktpool *pool, struct ktpool_task *task, u64 state)
{
	struct ktpool_lane *last = ktpool_lane_of(pool, task, state);
	struct ktpool_lane *local = ktpool_local_lane(pool);
	unsigned long flags;
	bool running;

	if (!last || last == local)
		return local;
	if (state & KTPOOL_TASK_TIMER)
		return last;

	raw_spin_lock_irqsave(&last->lock, flags);
	running = ktpool_lane_find_run(last, task);
	if (!running)
		atomic64_cmpxchg(&task->state, state, (state & ~KTPOOL_TASK_TAG) | local->tag);
	raw_spin_unlock_irqrestore(&last->lock, flags);
	return running ? last : NULL;
}

/* A full pool gives -EAGAIN, which does not count as a rejection. */
int ktpool_try_execute(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_offer offer = { .task = task };

	return ktpool_offer(pool, &offer, ktpool_admit);
}

static int ktpool_admit_regardless(struct ktpool_offer *offer)
{
	if (ktpool_refuse_late(offer->lane))
		return -ESHUTDOWN;
	ktpool_lane_force_slot(offer->lane);
	return ktpool_enqueue(offer, KTPOOL_DUE);
}

/* A full pool takes the task all the same, and never evicts it. */
int ktpool_force_execute(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_offer offer = { .task = task };

	return ktpool_offer(pool, &offer, ktpool_admit_regardless);
}
