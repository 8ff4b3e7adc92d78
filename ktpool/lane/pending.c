// SPDX-License-Identifier: GPL-2.0
/*
 * How a pending task moves between places. Unless it says otherwise, a function
 * needs both of the lane's locks, and its caller goes on to ktpool_dispatch().
 */

#include "lane/lane.h"

/* Set aside a ready task that is in no list until @run, its own, has ended. Needs the head. */
void ktpool_park(struct ktpool_run *run, struct ktpool_task *task)
{
	struct ktpool_lane *lane = run->lane;

	lockdep_assert_held(&lane->head_lock);
	ktpool_assert(!run->next);

	ktpool_task_move(task, KTPOOL_PARKED);
	run->next = task;
	WRITE_ONCE(lane->parked, lane->parked + 1);
	ktpool_slots_free(lane->pool, 1);
}

/* Let a task go on, now that the run that it waited for has ended. */
void ktpool_resume(struct ktpool_lane *lane, struct ktpool_task *task)
{
	switch (ktpool_lane_place(lane, task)) {
	case KTPOOL_PARKED:
		/* It had reached the front once, but a larger priority still goes first. */
		WRITE_ONCE(lane->parked, lane->parked - 1);
		ktpool_task_move(task, lane->pool->order == KTPOOL_PRIORITY ? KTPOOL_DUE :
									     KTPOOL_AHEAD);
		ktpool_queue_add(&lane->queue, task);
		break;
	case KTPOOL_REPEATING:
		ktpool_arm_series(lane, ktpool_timer_of(task));
		break;
	default:
		ktpool_assert(ktpool_lane_place(lane, task) == KTPOOL_DROPPING);
		ktpool_list_drop(lane, task);
	}
}

/* Let a ready task start although the pool is frozen. */
void ktpool_promote(struct ktpool_lane *lane, struct ktpool_task *task)
{
	ktpool_assert(ktpool_is_ready(ktpool_lane_place(lane, task)));

	ktpool_queue_remove(&lane->queue, task);
	ktpool_task_move(task, KTPOOL_NEEDED);
	ktpool_queue_add(&lane->queue, task);
}

/* Move a timer that was armed or repeating to @place, which is one that flushes wait for. */
void ktpool_give_ticket(struct ktpool_lane *lane, struct ktpool_task *task,
			enum ktpool_place place)
{
	ktpool_task_update(task, KTPOOL_TASK_TIMING | KTPOOL_TASK_PLACE,
			   ktpool_lane_stamp(lane) | place);
	task->ticket = lane->ticket;
	lane->open++;
}

/* Make a timer ready that has been withdrawn or disarmed. */
void ktpool_queue_due(struct ktpool_lane *lane, struct ktpool_task *task)
{
	ktpool_slot_force(lane->pool);
	ktpool_give_ticket(lane, task, KTPOOL_DUE);
	ktpool_queue_add(&lane->queue, task);
}

/* Take a pending task out of its place and its slot. Returns its ticket, or 0 if it has none. */
u64 ktpool_withdraw(struct ktpool_lane *lane, struct ktpool_task *task)
{
	enum ktpool_place place = ktpool_lane_place(lane, task);

	ktpool_assert(ktpool_is_pending(place));

	if (ktpool_is_ready(place)) {
		ktpool_queue_remove(&lane->queue, task);
		ktpool_slots_free(lane->pool, 1);
	} else if (place == KTPOOL_ARMED) {
		ktpool_disarm(lane, ktpool_timer_of(task));
	} else {
		ktpool_lane_find_run(lane, task)->next = NULL;
		WRITE_ONCE(lane->parked, lane->parked - (place == KTPOOL_PARKED));
	}
	return ktpool_has_ticket(place) ? task->ticket : 0;
}

/* End a withdrawn task without calling it. Flushes hear last, since they may free it. */
void ktpool_dismiss(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket)
{
	ktpool_task_release(task);
	ktpool_lane_ended(lane, task, ticket);
}
