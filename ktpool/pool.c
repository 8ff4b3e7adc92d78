// SPDX-License-Identifier: GPL-2.0
/* What every layer needs of a pool: to hold it, to ask about it, and to report in its name. */

#include <linux/freezer.h>
#include <linux/slab.h>

#include "pool.h"

struct ktpool *ktpool_system __read_mostly;
EXPORT_SYMBOL_GPL(ktpool_system);

struct task_struct *ktpool_freezer_thread;

/* Frozen, and not just about to be thawed: pool->frozen clears a moment after the resume. */
bool ktpool_is_suspended(struct ktpool *pool)
{
	return READ_ONCE(pool->frozen) && freezing(ktpool_freezer_thread);
}

struct ktpool *ktpool_get(struct ktpool *pool)
{
	refcount_inc(&pool->refs);
	return pool;
}

/*
 * A task may run, and its owner destroy the pool, while the submitter is still
 * on its way out with preemption off. The grace period covers that.
 */
void ktpool_put(struct ktpool *pool)
{
	if (refcount_dec_and_test(&pool->refs))
		kvfree_rcu(pool, rcu);
}

int ktpool_bad_input(struct ktpool *pool, const char *cause)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 100);

	if (__ratelimit(&limit))
		pr_err("ktpool: %s: %s\n", ktpool_name(pool), cause);
	return -EINVAL;
}

void ktpool_warn_endless(struct ktpool *pool, const char *call, const char *why)
{
	WARN(1, "ktpool: %s: %s() %s would never return\n", pool->name, call, why);
}

enum ktpool_state ktpool_state(struct ktpool *pool)
{
	if (IS_ERR_OR_NULL(pool))
		return KTPOOL_TERMINATED;
	/* Pairs with the release in ktpool_advance(). */
	return FIELD_GET(KTPOOL_CTL_STATE, (unsigned int)atomic_read_acquire(&pool->ctl));
}
EXPORT_SYMBOL_GPL(ktpool_state);

const char *ktpool_name(struct ktpool *pool)
{
	return IS_ERR_OR_NULL(pool) ? "(none)" : pool->name;
}
EXPORT_SYMBOL_GPL(ktpool_name);

void *ktpool_data(struct ktpool *pool)
{
	return IS_ERR_OR_NULL(pool) ? NULL : pool->data;
}
EXPORT_SYMBOL_GPL(ktpool_data);
