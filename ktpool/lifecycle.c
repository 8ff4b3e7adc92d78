// SPDX-License-Identifier: GPL-2.0
/* Taking a pool through its states. pool.h has the diagram. */

#include "drop.h"
#include "flush.h"
#include "lifecycle.h"
#include "pending.h"
#include "spawn.h"
#include "stop.h"

static bool ktpool_is_empty(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	bool empty = true;
	unsigned long flags;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		flags = ktpool_lane_lock(lane);
		empty &= ktpool_lane_is_empty(lane);
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	}
	return empty;
}

/* Once a pool is shut down, a lane that is empty stays so. */
static void ktpool_try_to_end(struct ktpool *pool)
{
	void (*hook)(struct ktpool *pool);
	bool threads;

	if (!pool->drained) {
		if (ktpool_run_state(pool) == KTPOOL_RUNNING || !ktpool_is_empty(pool))
			return;
		WRITE_ONCE(pool->drained, true);
		ktpool_nudge_workers(pool);
	}

	mutex_lock(&pool->mutex);
	threads = !list_empty(&pool->workers) || !list_empty(&pool->exited);
	mutex_unlock(&pool->mutex);
	if (threads || !ktpool_advance(pool, KTPOOL_TIDYING))
		return;

	hook = READ_ONCE(pool->ops.terminated);
	if (hook)
		hook(pool);
	ktpool_advance(pool, KTPOOL_TERMINATED);
	wake_up_all(&pool->changed);
}

void ktpool_manager(struct work_struct *work)
{
	struct ktpool *pool = container_of(work, struct ktpool, manager.work);

	ktpool_reap(pool);
	ktpool_spawn(pool);
	ktpool_try_to_end(pool);
}

/* Bring up the workers that must exist when creation returns. */
int ktpool_prestart(struct ktpool *pool)
{
	unsigned int size = pool->flags & KTPOOL_PRESTART ? pool->created.core_size : 0;
	int error;

	if (pool->flags & KTPOOL_MEM_RECLAIM)
		size = max(size, 1U);
	while (ktpool_add_worker(pool, size))
		cond_resched();
	wait_event(pool->changed, READ_ONCE(pool->spawn_error) || !ktpool_is_growing(pool));

	mutex_lock(&pool->mutex);
	error = pool->spawn_error;
	mutex_unlock(&pool->mutex);
	return error;
}

/* Advance to @state, and have everyone who waits look again. */
static void ktpool_close(struct ktpool *pool, enum ktpool_state state)
{
	mutex_lock(&pool->mutex);
	if (ktpool_run_state(pool) == KTPOOL_RUNNING)
		pool->workerless_since = jiffies;
	ktpool_advance(pool, state);
	mutex_unlock(&pool->mutex);

	swake_up_all(&pool->room);
	ktpool_nudge_workers(pool);
	ktpool_defer(pool, &pool->manager);
}

static bool ktpool_may_close(struct ktpool *pool, const char *call)
{
	might_sleep();
	if (ktpool_check_pool(pool))
		return false;
	return !WARN(pool == ktpool_system, "ktpool: %s: %s() on the pool that all modules share\n",
		     pool->name, call);
}

void ktpool_shutdown(struct ktpool *pool)
{
	if (!ktpool_may_close(pool, __func__))
		return;
	/* Whoever awaits termination may destroy the pool before this returns. */
	ktpool_get(pool);
	ktpool_close(pool, KTPOOL_SHUTDOWN);
	ktpool_drop_series(pool);
	ktpool_put(pool);
}
EXPORT_SYMBOL_GPL(ktpool_shutdown);

unsigned int ktpool_shutdown_now(struct ktpool *pool)
{
	unsigned int dropped = 0;
	struct ktpool_lane *lane;

	if (!ktpool_may_close(pool, __func__))
		return 0;
	ktpool_get(pool);
	ktpool_close(pool, KTPOOL_STOP);
	ktpool_stop_workers(pool);

	/* Parked tasks first: when their runs end, they move to the queue. */
	ktpool_drop_parked(pool);
	ktpool_drop_ready(pool, -ESHUTDOWN);
	ktpool_drop_armed(pool);

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		raw_spin_lock_irq(&lane->lock);
		dropped += lane->stopped;
		lane->stopped = 0;
		raw_spin_unlock_irq(&lane->lock);
	}
	ktpool_put(pool);
	return dropped;
}
EXPORT_SYMBOL_GPL(ktpool_shutdown_now);

static bool ktpool_has_ended(struct ktpool *pool)
{
	return ktpool_state(pool) == KTPOOL_TERMINATED;
}

int ktpool_await_termination(struct ktpool *pool, struct ktpool_duration timeout)
{
	ktime_t deadline = ktpool_deadline(ktime_get(), timeout);
	bool ended, in_time = timeout.ns > 0;
	DEFINE_WAIT(wait);

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (in_time && !ktpool_may_wait_for(pool, __func__))
		return -ETIMEDOUT;

	ktpool_get(pool);
	for (;;) {
		/* The wait may be for a shutdown that is days away, which is no hung task. */
		prepare_to_wait(&pool->changed, &wait, TASK_IDLE);
		ended = ktpool_has_ended(pool);
		if (ended || !in_time)
			break;
		in_time = ktpool_sleep_until(deadline);
	}
	finish_wait(&pool->changed, &wait);
	ktpool_put(pool);
	return ended ? 0 : -ETIMEDOUT;
}
EXPORT_SYMBOL_GPL(ktpool_await_termination);

/* Bring a pool to its end. Afterwards none of its threads, timers or work items is left. */
void ktpool_terminate(struct ktpool *pool)
{
	ktpool_close(pool, KTPOOL_SHUTDOWN);
	WRITE_ONCE(pool->doomed, true);
	ktpool_expire_all(pool);
	ktpool_drop_armed(pool);

	/* The watch stops with the last task, but a hook can kill a worker too. */
	while (!wait_event_timeout(pool->changed, ktpool_has_ended(pool), HZ))
		ktpool_defer(pool, &pool->watch);

	hrtimer_cancel(&pool->deadlines.hrtimer);
	cancel_delayed_work_sync(&pool->manager);
	cancel_delayed_work_sync(&pool->dropper);
	cancel_delayed_work_sync(&pool->expirer);
	/* The watch still has the last state to announce. */
	flush_delayed_work(&pool->watch);
}

/* Strike every task that is not running off a lane's books, without a look at any. */
static void ktpool_forget_tasks(struct ktpool_lane *lane)
{
	struct ktpool_waiter *waiter, *next;
	struct ktpool *pool = lane->pool;
	unsigned int i, slots = 0;
	struct ktpool_run *run;

	raw_spin_lock_irq(&lane->lock);
	raw_spin_lock(&lane->intake.lock);
	ktpool_intake_init(lane);
	raw_spin_unlock(&lane->intake.lock);
	ktpool_queue_init(&lane->queue, pool->order);
	INIT_LIST_HEAD(&lane->drops);
	if (lane == pool->lanes)
		ktpool_deadlines_reset(&pool->deadlines);
	lane->lingering = 0;
	WRITE_ONCE(lane->parked, 0);
	/* So that a cancel finds none of them here. */
	lane->tag = 0;
	hash_for_each(lane->runs, i, run, node) {
		run->next = NULL;
		slots += run->holds_slot;
		lane->lingering += !run->holds_slot;
	}
	atomic_sub(lane->shared_load ? lane->load - slots : 0, &pool->load);
	WRITE_ONCE(lane->load, slots);
	list_for_each_entry_safe(waiter, next, &lane->waiters, link)
		ktpool_waiter_release(waiter);
	raw_spin_unlock_irq(&lane->lock);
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
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		ktpool_forget_tasks(lane);
	ktpool_close(pool, KTPOOL_STOP);
	ktpool_stop_workers(pool);
}
