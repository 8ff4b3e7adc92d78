// SPDX-License-Identifier: GPL-2.0
/* Progress while nothing can be allocated, or no thread can be created. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "duties.h"

#define NR_TASKS	1000

static struct ktpool_task tasks[NR_TASKS];

/* Tuned so that any other pool would have no worker left. */
static void step_reclaim_prepare(unsigned int order)
{
	struct ktpool_config config = ktpool_cached();

	config.order = order;
	config.max_size = 4;
	config.keep_alive_ms = 1;
	config.flags |= KTPOOL_MEM_RECLAIM | KTPOOL_CORE_TIMEOUT;
	if (!hold(config))
		return;
	verify(held_stats().pool_size == 1);
	occupy_workers(4);
	step_open_gate(0);
	eventually(held_stats().pool_size == 1);
	msleep(50);
	verify(held_stats().pool_size == 1);
}

static void reclaim_run(struct ktpool_task *task)
{
	void *memory = kmalloc(8, GFP_KERNEL | __GFP_NOWARN);

	verify(!memory);
	kfree(memory);
	verify(current->flags & PF_MEMALLOC_NOIO);
	/* A sleep, so that the pool wants more workers. */
	if (atomic_inc_return(&runs) % 100 == 1)
		msleep(20);
}

static void fail_my_allocations(bool fail)
{
#ifdef CONFIG_FAULT_INJECTION
	current->make_it_fail = fail;
#endif
}

/* The script has made every other thread's allocations fail. */
static void step_reclaim_run(unsigned int unused)
{
	unsigned int i;

	fail_my_allocations(true);
	for (i = 0; i < NR_TASKS; i++) {
		ktpool_task_init(&tasks[i], reclaim_run, NULL);
		verify(!ktpool_execute(held, &tasks[i], GFP_NOIO));
	}
	ktpool_flush_task(held, &tasks[NR_TASKS / 2]);
	ktpool_flush(held);
	verify(atomic_read(&runs) == NR_TASKS);
	eventually(held_stats().spawn_failures);
	fail_my_allocations(false);
}

static void run_in_order(struct ktpool_task *task)
{
	verify(task == &tasks[atomic_fetch_inc(&runs)]);
}

/* The script lets no thread be created. */
static void step_destroy_without_threads(unsigned int unused)
{
	unsigned int i;

	if (!hold(ktpool_single()))
		return;
	for (i = 0; i < NR_TASKS; i++) {
		ktpool_task_init(&tasks[i], run_in_order, count_drop);
		verify(ktpool_queue(held, &tasks[i]));
	}
	eventually(held_stats().spawn_failures);
	step_release(0);
	verify(atomic_read(&runs) == NR_TASKS && !atomic_read(&drops));
}

STEP(destroy_without_threads);
STEP(reclaim_prepare);
STEP(reclaim_run);
