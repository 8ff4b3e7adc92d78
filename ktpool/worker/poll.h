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

/* When to stop polling, or 0 not to start. */
static inline u64 ktpool_poll_begin(struct ktpool_poller *poller, unsigned int window_ns)
{
	unsigned int misses = READ_ONCE(poller->misses);

	if (!window_ns || num_online_cpus() == 1 || !single_task_running())
		return 0;
	if (misses < KTPOOL_POLL_PATIENCE || is_power_of_2(misses) ||
	    !(misses % KTPOOL_POLL_PROBE))
		return local_clock() + window_ns;
	WRITE_ONCE(poller->misses, misses + 1);
	return 0;
}

static inline bool ktpool_poll_again(struct ktpool_poller *poller, u64 end)
{
	cpu_relax();
	if (need_resched() || !single_task_running())
		return false;
	if (local_clock() < end)
		return true;
	WRITE_ONCE(poller->misses, READ_ONCE(poller->misses) + 1);
	return false;
}

static inline void ktpool_poll_hit(struct ktpool_poller *poller)
{
	if (READ_ONCE(poller->misses))
		WRITE_ONCE(poller->misses, 0);
}

/* Poll for up to @window_ns until @condition holds, and say whether it did. */
static __always_inline bool ktpool_poll(struct ktpool_poller *poller, unsigned int window_ns,
					bool (*condition)(void *arg), void *arg)
{
	u64 end;

	if (condition(arg))
		return true;
	end = ktpool_poll_begin(poller, window_ns);
	while (end && ktpool_poll_again(poller, end)) {
		if (condition(arg)) {
			ktpool_poll_hit(poller);
			return true;
		}
	}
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
