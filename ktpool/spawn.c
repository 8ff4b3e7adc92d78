// SPDX-License-Identifier: GPL-2.0
/* Creating worker threads, and collecting them when they have exited or been killed. */

#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "drop.h"
#include "run.h"
#include "spawn.h"
#include "worker.h"

/* How long a pool that is shut down waits for a worker before it drops its tasks. */
#define KTPOOL_WORKERLESS_LIMIT (10 * HZ)

static int ktpool_create_thread(struct ktpool *pool)
{
	struct ktpool_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL);
	struct task_struct *thread;
	int error;

	if (!worker)
		return -ENOMEM;
	worker->id = ida_alloc(&pool->worker_ids, GFP_KERNEL);
	if (worker->id < 0) {
		error = worker->id;
		goto free_worker;
	}
	thread = kthread_create(ktpool_worker_thread, worker, "%s/%d", pool->name, worker->id);
	if (IS_ERR(thread)) {
		error = PTR_ERR(thread);
		goto free_id;
	}
	worker->run.thread = get_task_struct(thread);
	worker->pool = pool;
	worker->home = pool->lanes;
	init_swait_queue_head(&worker->wait);

	mutex_lock(&pool->mutex);
	list_add_tail(&worker->link, &pool->workers);
	mutex_unlock(&pool->mutex);
	wake_up_process(thread);
	return 0;

free_id:
	ida_free(&pool->worker_ids, worker->id);
free_worker:
	kfree(worker);
	return error;
}

/* The size above which a worker that has no thread yet is not worth one. */
static unsigned int ktpool_size_needed(struct ktpool *pool)
{
	unsigned int max_size = pool->tuning.max_size;
	unsigned int reserve = !!(pool->flags & KTPOOL_MEM_RECLAIM);

	switch (ktpool_run_state(pool)) {
	case KTPOOL_RUNNING:
		/* Only a backlog is worth retrying for ever: an idle pool takes no wake-ups. */
		if (pool->backoff == KTPOOL_BACKOFF_MAX && time_before(jiffies, pool->retry_at))
			return clamp(ktpool_load(pool), reserve, max_size);
		return max_size;
	case KTPOOL_SHUTDOWN:
		return min(ktpool_load(pool), max_size);
	default:
		return 0;
	}
}

/* The error to drop the tasks with, once a pool that is shut down has waited long enough. */
static int ktpool_hopeless(struct ktpool *pool)
{
	if (ktpool_run_state(pool) != KTPOOL_SHUTDOWN || READ_ONCE(pool->live) ||
	    time_before(jiffies, pool->workerless_since + KTPOOL_WORKERLESS_LIMIT))
		return 0;
	return pool->backoff ? pool->spawn_error : 0;
}

/* Settle one worker that has no thread. Returns false if that has to wait. */
static bool ktpool_spawn_one(struct ktpool *pool)
{
	long delay;
	bool spare;
	int error;

	mutex_lock(&pool->mutex);
	spare = ktpool_cancel_worker(pool, ktpool_size_needed(pool));
	delay = pool->backoff ? pool->retry_at - jiffies : 0;
	error = ktpool_hopeless(pool);
	mutex_unlock(&pool->mutex);

	if (spare) {
		wake_up_all(&pool->changed);
		ktpool_kick_all(pool);
		return true;
	}
	if (delay > 0 && delay <= KTPOOL_BACKOFF_MAX) {
		if (error)
			ktpool_drop_ready(pool, error);
		ktpool_defer_for(pool, &pool->manager, delay);
		return false;
	}

	ktpool_count(pool, &pool->unborn, -1);
	error = ktpool_create_thread(pool);
	if (error) {
		mutex_lock(&pool->mutex);
		ktpool_worker_failed(pool, error);
		mutex_unlock(&pool->mutex);
	}
	return true;
}

/* Give a thread to each worker that has been decided on. Only the manager calls this. */
void ktpool_spawn(struct ktpool *pool)
{
	while (READ_ONCE(pool->unborn) && ktpool_spawn_one(pool))
		cond_resched();
}

/* A thread still runs this module's code after its last word, so wait for its end. */
void ktpool_reap(struct ktpool *pool)
{
	struct ktpool_worker *worker, *next;
	LIST_HEAD(exited);

	mutex_lock(&pool->mutex);
	list_splice_init(&pool->exited, &exited);
	mutex_unlock(&pool->mutex);

	list_for_each_entry_safe(worker, next, &exited, link) {
		kthread_stop(worker->run.thread);
		put_task_struct(worker->run.thread);
		ida_free(&pool->worker_ids, worker->id);
		/* A waker may still be on its way out; see ktpool_wake_from(). */
		kfree_rcu(worker, rcu);
	}
}

/* End the run that killed @worker, on its behalf. */
static void ktpool_end_fatal_run(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool_run *run = &worker->run;
	bool orphan = run->lane && run->holds_slot && run->state & KTPOOL_TASK_PROXY;
	unsigned long flags;

	pr_err("ktpool: %s: %ps killed worker %d, pid %d\n", worker->pool->name, run->function,
	       worker->id, run->thread->pid);
	if (orphan)
		run->task->drop(run->task, -EOWNERDEAD);

	raw_spin_lock_irqsave(&lane->lock, flags);
	if (run->lane)
		ktpool_run_end(run);
	ktpool_stop_searching(worker);
	ktpool_lane_unlock(lane, flags);
}

static void ktpool_bury(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	enum ktpool_phase phase = worker->phase;

	mutex_lock(&pool->mutex);
	pool->workers_died++;
	if (phase == KTPOOL_WORKER_STARTING)
		ktpool_worker_failed(pool, -EOWNERDEAD);
	mutex_unlock(&pool->mutex);

	if (phase == KTPOOL_WORKER_LIVE) {
		ktpool_remove_worker(pool, 0);
		ktpool_add_worker(pool, KTPOOL_MAX_WORKERS);
		ktpool_end_fatal_run(worker);
		ktpool_worker_depart(worker);
	}
	ktpool_worker_exit(worker);
}

static struct ktpool_worker *ktpool_find_dead(struct ktpool *pool)
{
	struct ktpool_worker *worker, *dead = NULL;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, link) {
		if (READ_ONCE(worker->run.thread->exit_state)) {
			dead = worker;
			break;
		}
	}
	mutex_unlock(&pool->mutex);
	/* Its stores precede exit_state; pairs with the barrier in do_exit(). */
	smp_rmb();
	return dead;
}

/*
 * Replace the workers that an oops or a thread exit has killed. Any other has
 * left pool->workers before it ends. Only the watch calls this.
 */
void ktpool_bury_dead(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	while ((worker = ktpool_find_dead(pool)))
		ktpool_bury(worker);
}
