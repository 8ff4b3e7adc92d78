// SPDX-License-Identifier: GPL-2.0
/* Many workers, pools and tasks. Each step reports milliseconds, then KiB. */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#include "duties.h"

static ktime_t started;
static long free_before, kib_used;

static long free_kib(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return info.freeram << (PAGE_SHIFT - 10);
}

static void begin(void)
{
	rcu_barrier();
	free_before = free_kib();
	started = ktime_get();
}

static void at_peak(void)
{
	kib_used = free_before - free_kib();
}

static void finish(void)
{
	report("%lld %ld", ktime_ms_delta(ktime_get(), started), kib_used);
}

static void step_many_workers(unsigned int n)
{
	struct ktpool_config config = ktpool_fixed(n);
	static struct ktpool_task extra;

	config.queue_capacity = KTPOOL_HANDOFF;
	begin();
	if (!hold(config))
		return;
	occupy_workers(n);
	at_peak();
	verify(held_stats().pool_size == n && held_stats().active == n);
	ktpool_task_init(&extra, count_run, NULL);
	verify(ktpool_execute(held, &extra, GFP_KERNEL) == -EAGAIN);
	step_release(0);
	finish();
}

static void destroy_pools(struct ktpool **pools, unsigned int n)
{
	while (n--) {
		ktpool_destroy(pools[n]);
		cond_resched();
	}
	vfree(pools);
}

/* All have one name, which is the hard case, and a worker. */
static void step_many_pools(unsigned int n)
{
	struct ktpool **pools = vcalloc(n, sizeof(*pools));
	struct ktpool_config config = ktpool_fixed(1);
	static struct ktpool_task task;
	unsigned int i;

	if (!verify(pools))
		return;
	atomic_set(&runs, 0);
	ktpool_task_init(&task, count_run, NULL);
	begin();
	for (i = 0; i < n; i++) {
		pools[i] = ktpool_create(&config, "many");
		if (!verify(!IS_ERR(pools[i])))
			break;
		verify(ktpool_queue(pools[i], &task));
		ktpool_flush_task(pools[i], &task);
	}
	at_peak();
	verify(atomic_read(&runs) == n);
	destroy_pools(pools, n);
	finish();
}

/* The tasks' own memory is not counted. A quarter is cancelled; the rest runs. */
static void step_many_tasks(unsigned int n)
{
	struct ktpool_task *tasks = vcalloc(n, sizeof(*tasks));
	unsigned int i;

	if (verify(tasks) && hold(ktpool_fixed(1))) {
		occupy_workers(1);
		begin();
		for (i = 0; i < n; i++) {
			ktpool_task_init(&tasks[i], count_run, NULL);
			verify(ktpool_queue(held, &tasks[i]));
			cond_resched();
		}
		at_peak();
		verify(held_stats().queued == n);
		for (i = n / 4; i < n / 2; i++) {
			verify(ktpool_cancel(held, &tasks[i]));
			cond_resched();
		}
		step_release(0);
		finish();
		verify(atomic_read(&runs) == n - (n / 2 - n / 4));
	}
	vfree(tasks);
}

static void step_beyond_limits(unsigned int unused)
{
	struct ktpool_config config = ktpool_scheduled(KTPOOL_MAX_WORKERS + 1);

	verify(ktpool_create(&config, "wide") == ERR_PTR(-EINVAL));
	config = ktpool_fixed(1);
	config.queue_capacity = KTPOOL_MAX_CAPACITY + 1;
	verify(ktpool_create(&config, "deep") == ERR_PTR(-EINVAL));
	config.queue_capacity = KTPOOL_MAX_CAPACITY;
	if (!hold(config))
		return;
	verify(ktpool_resize(held, KTPOOL_MAX_WORKERS + 1, KTPOOL_MAX_WORKERS + 1) == -EINVAL);
	verify(!held_stats().largest_pool_size);
	step_release(0);
}

/* ktpool_system is one of them. */
static void step_too_many_pools(unsigned int unused)
{
	struct ktpool **pools = vcalloc(KTPOOL_MAX_POOLS, sizeof(*pools));
	struct ktpool_config config = ktpool_fixed(1);
	unsigned int i;

	if (!verify(pools))
		return;
	step_release(0);
	for (i = 0; i < KTPOOL_MAX_POOLS; i++) {
		pools[i] = ktpool_create(&config, "pool%u", i);
		verify(PTR_ERR_OR_ZERO(pools[i]) == (i < KTPOOL_MAX_POOLS - 1 ? 0 : -ENOSPC));
		cond_resched();
	}
	destroy_pools(pools, KTPOOL_MAX_POOLS);
}

STEP(many_workers);
STEP(many_pools);
STEP(many_tasks);
STEP(beyond_limits);
STEP(too_many_pools);
