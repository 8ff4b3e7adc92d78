// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, and what the kernel tells all pools: CPUs and modules going. */

#include <linux/cpuhotplug.h>
#include <linux/module.h>

#include "create.h"
#include "debugfs.h"
#include "freeze.h"
#include "lifecycle.h"
#include "registry.h"
#include "sched.h"
#include "sysfs.h"

struct ktpool *ktpool_system __read_mostly;
EXPORT_SYMBOL_GPL(ktpool_system);

static int ktpool_hotplug_state;

/* The scheduler widens the mask of a thread that loses its last CPU, and never narrows it. */
static int ktpool_cpus_changed(int dying_cpu)
{
	struct ktpool *pool;
	unsigned long id;

	mutex_lock(&ktpool_registry_lock);
	ktpool_for_each_pool(id, pool) {
		mutex_lock(&pool->mutex);
		ktpool_sched_pool(pool, dying_cpu);
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&ktpool_registry_lock);
	return 0;
}

static int ktpool_cpu_online(unsigned int cpu)
{
	return ktpool_cpus_changed(-1);
}

static int ktpool_cpu_offline(unsigned int cpu)
{
	return ktpool_cpus_changed(cpu);
}

static struct ktpool *ktpool_next_of(struct module *module, unsigned long *id)
{
	struct ktpool *pool;

	mutex_lock(&ktpool_registry_lock);
	do {
		pool = xa_find_after(&ktpool_pools, id, ULONG_MAX, XA_PRESENT);
	} while (pool && pool->owner != module);
	mutex_unlock(&ktpool_registry_lock);
	return pool;
}

/* This runs after the module's exit function, and before its code is freed. */
static int ktpool_module_event(struct notifier_block *block, unsigned long event, void *module)
{
	struct ktpool *pool;
	unsigned long id;

	if (event != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	/* All of them first: a task on one may be waiting for another. */
	for (id = 0; (pool = ktpool_next_of(module, &id));) {
		ktpool_abandon(pool);
		WARN(1, "ktpool: %s: %s unloaded without destroying it\n", pool->name,
		     ((struct module *)module)->name);
	}
	for (id = 0; (pool = ktpool_next_of(module, &id));)
		ktpool_dismantle(pool, true);
	return NOTIFY_OK;
}

static struct notifier_block ktpool_module_notifier = {
	.notifier_call = ktpool_module_event,
};

static int __init ktpool_init(void)
{
	struct ktpool_config system = ktpool_cached();
	int error = -ENOMEM;

	ktpool_wq = alloc_workqueue("ktpool", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!ktpool_wq)
		return error;
	ktpool_reclaim_wq = alloc_workqueue("ktpool_reclaim", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!ktpool_reclaim_wq)
		goto destroy_wq;
	error = ktpool_sysfs_init();
	if (error)
		goto destroy_reclaim_wq;
	ktpool_debugfs_init();
	error = ktpool_freezer_init();
	if (error)
		goto remove_files;
	error = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ktpool:online", ktpool_cpu_online,
					  ktpool_cpu_offline);
	if (error < 0)
		goto stop_freezer;
	ktpool_hotplug_state = error;
	ktpool_system = ktpool_create(&system, "system");
	error = PTR_ERR_OR_ZERO(ktpool_system);
	if (error)
		goto remove_hotplug;
	register_module_notifier(&ktpool_module_notifier);
	return 0;

remove_hotplug:
	cpuhp_remove_state_nocalls(ktpool_hotplug_state);
stop_freezer:
	ktpool_freezer_exit();
remove_files:
	ktpool_debugfs_exit();
	ktpool_sysfs_exit();
destroy_reclaim_wq:
	destroy_workqueue(ktpool_reclaim_wq);
destroy_wq:
	destroy_workqueue(ktpool_wq);
	return error;
}
module_init(ktpool_init);

static void __exit ktpool_exit(void)
{
	unregister_module_notifier(&ktpool_module_notifier);
	ktpool_dismantle(ktpool_system, false);
	cpuhp_remove_state_nocalls(ktpool_hotplug_state);
	ktpool_freezer_exit();
	ktpool_debugfs_exit();
	ktpool_sysfs_exit();
	destroy_workqueue(ktpool_reclaim_wq);
	destroy_workqueue(ktpool_wq);
	xa_destroy(&ktpool_pools);
}
module_exit(ktpool_exit);

MODULE_DESCRIPTION("Thread pools with bounded queues, futures and timers");
MODULE_LICENSE("GPL");
MODULE_VERSION(KTPOOL_VERSION);
