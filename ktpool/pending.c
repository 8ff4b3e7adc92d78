// SPDX-License-Identifier: GPL-2.0
/* Every move of a pending task, other than its admission and its start. */

#include <linux/math64.h>

#include "pending.h"
#include "wake.h"

/* Timers made due in one hold of the lock. */
#define KTPOOL_EXPIRY_BATCH 32

/* @run of a series is starting: its next run is pending from now on. */
void ktpool_repeat(struct ktpool_run *run, struct ktpool_task *task)
{
	ktpool_to_timer(task)->moved = false;
	ktpool_task_move(task, KTPOOL_REPEATING);
	/* As in ktpool_task_release(); pairs with ktpool_task_refusal(). */
	smp_mb__after_atomic();
	run->next = task;
	run->lane->accepted++;
	trace_ktpool_accept(run->lane->pool->name, task, run->function);
}

/* Take @task out of its place. Returns whether it holds a slot and a ticket. */
static __always_inline bool ktpool_detach(struct ktpool_lane *lane, struct ktpool_task *task)
{
	struct ktpool_deadlines *deadlines = &lane->pool->deadlines;
	enum ktpool_place place = ktpool_lane_place(lane, task);

	if (ktpool_is_ready(place)) {
		ktpool_queue_remove(&lane->queue, task, place);
	} else if (place == KTPOOL_ARMED) {
		if (ktpool_deadlines_remove(deadlines, ktpool_to_timer(task)))
			ktpool_deadlines_program(deadlines);
	} else {
		ktpool_lane_find_run(lane, task)->next = NULL;
		WRITE_ONCE(lane->parked, lane->parked - (place == KTPOOL_PARKED));
	}
	return ktpool_holds_slot(place);
}

/* Take @task out of its place and its slot. Returns the ticket that has ended, or 0. */
u64 ktpool_withdraw(struct ktpool_lane *lane, struct ktpool_task *task)
{
	if (!ktpool_detach(lane, task))
		return 0;
	ktpool_lane_free_slot(lane);
	return task->ticket;
}

static void ktpool_give_ticket(struct ktpool_lane *lane, struct ktpool_task *task,
			       enum ktpool_place place)
{
	/* A worker gets here without having closed it. */
	ktpool_intake_close(lane);
	ktpool_task_update(task, KTPOOL_TASK_TIMING | KTPOOL_TASK_PLACE,
			   ktpool_lane_stamp(lane) | place);
	task->ticket = lane->ticket;
}

/* Returns whether there is a drop function to call. */
static bool ktpool_list_drop(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	lane->dropped++;
	lane->stopped += ktpool_run_state(lane->pool) == KTPOOL_STOP;
	trace_ktpool_drop(lane->pool->name, task, ktpool_task_function(task), reason);

	if (!task->drop) {
		ktpool_dismiss(lane, task, task->ticket);
		return false;
	}
	ktpool_task_move(task, KTPOOL_DROPPING);
	task->drop_reason = reason;
	list_add_tail(&task->link, &lane->drops);
	lane->lingering++;
	return true;
}

static void ktpool_call_dropper(struct ktpool_lane *lane)
{
	/* The dropper empties the list, so only the first task on it needs to call. */
	if (list_is_singular(&lane->drops))
		ktpool_defer(lane->pool, &lane->pool->dropper);
}

/* Drop a task that has a ticket, but no place and no slot. */
void ktpool_drop_detached(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	if (ktpool_list_drop(lane, task, reason))
		ktpool_call_dropper(lane);
}

/* Drop a pending task. If this returns true, the caller delivers that before it unlocks. */
bool ktpool_drop_quietly(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	if (!ktpool_withdraw(lane, task))
		ktpool_give_ticket(lane, task, KTPOOL_DROPPING);
	return ktpool_list_drop(lane, task, reason);
}

/* Drop a pending task, and leave its drop function to the dropper. */
void ktpool_drop(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	if (ktpool_drop_quietly(lane, task, reason))
		ktpool_call_dropper(lane);
}

static void ktpool_queue_due(struct ktpool_lane *lane, struct ktpool_task *task)
{
	ktpool_lane_force_slot(lane);
	ktpool_give_ticket(lane, task, KTPOOL_DUE);
	ktpool_queue_add(&lane->queue, task, KTPOOL_DUE);
}

/* Make a timer that is armed or repeating due at once. */
void ktpool_make_due(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	ktpool_detach(lane, &timer->task);
	ktpool_queue_due(lane, &timer->task);
}

/* Queue a batch of the timers that are due at @now. Returns whether more are. */
bool ktpool_expire_some(struct ktpool_lane *lane, ktime_t now)
{
	struct ktpool_deadlines *deadlines = &lane->pool->deadlines;
	struct ktpool_timer *timer;
	int batch = KTPOOL_EXPIRY_BATCH;

	/* They are ktpool_shutdown_now()'s, which may have emptied the queue already. */
	if (ktpool_run_state(lane->pool) >= KTPOOL_STOP)
		return false;

	while ((timer = ktpool_deadlines_first(deadlines)) && timer->deadline.expires <= now) {
		if (!batch--) {
			ktpool_defer(lane->pool, &lane->pool->expirer);
			return true;
		}
		ktpool_deadlines_remove(deadlines, timer);
		ktpool_queue_due(lane, &timer->task);
	}
	ktpool_deadlines_program(deadlines);
	return false;
}

/* Queue every timer that is due, without waiting for the hrtimer to do it. */
void ktpool_expire_all(struct ktpool *pool)
{
	struct ktpool_lane *lane = pool->lanes;
	ktime_t now = ktime_get();
	struct ktpool_timer *first;
	unsigned long flags;
	bool more;

	do {
		flags = ktpool_lane_lock(lane);
		first = ktpool_deadlines_first(&pool->deadlines);
		more = first && first->deadline.expires <= now && ktpool_expire_some(lane, now);
		ktpool_lane_unlock(lane, flags);
		cond_resched();
	} while (more);
}

/* Arm a timer that has a deadline but no place, or drop it if the pool keeps none such. */
void ktpool_arm(struct ktpool_lane *lane, struct ktpool_timer *timer, ktime_t now)
{
	struct ktpool_task *task = &timer->task;
	struct ktpool *pool = lane->pool;
	u64 state = ktpool_task_state(task);

	if (unlikely(ktpool_run_state(pool) != KTPOOL_RUNNING) &&
	    (state & KTPOOL_TASK_SERIES || READ_ONCE(pool->doomed) ||
	     ktpool_run_state(pool) >= KTPOOL_STOP)) {
		ktpool_give_ticket(lane, task, KTPOOL_DROPPING);
		ktpool_drop_detached(lane, task, -ESHUTDOWN);
		return;
	}
	if (ktpool_place(state) != KTPOOL_ARMED)
		ktpool_task_move(task, KTPOOL_ARMED);
	if (ktpool_deadlines_add(&pool->deadlines, timer))
		ktpool_expire_some(lane, now);
}

static void ktpool_arm_series(struct ktpool_lane *lane, struct ktpool_timer *timer)
{
	struct ktpool_duration period = ktpool_ns(timer->period);
	ktime_t now = ktime_get(), *expires = &timer->deadline.expires;
	u64 missed;

	if (timer->moved) {
		/* A reschedule has set the deadline. */
	} else if (!timer->fixed_rate) {
		*expires = ktpool_deadline(now, period);
	} else if (*expires <= now) {
		missed = div64_u64(now - *expires, period.ns);
		lane->missed += missed;
		*expires = ktpool_deadline(*expires + missed * period.ns, period);
	}
	ktpool_arm(lane, timer, now);
}

/* Let a task go on, now that the run that it waited for has ended. */
void ktpool_resume(struct ktpool_lane *lane, struct ktpool_task *task)
{
	switch (ktpool_lane_place(lane, task)) {
	case KTPOOL_PARKED:
		WRITE_ONCE(lane->parked, lane->parked - 1);
		ktpool_task_move(task, KTPOOL_AHEAD);
		ktpool_queue_add(&lane->queue, task, KTPOOL_AHEAD);
		break;
	case KTPOOL_REPEATING:
		ktpool_arm_series(lane, ktpool_to_timer(task));
		break;
	default:
		list_add_tail(&task->link, &lane->drops);
		ktpool_call_dropper(lane);
	}
}
