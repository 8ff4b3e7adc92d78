// SPDX-License-Identifier: GPL-2.0
/*
 * Asking a running task to stop, and what else a task can ask about its thread.
 *
 * The truth is run->stop or the pool's state. A signal is only the nudge that
 * ends an interruptible sleep. It cannot be sent under a raw lock, so it is sent
 * under worker->signal_lock, which a worker takes before it moves on from a run
 * that was asked to stop. That keeps the signal from the next task.
 */

#include <linux/sched/signal.h>

#include "worker/worker.h"

static bool ktpool_is_stopped(struct ktpool_run *run, struct ktpool *pool)
{
	return READ_ONCE(run->stop) || ktpool_run_state(pool) >= KTPOOL_STOP;
}

static void ktpool_interrupt(struct ktpool_worker *worker)
{
	spin_lock(&worker->signal_lock);
	if (READ_ONCE(worker->phase) == KTPOOL_WORKER_LIVE &&
	    ktpool_is_stopped(&worker->run, worker->pool))
		send_sig(SIGINT, worker->run.thread, 1);
	spin_unlock(&worker->signal_lock);
}

void ktpool_stop_task(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_worker *worker = NULL;
	struct ktpool_lane *lane;
	struct ktpool_run *run;
	unsigned long flags;

	rcu_read_lock();
	lane = ktpool_lock_task(pool, task, &flags);
	run = ktpool_lane_find_run(lane, task);
	if (run && !run->is_drop) {
		WRITE_ONCE(run->stop, true);
		if (run->on_worker)
			worker = container_of(run, struct ktpool_worker, run);
	}
	ktpool_lane_unlock(lane, flags);
	if (worker)
		ktpool_interrupt(worker);
	rcu_read_unlock();
}

/* For a pool in KTPOOL_STOP, where no worker has a next task. */
void ktpool_stop_workers(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link)
		ktpool_interrupt(worker);
	mutex_unlock(&pool->mutex);
}

void ktpool_forget_stop(struct ktpool_worker *worker)
{
	spin_lock(&worker->signal_lock);
	WRITE_ONCE(worker->run.stop, false);
	flush_signals(current);
	spin_unlock(&worker->signal_lock);
}

/* The calling worker is back from a call that was signalled for its own sake. */
void ktpool_forget_signal(struct ktpool_worker *worker)
{
	spin_lock(&worker->signal_lock);
	flush_signals(current);
	if (ktpool_should_stop())
		send_sig(SIGINT, current, 1);
	spin_unlock(&worker->signal_lock);
}

/* A request holds for all that its task runs as a caller, but a drop is never stopped. */
static bool ktpool_frame_decides_stop(struct ktpool_frame *frame, void *unused)
{
	if (frame->kind == KTPOOL_BATCH_CALL)
		return READ_ONCE(*frame->over) ||
		       (frame->deadline != KTIME_MAX && ktime_get() >= frame->deadline);
	return frame->kind == KTPOOL_DROP ||
	       (frame->run.lane && ktpool_is_stopped(&frame->run, frame->pool));
}

bool ktpool_should_stop(void)
{
	struct ktpool_frame *frame = ktpool_frame_find(ktpool_frame_decides_stop, NULL);
	struct ktpool_worker *worker = ktpool_this_worker();

	if (frame)
		return frame->kind != KTPOOL_DROP;
	return worker && worker->run.lane && ktpool_is_stopped(&worker->run, worker->pool);
}
EXPORT_SYMBOL_GPL(ktpool_should_stop);

struct ktpool *ktpool_current(void)
{
	struct ktpool_frame *stand_in = ktpool_frame_of(NULL, BIT(KTPOOL_STAND_IN));
	struct ktpool_worker *worker = ktpool_this_worker();

	if (stand_in)
		return stand_in->pool;
	return worker ? worker->pool : NULL;
}
EXPORT_SYMBOL_GPL(ktpool_current);

void *ktpool_worker_data(void)
{
	struct ktpool_worker *worker = ktpool_this_worker();

	return worker && ktpool_current() == worker->pool ? worker->data : NULL;
}
EXPORT_SYMBOL_GPL(ktpool_worker_data);
