// SPDX-License-Identifier: GPL-2.0
/* Handing out names and ids. */

#include <linux/stringhash.h>

#include "worker/worker.h"

#define KTPOOL_NAME_HASH_BITS 8

DEFINE_MUTEX(ktpool_registry_lock);				/* R */
DEFINE_XARRAY_ALLOC1(ktpool_pools);
static DEFINE_HASHTABLE(ktpool_names, KTPOOL_NAME_HASH_BITS);	/* R */
static unsigned long ktpool_names_freed;			/* R */

static_assert(KTPOOL_MAX_POOLS <= 0xffff, "KTPOOL_TASK_POOL is too narrow");

static u32 ktpool_name_hash(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static struct ktpool *ktpool_named(const char *name)
{
	struct ktpool *pool;

	hash_for_each_possible(ktpool_names, pool, by_name, ktpool_name_hash(name))
		if (!strcmp(pool->name, name))
			return pool;
	return NULL;
}

/* @first has the bare name, and remembers how far the search for a suffix has come. */
static void ktpool_name_after(struct ktpool *pool, struct ktpool *first)
{
	if (first->names_freed != ktpool_names_freed) {
		first->names_freed = ktpool_names_freed;
		first->last_suffix = 0;
	}
	do {
		snprintf(pool->name, sizeof(pool->name), "%s.%u", pool->base_name,
			 ++first->last_suffix);
		cond_resched();
	} while (ktpool_named(pool->name));
}

/* Give a pool its id, and the first free name that its base name leads to. */
int ktpool_reserve_name(struct ktpool *pool)
{
	struct ktpool *first;
	int error;

	/* This allocates, and reclaim may wait for a destroy, which takes the registry's mutex. */
	error = xa_alloc(&ktpool_pools, &pool->id, NULL, XA_LIMIT(1, KTPOOL_MAX_POOLS), GFP_KERNEL);
	if (error)
		return error == -EBUSY ? -ENOSPC : error;

	mutex_lock(&ktpool_registry_lock);
	first = ktpool_named(pool->base_name);
	if (first)
		ktpool_name_after(pool, first);
	else
		strscpy(pool->name, pool->base_name, sizeof(pool->name));
	hash_add(ktpool_names, &pool->by_name, ktpool_name_hash(pool->name));
	mutex_unlock(&ktpool_registry_lock);
	return 0;
}

/* From here on the pool follows CPU hotplug, and its tasks can find it. */
void ktpool_register(struct ktpool *pool)
{
	mutex_lock(&ktpool_registry_lock);
	/* The slot is reserved, so this allocates nothing. */
	xa_store(&ktpool_pools, pool->id, pool, GFP_KERNEL);
	mutex_lock(&pool->mutex);
	ktpool_sched_pool(pool);
	mutex_unlock(&pool->mutex);
	mutex_unlock(&ktpool_registry_lock);
}

/* With @keep_id, no later pool gets this id: some task may still claim to be pending here. */
void ktpool_unregister(struct ktpool *pool, bool keep_id)
{
	mutex_lock(&ktpool_registry_lock);
	hash_del(&pool->by_name);
	ktpool_names_freed++;
	if (keep_id)
		xa_store(&ktpool_pools, pool->id, NULL, GFP_KERNEL);
	else
		xa_erase(&ktpool_pools, pool->id);
	mutex_unlock(&ktpool_registry_lock);
}

/* The pool that last accepted @task, held; or NULL. It may be a later one with the same id. */
struct ktpool *ktpool_get_last(struct ktpool_task *task)
{
	struct ktpool *pool;

	rcu_read_lock();
	pool = xa_load(&ktpool_pools, FIELD_GET(KTPOOL_TASK_POOL, ktpool_task_state(task)));
	if (pool && !refcount_inc_not_zero(&pool->refs))
		pool = NULL;
	rcu_read_unlock();
	return pool;
}
