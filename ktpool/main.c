// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading, and the pools that all modules share. */

#include <linux/module.h>
#include <linux/sched/prio.h>

#include "future/future.h"
#include "observe/observe.h"

struct ktpool *ktpool_system __read_mostly;
EXPORT_SYMBOL_GPL(ktpool_system);
struct ktpool *ktpool_system_highpri __read_mostly;
EXPORT_SYMBOL_GPL(ktpool_system_highpri);
struct ktpool *ktpool_system_freezable __read_mostly;
EXPORT_SYMBOL_GPL(ktpool_system_freezable);

static const struct {
	struct ktpool **pool;
	const char *name;
	int nice;
	unsigned int flags;
} ktpool_shared[] = {
	{ &ktpool_system, "system" },
	{ &ktpool_system_highpri, "system_highpri", .nice = MIN_NICE },
	{ &ktpool_system_freezable, "system_freezable", .flags = KTPOOL_FREEZABLE },
};

static void ktpool_shared_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(ktpool_shared); i++)
		if (!IS_ERR_OR_NULL(*ktpool_shared[i].pool))
			ktpool_dismantle(*ktpool_shared[i].pool, false);
}

static int ktpool_shared_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(ktpool_shared); i++) {
		struct ktpool_config config = ktpool_elastic();
		struct ktpool *pool;

		config.nice = ktpool_shared[i].nice;
		config.flags |= ktpool_shared[i].flags;
		pool = ktpool_create(&config, "%s", ktpool_shared[i].name);
		if (IS_ERR(pool)) {
			ktpool_shared_exit();
			return PTR_ERR(pool);
		}
		*ktpool_shared[i].pool = pool;
	}
	return 0;
}

/* Each part needs those before it. An init that fails has cleaned up after itself. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} ktpool_parts[] = {
	{ ktpool_lanes_init,	ktpool_lanes_exit },
	{ ktpool_learning_init,	ktpool_learning_exit },
	{ ktpool_freezer_init,	ktpool_freezer_exit },
	{ ktpool_sysfs_init,	ktpool_sysfs_exit },
	{ ktpool_debugfs_init,	ktpool_debugfs_exit },
	{ ktpool_services_init,	ktpool_services_exit },
	{ ktpool_spread_init,	ktpool_spread_exit },
	{ ktpool_hotplug_init,	ktpool_hotplug_exit },
	{ ktpool_shared_init,	ktpool_shared_exit },
	{ ktpool_orphans_init,	ktpool_orphans_exit },
};

static void ktpool_unwind(int parts)
{
	while (parts--)
		ktpool_parts[parts].exit();
	xa_destroy(&ktpool_pools);
}

static int __init ktpool_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(ktpool_parts); i++) {
		int error = ktpool_parts[i].init();

		if (error) {
			ktpool_unwind(i);
			return error;
		}
	}
	return 0;
}
module_init(ktpool_init);

static void __exit ktpool_exit(void)
{
	ktpool_unwind(ARRAY_SIZE(ktpool_parts));
}
module_exit(ktpool_exit);

MODULE_DESCRIPTION("Thread pools with bounded queues, futures and timers");
MODULE_LICENSE("GPL");
MODULE_VERSION(KTPOOL_VERSION);
