// SPDX-License-Identifier: GPL-2.0
/* The timer calls, and the interrupt that makes timers due. */

#include "admit.h"
#include "compat.h"
#include "flush.h"
#include "timer.h"

/* Hard, so that on PREEMPT_RT too the worker is woken straight from the interrupt. */
static enum hrtimer_restart ktpool_timer_interrupt(struct hrtimer *hrtimer)
{
	struct ktpool *pool = container_of(hrtimer, struct ktpool, deadlines.hrtimer);
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lanes->lock, flags);
	ktpool_expire_some(pool->lanes, ktime_get());
	ktpool_lane_unlock(pool->lanes, flags);
	return HRTIMER_NORESTART;
}

static void ktpool_expirer(struct work_struct *work)
{
	ktpool_expire_all(container_of(work, struct ktpool, expirer.work));
}

void ktpool_timers_init(struct ktpool *pool)
{
	ktpool_deadlines_reset(&pool->deadlines);
	hrtimer_setup(&pool->deadlines.hrtimer, ktpool_timer_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_HARD);
	INIT_DELAYED_WORK(&pool->expirer, ktpool_expirer);
}

void __ktpool_timer_init(struct ktpool_timer *timer, void (*run)(struct ktpool_task *),
			 void (*drop)(struct ktpool_task *, int reason),
			 struct lock_class_key *key, const char *name)
{
	__ktpool_task_init(&timer->task, run, drop, key, name);
	ktpool_task_set_kind(&timer->task, KTPOOL_TASK_TIMER);
	timerqueue_init(&timer->deadline);
}
EXPORT_SYMBOL_GPL(__ktpool_timer_init);

static inline int ktpool_check_timer(struct ktpool *pool, struct ktpool_timer *timer)
{
	if (ktpool_check_task(pool, timer ? &timer->task : NULL))
		return -EINVAL;
	if (!(ktpool_task_state(&timer->task) & KTPOOL_TASK_TIMER))
		return ktpool_bad_input(pool, "the task was not set up by ktpool_timer_init()");
	return 0;
}

static void ktpool_arm_after(struct ktpool_lane *lane, struct ktpool_timer *timer,
			     struct ktpool_duration delay)
{
	/* Read under the lock, so that equal delays give deadlines in submission order. */
	ktime_t now = ktime_get();

	timer->deadline.expires = ktpool_deadline(now, delay);
	ktpool_arm(lane, timer, now);
}

/* A request to arm an idle timer. With a @period it is a series. */
struct ktpool_arming {
	struct ktpool_offer offer;
	struct ktpool_duration delay;
	s64 period;
	bool fixed_rate;
};

static __always_inline int ktpool_admit_timer(struct ktpool_offer *offer)
{
	struct ktpool_arming *arming = container_of(offer, struct ktpool_arming, offer);
	u64 bits = KTPOOL_ARMED | (arming->period ? KTPOOL_TASK_SERIES : 0);
	struct ktpool_timer *timer = ktpool_to_timer(offer->task);

	if (ktpool_refuse_late(offer->lane))
		return -ESHUTDOWN;
	/* It needs no ticket until it is due, but its identity comes from one. */
	offer->lane->ticket++;
	if (!ktpool_lane_accept(offer->lane, offer->task, offer->state, bits))
		return KTPOOL_RETRY;
	timer->period = arming->period;
	timer->fixed_rate = arming->fixed_rate;
	ktpool_arm_after(offer->lane, timer, arming->delay);
	return 0;
}

static int ktpool_start_timer(struct ktpool *pool, struct ktpool_timer *timer,
			      struct ktpool_duration delay, s64 period, bool fixed_rate)
{
	struct ktpool_arming arming = { { .task = &timer->task }, delay, period, fixed_rate };

	return ktpool_offer(pool, &arming.offer, ktpool_admit_timer);
}

int ktpool_schedule(struct ktpool *pool, struct ktpool_timer *timer, struct ktpool_duration delay)
{
	return ktpool_check_timer(pool, timer) ?: ktpool_start_timer(pool, timer, delay, 0, false);
}
EXPORT_SYMBOL_GPL(ktpool_schedule);

static int ktpool_start_series(struct ktpool *pool, struct ktpool_timer *timer,
			       struct ktpool_duration delay, s64 period, bool fixed_rate)
{
	if (ktpool_check_timer(pool, timer))
		return -EINVAL;
	if (period <= 0)
		return ktpool_bad_input(pool, "the period of a series must be positive");
	return ktpool_start_timer(pool, timer, delay, period, fixed_rate);
}

int ktpool_schedule_at_fixed_rate(struct ktpool *pool, struct ktpool_timer *timer,
				  struct ktpool_duration delay, struct ktpool_duration period)
{
	return ktpool_start_series(pool, timer, delay, period.ns, true);
}
EXPORT_SYMBOL_GPL(ktpool_schedule_at_fixed_rate);

int ktpool_schedule_with_fixed_delay(struct ktpool *pool, struct ktpool_timer *timer,
				     struct ktpool_duration delay, struct ktpool_duration gap)
{
	return ktpool_start_series(pool, timer, delay, gap.ns, false);
}
EXPORT_SYMBOL_GPL(ktpool_schedule_with_fixed_delay);

/* Returns false if the timer is idle after all. One that another pool holds stays put. */
static bool ktpool_move_timer(struct ktpool *pool, struct ktpool_timer *timer,
			      struct ktpool_duration delay)
{
	struct ktpool_task *task = &timer->task;
	struct ktpool_lane *lane = pool->lanes;
	enum ktpool_place place;
	unsigned long flags;
	bool pending;
	u64 ticket;

	flags = ktpool_lane_lock(lane);
	place = ktpool_lane_place(lane, task);
	pending = ktpool_is_pending(place) || ktpool_task_refusal(task) == KTPOOL_ALREADY_PENDING;
	if (place == KTPOOL_REPEATING) {
		timer->deadline.expires = ktpool_deadline(ktime_get(), delay);
		timer->moved = true;
	} else if (ktpool_is_pending(place)) {
		ticket = ktpool_withdraw(lane, task);
		ktpool_arm_after(lane, timer, delay);
		ktpool_lane_ended(lane, task, ticket);
	}
	ktpool_lane_unlock(lane, flags);
	return pending;
}

int ktpool_reschedule(struct ktpool *pool, struct ktpool_timer *timer, struct ktpool_duration delay)
{
	int ret;

	do {
		ret = ktpool_schedule(pool, timer, delay);
	} while (ret == KTPOOL_ALREADY_PENDING && !ktpool_move_timer(pool, timer, delay));
	return ret;
}
EXPORT_SYMBOL_GPL(ktpool_reschedule);

void ktpool_flush_timer(struct ktpool *pool, struct ktpool_timer *timer)
{
	struct ktpool_lane *lane;
	enum ktpool_place place;
	unsigned long flags;

	might_sleep();
	if (ktpool_check_timer(pool, timer))
		return;
	ktpool_note_wait_for(&timer->task);
	/* Those that are due already keep their turn. */
	ktpool_expire_all(pool);

	lane = ktpool_lock_task(pool, &timer->task, &flags);
	place = ktpool_lane_place(lane, &timer->task);
	if (place == KTPOOL_ARMED || place == KTPOOL_REPEATING) {
		if (ktpool_run_state(pool) < KTPOOL_STOP)
			ktpool_make_due(lane, timer);
		else
			ktpool_drop(lane, &timer->task, -ESHUTDOWN);
	}
	ktpool_wait_for_task(lane, &timer->task, flags, __func__);
}
EXPORT_SYMBOL_GPL(ktpool_flush_timer);
