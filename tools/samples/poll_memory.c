// SPDX-License-Identifier: GPL-2.0
/*
 * Timers: log the free memory at a fixed rate, for ever or a number of times.
 *
 *	insmod poll_memory.ko period_ms=500 polls=10
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ktpool.h>
#include <linux/mm.h>
#include <linux/module.h>

static unsigned int period_ms = 1000;
module_param(period_ms, uint, 0444);
MODULE_PARM_DESC(period_ms, "the time between polls");

static unsigned int polls;
module_param(polls, uint, 0444);
MODULE_PARM_DESC(polls, "stop after this many; 0 for never");

static struct ktpool *pool;
static struct ktpool_timer timer;

/* Runs of a series never overlap, so the count needs no lock. */
static void poll_memory(struct ktpool_task *task)
{
	static unsigned int count;
	struct sysinfo info;

	si_meminfo(&info);
	pr_info("poll %u: %lu KiB free\n", ++count, info.freeram << (PAGE_SHIFT - 10));
	if (polls && count == polls)
		ktpool_cancel(pool, task);
}

static int __init poll_memory_init(void)
{
	struct ktpool_config config = ktpool_single_scheduled();
	int err;

	pool = ktpool_create(&config, "poller");
	if (IS_ERR(pool))
		return PTR_ERR(pool);

	ktpool_timer_init(&timer, poll_memory, NULL);
	err = ktpool_schedule_at_fixed_rate(pool, &timer, ktpool_ms(0), ktpool_ms(period_ms));
	if (err < 0)
		ktpool_destroy(pool);
	return err;
}

/* Destroying the pool ends the series, and waits for a poll that has begun. */
static void __exit poll_memory_exit(void)
{
	ktpool_destroy(pool);
}

module_init(poll_memory_init);
module_exit(poll_memory_exit);
MODULE_DESCRIPTION("ktpool sample: a periodic poller");
MODULE_LICENSE("GPL");
