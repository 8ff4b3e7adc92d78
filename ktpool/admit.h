/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Admission. Capacity is kept by counting: a pool has a slot for each worker and
 * each place in its queue, and a task holds one from its acceptance to its end.
 * So a free worker is always used before the pool is found full, and no task is
 * bound to a thread.
 */
#ifndef KTPOOL_ADMIT_H
#define KTPOOL_ADMIT_H

#include "pending.h"
#include "wake.h"

/* The task was claimed or disabled while it was being admitted: start again. */
#define KTPOOL_RETRY (-ERESTART)

/* A submit in progress, with its lane locked. */
struct ktpool_offer {
	struct ktpool_task *task;
	struct ktpool_lane *lane;
	u64 state;			/* in which the task was seen idle */
	unsigned long flags;
};

struct ktpool_lane *ktpool_choose_lane(struct ktpool *pool, struct ktpool_task *task, u64 state);
int ktpool_find_room_slowly(struct ktpool_lane *lane);

/* Lock the lane that @offer->task is to use. Anything but 0 is the submit's answer. */
static __always_inline int ktpool_offer_lock(struct ktpool *pool, struct ktpool_offer *offer)
{
	struct ktpool_task *task = offer->task;
	int ret;

	for (;;) {
		offer->state = ktpool_task_state(task);
		if (unlikely(offer->state & (KTPOOL_TASK_PLACE | KTPOOL_TASK_DISABLED))) {
			ret = ktpool_task_refusal(task);
			if (ret)
				return ret;
			continue;
		}
		offer->lane = pool->lanes;
		if (ktpool_has_lanes(pool))
			offer->lane = ktpool_choose_lane(pool, task, offer->state);
		if (unlikely(!offer->lane))
			continue;
		raw_spin_lock_irqsave(&offer->lane->lock, offer->flags);
		ktpool_intake_close(offer->lane);
		if (likely(ktpool_task_state(task) == offer->state))
			return 0;
		raw_spin_unlock_irqrestore(&offer->lane->lock, offer->flags);
	}
}

static inline int ktpool_refuse_late(struct ktpool_lane *lane)
{
	if (likely(ktpool_run_state(lane->pool) == KTPOOL_RUNNING))
		return 0;
	lane->late++;
	return -ESHUTDOWN;
}

/* Take a slot, and return the place that goes with it; or -ESHUTDOWN or -EAGAIN. */
static __always_inline int ktpool_find_room(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;
	unsigned int ctl = ktpool_ctl(pool);

	/* The usual case, which is step 3 of ktpool_find_room_slowly(). */
	if (likely(ctl <= KTPOOL_CTL_WORKERS && ctl >= READ_ONCE(pool->tuning.core_size) &&
		   ktpool_lane_take_slot(lane, READ_ONCE(pool->capacity) + ctl)))
		return KTPOOL_QUEUED;
	return ktpool_find_room_slowly(lane);
}

/* Accept a task for which a slot has been taken. Returns 0 or KTPOOL_RETRY. */
static __always_inline int ktpool_enqueue(struct ktpool_offer *offer, enum ktpool_place place)
{
	struct ktpool_task *task = offer->task;
	struct ktpool_lane *lane = offer->lane;
	bool fifo = lane->queue.order == KTPOOL_FIFO;
	struct ktpool_run *run = NULL;

	/* A task that is next in line and still running needs no other worker woken. */
	if (!lane->queue.count && lane->load > 1 && fifo && !ktpool_is_held_up(lane->pool) &&
	    READ_ONCE(lane->pool->tuning.policy) != KTPOOL_DISCARD_OLDEST)
		run = ktpool_lane_find_run(lane, task);
	if (run)
		place = KTPOOL_PARKED;

	if (!ktpool_lane_accept(lane, task, offer->state, ktpool_lane_stamp(lane) | place)) {
		ktpool_lane_free_slot(lane);
		return KTPOOL_RETRY;
	}
	if (run) {
		ktpool_park(run, task);
		lane->streak = 0;
	} else {
		ktpool_queue_add(&lane->queue, task, place);
		if (fifo && place == KTPOOL_QUEUED)
			ktpool_intake_open(lane);
	}
	return 0;
}

/* Steps 1 to 4. Returns 0, -ESHUTDOWN, -EAGAIN or KTPOOL_RETRY, with the lane still locked. */
static __always_inline int ktpool_admit(struct ktpool_offer *offer)
{
	int place = ktpool_find_room(offer->lane);

	return unlikely(place < 0) ? place : ktpool_enqueue(offer, place);
}

/* Submit @offer->task with @admit in place of the admission steps, and with no policy. */
static __always_inline int ktpool_offer(struct ktpool *pool, struct ktpool_offer *offer,
					int (*admit)(struct ktpool_offer *offer))
{
	int ret;

	do {
		ret = ktpool_offer_lock(pool, offer);
		if (ret)
			break;
		ret = admit(offer);
		ktpool_lane_unlock(offer->lane, offer->flags);
	} while (ret == KTPOOL_RETRY);
	return ret;
}

int ktpool_try_execute(struct ktpool *pool, struct ktpool_task *task);
int ktpool_force_execute(struct ktpool *pool, struct ktpool_task *task);

#endif /* KTPOOL_ADMIT_H */
