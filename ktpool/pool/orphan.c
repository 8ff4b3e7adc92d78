// SPDX-License-Identifier: GPL-2.0
/* Ending the pools that a module leaves behind when it unloads. */

#include <linux/module.h>

#include "pool/pool.h"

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

int ktpool_orphans_init(void)
{
	return register_module_notifier(&ktpool_module_notifier);
}

void ktpool_orphans_exit(void)
{
	unregister_module_notifier(&ktpool_module_notifier);
}
