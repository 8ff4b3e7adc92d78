// SPDX-License-Identifier: GPL-2.0
/* Futures that have a function: their tasks, and submitting and cancelling them. */

#include "future/future.h"
#include "worker/worker.h"

static struct ktpool_future *ktpool_task_future(struct ktpool_task *task)
{
	return container_of(task, struct ktpool_future, proxy.task);
}

/* The future's task has ended, so the pool's hold ends too. */
static void ktpool_future_end(struct ktpool_future *future, enum ktpool_future_state state,
			      long result)
{
	ktpool_future_finish(future, state, result, true);
	ktpool_future_release(future);
}

/* The result is given from here, so the client's code has returned by then. */
static void ktpool_future_run(struct ktpool_task *task)
{
	struct ktpool_future *future = ktpool_task_future(task);
	long result = future->kind == KTPOOL_CALL ? future->call(future->arg) :
		      future->stage(future->result, future->arg);

	ktpool_worker_free_early(future->pool, task);
	ktpool_future_end(future, ktpool_outcome(result), result);
}

static void ktpool_future_drop(struct ktpool_task *task, int reason)
{
	ktpool_future_end(ktpool_task_future(task),
			  reason == -EOWNERDEAD ? KTPOOL_FUTURE_FAILED : KTPOOL_FUTURE_CANCELLED,
			  reason);
}

static struct ktpool_future *ktpool_future_for(struct ktpool *pool, enum ktpool_future_kind kind,
					       const void *function, void *arg, gfp_t gfp)
{
	struct ktpool_future *future;

	if (ktpool_check_pool(pool))
		return ERR_PTR(-EINVAL);
	if (!function)
		return ERR_PTR(ktpool_bad_input(pool, "the function of a future is NULL"));

	future = ktpool_future_alloc(kind, kind != KTPOOL_CALL, gfp);
	if (IS_ERR(future))
		return future;
	ktpool_task_init(ktpool_future_task(future), ktpool_future_run, ktpool_future_drop);
	ktpool_task_set_kind(ktpool_future_task(future), KTPOOL_TASK_PROXY);
	future->proxy.function = function;
	future->pool = ktpool_get(pool);
	future->arg = arg;
	return future;
}

/* It has a hold for the pool already. The caller submits it, and reports how that went. */
static struct ktpool_future *ktpool_future_for_call(struct ktpool *pool, long (*fn)(void *arg),
						    void *arg, gfp_t gfp)
{
	struct ktpool_future *future = ktpool_future_for(pool, KTPOOL_CALL, fn, arg, gfp);

	if (!IS_ERR(future)) {
		future->call = fn;
		refcount_set(&future->holds, 2);
	}
	return future;
}

static struct ktpool_future *ktpool_future_submitted(struct ktpool_future *future, int error)
{
	if (likely(!error))
		return future;
	refcount_dec(&future->holds);
	ktpool_future_release(future);
	return ERR_PTR(error);
}

struct ktpool_future *ktpool_future_for_stage(struct ktpool *pool, enum ktpool_future_kind kind,
					      long (*fn)(long value, void *arg), void *arg,
					      gfp_t gfp)
{
	struct ktpool_future *future = ktpool_future_for(pool, kind, fn, arg, gfp);

	if (!IS_ERR(future))
		future->stage = fn;
	return future;
}

struct ktpool_future *ktpool_submit(struct ktpool *pool, long (*fn)(void *arg), void *arg,
				    gfp_t gfp)
{
	struct ktpool_future *future = ktpool_future_for_call(pool, fn, arg, gfp);

	if (IS_ERR(future))
		return future;
	return ktpool_future_submitted(future,
				       ktpool_execute(pool, ktpool_future_task(future), gfp));
}
EXPORT_SYMBOL_GPL(ktpool_submit);

struct ktpool_future *ktpool_submit_delayed(struct ktpool *pool, long (*fn)(void *arg), void *arg,
					    struct ktpool_duration delay, gfp_t gfp)
{
	struct ktpool_future *future = ktpool_future_for_call(pool, fn, arg, gfp);

	if (IS_ERR(future))
		return future;
	ktpool_task_set_kind(ktpool_future_task(future), KTPOOL_TASK_TIMER);
	future->delayed.timer.slack = 0;
	return ktpool_future_submitted(future,
				       ktpool_schedule(pool, &future->delayed.timer, delay));
}
EXPORT_SYMBOL_GPL(ktpool_submit_delayed);

/* A future that diagnostics list as @shown. With no @force, a full pool gives -EAGAIN. */
struct ktpool_future *ktpool_try_submit(struct ktpool *pool, long (*fn)(void *arg), void *arg,
					const void *shown, bool force)
{
	struct ktpool_future *future = ktpool_future_for_call(pool, fn, arg, GFP_KERNEL);
	struct ktpool_task *task;

	if (IS_ERR(future))
		return future;
	future->proxy.function = shown;
	task = ktpool_future_task(future);
	return ktpool_future_submitted(future, force ? ktpool_force_execute(pool, task) :
				       ktpool_try_execute_to_stay(pool, task));
}

/* End a future with @reason if its task is still waiting in the pool. */
bool ktpool_future_withdraw(struct ktpool_future *future, int reason)
{
	if (!ktpool_cancel(future->pool, ktpool_future_task(future)))
		return false;
	ktpool_future_end(future, KTPOOL_FUTURE_CANCELLED, reason);
	return true;
}

bool ktpool_future_cancel(struct ktpool_future *future, bool interrupt)
{
	bool awaits, first;

	might_sleep();
	if (ktpool_future_error(future) || ktpool_future_is_done(future))
		return false;
	if (future->kind == KTPOOL_PROMISE)
		return ktpool_future_finish(future, KTPOOL_FUTURE_CANCELLED, -ECANCELED, true);

	raw_spin_lock_irq(&future->waiters.lock);
	awaits = future->awaited;
	first = !future->cancelled;
	future->cancelled |= awaits;
	raw_spin_unlock_irq(&future->waiters.lock);
	if (awaits || !future->pool)
		return awaits && first;

	if (ktpool_future_withdraw(future, -ECANCELED))
		return true;
	if (interrupt)
		ktpool_stop_task(future->pool, ktpool_future_task(future));
	return false;
}
EXPORT_SYMBOL_GPL(ktpool_future_cancel);
