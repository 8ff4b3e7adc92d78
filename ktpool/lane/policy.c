// SPDX-License-Identifier: GPL-2.0
/* What a submit does when it finds the pool full. */

#include "pool/tune.h"
#include "worker/worker.h"

static int ktpool_discard(struct ktpool_offer *offer)
{
	if (!offer->task->drop)
		return -EAGAIN;
	ktpool_lane_stamp(offer->lane);
	if (!ktpool_accept(offer, KTPOOL_DROPPING))
		return KTPOOL_RETRY;
	ktpool_drop_withdrawn(offer->lane, offer->task, -EAGAIN);
	return 0;
}

static struct ktpool_task *ktpool_victim(struct ktpool_lane *lane)
{
	struct ktpool_task *task = ktpool_queue_oldest(&lane->queue, KTPOOL_QUEUED);

	/* Without a queue, whatever waits has been handed to a worker. */
	if (READ_ONCE(lane->pool->tuning.queue_capacity) == KTPOOL_HANDOFF)
		return NULL;
	return task && task->drop ? task : NULL;
}

/* The new task comes first, so that nothing is evicted for one that is not accepted. */
static int ktpool_replace_oldest(struct ktpool_offer *offer)
{
	struct ktpool_task *victim = ktpool_victim(offer->lane);
	int ret;

	if (!victim)
		return -EAGAIN;
	ktpool_slot_force(offer->lane->pool);
	ret = ktpool_enqueue(offer, KTPOOL_QUEUED);
	if (!ret)
		ktpool_drop(offer->lane, victim, -EAGAIN);
	return ret;
}

static int ktpool_admit_or_replace(struct ktpool_offer *offer)
{
	int ret = ktpool_admit_locked(offer);

	return ret == -EAGAIN ? ktpool_replace_oldest(offer) : ret;
}

/* Drop the oldest task of @lane. Returns false if that one cannot be dropped. */
static bool ktpool_evict_from(struct ktpool_lane *lane)
{
	unsigned long flags = ktpool_lane_lock(lane);
	struct ktpool_task *victim = ktpool_victim(lane);

	if (victim)
		ktpool_drop(lane, victim, -EAGAIN);
	ktpool_dispatch_and_unlock(lane, flags);
	return victim;
}

/* No path holds two lanes, so evict from another first and then try for that slot. */
static int ktpool_discard_oldest(struct ktpool *pool, struct ktpool_offer *offer)
{
	struct ktpool_lane *oldest = ktpool_oldest_lane(pool, KTPOOL_QUEUED);

	if (oldest == offer->lane || ktpool_evict_from(oldest))
		return ktpool_offer(pool, offer, ktpool_admit_or_replace);
	return ktpool_try_execute(pool, offer->task, offer->cpu);
}

static int ktpool_run_here(struct ktpool_frame *frame, struct ktpool_offer *offer)
{
	struct ktpool_lane *lane;
	int ret = ktpool_offer_aim(frame->pool, offer);

	if (ret)
		return ret;
	ktpool_offer_lock(offer);
	lane = offer->lane;
	ktpool_lane_lock_head(lane);
	if (ktpool_refuse_late(lane))
		ret = -ESHUTDOWN;
	else if (ktpool_is_suspended(lane->pool) || ktpool_lane_find_run(lane, offer->task))
		ret = -EAGAIN;
	else if (!ktpool_accept(offer, ktpool_lane_stamp(lane) | KTPOOL_AHEAD))
		ret = KTPOOL_RETRY;
	if (ret) {
		ktpool_lane_unlock(lane, offer->flags);
		return ret;
	}
	lane->caller_ran++;
	ktpool_frame_call(frame, lane, offer->task, offer->flags);
	return 0;
}

static int ktpool_caller_runs(struct ktpool *pool, struct ktpool_offer *offer, gfp_t gfp)
{
	struct ktpool_frame spare, *frame;
	int ret;

	if ((gfp & GFP_KERNEL) != GFP_KERNEL || offer->cpu != KTPOOL_ANY_CPU ||
	    ktpool_frame_of(NULL, BIT(KTPOOL_CALLER_RUN)))
		return -EAGAIN;
	frame = ktpool_frame_enter(pool, KTPOOL_CALLER_RUN, &spare);
	frame->policy_lane = offer->lane;
	ret = ktpool_run_here(frame, offer);
	ktpool_frame_leave(frame);
	return ret;
}

static int ktpool_block(struct ktpool *pool, struct ktpool_offer *offer, gfp_t gfp)
{
	int ret;

	if (!gfpflags_allow_blocking(gfp) || ktpool_current() == pool)
		return -EAGAIN;
	while (!(ret = ktpool_await_room(pool, KTIME_MAX, false))) {
		ret = ktpool_try_execute(pool, offer->task, offer->cpu);
		if (ret != -EAGAIN || ktpool_task_refusal(offer->task) == -EAGAIN)
			break;
	}
	ktpool_pass_on_room(pool);
	return ret;
}

static int ktpool_custom(struct ktpool *pool, struct ktpool_offer *offer, gfp_t gfp)
{
	typeof(pool->ops.rejected) hook = READ_ONCE(pool->ops.rejected);
	struct ktpool_frame spare, *frame;
	int ret;

	if (!hook || offer->state & KTPOOL_TASK_PROXY)
		return -EAGAIN;
	/* In atomic context, the hook neither does I/O nor gives way to other threads. */
	if (!gfpflags_allow_blocking(gfp))
		return hook(pool, offer->task, gfp);
	frame = ktpool_frame_enter(pool, KTPOOL_HOOK, &spare);
	frame->policy_lane = offer->lane;
	ret = hook(pool, offer->task, gfp);
	ktpool_frame_leave(frame);
	return ret;
}

static void ktpool_count_rejection(struct ktpool_offer *offer, enum ktpool_policy policy)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool *pool = lane->pool;

	lane->rejected++;
	lane->last_rejected = ktpool_task_function(offer->task);
	trace_ktpool_reject(pool->name, offer->task, lane->last_rejected,
			    ktpool_policy_names[policy]);
	if (!test_bit(KTPOOL_REJECTING, &pool->notices) &&
	    !test_and_set_bit(KTPOOL_REJECTING, &pool->notices))
		ktpool_defer(&pool->watch, 0);
}

void ktpool_leave_policy(struct ktpool_lane *lane)
{
	lockdep_assert_held(&lane->tail_lock);

	if (!--lane->in_policy && ktpool_run_state(lane->pool) != KTPOOL_RUNNING)
		ktpool_defer(&lane->pool->manager, 0);
}

/* Apply a policy that needs the lane unlocked. The pool does not end meanwhile. */
static int ktpool_reject_unlocked(struct ktpool_offer *offer, enum ktpool_policy policy, gfp_t gfp)
	__must_hold(&offer->lane->tail_lock)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool_offer again = *offer;
	struct ktpool *pool = lane->pool;
	int ret;

	lane->in_policy++;
	raw_spin_unlock_irqrestore(&lane->tail_lock, offer->flags);
	if (policy == KTPOOL_BLOCK)
		ret = ktpool_block(pool, &again, gfp);
	else if (policy == KTPOOL_CALLER_RUNS)
		ret = ktpool_caller_runs(pool, &again, gfp);
	else if (policy == KTPOOL_CUSTOM)
		ret = ktpool_custom(pool, &again, gfp);
	else
		ret = ktpool_discard_oldest(pool, &again);
	raw_spin_lock_irqsave(&lane->tail_lock, offer->flags);
	ktpool_leave_policy(lane);
	return ret;
}

/* Step 5. Returns the submit's answer. */
int ktpool_reject(struct ktpool_offer *offer, gfp_t gfp)
	__releases(&offer->lane->tail_lock)
{
	struct ktpool_lane *lane = offer->lane;
	enum ktpool_policy policy = READ_ONCE(lane->pool->tuning.policy);
	int ret = -EAGAIN;

	ktpool_count_rejection(offer, policy);
	if (policy == KTPOOL_DISCARD ||
	    (policy == KTPOOL_DISCARD_OLDEST && !ktpool_has_lanes(lane->pool))) {
		ktpool_lane_lock_head(lane);
		ret = policy == KTPOOL_DISCARD ? ktpool_discard(offer) :
						 ktpool_replace_oldest(offer);
		ktpool_dispatch(lane);
		raw_spin_unlock(&lane->head_lock);
	} else if (policy != KTPOOL_ABORT) {
		ret = ktpool_reject_unlocked(offer, policy, gfp);
	}
	raw_spin_unlock_irqrestore(&lane->tail_lock, offer->flags);

	/* Someone else claimed or disabled the task while the policy was acting on it. */
	if (ret == KTPOOL_RETRY && policy != KTPOOL_CUSTOM)
		return ktpool_task_refusal(offer->task) ?: -EAGAIN;
	return ret;
}
