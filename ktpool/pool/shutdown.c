// SPDX-License-Identifier: GPL-2.0
/* Waiting for a whole pool, and taking it through its states. pool.h has the diagram. */

#include "future/future.h"
#include "worker/worker.h"

/* How often a destroyer does the manager's work, in case that cannot. */
#define KTPOOL_TIDY_INTERVAL (HZ / 10)

/* Check a wait for the whole of @pool, and show it to lockdep. */
bool ktpool_may_wait_for(struct ktpool *pool, const char *call)
{
	struct ktpool_worker *worker = ktpool_this_worker();

	might_sleep();
	if (ktpool_check_pool(pool))
		return false;
	if (ktpool_is_shared(pool)) {
		ktpool_warn_endless(pool, call, "on a pool that all modules share");
		return false;
	}
	if ((worker && worker->pool == pool) || ktpool_frame_of(pool, ~0U)) {
		ktpool_warn_endless(pool, call, "from the pool's own task or hook");
		return false;
	}
	lock_map_acquire(&pool->lockdep_map);
	lock_map_release(&pool->lockdep_map);
	return true;
}

/* Queue the stages and timers that are ready already, but for an interrupt's batch size. */
static void ktpool_catch_up(struct ktpool *pool)
{
	ktpool_spread_all(pool);
	ktpool_expire_all(pool);
}

void ktpool_flush(struct ktpool *pool)
{
	bool waited;

	if (!ktpool_may_wait_for(pool, __func__))
		return;
	ktpool_catch_up(pool);
	ktpool_flush_lanes(pool, &waited);
}
EXPORT_SYMBOL_GPL(ktpool_flush);

void ktpool_drain(struct ktpool *pool)
{
	u64 tickets = U64_MAX, before;
	bool waited;

	if (IS_ERR_OR_NULL(pool) || !ktpool_may_wait_for(pool, __func__))
		return;
	/* A chain can hop to a lane that has been passed, but not without a new ticket. */
	do {
		before = tickets;
		waited = false;
		ktpool_catch_up(pool);
		tickets = ktpool_flush_lanes(pool, &waited);
	} while (waited || tickets != before);
}
EXPORT_SYMBOL_GPL(ktpool_drain);

/* Move on to @state, unless the pool is there already or cannot be yet. */
static bool ktpool_advance(struct ktpool *pool, enum ktpool_state state)
{
	unsigned int size;
	bool advances;

	raw_spin_lock_irq(&pool->lock);
	size = ktpool_size(pool);
	advances = ktpool_run_state(pool) < state && (state < KTPOOL_TIDYING || !size);
	if (advances) {
		ktpool_defer_locked(&pool->watch, 0);
		/* Whoever sees TERMINATED sees what the hook did; pairs with ktpool_state(). */
		atomic_set_release(&pool->ctl, FIELD_PREP(KTPOOL_CTL_STATE, state) | size);
		trace_ktpool_state(pool->name, state);
	}
	raw_spin_unlock_irq(&pool->lock);
	if (advances)
		wake_up_all(&pool->changed);
	return advances;
}

static void ktpool_try_to_end(struct ktpool *pool)
{
	struct ktpool_frame spare, *frame;
	void (*hook)(struct ktpool *pool);
	bool tidying;

	if (!READ_ONCE(pool->drained)) {
		if (ktpool_run_state(pool) == KTPOOL_RUNNING || !ktpool_is_empty(pool))
			return;
		WRITE_ONCE(pool->drained, true);
		ktpool_nudge_workers(pool);
	}

	mutex_lock(&pool->mutex);
	tidying = !pool->crew->threads && !READ_ONCE(pool->frozen) &&
		  ktpool_advance(pool, KTPOOL_TIDYING);
	mutex_unlock(&pool->mutex);
	if (!tidying)
		return;

	hook = READ_ONCE(pool->ops.terminated);
	if (hook) {
		frame = ktpool_frame_enter(pool, KTPOOL_LAST_HOOK, &spare);
		frame->run.function = hook;
		hook(pool);
		ktpool_frame_leave(frame);
	}
	ktpool_advance(pool, KTPOOL_TERMINATED);
}

/* Make up for the threads that client code has killed. */
void ktpool_bury(struct ktpool *pool)
{
	bool was_ending = false;

	ktpool_bury_workers(pool);
	/* A dead thread may have been the one that was calling the drops. */
	if (ktpool_bury_frames(pool, &was_ending))
		ktpool_call_drops(pool);
	if (was_ending)
		ktpool_advance(pool, KTPOOL_TERMINATED);
}

/* The manager's work that needs no memory. */
static void ktpool_tidy(struct ktpool *pool)
{
	ktpool_reap(pool);
	while (ktpool_cancel_wanted(pool))
		cond_resched();
	ktpool_try_to_end(pool);
}

void ktpool_manage(struct ktpool *pool)
{
	if (test_and_clear_bit(KTPOOL_UNBIND, &pool->notices))
		ktpool_unbind_called(pool);
	/* First, so that a new worker can have the number of one that has gone. */
	ktpool_reap(pool);
	ktpool_spawn(pool);
	ktpool_tidy(pool);
}

/* Advance to @state, and have everyone who waits look again. */
static void ktpool_close(struct ktpool *pool, enum ktpool_state state)
{
	mutex_lock(&pool->mutex);
	if (ktpool_run_state(pool) == KTPOOL_RUNNING)
		pool->crew->workerless_since = jiffies;
	ktpool_advance(pool, state);
	mutex_unlock(&pool->mutex);

	ktpool_slots_changed(pool);
	ktpool_nudge_workers(pool);
	ktpool_defer(&pool->manager, 0);
}

static bool ktpool_may_close(struct ktpool *pool, const char *call)
{
	might_sleep();
	if (ktpool_check_pool(pool))
		return false;
	return !WARN(ktpool_is_shared(pool), "ktpool: %s: %s() on a pool that all modules share\n",
		     pool->name, call);
}

void ktpool_shutdown(struct ktpool *pool)
{
	if (!ktpool_may_close(pool, __func__))
		return;
	/* Whoever awaits termination may destroy the pool before this returns. */
	ktpool_get(pool);
	ktpool_spread_all(pool);
	ktpool_close(pool, KTPOOL_SHUTDOWN);
	ktpool_drop_series(pool);
	ktpool_put(pool);
}
EXPORT_SYMBOL_GPL(ktpool_shutdown);

unsigned int ktpool_shutdown_now(struct ktpool *pool)
{
	struct ktpool_frame spare, *frame;
	unsigned int dropped = 0;
	struct ktpool_lane *lane;

	if (!ktpool_may_close(pool, __func__))
		return 0;
	/* A frame's hold on the pool is given back even if a drop kills this thread. */
	frame = ktpool_frame_enter(pool, KTPOOL_DROP, &spare);
	ktpool_close(pool, KTPOOL_STOP);
	ktpool_stop_workers(pool);

	/* Parked tasks first: when their runs end, they move to the queue. */
	ktpool_drop_parked(pool);
	ktpool_drop_ready(pool, -ESHUTDOWN);
	ktpool_drop_armed(pool);

	ktpool_for_each_lane(lane, pool) {
		raw_spin_lock_irq(&lane->head_lock);
		dropped += lane->stopped;
		lane->stopped = 0;
		raw_spin_unlock_irq(&lane->head_lock);
	}
	ktpool_frame_leave(frame);
	return dropped;
}
EXPORT_SYMBOL_GPL(ktpool_shutdown_now);

static bool ktpool_has_ended(struct ktpool *pool)
{
	return ktpool_state(pool) == KTPOOL_TERMINATED;
}

struct ktpool_end_wait {
	struct ktpool_wait wait;
	struct ktpool *pool;
	struct wait_queue_entry entry;
};

static bool ktpool_end_prepare(struct ktpool_wait *wait, unsigned int state)
{
	struct ktpool_end_wait *end = container_of(wait, struct ktpool_end_wait, wait);

	prepare_to_wait(&end->pool->changed, &end->entry, state);
	return ktpool_has_ended(end->pool);
}

static int ktpool_end_survey(struct ktpool_wait *wait)
{
	struct ktpool *pool = container_of(wait, struct ktpool_end_wait, wait)->pool;
	bool running = ktpool_run_state(pool) == KTPOOL_RUNNING;
	struct ktpool_lane *lane;

	if (wait->urgent && !running)
		ktpool_exempt_from_freezer(pool, true);
	wait->held = running;
	ktpool_for_each_lane(lane, pool) {
		if (!running)
			ktpool_wait_needs_lane(wait, lane, 0);
		wait->held |= !!READ_ONCE(lane->deadlines.count);
	}
	return KTPOOL_FREE;
}

static int ktpool_await_end(struct ktpool *pool, ktime_t deadline)
{
	/* The wait may be for a shutdown that is days away, which is no hung task. */
	struct ktpool_end_wait end = {
		{ ktpool_end_prepare, ktpool_end_survey, deadline, TASK_IDLE }, pool
	};
	int ret;

	init_wait(&end.entry);
	ret = ktpool_wait(&end.wait);
	finish_wait(&pool->changed, &end.entry);
	return ret;
}

int ktpool_await_termination(struct ktpool *pool, struct ktpool_duration timeout)
{
	int ret;

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (timeout.ns <= 0)
		return ktpool_has_ended(pool) ? 0 : -ETIMEDOUT;
	if (!ktpool_may_wait_for(pool, __func__))
		return -ETIMEDOUT;
	ktpool_get(pool);
	ret = ktpool_await_end(pool, ktpool_deadline(ktime_get(), timeout));
	ktpool_put(pool);
	return ret;
}
EXPORT_SYMBOL_GPL(ktpool_await_termination);

/* Bring a pool to its end. Afterwards none of its threads or timers is left. */
void ktpool_terminate(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	ktpool_exempt_from_freezer(pool, true);
	ktpool_spread_all(pool);
	ktpool_close(pool, KTPOOL_SHUTDOWN);
	WRITE_ONCE(pool->destroying, true);
	ktpool_expire_all(pool);
	ktpool_drop_armed(pool);

	while (ktpool_await_end(pool, ktime_get() + jiffies_to_nsecs(KTPOOL_TIDY_INTERVAL))) {
		ktpool_bury(pool);
		if (!READ_ONCE(pool->ops.worker_start) && ktpool_lacks_threads(pool))
			ktpool_stand_in(pool);
		if (list_empty_careful(&pool->frames))
			ktpool_call_drops(pool);
		ktpool_tidy(pool);
	}

	ktpool_for_each_lane(lane, pool) {
		ktpool_deadlines_stop(lane);
		ktpool_placement_stop(lane);
	}
	/* Whoever ended the pool may still be queueing the watch. */
	raw_spin_lock_irq(&pool->lock);
	raw_spin_unlock_irq(&pool->lock);
	ktpool_service_cancel(&pool->manager);
	ktpool_service_cancel(&pool->dropper);
	ktpool_service_cancel(&pool->watch);
}

/* The owner is going, and its tasks may have been freed: stop, and start no more of its code. */
void ktpool_abandon(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	WRITE_ONCE(pool->ops.worker_start, NULL);
	WRITE_ONCE(pool->ops.worker_stop, NULL);
	WRITE_ONCE(pool->ops.before_task, NULL);
	WRITE_ONCE(pool->ops.after_task, NULL);
	WRITE_ONCE(pool->ops.rejected, NULL);
	WRITE_ONCE(pool->ops.terminated, NULL);
	ktpool_advance(pool, KTPOOL_STOP);
	ktpool_for_each_lane(lane, pool)
		ktpool_lane_forget(lane);
	ktpool_close(pool, KTPOOL_STOP);
	ktpool_stop_workers(pool);
}
