/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Spinning for a moment before a sleep, where that has been paying off.
 *
 * A poll ends as soon as the CPU has anything else to run. After a few misses
 * in a row only the odd wait polls, to notice when work is dense again, so
 * sparse work pays next to nothing.
 */
#ifndef KTPOOL_POLL_H
#define KTPOOL_POLL_H

#include <linux/cpumask.h>
#include <linux/log2.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "worker/worker.h"

#define KTPOOL_POLL_PATIENCE	4	/* misses in a row that are all polled */
#define KTPOOL_POLL_PROBE	256	/* in the end, one wait in this many is */

/* Poll for up to @window_ns until @condition holds, and say whether it did. */
static __always_inline bool ktpool_poll(struct ktpool_poller *poller, unsigned int window_ns,
					bool (*condition)(void *arg), void *arg)
{
	unsigned int misses = READ_ONCE(poller->misses);
	u64 end;

	if (condition(arg))
		return true;
	if (!window_ns || num_online_cpus() == 1 || !single_task_running())
		return false;
	if (misses < KTPOOL_POLL_PATIENCE || is_power_of_2(misses) || !(misses % KTPOOL_POLL_PROBE))
		for (end = local_clock() + window_ns; local_clock() < end; cpu_relax()) {
			if (need_resched() || !single_task_running())
				return false;
			if (condition(arg)) {
				if (misses)
					WRITE_ONCE(poller->misses, 0);
				return true;
			}
		}
	WRITE_ONCE(poller->misses, READ_ONCE(poller->misses) + 1);
	return false;
}

/* The same for a thread that waits for a task of @lane. */
static __always_inline bool ktpool_poll_as_waiter(struct ktpool_lane *lane,
						  bool (*condition)(void *arg), void *arg)
{
	if (ktpool_poll(&lane->waiter_poller, READ_ONCE(lane->pool->poll_ns), condition, arg))
		return true;
	ktpool_call_poller(lane);
	return false;
}

#endif /* KTPOOL_POLL_H */
