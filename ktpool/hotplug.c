// SPDX-License-Identifier: GPL-2.0
/* Keeping workers on their CPUs as those come and go. */

#include <linux/cpuhotplug.h>

#include "hotplug.h"
#include "registry.h"
#include "sched.h"

static int ktpool_hotplug_state;	/* I */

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

int ktpool_hotplug_init(void)
{
	ktpool_hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "ktpool:online",
							 ktpool_cpu_online, ktpool_cpu_offline);
	return min(ktpool_hotplug_state, 0);
}

void ktpool_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(ktpool_hotplug_state);
}
