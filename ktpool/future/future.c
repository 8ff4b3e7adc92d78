// SPDX-License-Identifier: GPL-2.0
/* A future's memory. */

#include <linux/slab.h>

#include "future/future.h"

static_assert(offsetof(struct ktpool_future, delayed.timer.task) ==
	      offsetof(struct ktpool_future, proxy.task));
/* Debugging options inflate the lock and the task. */
static_assert(IS_ENABLED(CONFIG_DEBUG_SPINLOCK) || sizeof(struct ktpool_future) <= 256);
static_assert(IS_ENABLED(CONFIG_DEBUG_SPINLOCK) || offsetof(struct ktpool_future, links[1]) <= 256);

/* One hold is the caller's. */
struct ktpool_future *ktpool_future_alloc(enum ktpool_future_kind kind, unsigned int nr_links,
					  gfp_t gfp)
{
	size_t size = size_add(offsetof(struct ktpool_future, links),
			       size_mul(nr_links, sizeof(struct ktpool_link)));
	struct ktpool_future *future;

	size = max(size, sizeof(*future));
	future = size > PAGE_SIZE && gfpflags_allow_blocking(gfp) ?
		 kvmalloc(size, gfp | __GFP_NOWARN) : kmalloc(size, gfp | __GFP_NOWARN);
	if (!future)
		return ERR_PTR(-ENOMEM);
	init_swait_queue_head(&future->waiters);
	INIT_LIST_HEAD(&future->dependents);
	refcount_set(&future->holds, 1);
	refcount_set(&future->users, 1);
	future->kind = kind;
	future->state = KTPOOL_FUTURE_PENDING;
	future->cancelled = false;
	future->awaited = 0;
	future->pool = NULL;
	future->nr_links = nr_links;
	future->visit.owner = NULL;
	return future;
}

void ktpool_future_release(struct ktpool_future *future)
{
	bool atomic = IS_ENABLED(CONFIG_PREEMPT_COUNT) ? !preemptible() : irqs_disabled();

	if (!refcount_dec_and_test(&future->holds))
		return;
	if (future->pool)
		ktpool_put(future->pool);
	/* On PREEMPT_RT the allocator takes sleeping locks; vfree() can sleep anywhere. */
	if (atomic || future->kind >= KTPOOL_ALL)
		kvfree_rcu(future, rcu);
	else
		kfree(future);
}

enum ktpool_future_state ktpool_future_state(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return KTPOOL_FUTURE_FAILED;
	return ktpool_future_is_done(future) ? future->state : KTPOOL_FUTURE_PENDING;
}
EXPORT_SYMBOL_GPL(ktpool_future_state);

struct ktpool_future *ktpool_future_get(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return future;
	if (future->kind != KTPOOL_CALL)
		refcount_inc(&future->users);
	return ktpool_future_hold(future);
}
EXPORT_SYMBOL_GPL(ktpool_future_get);

void ktpool_future_put(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return;
	if (future->kind != KTPOOL_CALL && refcount_dec_and_test(&future->users) &&
	    !ktpool_future_is_done(future)) {
		if (future->kind == KTPOOL_PROMISE)
			ktpool_future_finish(future, KTPOOL_FUTURE_CANCELLED, -ECANCELED, false);
		else
			ktpool_future_unwanted(future);
	}
	ktpool_future_release(future);
}
EXPORT_SYMBOL_GPL(ktpool_future_put);
