// SPDX-License-Identifier: GPL-2.0
/* A worker thread from start to exit, and what its task can ask about it. */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "idle.h"
#include "run.h"
#include "sched.h"
#include "stop.h"
#include "worker.h"

/* worker->crowding gains this for a lock that it had to wait for, and loses 1 for any other. */
#define KTPOOL_CROWDING_STEP	2
#define KTPOOL_CROWDED		32

/* Take the lane's next task out of its queue. NULL if none can start. */
static __always_inline struct ktpool_task *ktpool_dequeue(struct ktpool_lane *lane)
{
	struct ktpool_run *running;
	struct ktpool_task *task;
	u64 state;

	if (!lane->queue.count)
		ktpool_intake_collect(lane);
	task = ktpool_queue_first(&lane->queue);
	if (!task || !ktpool_may_start(lane->pool))
		return NULL;

	state = ktpool_task_state(task);
	if (unlikely(state & KTPOOL_TASK_SERIES) &&
	    ktpool_run_state(lane->pool) != KTPOOL_RUNNING) {
		ktpool_drop(lane, task, -ESHUTDOWN);
		return NULL;
	}
	ktpool_queue_remove(&lane->queue, task, ktpool_place(state));
	running = ktpool_lane_find_run(lane, task);
	if (likely(!running))
		return task;
	ktpool_task_move(task, KTPOOL_PARKED);
	ktpool_park(running, task);
	return NULL;
}

/* A task that submitted itself again need not go through the queue, if it would lead it. */
static __always_inline bool ktpool_unpark(struct ktpool_lane *lane, struct ktpool_task *task)
{
	u64 state = ktpool_task_state(task);

	if ((state & (KTPOOL_TASK_PLACE | KTPOOL_TASK_SERIES)) != KTPOOL_PARKED ||
	    lane->queue.unlisted || !ktpool_is_open(lane->pool))
		return false;
	WRITE_ONCE(lane->parked, lane->parked - 1);
	return true;
}

static __always_inline void ktpool_call_hook(struct ktpool *pool,
					     void (*const *hook)(struct ktpool *pool))
{
	void (*function)(struct ktpool *pool) = READ_ONCE(*hook);

	if (unlikely(function))
		function(pool);
}

static noinline void ktpool_report_leak(struct ktpool_worker *worker, int locks)
{
	WARN(1, "ktpool: %s: %ps returned with %d locks held, preempt count %#x, RCU depth %d, irqs %s\n",
	     worker->pool->name, worker->run.function, locks, preempt_count(),
	     rcu_preempt_depth(), irqs_disabled() ? "off" : "on");
	debug_show_held_locks(current);

	/* Undo what can be undone, so that the worker is fit for its next task. */
	if (irqs_disabled())
		local_irq_enable();
	/*
	 * Without preemptible RCU, only lockdep can tell a reader from any other
	 * preempt count. Once off it always says "held", so check that afterwards.
	 */
	while (rcu_preempt_depth() > 0 ||
	       (IS_ENABLED(CONFIG_PROVE_RCU) && rcu_read_lock_held() && debug_locks))
		rcu_read_unlock();
	if (softirq_count())
		__local_bh_enable_ip(_THIS_IP_, softirq_count());
	while (preempt_count() & PREEMPT_MASK)
		preempt_enable();
}

static __always_inline void ktpool_run_task(struct ktpool_worker *worker, ktpool_run_fn function)
{
	struct ktpool_run *run = &worker->run;
	struct ktpool *pool = worker->pool;
	int locks = lockdep_depth(current);

	ktpool_run_enter(run, pool);
	ktpool_call_hook(pool, &pool->ops.before_task);
	trace_ktpool_start(pool->name, run->task, run->function);
	function(run->task);
	trace_ktpool_end(pool->name, run->task, run->function);
	if (likely(run->holds_slot))
		ktpool_call_hook(pool, &pool->ops.after_task);
	ktpool_run_leave(run, pool);

	locks = lockdep_depth(current) - locks;
	if (unlikely(locks > 0 || preempt_count() || rcu_preempt_depth() || irqs_disabled()))
		ktpool_report_leak(worker, locks);
	/* Without preemption, cond_resched() also reports the quiescent states of RCU. */
	if (need_resched() || ktpool_ticked_since(run->since))
		cond_resched();
}

static __always_inline unsigned long ktpool_worker_lock(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = worker->lane;
	unsigned long flags;

	if (likely(raw_spin_trylock_irqsave(&lane->lock, flags))) {
		worker->crowding -= !!worker->crowding;
		return flags;
	}
	raw_spin_lock_irqsave(&lane->lock, flags);
	if (lane->completed != worker->completed)
		worker->crowding += KTPOOL_CROWDING_STEP;
	return flags;
}

/*
 * With its run over and its queue empty, submitters on other lanes may count on
 * this worker and not grow the pool. It can yet find a task, in the intake or as
 * a series that is due again. Only a searcher then makes up for that.
 */
static __always_inline bool ktpool_looks_free(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;

	return ktpool_has_lanes(pool) && !worker->lane->queue.count &&
	       ktpool_size(pool) < READ_ONCE(pool->tuning.max_size);
}

/* Has the worker anything to see to before its next task? */
static __always_inline bool ktpool_has_chores(struct ktpool_worker *worker)
{
	return worker->run.stop || worker->crowding >= KTPOOL_CROWDED ||
	       (ktpool_has_lanes(worker->pool) && ktpool_ticked_since(worker->tick));
}

/* Entered with the lane locked, and leaves it unlocked. */
static noinline void ktpool_do_chores(struct ktpool_worker *worker, unsigned long flags)
{
	ktpool_start_searching(worker);
	if (worker->crowding >= KTPOOL_CROWDED) {
		worker->crowding -= KTPOOL_CROWDED / 4;
		ktpool_stand_back(worker, flags);
		return;
	}
	raw_spin_unlock_irqrestore(&worker->lane->lock, flags);
	if (READ_ONCE(worker->run.stop))
		ktpool_forget_stop(worker);
	else
		ktpool_rebalance(worker);
}

/* One hold of the lock ends a run and starts the next. Returns when the worker retires. */
static void ktpool_work(struct ktpool_worker *worker)
{
	struct ktpool_run *run = &worker->run;
	struct ktpool_task *task;
	struct ktpool_lane *lane;
	ktpool_run_fn function;
	unsigned long flags;
	bool busy;

	for (;;) {
		lane = worker->lane;
		flags = ktpool_worker_lock(worker);
		task = NULL;
		if (likely(run->lane)) {
			task = ktpool_run_finish(run);
			worker->completed = ++lane->completed;
			if (unlikely(ktpool_looks_free(worker)))
				ktpool_start_searching(worker);
		} else {
			ktpool_start_searching(worker);
		}

		busy = ktpool_has_chores(worker);
		if (task && (busy || !ktpool_unpark(lane, task))) {
			ktpool_resume(lane, task);
			task = NULL;
		}
		if (unlikely(busy)) {
			ktpool_do_chores(worker, flags);
			continue;
		}
		task = task ?: ktpool_dequeue(lane);
		if (unlikely(!task)) {
			if (!ktpool_idle(worker, flags))
				return;
			continue;
		}

		function = task->run;
		run->holds_slot = true;
		WRITE_ONCE(lane->served, jiffies);
		ktpool_run_begin(run, lane, task, ktpool_task_state(task),
				 ktpool_task_function(task));
		if (unlikely(worker->searching))
			ktpool_end_search(worker, flags);
		else
			ktpool_lane_unlock(lane, flags);
		ktpool_run_task(worker, function);
	}
}

/*
 * The calling task has done its work, and is about to say so without sleeping.
 * Its worker counts as free from here, so that whoever reacts by submitting is
 * neither rejected nor made to wake another.
 */
void ktpool_worker_conclude(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_worker *worker;
	struct ktpool_lane *lane;

	/* With a backlog and no bound, being free a moment sooner changes nothing. */
	if (READ_ONCE(ktpool_local_lane(pool)->queue.count) && !READ_ONCE(pool->ops.after_task) &&
	    READ_ONCE(pool->tuning.queue_capacity) == KTPOOL_UNBOUNDED)
		return;

	worker = ktpool_this_worker();
	/* Only a proxy that has yet to conclude is sure to be the one task at its address. */
	if (!worker || !worker->run.lane || worker->run.task != task || !worker->run.holds_slot ||
	    !(worker->run.state & KTPOOL_TASK_PROXY))
		return;
	lane = worker->lane;
	ktpool_call_hook(pool, &pool->ops.after_task);

	raw_spin_lock_irq(&lane->lock);
	worker->run.holds_slot = false;
	lane->lingering++;
	ktpool_lane_free_slot(lane);
	ktpool_start_searching(worker);
	raw_spin_unlock_irq(&lane->lock);
}

/* An attempt to start a worker failed. It stays counted, and the manager tries again. */
void ktpool_worker_failed(struct ktpool *pool, int error)
{
	lockdep_assert_held(&pool->mutex);

	if (!pool->backoff)
		pr_warn_ratelimited("ktpool: %s: cannot start a worker: %pe\n", pool->name,
				    ERR_PTR(error));
	pool->spawn_failures++;
	WRITE_ONCE(pool->backoff, clamp(2 * pool->backoff, KTPOOL_BACKOFF_MIN, KTPOOL_BACKOFF_MAX));
	pool->retry_at = jiffies + pool->backoff;
	WRITE_ONCE(pool->spawn_error, error);

	ktpool_count(pool, &pool->unborn, 1);
	wake_up_all(&pool->changed);
}

/* Runs on the new thread, because newer kernels reset its CPU mask as it starts. */
static int ktpool_worker_start(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	typeof(pool->ops.worker_start) hook = READ_ONCE(pool->ops.worker_start);
	int error;

	allow_kernel_signal(SIGINT);
	mutex_lock(&pool->mutex);
	ktpool_sched_worker(worker);
	mutex_unlock(&pool->mutex);

	error = hook ? hook(pool, &worker->data) : 0;

	mutex_lock(&pool->mutex);
	if (error) {
		WRITE_ONCE(worker->phase, KTPOOL_WORKER_EXITING);
		ktpool_worker_failed(pool, IS_ERR_VALUE((long)error) ? error : -EINVAL);
	} else {
		WRITE_ONCE(worker->phase, KTPOOL_WORKER_LIVE);
		worker->lane = worker->home;
		WRITE_ONCE(pool->backoff, 0);
		ktpool_count(pool, &pool->live, 1);
		trace_ktpool_worker_start(pool->name, worker->id, current->pid);
		wake_up_all(&pool->changed);
	}
	mutex_unlock(&pool->mutex);
	return error;
}

/* A live worker has been counted out, by itself or by whoever found it dead. */
void ktpool_worker_depart(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	typeof(pool->ops.worker_stop) hook = READ_ONCE(pool->ops.worker_stop);

	ktpool_kick_all(pool);
	wake_up_all(&pool->changed);

	mutex_lock(&pool->mutex);
	WRITE_ONCE(worker->phase, KTPOOL_WORKER_EXITING);
	pool->workerless_since = jiffies;
	mutex_unlock(&pool->mutex);
	/* No more stop requests come, and the last must not disturb the hook. */
	flush_signals(current);

	if (hook)
		hook(pool, worker->data);
	trace_ktpool_worker_exit(pool->name, worker->id, worker->run.thread->pid);
}

/* Hand a worker to the manager, which waits for its thread to end. */
void ktpool_worker_exit(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;

	mutex_lock(&pool->mutex);
	list_move_tail(&worker->link, &pool->exited);
	mutex_unlock(&pool->mutex);
	ktpool_defer(pool, &pool->manager);
}

int ktpool_worker_thread(void *arg)
{
	struct ktpool_worker *worker = arg;
	struct ktpool *pool = worker->pool;

	if (pool->flags & KTPOOL_MEM_RECLAIM)
		memalloc_noio_save();
	if (!ktpool_worker_start(worker)) {
		/* Submitters that saw the pool growing left the next step to this worker. */
		ktpool_kick_all(pool);
		ktpool_work(worker);
		ktpool_worker_depart(worker);
	}
	ktpool_worker_exit(worker);
	return 0;
}

struct ktpool_worker *ktpool_this_worker(void)
{
	if (!in_task() || kthread_func(current) != ktpool_worker_thread)
		return NULL;
	return kthread_data(current);
}

static bool ktpool_is_of_pool(struct ktpool_run *run, void *pool)
{
	return run->lane->pool == pool;
}

/* Would waiting for all of @pool be waiting for this thread? */
bool ktpool_is_inside(struct ktpool *pool)
{
	return ktpool_current() == pool || ktpool_guest_find(ktpool_is_of_pool, pool) ||
	       current_work() == &pool->manager.work || current_work() == &pool->watch.work;
}

static bool ktpool_is_any(struct ktpool_run *run, void *unused)
{
	return true;
}

bool ktpool_should_stop(void)
{
	struct ktpool_run *run = ktpool_guest_find(ktpool_is_any, NULL);
	struct ktpool_worker *worker = ktpool_this_worker();

	if (!run && worker)
		run = &worker->run;
	if (!run || !run->lane || run->is_drop)
		return false;
	return READ_ONCE(run->stop) || ktpool_run_state(run->lane->pool) >= KTPOOL_STOP;
}
EXPORT_SYMBOL_GPL(ktpool_should_stop);

struct ktpool *ktpool_current(void)
{
	struct ktpool_worker *worker = ktpool_this_worker();

	return worker ? worker->pool : NULL;
}
EXPORT_SYMBOL_GPL(ktpool_current);

void *ktpool_worker_data(void)
{
	struct ktpool_worker *worker = ktpool_this_worker();

	return worker ? worker->data : NULL;
}
EXPORT_SYMBOL_GPL(ktpool_worker_data);
