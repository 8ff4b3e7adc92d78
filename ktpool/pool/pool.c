// SPDX-License-Identifier: GPL-2.0
/* What every folder needs of a pool: to hold it, to ask about it, and to report in its name. */

#include "pool/pool.h"

/* They are the only pools that this module owns. */
bool ktpool_is_shared(const struct ktpool *pool)
{
	return pool->owner == THIS_MODULE;
}

struct ktpool *ktpool_get(struct ktpool *pool)
{
	refcount_inc(&pool->refs);
	return pool;
}

static void ktpool_free_rcu(struct rcu_head *rcu)
{
	ktpool_free(container_of(rcu, struct ktpool, rcu));
}

/*
 * A task may run, and its owner destroy the pool, while the submitter is still
 * on its way out with interrupts off. The grace period covers that.
 */
void ktpool_put(struct ktpool *pool)
{
	if (refcount_dec_and_test(&pool->refs))
		call_rcu(&pool->rcu, ktpool_free_rcu);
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

/* May a task of @pool be bound to @cpu? */
int ktpool_check_cpu(struct ktpool *pool, int cpu)
{
	if (unlikely(pool->order != KTPOOL_LOCAL))
		return ktpool_bad_input(pool, "a run on a given CPU needs order KTPOOL_LOCAL");
	if (unlikely(cpu < 0 || cpu >= nr_cpu_ids || !cpu_possible(cpu)))
		return ktpool_bad_input(pool, "the given CPU does not exist");
	/* Tuning must not make a call fail that the owner has every reason to think safe. */
	if (unlikely(!cpumask_test_cpu(cpu, pool->cpus) &&
		     !cpumask_test_cpu(cpu, pool->created_cpus)))
		return ktpool_bad_input(pool, "the given CPU is outside the pool's mask");
	return 0;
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
