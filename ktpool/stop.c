// SPDX-License-Identifier: GPL-2.0
/*
 * Asking a running task to stop.
 *
 * The truth is run->stop or the pool's state. A signal is only the nudge that
 * ends an interruptible sleep. It cannot be sent under a raw lock, so it is sent
 * under the pool's mutex, which a worker takes before it moves on from a run
 * that was asked to stop. That keeps the signal from the next task.
 */

#include <linux/sched/signal.h>

#include "stop.h"

static void ktpool_interrupt(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->pool->mutex);

	if (worker->phase == KTPOOL_WORKER_LIVE)
		send_sig(SIGINT, worker->run.thread, 1);
}

void ktpool_stop_task(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_worker *worker = NULL;
	struct ktpool_lane *lane;
	struct ktpool_run *run;
	unsigned long flags;

	mutex_lock(&pool->mutex);
	lane = ktpool_lock_task(pool, task, &flags);
	run = ktpool_lane_find_run(lane, task);
	if (run && !run->is_drop) {
		WRITE_ONCE(run->stop, true);
		/* Only a worker's run holds a slot, and only until it concludes. */
		if (run->holds_slot)
			worker = container_of(run, struct ktpool_worker, run);
	}
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	if (worker)
		ktpool_interrupt(worker);
	mutex_unlock(&pool->mutex);
}

/* For a pool in KTPOOL_STOP, where no worker has a next task. */
void ktpool_stop_workers(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, link)
		ktpool_interrupt(worker);
	mutex_unlock(&pool->mutex);
}

void ktpool_forget_stop(struct ktpool_worker *worker)
{
	mutex_lock(&worker->pool->mutex);
	WRITE_ONCE(worker->run.stop, false);
	flush_signals(current);
	mutex_unlock(&worker->pool->mutex);
}
