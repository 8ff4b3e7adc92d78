// SPDX-License-Identifier: GPL-2.0
/* Futures that get their result from elsewhere: promises, stages, "all" and "any". */

#include "future/future.h"

struct ktpool_future *ktpool_promise(gfp_t gfp)
{
	return ktpool_future_alloc(KTPOOL_PROMISE, 0, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_promise);

bool ktpool_future_complete(struct ktpool_future *promise, long result)
{
	bool first;

	if (ktpool_future_error(promise))
		return false;
	if (promise->kind != KTPOOL_PROMISE) {
		ktpool_bad_input(promise->pool, "only a promise can be completed");
		return false;
	}
	/* An interrupt handler often has no reference but its waiter's, which may go at once. */
	ktpool_future_hold(promise);
	first = ktpool_future_finish(promise, ktpool_outcome(result), result, false);
	ktpool_future_release(promise);
	return first;
}
EXPORT_SYMBOL_GPL(ktpool_future_complete);

static struct ktpool_future *ktpool_stage(enum ktpool_future_kind kind, struct ktpool_future *after,
					  struct ktpool *pool, long (*fn)(long value, void *arg),
					  void *arg, gfp_t gfp)
{
	long error = ktpool_future_error(after);
	struct ktpool_future *stage;

	if (error)
		return ERR_PTR(error);
	stage = ktpool_future_for_stage(pool, kind, fn, arg, gfp);
	if (!IS_ERR(stage))
		ktpool_future_link(stage, &after, gfp);
	return stage;
}

struct ktpool_future *ktpool_future_then(struct ktpool_future *after, struct ktpool *pool,
					 long (*fn)(long value, void *arg), void *arg, gfp_t gfp)
{
	return ktpool_stage(KTPOOL_THEN, after, pool, fn, arg, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_future_then);

struct ktpool_future *ktpool_future_handle(struct ktpool_future *after, struct ktpool *pool,
					   long (*fn)(long result, void *arg), void *arg,
					   gfp_t gfp)
{
	return ktpool_stage(KTPOOL_HANDLE, after, pool, fn, arg, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_future_handle);

static struct ktpool_future *ktpool_combine(enum ktpool_future_kind kind,
					    struct ktpool_future **inputs, unsigned int n,
					    gfp_t gfp)
{
	struct ktpool_future *future;
	unsigned int i;

	if (n > INT_MAX || (n ? !inputs : kind == KTPOOL_ANY))
		return ERR_PTR(ktpool_bad_input(NULL, "the futures are NULL, none or too many"));
	for (i = 0; i < n; i++)
		if (ktpool_future_error(inputs[i]))
			return ERR_PTR(ktpool_future_error(inputs[i]));

	future = ktpool_future_alloc(kind, n, gfp);
	if (!IS_ERR(future))
		ktpool_future_link(future, inputs, gfp);
	return future;
}

struct ktpool_future *ktpool_future_all(struct ktpool_future **futures, unsigned int n, gfp_t gfp)
{
	return ktpool_combine(KTPOOL_ALL, futures, n, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_future_all);

struct ktpool_future *ktpool_future_any(struct ktpool_future **futures, unsigned int n, gfp_t gfp)
{
	return ktpool_combine(KTPOOL_ANY, futures, n, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_future_any);
