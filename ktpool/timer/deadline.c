// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping armed timers until they are due.
 *
 * A timer expires at its deadline, or with slack at the next multiple of the largest
 * power of two that fits in that slack. Timers with about the same slack thus expire
 * together, also across pools. A deferrable one is in a tree of its own, behind a
 * kernel timer that runs only when its CPU is awake anyway.
 */

#include <linux/math64.h>

#include "compat.h"
#include "worker/worker.h"

/* KTPOOL_COARSE is this part of the delay, which is the worst that the timer wheel does. */
#define KTPOOL_COARSE_PART 8

static struct ktpool_timer *ktpool_first_of(struct timerqueue_head *timers)
{
	struct timerqueue_node *node = timerqueue_getnext(timers);

	return node ? container_of(node, struct ktpool_timer, expiry) : NULL;
}

struct ktpool_timer *ktpool_first_timer(struct ktpool_lane *lane)
{
	struct ktpool_timer *exact = ktpool_first_of(&lane->deadlines.timers);
	struct ktpool_timer *deferred = ktpool_first_of(&lane->deadlines.deferred);

	return !exact || (deferred && deferred->expiry.expires < exact->expiry.expires) ?
	       deferred : exact;
}

static void ktpool_program_deferrer(struct ktpool_lane *lane)
{
	struct ktpool_timer *first = ktpool_first_of(&lane->deadlines.deferred);
	struct timer_list *deferrer = &lane->deadlines.deferrer;

	timer_delete(deferrer);
	if (!first)
		return;
	/* It is set again if it comes early, so a long wait can be cut to what jiffies hold. */
	deferrer->expires = jiffies + nsecs_to_jiffies(clamp_t(s64, first->deadline - ktime_get(),
							       0, 3600LL * NSEC_PER_SEC));
	if (ktpool_is_bound(lane) && cpu_online(lane->cpu))
		add_timer_on(deferrer, lane->cpu);
	else
		add_timer(deferrer);
}

/* Follow the first timer. A pool that is shut down waits for its timers, so it defers none. */
void ktpool_deadlines_program(struct ktpool_lane *lane)
{
	struct ktpool_timer *first = ktpool_run_state(lane->pool) == KTPOOL_RUNNING ?
				     ktpool_first_of(&lane->deadlines.timers) :
				     ktpool_first_timer(lane);
	struct hrtimer *hrtimer = &lane->deadlines.hrtimer;

	if (!first)
		hrtimer_try_to_cancel(hrtimer);
	else if (!hrtimer_is_queued(hrtimer) ||
		 hrtimer_get_expires(hrtimer) != first->expiry.expires)
		hrtimer_start(hrtimer, first->expiry.expires, HRTIMER_MODE_ABS_HARD);
}

static struct timerqueue_head *ktpool_tree_of(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	return timer->deferred ? &lane->deadlines.deferred : &lane->deadlines.timers;
}

/* Returns whether it was the first of its tree. */
static bool ktpool_remove_timer(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	struct timerqueue_head *tree = ktpool_tree_of(lane, timer);
	bool was_first = timer == ktpool_first_of(tree);

	if (ktpool_task_state(&timer->task) & KTPOOL_TASK_SERIES)
		list_del(&timer->task.link);
	WRITE_ONCE(lane->deadlines.count, lane->deadlines.count - 1);
	timerqueue_del(tree, &timer->expiry);
	return was_first;
}

void ktpool_disarm(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	if (!ktpool_remove_timer(lane, timer))
		return;
	if (timer->deferred)
		ktpool_program_deferrer(lane);
	ktpool_deadlines_program(lane);
}

/* Queue a batch of the timers that are due at @now. Returns whether more are. */
static bool ktpool_expire_some(struct ktpool_lane *lane, ktime_t now)
{
	int batch = KTPOOL_ATOMIC_BATCH;
	struct ktpool_timer *timer;
	bool deferred = false, more;

	/* They are ktpool_shutdown_now()'s, which may have emptied the queue already. */
	if (ktpool_run_state(lane->pool) >= KTPOOL_STOP)
		return false;

	for (;;) {
		timer = ktpool_first_timer(lane);
		more = timer && timer->expiry.expires <= now;
		if (!more || !batch--)
			break;
		deferred |= timer->deferred;
		ktpool_remove_timer(lane, timer);
		ktpool_queue_due(lane, &timer->task);
	}
	if (deferred || (!timer_pending(&lane->deadlines.deferrer) &&
			 ktpool_first_of(&lane->deadlines.deferred)))
		ktpool_program_deferrer(lane);
	if (more)
		ktpool_continue_soon(&lane->deadlines.hrtimer, now);
	else
		ktpool_deadlines_program(lane);
	return more;
}

static bool ktpool_expire(struct ktpool_lane *lane, ktime_t now)
{
	unsigned long flags = ktpool_lane_lock(lane);
	bool more = ktpool_expire_some(lane, now);

	ktpool_dispatch_and_unlock(lane, flags);
	return more;
}

/* Hard, so that on PREEMPT_RT too the worker is woken straight from the interrupt. */
static enum hrtimer_restart ktpool_timer_interrupt(struct hrtimer *hrtimer)
{
	ktpool_expire(container_of(hrtimer, struct ktpool_lane, deadlines.hrtimer), ktime_get());
	return HRTIMER_NORESTART;
}

static void ktpool_deferrer_fired(struct timer_list *timer)
{
	ktpool_expire(container_of(timer, struct ktpool_lane, deadlines.deferrer), ktime_get());
}

/* Queue every timer that is due, without waiting for an interrupt to do it. */
void ktpool_expire_all(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	ktime_t now = 0;

	ktpool_for_each_lane(lane, pool) {
		if (!READ_ONCE(lane->deadlines.count))
			continue;
		now = now ?: ktime_get();
		while (ktpool_expire(lane, now))
			cond_resched();
	}
}

static void ktpool_set_expiry(struct ktpool_timer *timer, ktime_t now)
{
	s64 slack = READ_ONCE(timer->slack), delay = timer->deadline - now, grain;

	timer->deferred = delay > 0 && slack == KTPOOL_FOREVER.ns;
	timer->expiry.expires = timer->deadline;
	if (slack <= 0 || delay <= 0 || timer->deferred)
		return;
	if (slack == KTPOOL_COARSE.ns)
		slack = max_t(s64, div_u64(delay, KTPOOL_COARSE_PART), TICK_NSEC);
	grain = BIT_ULL(ilog2((u64)slack));
	if (timer->deadline < KTIME_MAX - grain)
		timer->expiry.expires = round_up(timer->deadline, grain);
}

/* Arm a timer that has a deadline but no place, or drop it if the pool keeps none such. */
void ktpool_arm(struct ktpool_lane *lane, struct ktpool_timer *timer, ktime_t now)
{
	struct ktpool_task *task = &timer->task;
	struct ktpool *pool = lane->pool;
	u64 state = ktpool_task_state(task);

	if (unlikely(ktpool_run_state(pool) != KTPOOL_RUNNING) &&
	    (state & KTPOOL_TASK_SERIES || READ_ONCE(pool->destroying) ||
	     ktpool_run_state(pool) >= KTPOOL_STOP)) {
		ktpool_give_ticket(lane, task, KTPOOL_DROPPING);
		ktpool_drop_withdrawn(lane, task, -ESHUTDOWN);
		return;
	}
	if (ktpool_place(state) != KTPOOL_ARMED)
		ktpool_task_move(task, KTPOOL_ARMED);
	if (state & KTPOOL_TASK_SERIES)
		list_add_tail(&task->link, &lane->deadlines.series);
	WRITE_ONCE(lane->deadlines.count, lane->deadlines.count + 1);
	ktpool_set_expiry(timer, now);
	timerqueue_init(&timer->expiry);
	if (!timerqueue_add(ktpool_tree_of(lane, timer), &timer->expiry))
		return;
	if (timer->deferred)
		ktpool_program_deferrer(lane);
	ktpool_expire_some(lane, now);
}

/* A run of a series has ended. */
void ktpool_arm_series(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	struct ktpool_duration period = ktpool_ns(timer->period);
	ktime_t now = ktime_get();
	u64 missed;

	if (timer->moved) {
		/* A reschedule has set the deadline. */
	} else if (!timer->fixed_rate) {
		timer->deadline = ktpool_deadline(now, period);
	} else if (timer->deadline <= now) {
		missed = div64_u64(now - timer->deadline, period.ns);
		lane->missed += missed;
		timer->deadline = ktpool_deadline(timer->deadline + missed * period.ns, period);
	}
	ktpool_arm(lane, timer, now);
}

void ktpool_deadlines_forget(struct ktpool_lane *lane)
{
	timerqueue_init_head(&lane->deadlines.timers);
	timerqueue_init_head(&lane->deadlines.deferred);
	INIT_LIST_HEAD(&lane->deadlines.series);
	WRITE_ONCE(lane->deadlines.count, 0);
}

void ktpool_deadlines_init(struct ktpool_lane *lane)
{
	ktpool_deadlines_forget(lane);
	hrtimer_setup(&lane->deadlines.hrtimer, ktpool_timer_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_HARD);
	timer_setup(&lane->deadlines.deferrer, ktpool_deferrer_fired, TIMER_DEFERRABLE);
}

/* For a pool that has terminated. */
void ktpool_deadlines_stop(struct ktpool_lane *lane)
{
	hrtimer_cancel(&lane->deadlines.hrtimer);
	timer_delete_sync(&lane->deadlines.deferrer);
}
