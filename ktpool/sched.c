// SPDX-License-Identifier: GPL-2.0
/* Where workers run, and at what priority. */

#include <linux/sched/isolation.h>
#include <uapi/linux/sched/types.h>

#include "sched.h"

/* NULL stands for the CPUs that isolcpus= leaves to the scheduler. */
void ktpool_copy_cpus(struct cpumask *to, const struct cpumask *from)
{
	rcu_read_lock();
	cpumask_and(to, from ?: housekeeping_cpumask(HK_TYPE_DOMAIN), cpu_possible_mask);
	rcu_read_unlock();
}

/*
 * Apply the pool's settings to one worker. With lanes it is kept on one CPU,
 * since the scheduler would otherwise wake it on any idle one but the waker's.
 */
void ktpool_sched_worker(struct ktpool_worker *worker)
{
	struct ktpool *pool = worker->pool;
	const struct cpumask *cpus = pool->online_cpus;
	struct sched_attr attr = {
		.sched_policy = pool->tuning.rt_priority ? SCHED_FIFO : SCHED_NORMAL,
		.sched_priority = pool->tuning.rt_priority,
		.sched_nice = pool->tuning.nice,
	};
	unsigned int cpu;

	lockdep_assert_held(&pool->mutex);

	if (ktpool_has_lanes(pool)) {
		cpu = cpumask_nth(worker->id % cpumask_weight(cpus), cpus);
		WRITE_ONCE(worker->home, &pool->lanes[cpu]);
		cpus = cpumask_of(cpu);
	} else if (cpumask_intersects(cpus, pool->cpus)) {
		cpus = pool->cpus;
	}
	/* This fails only for a CPU that has just gone, whose callback comes here again. */
	set_cpus_allowed_ptr(worker->run.thread, cpus);
	if (sched_setattr_nocheck(worker->run.thread, &attr))
		pr_warn_ratelimited("ktpool: %s: the scheduler refused rt_priority %u\n",
				    pool->name, attr.sched_priority);
}

static bool ktpool_keep_online(struct cpumask *cpus, int dying_cpu)
{
	cpumask_and(cpus, cpus, cpu_online_mask);
	if (dying_cpu >= 0)
		cpumask_clear_cpu(dying_cpu, cpus);
	return !cpumask_empty(cpus);
}

/* Apply the settings to every worker. @dying_cpu, unless it is -1, counts as offline. */
void ktpool_sched_pool(struct ktpool *pool, int dying_cpu)
{
	const struct cpumask *choices[] = { pool->cpus, NULL, cpu_possible_mask };
	struct ktpool_worker *worker;
	unsigned int i;

	lockdep_assert_held(&pool->mutex);

	for (i = 0; i < ARRAY_SIZE(choices); i++) {
		ktpool_copy_cpus(pool->online_cpus, choices[i]);
		if (ktpool_keep_online(pool->online_cpus, dying_cpu))
			break;
	}
	list_for_each_entry(worker, &pool->workers, link) {
		if (worker->phase != KTPOOL_WORKER_EXITING)
			ktpool_sched_worker(worker);
		cond_resched();
	}
}
