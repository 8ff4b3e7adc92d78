// SPDX-License-Identifier: GPL-2.0
/* Keeping workers on their CPUs as those come and go. */

#include <linux/cpuhotplug.h>

#include "worker/worker.h"

static int ktpool_hotplug_state;	/* K */

/* The scheduler widens the mask of a thread that loses its last CPU, and never narrows it. */
static int ktpool_cpus_changed(unsigned int cpu)
{
	struct ktpool *pool;
	unsigned long id;

	mutex_lock(&ktpool_registry_lock);
	ktpool_for_each_pool(id, pool) {
		mutex_lock(&pool->mutex);
		ktpool_sched_pool(pool);
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&ktpool_registry_lock);
	return 0;
}

int ktpool_hotplug_init(void)
{
	ktpool_hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ktpool:online",
							 ktpool_cpus_changed, ktpool_cpus_changed);
	return min(ktpool_hotplug_state, 0);
}

void ktpool_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(ktpool_hotplug_state);
}
