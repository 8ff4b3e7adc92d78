// SPDX-License-Identifier: GPL-2.0
/* One sample from start to end: the pool, the warm-up, the hogs and the clocks. */
#include "bench.h"
#include "stores/mark.h"

#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/stringify.h>
#include <linux/tick.h>

/* A warm-up is a quarter of the load, and no more operations than this. */
#define MAX_WARM_UP	10000U
/* Long enough for new threads to go to sleep, and for any polling to end. */
#define SETTLE_US	500

static u64 started_ns, started_idle_ns;
static atomic64_t hog_wall_ns, hog_cpu_ns;
static DECLARE_COMPLETION(hog_started);
static bool hogs_wanted;
static int outcome;

static u64 idle_ns(void)
{
	u64 us = 0;
	int cpu;

	for_each_online_cpu(cpu)
		us += get_cpu_idle_time_us(cpu, NULL) + get_cpu_iowait_time_us(cpu, NULL);
	return us * NSEC_PER_USEC;
}

static __always_inline void mark_for_emulator(bool start)
{
#ifdef CONFIG_X86
	if (bench.spec.marks)
		asm volatile(".ascii " __stringify(STORES_MARK) "; .byte %c0"
			     : : "i" (start) : "memory");
#endif
}

void bench_clock_start(void)
{
	mark_for_emulator(true);
	started_idle_ns = idle_ns();
	started_ns = ktime_get_ns();
}

/* A load may start and stop the clock many times; the spans add up. */
void bench_clock_stop(unsigned int ops)
{
	u64 wall = ktime_get_ns() - started_ns;
	s64 busy = wall * num_online_cpus() - (idle_ns() - started_idle_ns);

	mark_for_emulator(false);
	bench.result.ops += ops;
	bench.result.wall_ns += wall;
	bench.result.cpu_ns += max_t(s64, busy, 0);
}

static int compare_u64(const void *a, const void *b)
{
	const u64 *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

/* Sorts the values, and makes their percentile the load's own figure. */
void bench_record_percentile(u64 *values, unsigned int n)
{
	sort(values, n, sizeof(*values), compare_u64, NULL);
	bench.result.own = values[mult_frac(n - 1, bench.spec.percentile, 100)];
}

static int thread_main(void *arg)
{
	struct bench_thread *thread = arg;

	thread->fn(thread->index);
	complete(&thread->done);
	return 0;
}

/* Calls fn(index) on a new thread, bound to the index'th CPU. */
int bench_thread_start(struct bench_thread *thread, void (*fn)(unsigned int), unsigned int index)
{
	struct task_struct *task = kthread_create(thread_main, thread, "bench/%u", index);

	if (IS_ERR(task))
		return PTR_ERR(task);
	thread->fn = fn;
	thread->index = index;
	thread->task = get_task_struct(task);
	init_completion(&thread->done);
	kthread_bind(task, bench_cpu(index));
	wake_up_process(task);
	return 0;
}

/* A zeroed thread, which never started, is ignored. */
void bench_thread_join(struct bench_thread *thread)
{
	if (!thread->task)
		return;
	wait_for_completion(&thread->done);
	kthread_stop(thread->task);
	put_task_struct(thread->task);
}

/* The scheduler brings a thread's run time up to date when it sleeps. */
static u64 own_cpu_ns(void)
{
	bench_sleep(SETTLE_US);
	return current->se.sum_exec_runtime;
}

static void hog(unsigned int index)
{
	u64 cpu = own_cpu_ns(), wall = ktime_get_ns();

	complete(&hog_started);
	while (READ_ONCE(hogs_wanted)) {
		bench_spin(1);
		cond_resched();
	}
	atomic64_add(ktime_get_ns() - wall, &hog_wall_ns);
	atomic64_add(own_cpu_ns() - cpu, &hog_cpu_ns);
}

static int run_load(void)
{
	bool has_items = !(bench.load->flags & BENCH_NO_ITEMS);
	int err = has_items ? bench_items_init() : 0;

	if (err)
		return err;
	bench.result = (struct bench_result){};
	bench.gfp = GFP_KERNEL;
	bench.cpu = bench_cpu(bench.spec.cpu);
	bench_sleep(SETTLE_US);
	err = bench.load->run();
	return err || !has_items ? err : bench_items_check();
}

static int warm_up(void)
{
	struct bench_spec spec = bench.spec;
	int err;

	if (bench.load->flags & BENCH_COLD)
		return 0;
	bench.spec.marks = 0;
	if (spec.ms) {
		bench.spec.ms = DIV_ROUND_UP(spec.ms, 4);
	} else {
		bench.spec.count = min(DIV_ROUND_UP(spec.count, 4), MAX_WARM_UP);
		bench.spec.depth = min(spec.depth, bench.spec.count);
	}
	err = run_load();
	bench.spec = spec;
	return err;
}

/* The first hog goes on the second CPU, away from the first submitter. */
static int run_beside_hogs(void)
{
	struct bench_thread *hogs = kcalloc(bench.spec.hogs, sizeof(*hogs), GFP_KERNEL);
	int err = 0;

	if (!hogs)
		return -ENOMEM;
	WRITE_ONCE(hogs_wanted, true);
	for (int i = 0; i < bench.spec.hogs && !err; i++) {
		err = bench_thread_start(&hogs[i], hog, i + 1);
		if (!err)
			wait_for_completion(&hog_started);
	}
	err = err ?: run_load();
	WRITE_ONCE(hogs_wanted, false);
	for (int i = 0; i < bench.spec.hogs; i++)
		bench_thread_join(&hogs[i]);
	kfree(hogs);
	bench.result.hog_wall_ns = atomic64_xchg(&hog_wall_ns, 0);
	bench.result.hog_cpu_ns = atomic64_xchg(&hog_cpu_ns, 0);
	return err;
}

static void sample(unsigned int index)
{
	bool has_pool = !(bench.load->flags & BENCH_NO_POOL);

	outcome = has_pool ? bench.peer->create() : 0;
	if (outcome)
		return;
	outcome = warm_up() ?: run_beside_hogs();
	if (has_pool)
		bench.peer->destroy();
}

int bench_measure(void)
{
	struct bench_thread submitter;
	int err = bench_thread_start(&submitter, sample, 0);

	if (err)
		return err;
	bench_thread_join(&submitter);
	return outcome;
}
