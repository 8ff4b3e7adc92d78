// SPDX-License-Identifier: GPL-2.0
/* The policies. Each is entered with the offer's lane locked, and unlocks it. */

#include <linux/sched/signal.h>

#include "reject.h"
#include "run.h"
#include "worker.h"

/* Free slots that a blocked submitter polls for. */
#define KTPOOL_MANY_SLOTS 128U

static int ktpool_answer(struct ktpool_offer *offer, int ret)
{
	ktpool_lane_unlock(offer->lane, offer->flags);
	return ret;
}

/* Someone else claimed or disabled the task while the policy was acting on it. */
static int ktpool_lost_race(struct ktpool_offer *offer)
{
	return ktpool_task_refusal(offer->task) ?: -EAGAIN;
}

/* Unlock, but keep the pool from terminating until ktpool_end_visit(). */
static void ktpool_begin_visit(struct ktpool_offer *offer)
{
	offer->lane->visitors++;
	raw_spin_unlock_irqrestore(&offer->lane->lock, offer->flags);
}

static int ktpool_end_visit(struct ktpool_offer *offer, int ret)
{
	raw_spin_lock_irqsave(&offer->lane->lock, offer->flags);
	offer->lane->visitors--;
	ktpool_lane_ended(offer->lane, NULL, 0);
	return ktpool_answer(offer, ret);
}

static bool ktpool_is_caller_run(struct ktpool_run *run, void *unused)
{
	return !run->is_drop;
}

static int ktpool_caller_runs(struct ktpool_offer *offer, gfp_t gfp)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool_task *task = offer->task;

	if ((gfp & GFP_KERNEL) != GFP_KERNEL || ktpool_is_suspended(lane->pool) ||
	    ktpool_lane_find_run(lane, task) || ktpool_guest_find(ktpool_is_caller_run, NULL))
		return ktpool_answer(offer, -EAGAIN);
	if (!ktpool_lane_accept(lane, task, offer->state, ktpool_lane_stamp(lane) | KTPOOL_AHEAD))
		return ktpool_answer(offer, ktpool_lost_race(offer));
	lane->caller_ran++;
	lane->lingering++;
	ktpool_guest_run(lane, task, false, offer->flags);
	return 0;
}

static bool ktpool_has_slots(struct ktpool *pool, unsigned int spare)
{
	unsigned int size = max(ktpool_size(pool), READ_ONCE(pool->tuning.max_size));

	return ktpool_run_state(pool) != KTPOOL_RUNNING ||
	       ktpool_load(pool) + spare < READ_ONCE(pool->capacity) + size;
}

/* Is another try worth while? */
static bool ktpool_may_have_room(struct ktpool *pool)
{
	return ktpool_has_slots(pool, 0);
}

/*
 * A submitter that took each slot as it came free would fight the workers for
 * the lock. So poll for many, look seldom, and be content with a few in the end.
 */
static bool ktpool_poll_for_room(struct ktpool *pool, struct ktpool_poller *poller)
{
	unsigned int many = min(READ_ONCE(pool->capacity) / 2, KTPOOL_MANY_SLOTS);
	u64 end = ktpool_poll_begin(poller, READ_ONCE(pool->poll_ns));
	unsigned int turn = 0;

	if (!end)
		return false;
	while (ktpool_poll_again(poller, end))
		if (!(++turn % (many / 4 + 1)) && ktpool_has_slots(pool, many))
			break;
	if (!ktpool_has_slots(pool, many / 4))
		return false;
	ktpool_poll_hit(poller);
	return true;
}

/* Wait until a submit might find room. Returns 0, -ETIMEDOUT or -EINTR. */
int ktpool_await_room(struct ktpool *pool, ktime_t deadline)
{
	struct ktpool_lane *lane = ktpool_local_lane(pool);
	DECLARE_SWAITQUEUE(wait);
	bool room;
	int ret = 0;
	unsigned long flags;

	if (ktpool_poll_for_room(pool, &lane->waiter))
		return 0;

	/*
	 * We are on the queue before we read the load; pairs with
	 * ktpool_lane_free_slot(). With one lane its lock orders the two. With
	 * several, setting the state is the barrier.
	 */
	prepare_to_swait_exclusive(&pool->room, &wait, TASK_KILLABLE);
	flags = ktpool_lane_lock(lane);
	room = ktpool_may_have_room(pool);
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	if (!room) {
		if (fatal_signal_pending(current))
			ret = -EINTR;
		else if (!ktpool_sleep_until(deadline))
			ret = -ETIMEDOUT;
	}
	finish_swait(&pool->room, &wait);
	return ret;
}

/* One wake-up comes for each slot, and a waiter that leaves may not have used its own. */
void ktpool_pass_on_room(struct ktpool *pool)
{
	/* A full barrier; pairs with ktpool_await_room(), and ktpool_start_members() needs it. */
	if (swq_has_sleeper(&pool->room) && ktpool_may_have_room(pool))
		swake_up_one(&pool->room);
}

static int ktpool_block(struct ktpool_offer *offer, gfp_t gfp)
{
	struct ktpool *pool = offer->lane->pool;
	int ret;

	if (!gfpflags_allow_blocking(gfp) || ktpool_current() == pool || ktpool_is_suspended(pool))
		return ktpool_answer(offer, -EAGAIN);

	ktpool_begin_visit(offer);
	do {
		ret = ktpool_await_room(pool, KTIME_MAX) ?: ktpool_try_execute(pool, offer->task);
	} while (ret == -EAGAIN &&
		 ktpool_place(ktpool_task_state(offer->task)) != KTPOOL_DROPPING);
	ktpool_pass_on_room(pool);
	return ktpool_end_visit(offer, ret);
}

static int ktpool_discard(struct ktpool_offer *offer)
{
	struct ktpool_lane *lane = offer->lane;

	if (!offer->task->drop)
		return ktpool_answer(offer, -EAGAIN);
	ktpool_lane_stamp(lane);
	if (!ktpool_lane_accept(lane, offer->task, offer->state, KTPOOL_DROPPING))
		return ktpool_answer(offer, ktpool_lost_race(offer));
	ktpool_drop_detached(lane, offer->task, -EAGAIN);
	return ktpool_answer(offer, 0);
}

static struct ktpool_task *ktpool_victim(struct ktpool_lane *lane)
{
	struct ktpool_task *task = ktpool_queue_oldest(&lane->queue, true);

	/* Without a queue, whatever waits has been handed to a worker. */
	return task && task->drop && READ_ONCE(lane->pool->capacity) ? task : NULL;
}

/* The new task comes first, so that nothing is evicted for one that is not accepted. */
static int ktpool_replace_oldest(struct ktpool_offer *offer)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool_task *victim = ktpool_victim(lane);
	int ret;

	if (!victim)
		return -EAGAIN;
	ktpool_lane_force_slot(lane);
	ret = ktpool_enqueue(offer, KTPOOL_QUEUED);
	if (!ret)
		ktpool_drop(lane, victim, -EAGAIN);
	return ret;
}

static int ktpool_admit_or_replace(struct ktpool_offer *offer)
{
	int ret = ktpool_admit(offer);

	return ret == -EAGAIN ? ktpool_replace_oldest(offer) : ret;
}

/* Drop the oldest task of @lane. Returns false if that one cannot be dropped. */
static bool ktpool_evict_from(struct ktpool_lane *lane)
{
	struct ktpool_task *victim;
	unsigned long flags;

	flags = ktpool_lane_lock(lane);
	victim = ktpool_victim(lane);
	if (victim)
		ktpool_drop(lane, victim, -EAGAIN);
	ktpool_lane_unlock(lane, flags);
	return victim;
}

static int ktpool_discard_oldest(struct ktpool_offer *offer)
{
	struct ktpool_offer again = { .task = offer->task };
	struct ktpool *pool = offer->lane->pool;
	struct ktpool_lane *oldest;
	int ret;

	if (!ktpool_has_lanes(pool)) {
		ret = ktpool_replace_oldest(offer);
		return ktpool_answer(offer, ret == KTPOOL_RETRY ? ktpool_lost_race(offer) : ret);
	}

	/* No path holds two lanes, so evict from another first and then try for that slot. */
	ktpool_begin_visit(offer);
	oldest = ktpool_oldest_lane(pool, true);
	if (oldest == offer->lane || ktpool_evict_from(oldest))
		ret = ktpool_offer(pool, &again, ktpool_admit_or_replace);
	else
		ret = ktpool_try_execute(pool, offer->task);
	return ktpool_end_visit(offer, ret);
}

static int ktpool_custom(struct ktpool_offer *offer, gfp_t gfp)
{
	struct ktpool *pool = offer->lane->pool;
	typeof(pool->ops.rejected) hook = READ_ONCE(pool->ops.rejected);

	if (!hook || offer->state & KTPOOL_TASK_PROXY)
		return ktpool_answer(offer, -EAGAIN);
	ktpool_begin_visit(offer);
	return ktpool_end_visit(offer, hook(pool, offer->task, gfp));
}

static void ktpool_count_rejection(struct ktpool_offer *offer, enum ktpool_policy policy)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool *pool = lane->pool;

	lane->rejected++;
	lane->last_rejected = ktpool_task_function(offer->task);
	trace_ktpool_reject(pool->name, offer->task, lane->last_rejected, policy);
	if (!test_bit(KTPOOL_REJECTING, &pool->notices) &&
	    !test_and_set_bit(KTPOOL_REJECTING, &pool->notices))
		ktpool_defer(pool, &pool->watch);
}

/* Step 5. Returns the submit's answer. */
int ktpool_reject(struct ktpool_offer *offer, gfp_t gfp)
{
	struct ktpool *pool = offer->lane->pool;
	enum ktpool_policy policy = READ_ONCE(pool->tuning.policy);

	ktpool_count_rejection(offer, policy);
	switch (policy) {
	case KTPOOL_CALLER_RUNS:
		return ktpool_caller_runs(offer, gfp);
	case KTPOOL_BLOCK:
		return ktpool_block(offer, gfp);
	case KTPOOL_DISCARD:
		return ktpool_discard(offer);
	case KTPOOL_DISCARD_OLDEST:
		return ktpool_discard_oldest(offer);
	case KTPOOL_CUSTOM:
		return ktpool_custom(offer, gfp);
	default:
		return ktpool_answer(offer, -EAGAIN);
	}
}
