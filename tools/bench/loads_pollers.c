// SPDX-License-Identifier: GPL-2.0
/* How often timers that arm themselves again wake a machine that has nothing else to do. */
#include "bench.h"

#include <linux/fs.h>
#include <linux/slab.h>
#include <linux/string.h>

/* Room for a line of /proc/stat about one CPU. */
#define STAT_LINE_BYTES 256

static const struct bench_spec *const spec = &bench.spec;
static bool polling;

/*
 * The interrupts of all CPUs so far, those of timers and between CPUs included. Only
 * this file gives their sum. The cpu_idle tracepoint would be exact, but switching it on
 * patches the idle loop, and that can crash QEMU.
 */
static int read_interrupts(u64 *count)
{
	size_t size = STAT_LINE_BYTES * (num_online_cpus() + 2);
	struct file *file = filp_open("/proc/stat", O_RDONLY, 0);
	char *text, *line = NULL;
	loff_t position = 0;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	text = kvzalloc(size + 1, GFP_KERNEL);
	if (text && kernel_read(file, text, size, &position) > 0)
		line = strstr(text, "\nintr ");
	err = line && sscanf(line, " intr %llu", count) == 1 ? 0 : -EIO;
	kvfree(text);
	filp_close(file, NULL);
	return err;
}

/*
 * The figure is the number of interrupts in ms. The first period is left out: in
 * it, the timers' delays are still the short ones that stagger them.
 */
static int count_wakeups(void)
{
	u64 before, after;
	int err;

	msleep(spec->us / USEC_PER_MSEC);
	err = read_interrupts(&before);
	if (err)
		return err;
	bench_clock_start();
	msleep(spec->ms);
	bench_clock_stop(1);
	err = read_interrupts(&after);
	if (!err)
		bench.result.own = after - before;
	return err;
}

/* Each has its own period, within a tenth of the nominal one. */
static void poll_work(struct bench_item *item)
{
	item->us = spec->us - spec->us / 10 + bench_random(bench_item_index(item), spec->us / 5);
	if (READ_ONCE(polling))
		bench_submit(item);
}

/* Few wake-ups count for nothing if the timers did not run. */
static int check_poller(struct bench_item *item)
{
	if (spec->deferrable || (u64)item->ended * 2 * spec->us >= (u64)spec->ms * USEC_PER_MSEC)
		return 0;
	pr_err("%s: a poller ran only %u times\n", bench.peer->name, item->ended);
	return -EIO;
}

/* There are depth pollers, which start at random phases. */
static int pollers(void)
{
	int err;

	WRITE_ONCE(polling, true);
	for (unsigned int i = 0; i < spec->depth; i++) {
		struct bench_item *item = bench_item(i);

		item->work = poll_work;
		item->us = bench_random(~i, spec->us);
		bench_submit(item);
	}
	err = count_wakeups();
	WRITE_ONCE(polling, false);
	/* After this, no run can arm its timer again. */
	bench.peer->flush();
	for (unsigned int i = 0; i < spec->depth; i++) {
		bench_cancel(bench_item(i));
		err = err ?: check_poller(bench_item(i));
	}
	bench.peer->flush();
	return err;
}

const struct bench_load bench_poller_loads[] = {
	{ "pollers", pollers, .kinds = BIT(BENCH_TIMER), .flags = BENCH_COLD },
	{ "silence", count_wakeups, .kinds = BIT(BENCH_TIMER),
	  .flags = BENCH_NO_POOL | BENCH_NO_ITEMS | BENCH_COLD },
	{}
};
