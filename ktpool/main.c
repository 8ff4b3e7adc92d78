// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. */

#include <linux/module.h>

#include "create.h"
#include "debugfs.h"
#include "freeze.h"
#include "hotplug.h"
#include "orphan.h"
#include "registry.h"
#include "sysfs.h"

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
	error = ktpool_hotplug_init();
	if (error)
		goto stop_freezer;
	ktpool_system = ktpool_create(&system, "system");
	error = PTR_ERR_OR_ZERO(ktpool_system);
	if (error)
		goto remove_hotplug;
	register_module_notifier(&ktpool_module_notifier);
	return 0;

remove_hotplug:
	ktpool_hotplug_exit();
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
	ktpool_hotplug_exit();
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
