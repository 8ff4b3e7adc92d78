// SPDX-License-Identifier: GPL-2.0
/* One worker, and three CPUs that submit: a backlog, a trickle, and a task that must not starve. */
#include <linux/cpumask.h>
#include <linux/smp.h>

#include "duties.h"

#define BACKLOG 600

static struct ktpool_task backlog[BACKLOG], trickle, victim;
static unsigned int trickle_cpu, overtakers;

static void queue_here(void *task)
{
	ktpool_queue(held, task);
}

static void queue_from(unsigned int cpu, struct ktpool_task *task)
{
	verify(!smp_call_function_single(cpu, queue_here, task, true));
}

static void backlog_run(struct ktpool_task *task)
{
	count_run(task);
	if (ktpool_task_pending(&victim))
		queue_from(trickle_cpu, &trickle);
}

static void trickle_run(struct ktpool_task *task)
{
}

static void victim_run(struct ktpool_task *task)
{
	overtakers = atomic_read(&runs);
}

static void queue_backlog(void *unused)
{
	unsigned int i;

	for (i = 0; i < BACKLOG; i++) {
		ktpool_task_init(&backlog[i], backlog_run, NULL);
		queue_here(&backlog[i]);
	}
}

/* The digits of @cpus are those of the backlog, the trickle and the victim. */
static void step_no_lane_starves(unsigned int cpus)
{
	struct ktpool_config config = ktpool_fixed(1);

	config.order = KTPOOL_LOCAL;
	config.cpumask = cpu_online_mask;
	if (!hold(config))
		return;
	trickle_cpu = cpus / 10 % 10;
	ktpool_task_init(&trickle, trickle_run, NULL);
	ktpool_task_init(&victim, victim_run, NULL);
	occupy_workers(1);
	queue_from(cpus % 10, &victim);
	queue_from(trickle_cpu, &trickle);
	verify(!smp_call_function_single(cpus / 100, queue_backlog, NULL, true));
	step_open_gate(0);
	ktpool_drain(held);
	verify(overtakers < BACKLOG / 2);
}

STEP(no_lane_starves);
