// SPDX-License-Identifier: GPL-2.0
/* The timer calls. */

#include "worker/worker.h"

void __ktpool_init_timer(struct ktpool_timer *timer, void (*run)(struct ktpool_task *),
			 void (*drop)(struct ktpool_task *, int reason),
			 struct lock_class_key *key, const char *name)
{
	__ktpool_init_task(&timer->task, run, drop, key, name);
	ktpool_task_set_kind(&timer->task, KTPOOL_TASK_TIMER);
	timer->slack = 0;
}
EXPORT_SYMBOL_GPL(__ktpool_init_timer);

/* For the calls that take NULL for the pool. */
static inline int ktpool_check_any_timer(struct ktpool *pool, struct ktpool_timer *timer)
{
	if (ktpool_check_any_task(pool, timer ? &timer->task : NULL))
		return -EINVAL;
	if (!(ktpool_task_state(&timer->task) & KTPOOL_TASK_TIMER))
		return ktpool_bad_input(pool, "the task was not set up by ktpool_timer_init()");
	return 0;
}

static inline int ktpool_check_timer(struct ktpool *pool, struct ktpool_timer *timer)
{
	return ktpool_check_pool(pool) ?: ktpool_check_any_timer(pool, timer);
}

void ktpool_timer_set_slack(struct ktpool_timer *timer, struct ktpool_duration slack)
{
	if (!ktpool_check_any_timer(NULL, timer))
		WRITE_ONCE(timer->slack, slack.ns);
}
EXPORT_SYMBOL_GPL(ktpool_timer_set_slack);

static void ktpool_arm_after(struct ktpool_lane *lane, struct ktpool_timer *timer,
			     struct ktpool_duration delay)
{
	/* Read under the lock, so that equal delays give deadlines in submission order. */
	ktime_t now = ktime_get();

	timer->deadline = ktpool_deadline(now, delay);
	ktpool_arm(lane, timer, now);
}

/* A request to arm an idle timer. With a @period it is a series. */
struct ktpool_arming {
	struct ktpool_offer offer;
	struct ktpool_duration delay;
	s64 period;
	bool fixed_rate;
};

static int ktpool_admit_timer(struct ktpool_offer *offer)
{
	struct ktpool_arming *arming = container_of(offer, struct ktpool_arming, offer);
	struct ktpool_timer *timer = ktpool_timer_of(offer->task);

	if (ktpool_refuse_late(offer->lane))
		return -ESHUTDOWN;
	/* It needs no ticket until it is due, but its identity comes from one. */
	offer->lane->ticket++;
	if (!ktpool_accept(offer, KTPOOL_ARMED | (arming->period ? KTPOOL_TASK_SERIES : 0)))
		return KTPOOL_RETRY;
	timer->period = arming->period;
	timer->fixed_rate = arming->fixed_rate;
	ktpool_arm_after(offer->lane, timer, arming->delay);
	return 0;
}

static int ktpool_start_timer(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
			      struct ktpool_duration delay, s64 period, bool fixed_rate)
{
	struct ktpool_arming arming = { { &timer->task, cpu }, delay, period, fixed_rate };

	return ktpool_offer(pool, &arming.offer, ktpool_admit_timer);
}

int ktpool_schedule(struct ktpool *pool, struct ktpool_timer *timer, struct ktpool_duration delay)
{
	return ktpool_check_timer(pool, timer) ?:
	       ktpool_start_timer(pool, KTPOOL_ANY_CPU, timer, delay, 0, false);
}
EXPORT_SYMBOL_GPL(ktpool_schedule);

int ktpool_schedule_on(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
		       struct ktpool_duration delay)
{
	return ktpool_check_timer(pool, timer) ?: ktpool_check_cpu(pool, cpu) ?:
	       ktpool_start_timer(pool, cpu, timer, delay, 0, false);
}
EXPORT_SYMBOL_GPL(ktpool_schedule_on);

static int ktpool_start_series(struct ktpool *pool, struct ktpool_timer *timer,
			       struct ktpool_duration delay, s64 period, bool fixed_rate)
{
	if (ktpool_check_timer(pool, timer))
		return -EINVAL;
	if (period <= 0)
		return ktpool_bad_input(pool, "the period of a series must be positive");
	return ktpool_start_timer(pool, KTPOOL_ANY_CPU, timer, delay, period, fixed_rate);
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

/*
 * Returns false if the timer is idle after all. One that another pool holds stays put.
 * It keeps its lane even for another CPU, where its worker then goes for the run.
 */
static bool ktpool_move_timer(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
			      struct ktpool_duration delay)
{
	struct ktpool_task *task = &timer->task;
	struct ktpool_lane *lane;
	enum ktpool_place place;
	unsigned long flags;
	bool pending;
	u64 ticket;

	lane = ktpool_lock_task(pool, task, &flags);
	place = ktpool_lane_place(lane, task);
	pending = ktpool_is_pending(place);
	if (pending)
		ktpool_task_bind(task, cpu);
	if (place == KTPOOL_REPEATING) {
		timer->deadline = ktpool_deadline(ktime_get(), delay);
		timer->moved = true;
	} else if (pending && delay.ns <= 0 && place != KTPOOL_ARMED) {
		/* It is due already, and keeps its turn and whoever waits for it. */
		timer->deadline = ktime_get();
	} else if (pending) {
		ticket = ktpool_withdraw(lane, task);
		ktpool_arm_after(lane, timer, delay);
		ktpool_lane_ended(lane, task, ticket);
	} else {
		pending = ktpool_task_refusal(task) == KTPOOL_ALREADY_PENDING &&
			  FIELD_GET(KTPOOL_TASK_POOL, ktpool_task_state(task)) != pool->id;
		/* An abandoned pool still has tasks that it has forgotten. */
		pending |= !lane->tag;
	}
	ktpool_dispatch_and_unlock(lane, flags);
	return pending;
}

static int __ktpool_reschedule(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
			       struct ktpool_duration delay)
{
	int ret;

	do {
		ret = ktpool_start_timer(pool, cpu, timer, delay, 0, false);
	} while (ret == KTPOOL_ALREADY_PENDING && !ktpool_move_timer(pool, cpu, timer, delay));
	return ret;
}

int ktpool_reschedule(struct ktpool *pool, struct ktpool_timer *timer, struct ktpool_duration delay)
{
	return ktpool_check_timer(pool, timer) ?:
	       __ktpool_reschedule(pool, KTPOOL_ANY_CPU, timer, delay);
}
EXPORT_SYMBOL_GPL(ktpool_reschedule);

int ktpool_reschedule_on(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
			 struct ktpool_duration delay)
{
	return ktpool_check_timer(pool, timer) ?: ktpool_check_cpu(pool, cpu) ?:
	       __ktpool_reschedule(pool, cpu, timer, delay);
}
EXPORT_SYMBOL_GPL(ktpool_reschedule_on);

static bool ktpool_flush_timer_in(struct ktpool *pool, struct ktpool_task *task, const char *call)
{
	struct ktpool_lane *lane;
	enum ktpool_place place;
	unsigned long flags;

	/* Those that are due already keep their turn. */
	ktpool_expire_all(pool);

	lane = ktpool_lock_task(pool, task, &flags);
	place = ktpool_lane_place(lane, task);
	if (place == KTPOOL_ARMED || place == KTPOOL_REPEATING) {
		if (ktpool_run_state(pool) < KTPOOL_STOP) {
			ktpool_withdraw(lane, task);
			ktpool_queue_due(lane, task);
			ktpool_dispatch(lane);
		} else {
			ktpool_drop(lane, task, -ESHUTDOWN);
		}
	}
	ktpool_wait_for_task(lane, task, flags, call);
	return false;
}

void ktpool_flush_timer(struct ktpool *pool, struct ktpool_timer *timer)
{
	if (!ktpool_check_any_timer(pool, timer))
		ktpool_in_both_pools(pool, &timer->task, __func__, ktpool_flush_timer_in);
}
EXPORT_SYMBOL_GPL(ktpool_flush_timer);
