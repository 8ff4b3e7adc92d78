// SPDX-License-Identifier: GPL-2.0
/* Which idle worker a CPU takes when it has none of its own. */
#include <linux/cpumask.h>
#include <linux/sched.h>
#include <linux/smp.h>
#include <linux/topology.h>

#include "duties.h"

#define MOST_CPUS	8
#define ATTEMPTS	5

static struct ktpool_task settlers[MOST_CPUS], probe;
static struct task_struct *workers[MOST_CPUS];
static DECLARE_COMPLETION(looked);
static struct cpumask woken;

static void settle(struct ktpool_task *task)
{
	workers[task - settlers] = current;
	wait_at_gate(task);
	count_run(task);
}

static bool is_idle(unsigned int cpu)
{
	return !workers[cpu] || READ_ONCE(workers[cpu]->__state) == TASK_IDLE;
}

static void wait_for_the_look(struct ktpool_task *task)
{
	wait_for_completion(&looked);
}

/* It looks at once, since a worker that is slow to come makes the pool call another. */
static void submit_and_look(void *unused)
{
	unsigned int cpu;

	verify(ktpool_queue(held, &probe));
	cpumask_clear(&woken);
	for_each_online_cpu(cpu)
		if (!is_idle(cpu))
			cpumask_set_cpu(cpu, &woken);
	complete(&looked);
}

/* Leaves an idle worker on each CPU but @bare. */
static void settle_workers(unsigned int bare)
{
	struct ktpool_config config = ktpool_fixed(num_online_cpus() - 1);
	unsigned int cpu;

	config.order = KTPOOL_LOCAL;
	config.cpumask = cpu_online_mask;
	config.flags = KTPOOL_NO_POLL;
	memset(workers, 0, sizeof(workers));
	hold(config);
	for_each_online_cpu(cpu) {
		ktpool_task_init(&settlers[cpu], settle, NULL);
		verify(cpu == bare || ktpool_queue_on(held, cpu, &settlers[cpu]));
	}
	eventually(atomic_read(&at_gate) == config.max_size);
	step_open_gate(0);
	eventually(atomic_read(&runs) == config.max_size);
	for_each_online_cpu(cpu)
		eventually(is_idle(cpu));
}

static bool takes_a_neighbours_worker(unsigned int bare)
{
	settle_workers(bare);
	ktpool_task_init(&probe, wait_for_the_look, NULL);
	verify(!smp_call_function_single(bare, submit_and_look, NULL, true));
	ktpool_flush(held);
	return !cpumask_empty(&woken) && cpumask_subset(&woken, cpumask_of_node(cpu_to_node(bare)));
}

/* A busy host can hold that look up, so one miss is allowed. */
static void step_stays_on_its_node(unsigned int cpu)
{
	unsigned int i, hits = 0;

	if (!verify(num_online_nodes() > 1 && nr_cpu_ids <= MOST_CPUS))
		return;
	for (i = 0; i < ATTEMPTS; i++)
		hits += takes_a_neighbours_worker(cpu);
	verify(hits >= ATTEMPTS - 1);
}

STEP(stays_on_its_node);
