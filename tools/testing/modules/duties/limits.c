// SPDX-License-Identifier: GPL-2.0
/* Many workers, pools, tasks, timers and futures. The first three report milliseconds, then KiB. */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>
#include <linux/vmstat.h>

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

/* All fall due at one moment. */
static void step_many_timers(unsigned int n)
{
	struct ktpool_timer *timers = vcalloc(n, sizeof(*timers));
	ktime_t due = ktime_add_us(ktime_get(), 20 * n);

	if (verify(timers) && hold(ktpool_elastic())) {
		for (unsigned int i = 0; i < n; i++) {
			ktpool_timer_init(&timers[i], count_run, NULL);
			verify(!ktpool_schedule(held, &timers[i], ktpool_ns(due - ktime_get())));
			cond_resched();
		}
		verify(held_stats().scheduled == n);
		eventually(atomic_read(&runs) == n);
		step_release(0);
	}
	vfree(timers);
}

/* One promise with @n stages, which one future awaits. It is completed with interrupts off. */
static void step_many_stages(unsigned int n)
{
	struct ktpool_future **stages = vcalloc(n, sizeof(*stages));
	struct ktpool_future *promise = ktpool_promise(GFP_KERNEL), *all;

	if (verify(stages) && hold(ktpool_elastic())) {
		for (unsigned int i = 0; i < n; i++)
			stages[i] = ktpool_future_then(promise, held, pass_on, NULL, GFP_KERNEL);
		all = ktpool_future_all(stages, n, GFP_KERNEL);
		for (unsigned int i = 0; i < n; i++)
			ktpool_future_put(stages[i]);
		local_irq_disable();
		ktpool_future_complete(promise, 0);
		local_irq_enable();
		verify(!ktpool_future_join(all));
		ktpool_future_put(all);
		ktpool_flush(held);
		verify(held_stats().completed == n);
		step_release(0);
	}
	ktpool_future_put(promise);
	vfree(stages);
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

/* The three shared pools are among them. */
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
		verify(PTR_ERR_OR_ZERO(pools[i]) == (i < KTPOOL_MAX_POOLS - 3 ? 0 : -ENOSPC));
		cond_resched();
	}
	destroy_pools(pools, KTPOOL_MAX_POOLS);
}

/* Each of these makes a dependent of @promise that can no longer matter to anyone. */

static struct ktpool_future *stage_of(struct ktpool_future *input)
{
	return ktpool_future_then(input, held, pass_on, NULL, GFP_KERNEL);
}

static struct ktpool_future *cancelled(struct ktpool_future *future)
{
	verify(ktpool_future_cancel(future, false));
	return future;
}

static struct ktpool_future *cancelled_stage(struct ktpool_future *promise)
{
	return cancelled(stage_of(promise));
}

static struct ktpool_future *cancelled_chain(struct ktpool_future *promise)
{
	struct ktpool_future *first = stage_of(promise), *second = stage_of(first);

	ktpool_future_put(cancelled(first));
	return cancelled(second);
}

static struct ktpool_future *cancelled_all(struct ktpool_future *promise)
{
	return cancelled(ktpool_future_all(&promise, 1, GFP_KERNEL));
}

static struct ktpool_future *finished_any(struct ktpool_future *promise)
{
	struct ktpool_future *inputs[] = { promise, ktpool_promise(GFP_KERNEL) };
	struct ktpool_future *any = ktpool_future_any(inputs, ARRAY_SIZE(inputs), GFP_KERNEL);

	ktpool_future_complete(inputs[1], 0);
	ktpool_future_put(inputs[1]);
	verify(ktpool_future_join(any) == 1);
	return any;
}

static long slab_bytes(void)
{
	return global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B) * PAGE_SIZE;
}

/* A future takes over 128 bytes, so keeping those of any one kind fails. Not under KASAN. */
static void step_many_dead_dependents(unsigned int n)
{
	struct ktpool_future *promise = ktpool_promise(GFP_KERNEL);
	long before;

	hold(ktpool_fixed(1));
	before = slab_bytes();
	for (unsigned int i = 0; i < n; i++) {
		ktpool_future_put(cancelled_stage(promise));
		ktpool_future_put(cancelled_chain(promise));
		ktpool_future_put(cancelled_all(promise));
		ktpool_future_put(finished_any(promise));
		cond_resched();
	}
	eventually(slab_bytes() - before < n * 128L);
	ktpool_future_put(promise);
}

STEP(many_dead_dependents);
STEP(many_workers);
STEP(many_pools);
STEP(many_tasks);
STEP(many_timers);
STEP(many_stages);
STEP(beyond_limits);
STEP(too_many_pools);
