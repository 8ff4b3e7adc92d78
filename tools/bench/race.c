// SPDX-License-Identifier: GPL-2.0
/* Several submitters that start together, each on its own CPU. The caller is the first. */
#include "bench.h"

#include <linux/sched.h>
#include <linux/slab.h>

static void (*racer_fn)(unsigned int index);
static atomic_t racers_ready;
static bool race_started;

static void racer(unsigned int index)
{
	atomic_inc(&racers_ready);
	while (!READ_ONCE(race_started))
		cond_resched();
	racer_fn(index);
}

/*
 * Times fn(index) on each submitter and then finish(), which returns the number
 * of operations. Starting and reaping the threads is not timed.
 */
int bench_race(void (*fn)(unsigned int index), unsigned int (*finish)(void))
{
	unsigned int n = bench.spec.submitters;
	struct bench_thread *others = kcalloc(n, sizeof(*others), GFP_KERNEL);
	int err = 0;

	if (!others)
		return -ENOMEM;
	racer_fn = fn;
	atomic_set(&racers_ready, 1);
	WRITE_ONCE(race_started, false);
	for (int i = 1; i < n && !err; i++)
		err = bench_thread_start(&others[i], racer, i);
	while (!err && atomic_read(&racers_ready) < n)
		cond_resched();

	bench_clock_start();
	WRITE_ONCE(race_started, true);
	fn(0);
	for (int i = 1; i < n && others[i].task; i++) {
		wait_for_completion(&others[i].done);
		complete(&others[i].done);	/* for the join */
	}
	bench_clock_stop(finish());

	for (int i = 1; i < n; i++)
		bench_thread_join(&others[i]);
	kfree(others);
	return err;
}
