// SPDX-License-Identifier: GPL-2.0
/* Checking a configuration, putting a pool together, and taking it apart. */

#include <linux/ctype.h>
#include <linux/device.h>
#include <linux/kobject.h>
#include <linux/sched/prio.h>
#include <linux/slab.h>

#include "observe/observe.h"
#include "pool/tune.h"

#define KTPOOL_DEFAULT_POLL_US	20
#define KTPOOL_DEFAULT_STALL_MS	30000
#define KTPOOL_KNOWN_FLAGS	(2 * KTPOOL_NO_TUNE - KTPOOL_CORE_TIMEOUT)

/* What is left is safe in a path, a uevent, JSON and a terminal. */
static void ktpool_clean_name(char *name)
{
	char *c;

	for (c = name; *c; c++)
		if (!isascii(*c) || !(isalnum(*c) || strchr("_.:-", *c)))
			*c = '_';
	if (*name == '.')
		*name = '_';
}

static struct ktpool_tuning ktpool_initial_tuning(const struct ktpool_config *config)
{
	return (struct ktpool_tuning){
		.core_size = config->core_size,
		.max_size = config->max_size,
		.keep_alive_ms = config->keep_alive_ms,
		.queue_capacity = config->queue_capacity,
		.policy = config->policy,
		.core_timeout = config->flags & KTPOOL_CORE_TIMEOUT,
		.eager = config->flags & KTPOOL_EAGER,
		.nice = config->nice,
		/* The priority of sched_set_fifo(). */
		.rt_priority = config->rt_priority ?:
			       config->flags & KTPOOL_REALTIME ? MAX_RT_PRIO / 2 : 0,
		.poll_us = config->flags & KTPOOL_NO_POLL ? 0 : KTPOOL_DEFAULT_POLL_US,
		.stall_ms = KTPOOL_DEFAULT_STALL_MS,
		.cpus = config->cpumask,
	};
}

/* What is wrong with @config, or NULL. Fills in @change with its settings. */
static const char *ktpool_config_fault(const struct ktpool_config *config,
				       struct ktpool_change *change)
{
	unsigned int policies;

	if (!config)
		return "the config is NULL";
	change->to = ktpool_initial_tuning(config);
	if (ktpool_check_tuning(change))
		return change->cause;

	policies = config->allowed_policies | BIT(config->policy);
	if (config->flags & (KTPOOL_CORE_TIMEOUT - 1))
		return "flags holds an order or a policy; those have fields of their own";
	if (config->flags & ~KTPOOL_KNOWN_FLAGS)
		return "flags has an unknown bit";
	if ((unsigned int)config->order > KTPOOL_LOCAL)
		return "order is unknown";
	if (policies >= BIT(KTPOOL_NR_POLICIES))
		return "allowed_policies has an unknown bit";
	if (policies & BIT(KTPOOL_CUSTOM) && !(config->ops && config->ops->rejected))
		return "policy KTPOOL_CUSTOM needs ops->rejected";
	if (!(config->flags & KTPOOL_ORDERED))
		return NULL;
	if (config->max_size > 1)
		return "KTPOOL_ORDERED needs max_size 1";
	if (config->order != KTPOOL_FIFO)
		return "KTPOOL_ORDERED needs order KTPOOL_FIFO";
	if (policies & BIT(KTPOOL_CALLER_RUNS))
		return "KTPOOL_ORDERED rules out policy KTPOOL_CALLER_RUNS";
	return NULL;
}

/* The last reference has gone. Any of the parts may never have been made. */
void ktpool_free(struct ktpool *pool)
{
	ktpool_lanes_free(pool);
	ktpool_crew_free(pool);
	free_cpumask_var(pool->cpus);
	free_cpumask_var(pool->created_cpus);
	kfree(pool->view);
	kvfree(pool);
}

static struct ktpool *ktpool_alloc(const struct ktpool_config *config)
{
	unsigned int nr_lanes = config->order == KTPOOL_LOCAL ? 2 * nr_cpu_ids : 1;
	struct ktpool *pool = kvzalloc(struct_size(pool, lanes, nr_lanes), GFP_KERNEL);

	if (!pool)
		return NULL;
	pool->nr_lanes = nr_lanes;
	pool->flags = config->flags;
	pool->order = config->order;
	pool->allowed_policies = config->allowed_policies | BIT(config->policy);
	pool->data = config->data;
	if (config->ops)
		pool->ops = *config->ops;
	pool->exempt = true;

	refcount_set(&pool->refs, 1);
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	init_waitqueue_head(&pool->changed);
	spin_lock_init(&pool->frames_lock);
	INIT_LIST_HEAD(&pool->frames);
	ratelimit_default_init(&pool->refusal_limit);
	ktpool_service_init(&pool->manager, pool, ktpool_manage, false);
	ktpool_service_init(&pool->watch, pool, ktpool_watch, false);
	ktpool_service_init(&pool->dropper, pool, ktpool_call_drops,
			    pool->flags & KTPOOL_MEM_RECLAIM);

	if (zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) &&
	    zalloc_cpumask_var(&pool->created_cpus, GFP_KERNEL) && !ktpool_crew_create(pool))
		return pool;
	ktpool_free(pool);
	return NULL;
}

static void ktpool_configure(struct ktpool *pool, struct ktpool_change *change)
{
	change->which = KTPOOL_TUNE_CPUS;
	mutex_lock(&pool->mutex);
	ktpool_store_tuning(pool, change);
	mutex_unlock(&pool->mutex);
	pool->tuning.cpus = pool->cpus;

	pool->created = change->to;
	pool->created.cpus = pool->created_cpus;
	cpumask_copy(pool->created_cpus, pool->cpus);
}

/* The reverse of creation. When this returns, no client code runs on the pool. */
void ktpool_dismantle(struct ktpool *pool, bool abandoned)
{
	/* The files stay until the end, so that an operator can see why this takes long. */
	ktpool_terminate(pool);
	ktpool_view_remove(pool);
	ktpool_rt_dropper_stop(pool);
	ktpool_unregister(pool, abandoned);
	lockdep_unregister_key(&pool->lockdep_key);
	ktpool_put(pool);
}

static struct ktpool *ktpool_build(struct module *owner, const struct ktpool_config *config,
				   struct ktpool_change *change, const char *name)
{
	struct ktpool *pool = ktpool_alloc(config);
	int error;

	if (!pool)
		return ERR_PTR(-ENOMEM);
	pool->owner = owner;
	strscpy(pool->base_name, name, sizeof(pool->base_name));
	error = ktpool_reserve_name(pool);
	if (error)
		goto free;
	ktpool_configure(pool, change);
	error = ktpool_lanes_create(pool) ?: ktpool_view_create(pool);
	if (error)
		goto unregister;
	lockdep_register_key(&pool->lockdep_key);
	lockdep_init_map(&pool->lockdep_map, "(ktpool)", &pool->lockdep_key, 0);

	error = ktpool_is_realtime(pool) ? ktpool_rt_dropper_start(pool) : 0;
	ktpool_register(pool);
	error = error ?: ktpool_prestart(pool);
	if (error) {
		/* Its owner never had it. */
		WRITE_ONCE(pool->ops.terminated, NULL);
		ktpool_dismantle(pool, false);
		return ERR_PTR(error);
	}
	ktpool_exempt_from_freezer(pool, false);
	kobject_uevent(pool->view->sysfs, KOBJ_ADD);
	return pool;

unregister:
	ktpool_unregister(pool, false);
free:
	ktpool_free(pool);
	return ERR_PTR(error);
}

static void ktpool_devm_release(void *pool)
{
	ktpool_destroy(pool);
}

struct ktpool *__ktpool_create_for(struct module *owner, struct device *dev,
				   const struct ktpool_config *config, const char *namefmt, ...)
{
	char name[KTPOOL_BASE_NAME_SIZE] = "";
	struct ktpool_change change = {};
	struct ktpool *pool;
	const char *fault;
	va_list args;

	might_sleep();
	va_start(args, namefmt);
	if (namefmt)
		vscnprintf(name, sizeof(name), namefmt, args);
	va_end(args);
	ktpool_clean_name(name);

	if (!*name)
		fault = "the name is empty";
	else if (IS_ERR(dev))
		fault = "the device is NULL or an error";
	else
		fault = ktpool_config_fault(config, &change);
	if (fault) {
		pr_err("ktpool: %s: %s\n", *name ? name : "(none)", fault);
		return ERR_PTR(-EINVAL);
	}

	pool = ktpool_build(owner, config, &change, name);
	if (dev && !IS_ERR(pool) && devm_add_action_or_reset(dev, ktpool_devm_release, pool))
		return ERR_PTR(-ENOMEM);
	return pool;
}
EXPORT_SYMBOL_GPL(__ktpool_create_for);

void ktpool_destroy(struct ktpool *pool)
{
	if (!IS_ERR_OR_NULL(pool) && ktpool_may_wait_for(pool, __func__))
		ktpool_dismantle(pool, false);
}
EXPORT_SYMBOL_GPL(ktpool_destroy);
