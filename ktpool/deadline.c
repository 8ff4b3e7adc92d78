// SPDX-License-Identifier: GPL-2.0
/*
 * Adding and removing say whether the earliest deadline changed, so that the
 * caller can program the hrtimer once after several changes.
 */

#include "deadline.h"

void ktpool_deadlines_reset(struct ktpool_deadlines *deadlines)
{
	timerqueue_init_head(&deadlines->timers);
	INIT_LIST_HEAD(&deadlines->series);
	deadlines->count = 0;
}

bool ktpool_deadlines_add(struct ktpool_deadlines *deadlines, struct ktpool_timer *timer)
{
	if (ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES)
		list_add_tail(&timer->task.link, &deadlines->series);
	deadlines->count++;
	return timerqueue_add(&deadlines->timers, &timer->deadline);
}

bool ktpool_deadlines_remove(struct ktpool_deadlines *deadlines, struct ktpool_timer *timer)
{
	bool was_first = timer == ktpool_deadlines_first(deadlines);

	if (ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES)
		list_del(&timer->task.link);
	deadlines->count--;
	timerqueue_del(&deadlines->timers, &timer->deadline);
	return was_first;
}

void ktpool_deadlines_program(struct ktpool_deadlines *deadlines)
{
	struct ktpool_timer *first = ktpool_deadlines_first(deadlines);

	if (first)
		hrtimer_start(&deadlines->hrtimer, first->deadline.expires, HRTIMER_MODE_ABS_HARD);
	else
		hrtimer_try_to_cancel(&deadlines->hrtimer);
}
