/* SPDX-License-Identifier: GPL-2.0 */
/* A lane's armed timers. All of it is under both of that lane's locks. */
#ifndef KTPOOL_TIMER_H
#define KTPOOL_TIMER_H

#include <linux/hrtimer.h>
#include <linux/timer.h>

#include "pool/pool.h"

struct ktpool_deadlines {
	unsigned int count;		/* TH+ */
	struct timerqueue_head timers;
	struct hrtimer hrtimer;		/* follows the first of @timers */
	struct timerqueue_head deferred;
	struct timer_list deferrer;	/* follows the first of @deferred, but wakes no CPU */
	struct list_head series;	/* those that repeat, for a shutdown to find */
};

/* When @duration after @now is over. Saturates, and is never before @now. */
static inline ktime_t ktpool_deadline(ktime_t now, struct ktpool_duration duration)
{
	return now + clamp_t(s64, duration.ns, 0, KTIME_MAX - now);
}

/*
 * Work that is too much for one interrupt is done this many steps at a time. An
 * hrtimer brings the next batch, so that it depends on no thread and no memory.
 */
#define KTPOOL_ATOMIC_BATCH	32

/* Between two batches threads get as long as the first took, and enough to switch to. */
#define KTPOOL_BATCH_GAP_NS	(20 * NSEC_PER_USEC)

static inline void ktpool_continue_soon(struct hrtimer *hrtimer, ktime_t began)
{
	ktime_t now = ktime_get();

	hrtimer_start(hrtimer, now + max_t(s64, now - began, KTPOOL_BATCH_GAP_NS),
		      HRTIMER_MODE_ABS_HARD);
}

/* deadline.c */
void ktpool_deadlines_init(struct ktpool_lane *lane);
void ktpool_deadlines_forget(struct ktpool_lane *lane);
void ktpool_deadlines_stop(struct ktpool_lane *lane);
void ktpool_deadlines_program(struct ktpool_lane *lane);
struct ktpool_timer *ktpool_first_timer(struct ktpool_lane *lane);
void ktpool_arm(struct ktpool_lane *lane, struct ktpool_timer *timer, ktime_t now);
void ktpool_arm_series(struct ktpool_lane *lane, struct ktpool_timer *timer);
void ktpool_disarm(struct ktpool_lane *lane, struct ktpool_timer *timer);
void ktpool_expire_all(struct ktpool *pool);

#endif /* KTPOOL_TIMER_H */
