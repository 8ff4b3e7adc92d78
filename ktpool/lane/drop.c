// SPDX-License-Identifier: GPL-2.0
/*
 * Dropping tasks, and calling their drop functions.
 *
 * A dropped task keeps its ticket and waits on lane->drops, or behind its own run.
 * The dropper calls it, unless a shutdown or a wait that needs it gets there
 * first. Wholesale drops take one task to each hold of the lock.
 */

#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "worker/worker.h"

void ktpool_call_dropper(struct ktpool *pool)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (pool->rt_dropper && !READ_ONCE(pool->rt_dropper->exit_state)) {
		set_bit(KTPOOL_DROPS_WAITING, &pool->notices);
		wake_up_process(pool->rt_dropper);
	} else {
		ktpool_defer_locked(&pool->dropper, 0);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

/* Leave a task that is KTPOOL_DROPPING to the dropper. */
void ktpool_list_drop(struct ktpool_lane *lane, struct ktpool_task *task)
{
	/* The dropper empties the list, so only the first task on it needs to call. */
	if (list_empty(&lane->drops))
		ktpool_call_dropper(lane->pool);
	list_add_tail(&task->link, &lane->drops);
}

/* Drop a withdrawn task that has a ticket. Returns whether its drop can be called now. */
static bool ktpool_mark_dropped(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	struct ktpool_run *run;

	lane->dropped++;
	lane->stopped += ktpool_run_state(lane->pool) == KTPOOL_STOP;
	trace_ktpool_drop(lane->pool->name, task, ktpool_task_function(task), reason);
	if (!task->drop) {
		ktpool_dismiss(lane, task, task->ticket);
		return false;
	}

	ktpool_task_move(task, KTPOOL_DROPPING);
	task->drop_reason = reason;
	run = ktpool_lane_find_run(lane, task);
	if (run)
		run->next = task;
	return !run;
}

void ktpool_drop_withdrawn(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	if (ktpool_mark_dropped(lane, task, reason))
		ktpool_list_drop(lane, task);
}

static void ktpool_withdraw_for_drop(struct ktpool_lane *lane, struct ktpool_task *task)
{
	if (!ktpool_withdraw(lane, task))
		ktpool_give_ticket(lane, task, KTPOOL_DROPPING);
}

/* Drop a pending task under both locks, and leave its drop function to the dropper. */
void ktpool_drop(struct ktpool_lane *lane, struct ktpool_task *task, int reason)
{
	ktpool_withdraw_for_drop(lane, task);
	ktpool_drop_withdrawn(lane, task, reason);
}

/* Drop @task unless it has been, and call its drop if its run is over. Unlocks the lane. */
static void ktpool_drop_here(struct ktpool_frame *frame, struct ktpool_lane *lane,
			     struct ktpool_task *task, int reason, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	bool now;

	if (ktpool_lane_place(lane, task) == KTPOOL_DROPPING) {
		now = !ktpool_lane_find_run(lane, task);
		if (now)
			list_del(&task->link);
	} else {
		ktpool_withdraw_for_drop(lane, task);
		now = ktpool_mark_dropped(lane, task, reason);
	}
	if (now)
		ktpool_frame_call(frame, lane, task, flags);
	else
		ktpool_lane_unlock(lane, flags);
}

/* Do that for each task that @next picks, in the caller's frame or in a new one. */
static void ktpool_drop_each(struct ktpool_lane *lane, int reason,
			     struct ktpool_task *(*next)(struct ktpool_lane *lane))
{
	struct ktpool_frame spare, *frame = ktpool_frame_of(lane->pool, BIT(KTPOOL_DROP));
	bool enters = !frame || frame->run.lane;
	struct ktpool_task *task;

	if (enters)
		frame = NULL;
	do {
		unsigned long flags = ktpool_lane_lock(lane);

		task = next(lane);
		if (task && frame)
			ktpool_drop_here(frame, lane, task, reason, flags);
		else
			ktpool_lane_unlock(lane, flags);
		if (task && !frame)
			frame = ktpool_frame_enter(lane->pool, KTPOOL_DROP, &spare);
		cond_resched();
	} while (task);
	if (frame && enters)
		ktpool_frame_leave(frame);
}

/* For a wait that the dropper may not serve: call the drop of @task, if that is all it awaits. */
void ktpool_hasten_drop(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_frame spare, *frame = ktpool_frame_enter(pool, KTPOOL_DROP, &spare);
	struct ktpool_lane *lane;
	enum ktpool_place place;
	unsigned long flags;

	lane = ktpool_lock_task(pool, task, &flags);
	place = ktpool_lane_place(lane, task);
	if (place == KTPOOL_DROPPING || (place && ktpool_run_state(pool) == KTPOOL_STOP))
		ktpool_drop_here(frame, lane, task, -ESHUTDOWN, flags);
	else
		ktpool_lane_unlock(lane, flags);
	ktpool_frame_leave(frame);
}

static struct ktpool_task *ktpool_next_dropped(struct ktpool_lane *lane)
{
	return list_first_entry_or_null(&lane->drops, struct ktpool_task, link);
}

/* Call the drops that wait in @lane, even if the pool is frozen. */
void ktpool_call_lane_drops(struct ktpool_lane *lane)
{
	ktpool_drop_each(lane, 0, ktpool_next_dropped);
}

static struct ktpool_task *ktpool_next_unless_frozen(struct ktpool_lane *lane)
{
	return READ_ONCE(lane->pool->frozen) ? NULL : ktpool_next_dropped(lane);
}

/* The dropper. The thaw calls it again. */
void ktpool_call_drops(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	ktpool_for_each_lane(lane, pool)
		ktpool_drop_each(lane, 0, ktpool_next_unless_frozen);
}

static struct ktpool_task *ktpool_next_ready(struct ktpool_lane *lane)
{
	return ktpool_queue_first(&lane->queue);
}

/* Drop, in queue order, every task that a worker could take. */
void ktpool_drop_ready(struct ktpool *pool, int reason)
{
	struct ktpool_lane *lane;

	ktpool_for_each_lane(lane, pool)
		ktpool_drop_each(lane, reason, ktpool_next_ready);
}

static struct ktpool_task *ktpool_next_armed(struct ktpool_lane *lane)
{
	struct ktpool_timer *timer = ktpool_first_timer(lane);

	return timer ? &timer->task : NULL;
}

void ktpool_drop_armed(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	ktpool_for_each_lane(lane, pool)
		ktpool_drop_each(lane, -ESHUTDOWN, ktpool_next_armed);
}

/* Drop every armed series, for the dropper to call. The other timers are no longer deferred. */
void ktpool_drop_series(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	struct ktpool_task *task;

	ktpool_for_each_lane(lane, pool) {
		do {
			unsigned long flags = ktpool_lane_lock(lane);

			task = list_first_entry_or_null(&lane->deadlines.series, struct ktpool_task,
							link);
			if (task)
				ktpool_drop(lane, task, -ESHUTDOWN);
			else
				ktpool_deadlines_program(lane);
			ktpool_lane_unlock(lane, flags);
			cond_resched();
		} while (task);
	}
}

/* Drop every task that waits for its own run to end. */
void ktpool_drop_parked(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	struct ktpool_run *run;

	ktpool_for_each_lane(lane, pool) {
		for (int i = 0; i < HASH_SIZE(lane->runs); i++) {
			unsigned long flags = ktpool_lane_lock(lane);

			hlist_for_each_entry(run, &lane->runs[i], node)
				if (ktpool_task_pending(run->next))
					ktpool_drop(lane, run->next, -ESHUTDOWN);
			ktpool_lane_unlock(lane, flags);
		}
	}
}

/* A workqueue's threads are not real-time, and tasks and stages can wait for a drop. */
static int ktpool_rt_dropper(void *arg)
{
	struct ktpool *pool = arg;

	while (!kthread_should_stop()) {
		if (test_and_clear_bit(KTPOOL_DROPS_WAITING, &pool->notices))
			ktpool_call_drops(pool);
		set_current_state(TASK_IDLE);
		if (!test_bit(KTPOOL_DROPS_WAITING, &pool->notices) && !kthread_should_stop())
			schedule();
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

/* Call this before the pool becomes real-time, which then sets the thread's priority. */
int ktpool_rt_dropper_start(struct ktpool *pool)
{
	struct task_struct *thread;
	bool first;

	if (READ_ONCE(pool->rt_dropper))
		return 0;
	thread = kthread_create(ktpool_rt_dropper, pool, "%s-drop", pool->name);
	if (IS_ERR(thread))
		return PTR_ERR(thread);

	mutex_lock(&pool->mutex);
	raw_spin_lock_irq(&pool->lock);
	first = !pool->rt_dropper;
	if (first)
		WRITE_ONCE(pool->rt_dropper, get_task_struct(thread));
	raw_spin_unlock_irq(&pool->lock);
	mutex_unlock(&pool->mutex);
	if (first)
		wake_up_process(thread);
	else
		kthread_stop(thread);
	return 0;
}

/* For a pool that has terminated, and that nobody can tune any more. */
void ktpool_rt_dropper_stop(struct ktpool *pool)
{
	struct task_struct *thread = pool->rt_dropper;

	if (!thread)
		return;
	mutex_lock(&pool->mutex);
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(pool->rt_dropper, NULL);
	raw_spin_unlock_irq(&pool->lock);
	mutex_unlock(&pool->mutex);
	kthread_stop(thread);
	put_task_struct(thread);
}
