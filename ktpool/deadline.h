/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's armed timers, and the one hrtimer that follows the earliest. The caller locks. */
#ifndef KTPOOL_DEADLINE_H
#define KTPOOL_DEADLINE_H

#include <linux/hrtimer.h>

#include "task.h"

struct ktpool_deadlines {
	struct timerqueue_head timers;
	struct list_head series;	/* those that repeat, for a shutdown to find */
	unsigned int count;
	struct hrtimer hrtimer;
};

/* When @duration after @now is over. Saturates, and is never before @now. */
static inline ktime_t ktpool_deadline(ktime_t now, struct ktpool_duration duration)
{
	return now + clamp_t(s64, duration.ns, 0, KTIME_MAX - now);
}

/* Sleep in the state already set. Returns false once @deadline has passed. */
static inline bool ktpool_sleep_until(ktime_t deadline)
{
	return schedule_hrtimeout(deadline == KTIME_MAX ? NULL : &deadline, HRTIMER_MODE_ABS);
}

static inline struct ktpool_timer *ktpool_deadline_timer(struct timerqueue_node *node)
{
	return node ? container_of(node, struct ktpool_timer, deadline) : NULL;
}

static inline struct ktpool_timer *ktpool_deadlines_first(struct ktpool_deadlines *deadlines)
{
	return ktpool_deadline_timer(timerqueue_getnext(&deadlines->timers));
}

static inline void ktpool_deadlines_reset(struct ktpool_deadlines *deadlines)
{
	timerqueue_init_head(&deadlines->timers);
	INIT_LIST_HEAD(&deadlines->series);
	deadlines->count = 0;
}

/* Adding and removing say whether the earliest changed, and leave the hrtimer alone. */
static inline bool ktpool_deadlines_add(struct ktpool_deadlines *deadlines,
					struct ktpool_timer *timer)
{
	if (ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES)
		list_add_tail(&timer->task.link, &deadlines->series);
	deadlines->count++;
	return timerqueue_add(&deadlines->timers, &timer->deadline);
}

static inline bool ktpool_deadlines_remove(struct ktpool_deadlines *deadlines,
					   struct ktpool_timer *timer)
{
	bool was_first = timer == ktpool_deadlines_first(deadlines);

	if (ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES)
		list_del(&timer->task.link);
	deadlines->count--;
	timerqueue_del(&deadlines->timers, &timer->deadline);
	return was_first;
}

static inline void ktpool_deadlines_program(struct ktpool_deadlines *deadlines)
{
	struct ktpool_timer *first = ktpool_deadlines_first(deadlines);

	if (first)
		hrtimer_start(&deadlines->hrtimer, first->deadline.expires, HRTIMER_MODE_ABS_HARD);
	else
		hrtimer_try_to_cancel(&deadlines->hrtimer);
}

#endif /* KTPOOL_DEADLINE_H */
