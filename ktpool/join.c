// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a future.
 *
 * A worker that waits for a future of its own pool may be the very worker that
 * the future needs. It looks into that at intervals while it waits, which also
 * covers whatever changes meanwhile: a resize, a stage that becomes ready, the
 * last other worker starting to wait.
 */

#include <linux/sched/signal.h>

#include "drop.h"
#include "future.h"
#include "worker.h"

#define KTPOOL_RECHECK_MIN_NS	NSEC_PER_MSEC
#define KTPOOL_RECHECK_MAX_NS	(128 * NSEC_PER_MSEC)

/* A waiter that its future may depend on. A worker with no timeout is on pool->joiners. */
struct ktpool_joiner {
	struct list_head link;		/* M */
	struct ktpool_future *future;	/* M, and only its worker writes */
};

static bool ktpool_sees_result(void *future)
{
	return ktpool_future_is_done(future);
}

static int ktpool_future_sleep(struct ktpool_future *future, ktime_t deadline,
			       unsigned int sleep_state)
{
	DECLARE_SWAITQUEUE(wait);
	int ret = 0;

	for (;;) {
		/* This takes the future's lock, which orders it against ktpool_future_settle(). */
		prepare_to_swait_exclusive(&future->waiters, &wait, sleep_state);
		if (ret || ktpool_future_is_done(future))
			break;
		if (signal_pending_state(sleep_state, current))
			ret = -EINTR;
		else if (!ktpool_sleep_until(deadline))
			ret = -ETIMEDOUT;
	}
	finish_swait(&future->waiters, &wait);
	if (!ktpool_future_is_done(future))
		return ret;
	/* Whoever queues after this has taken the lock, and so sees the result for itself. */
	if (swq_has_sleeper(&future->waiters))
		swake_up_one(&future->waiters);
	return 0;
}

/* Is every worker that the pool can have waiting for another? */
static bool ktpool_is_deadlocked(struct ktpool *pool)
{
	unsigned int size = ktpool_size(pool), stuck = 0;
	struct ktpool_joiner *joiner;

	lockdep_assert_held(&pool->mutex);

	if (size < pool->tuning.max_size || pool->nr_joiners < size)
		return false;
	list_for_each_entry(joiner, &pool->joiners, link)
		stuck += joiner->future && !ktpool_future_is_done(joiner->future);
	return stuck >= size;
}

/* Help an awaited future to start, or end it. Returns whether to look again soon. */
static bool ktpool_unblock(struct ktpool *pool, struct ktpool_joiner *joiner)
{
	struct ktpool_future *future = joiner->future;
	struct ktpool_task *task = ktpool_future_task(future);
	unsigned int size = ktpool_size(pool);
	bool deadlocked;

	if (!ktpool_task_pending(task) || READ_ONCE(pool->frozen))
		return false;
	if (size < READ_ONCE(pool->tuning.max_size)) {
		if (!ktpool_is_ready(ktpool_place(ktpool_task_state(task))))
			return false;
		ktpool_kick_all(pool);
		if (ktpool_load(pool) > size && !ktpool_is_growing(pool))
			ktpool_add_worker(pool, size + 1);
		return true;
	}

	mutex_lock(&pool->mutex);
	deadlocked = ktpool_is_deadlocked(pool);
	/* One victim is enough, so the others must not count this one any more. */
	if (deadlocked)
		joiner->future = NULL;
	mutex_unlock(&pool->mutex);
	if (!deadlocked)
		return false;

	ktpool_future_withdraw(future, -EDEADLK);
	mutex_lock(&pool->mutex);
	joiner->future = future;
	mutex_unlock(&pool->mutex);
	return false;
}

static void ktpool_count_joiner(struct ktpool *pool, struct ktpool_joiner *joiner, int change)
{
	mutex_lock(&pool->mutex);
	if (change > 0)
		list_add(&joiner->link, &pool->joiners);
	else
		list_del(&joiner->link);
	pool->nr_joiners += change;
	mutex_unlock(&pool->mutex);
}

/* Call the drop of an awaited future from inside another drop, which would hold it up. */
static bool ktpool_unblock_drop(struct ktpool *pool, struct ktpool_joiner *joiner)
{
	struct ktpool_task *task = ktpool_future_task(joiner->future);
	struct ktpool_lane *lane;
	unsigned long flags;

	lane = ktpool_lock_task(pool, task, &flags);
	if (!ktpool_hasten_drop(lane, task, flags))
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	return false;
}

/* Sleep, but call @unblock at intervals. */
static int ktpool_await_watchfully(struct ktpool_joiner *joiner, ktime_t deadline,
				   unsigned int sleep_state, typeof(ktpool_unblock) unblock)
{
	struct ktpool_future *future = joiner->future;
	s64 interval = KTPOOL_RECHECK_MIN_NS;
	ktime_t recheck;
	int ret;

	do {
		if (unblock(future->pool, joiner))
			interval = KTPOOL_RECHECK_MIN_NS;
		else
			interval = min_t(s64, 2 * interval, KTPOOL_RECHECK_MAX_NS);
		recheck = min(deadline, ktime_get() + interval);
		ret = ktpool_future_sleep(future, recheck, sleep_state);
	} while (ret == -ETIMEDOUT && recheck < deadline);
	return ret;
}

/* Returns 0, -ETIMEDOUT, or -EINTR for a signal that ends @sleep_state. */
int ktpool_future_await(struct ktpool_future *future, ktime_t deadline, unsigned int sleep_state)
{
	struct ktpool_joiner joiner = { .future = future };
	struct ktpool *pool = future->pool;
	struct ktpool_worker *worker;
	int ret;

	might_sleep();
	if (pool && ktpool_poll(&ktpool_local_lane(pool)->waiter, READ_ONCE(pool->poll_ns),
				ktpool_sees_result, future))
		return 0;

	if (pool && ktpool_is_dropping(pool))
		return ktpool_await_watchfully(&joiner, deadline, sleep_state, ktpool_unblock_drop);
	worker = ktpool_this_worker();
	if (!worker || worker->pool != pool || worker->phase != KTPOOL_WORKER_LIVE)
		return ktpool_future_sleep(future, deadline, sleep_state);

	if (deadline == KTIME_MAX)
		ktpool_count_joiner(pool, &joiner, 1);
	ret = ktpool_await_watchfully(&joiner, deadline, sleep_state, ktpool_unblock);
	if (deadline == KTIME_MAX)
		ktpool_count_joiner(pool, &joiner, -1);
	return ret;
}

long ktpool_future_join(struct ktpool_future *future)
{
	long error = ktpool_future_error(future);

	return error ?: ktpool_future_await(future, KTIME_MAX, TASK_UNINTERRUPTIBLE) ?:
	       future->result;
}
EXPORT_SYMBOL_GPL(ktpool_future_join);

int ktpool_future_wait(struct ktpool_future *future, struct ktpool_duration timeout)
{
	long error = ktpool_future_error(future);

	if (error || ktpool_future_is_done(future))
		return error;
	if (timeout.ns <= 0)
		return -ETIMEDOUT;
	return ktpool_future_await(future, ktpool_deadline(ktime_get(), timeout),
				   TASK_INTERRUPTIBLE);
}
EXPORT_SYMBOL_GPL(ktpool_future_wait);
