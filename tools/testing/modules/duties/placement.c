// SPDX-License-Identifier: GPL-2.0
/* Where workers run, and at what priority. */
#include <linux/cpumask.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "duties.h"

#define NR_WORKERS	3
#define BACKLOG		100

static void hold_on(const struct cpumask *cpus, unsigned int order)
{
	struct ktpool_config config = ktpool_fixed(NR_WORKERS);

	config.order = order;
	config.cpumask = cpus;
	hold(config);
}

static void step_hold_default(unsigned int order)
{
	hold_on(NULL, order);
}

/* The tens of @arg are the CPU, and its units the order. */
static void step_hold_pinned(unsigned int arg)
{
	hold_on(cpumask_of(arg / 10), arg % 10);
}

static struct ktpool_task tasks[BACKLOG];
static struct ktpool_timer timer;
static unsigned long allowed;

/* It naps, so that every worker gets some of the tasks. */
static void check_placement(struct ktpool_task *task)
{
	verify(!(cpumask_bits(current->cpus_ptr)[0] & cpumask_bits(cpu_online_mask)[0] & ~allowed));
	fsleep(1000);
	verify(allowed & BIT(raw_smp_processor_id()));
	count_run(task);
}

static void submit_from_here(void *run)
{
	unsigned int i;

	atomic_set(&runs, 0);
	for (i = 0; i < BACKLOG; i++) {
		ktpool_task_init(&tasks[i], (void (*)(struct ktpool_task *))run, NULL);
		verify(!ktpool_execute(held, &tasks[i], GFP_ATOMIC));
	}
}

/* Wherever tasks come from, no worker may run outside the CPUs whose bits are set. */
static void step_runs_within(unsigned int bits)
{
	unsigned int cpu;

	allowed = bits;
	for_each_online_cpu(cpu) {
		verify(!smp_call_function_single(cpu, submit_from_here, check_placement, true));
		eventually(atomic_read(&runs) == BACKLOG);
	}
	ktpool_flush(held);
}

static struct ktpool_task chain;
static unsigned long chain_cpus;

/* It is queued again before it ends, so its worker never goes idle. */
static void note_cpus(struct ktpool_task *task)
{
	WRITE_ONCE(chain_cpus, cpumask_bits(current->cpus_ptr)[0]);
	ktpool_queue(held, task);
	fsleep(1000);
}

static void step_start_chain(unsigned int unused)
{
	ktpool_task_init(&chain, note_cpus, NULL);
	verify(ktpool_queue(held, &chain));
}

/* The chain's worker comes to have the CPUs whose bits are set. Then the chain ends. */
static void step_chain_gets(unsigned int bits)
{
	WRITE_ONCE(chain_cpus, 0);
	eventually(READ_ONCE(chain_cpus) == bits);
	ktpool_disable_sync(held, &chain);
}

static void arm_from_here(void *unused)
{
	ktpool_timer_init(&timer, count_run, NULL);
	verify(!ktpool_schedule(held, &timer, ktpool_secs(1)));
}

/* Leaves tasks and a timer with @cpu, for the script to take it offline. */
static void step_backlog_from(unsigned int cpu)
{
	occupy_workers(NR_WORKERS);
	verify(!smp_call_function_single(cpu, submit_from_here, count_run, true));
	verify(!smp_call_function_single(cpu, arm_from_here, NULL, true));
}

static void step_backlog_runs(unsigned int unused)
{
	step_open_gate(0);
	eventually(atomic_read(&runs) == BACKLOG + 1);
}

static long my_rt_priority(void *unused)
{
	return current->policy == SCHED_FIFO ? current->rt_priority : 0;
}

/* Workers have @priority, where 0 is normal scheduling. */
static void step_runs_at(unsigned int priority)
{
	struct ktpool_future *future = ktpool_submit(held, my_rt_priority, NULL, GFP_KERNEL);

	verify(ktpool_future_join(future) == priority);
	ktpool_future_put(future);
}

static void step_hold_realtime(unsigned int unused)
{
	struct ktpool_config config = ktpool_fixed(1);

	config.flags |= KTPOOL_REALTIME;
	hold(config);
}

static struct task_struct *worker;
static ktime_t returned_at;

static void note_worker(struct ktpool_task *task)
{
	returned_at = ktime_get();
	/* Publishes the time too; pairs with sleeps_at_once(). */
	smp_store_release(&worker, current);
}

/* Whether a new worker on CPU 1 is seen asleep before its polling window is over. */
static bool sleeps_at_once(void)
{
	struct ktpool_tuning tuning = { .poll_us = 1000, .cpus = cpumask_of(1) };

	step_hold_realtime(0);
	verify(!ktpool_tune(held, &tuning, KTPOOL_TUNE_POLL_US | KTPOOL_TUNE_CPUS));
	worker = NULL;
	ktpool_task_init(&tasks[0], note_worker, NULL);
	verify(ktpool_queue(held, &tasks[0]));
	/* Pairs with note_worker(). */
	while (!smp_load_acquire(&worker) || task_is_running(worker))
		cond_resched();
	return ktime_us_delta(ktime_get(), returned_at) < tuning.poll_us;
}

/* A busy host can make a worker look slow, but never quick. The script stays on CPU 0. */
static void step_never_polls(unsigned int unused)
{
	eventually(sleeps_at_once());
}

STEP(hold_default);
STEP(hold_pinned);
STEP(runs_within);
STEP(start_chain);
STEP(chain_gets);
STEP(backlog_from);
STEP(backlog_runs);
STEP(runs_at);
STEP(hold_realtime);
STEP(never_polls);
