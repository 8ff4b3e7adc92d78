// SPDX-License-Identifier: GPL-2.0
/*
 * The tasks of a sample: what they do, and the check that each of them ended.
 * There are spec.depth of them, and one more that bench_hold() uses.
 */
#include "bench.h"

#include <linux/jhash.h>
#include <linux/ktime.h>
#include <linux/sched.h>
#include <linux/vmalloc.h>

#define CALIBRATION_LOOPS	200000
#define CALIBRATION_TRIES	30

static unsigned long loops_per_us __read_mostly;
static size_t allocated;
static DECLARE_COMPLETION(held);
static DECLARE_COMPLETION(released);

static noinline void compute(unsigned long loops)
{
	while (loops--)
		barrier();
}

void bench_calibrate(void)
{
	u64 best = U64_MAX;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		u64 start = ktime_get_ns();

		compute(CALIBRATION_LOOPS);
		best = min(best, ktime_get_ns() - start);
	}
	loops_per_us = div64_u64(CALIBRATION_LOOPS * NSEC_PER_USEC, best ?: 1) ?: 1;
}

/* A fixed amount of work. Watching the clock would count preemption as progress. */
void bench_spin(unsigned int us)
{
	compute(us * loops_per_us);
}

/* The n'th number of the seed's sequence, below limit: the same for every peer. */
u32 bench_random(u32 n, u32 limit)
{
	return reciprocal_scale(jhash_1word(n, bench.spec.seed), limit);
}

static void spin_work(struct bench_item *item)
{
	bench_spin(item->us);
}

static void sleep_work(struct bench_item *item)
{
	bench_sleep(item->us);
}

/* Of 100 tasks, 80 are empty, 17 compute, one computes for 25 times as long and two sleep. */
static void choose_mixed_work(struct bench_item *item, unsigned int index)
{
	u32 draw = bench_random(index, 100);

	if (draw < 80) {
		item->work = NULL;
	} else if (draw == 97) {
		item->us *= 25;
	} else if (draw > 97) {
		item->us *= 10;
		item->work = sleep_work;
	}
}

static void init_item(unsigned int index)
{
	struct bench_item *item = bench_item(index);

	*item = (struct bench_item){ .us = bench.spec.us };
	if (item->us && bench.spec.kind != BENCH_TIMER) {
		item->work = bench.spec.work == BENCH_SLEEP ? sleep_work : spin_work;
		if (bench.spec.work == BENCH_MIXED)
			choose_mixed_work(item, index);
	}
	bench.calls->init(item, index);
}

int bench_items_init(void)
{
	size_t size;

	bench.stride = L1_CACHE_ALIGN(sizeof(struct bench_item) + bench.calls->size);
	size = array_size(bench.spec.depth + 1, bench.stride);
	if (size > allocated) {
		bench_items_free();
		bench.items = vmalloc(size);
		if (!bench.items)
			return -ENOMEM;
		allocated = size;
	}
	for (unsigned int i = 0; i <= bench.spec.depth; i++)
		init_item(i);
	return 0;
}

/* It runs before the pool is destroyed, so a wait that returned early fails too. */
int bench_items_check(void)
{
	for (unsigned int i = 0; i <= bench.spec.depth; i++) {
		struct bench_item *item = bench_item(i);

		if (item->ended != item->due) {
			pr_err("%s %s: task %u ended %u times, not %u\n", bench.peer->name,
			       bench.load->name, i, item->ended, item->due);
			return -EIO;
		}
	}
	return 0;
}

void bench_items_free(void)
{
	vfree(bench.items);
	bench.items = NULL;
	allocated = 0;
}

void bench_submit_range(unsigned int first, unsigned int n)
{
	unsigned int batch = bench.spec.batch, end = first + n;

	if (batch > 1 && bench.calls->submit_many) {
		for (unsigned int i = first; i < end; i += batch)
			bench.calls->submit_many(i, min(batch, end - i));
		return;
	}
	for (unsigned int i = first; i < end; i++)
		bench_submit(bench_item(i));
}

static void hold_work(struct bench_item *item)
{
	complete(&held);
	wait_for_completion(&released);
}

/* Occupies the only worker, so that what is submitted stays queued. */
int bench_hold(void)
{
	struct bench_item *item = bench_item(bench.spec.depth);

	if (bench.spec.workers != 1 || bench.spec.spread) {
		pr_err("%s needs workers=1 and spread=0\n", bench.load->name);
		return -EINVAL;
	}
	item->work = hold_work;
	if (bench_submit(item))
		return -EIO;
	wait_for_completion(&held);
	return 0;
}

/* Lets the worker go, and waits for all that was queued. */
void bench_release(void)
{
	complete(&released);
	bench.peer->flush();
}
