// SPDX-License-Identifier: GPL-2.0
/* Cancelling and disabling a task. */

#include "flush.h"
#include "pending.h"
#include "wake.h"

static __always_inline bool ktpool_cancel_locked(struct ktpool_lane *lane, struct ktpool_task *task)
{
	if (!ktpool_is_pending(ktpool_lane_place(lane, task)))
		return false;
	lane->cancelled++;
	ktpool_dismiss(lane, task, ktpool_withdraw(lane, task));
	return true;
}

bool ktpool_cancel(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_lane *lane;
	unsigned long flags;
	bool cancelled;

	if (ktpool_check_task(pool, task) || !ktpool_is_pending(ktpool_task_state(task)))
		return false;
	lane = ktpool_lock_task(pool, task, &flags);
	cancelled = ktpool_cancel_locked(lane, task);
	ktpool_lane_unlock(lane, flags);
	return cancelled;
}
EXPORT_SYMBOL_GPL(ktpool_cancel);

/* Has @task gone on to another pool, and left no run behind in this one? */
static bool ktpool_is_elsewhere(struct ktpool *pool, struct ktpool_task *task)
{
	unsigned int id = FIELD_GET(KTPOOL_TASK_POOL, ktpool_task_state(task));
	struct ktpool_lane *lane;
	unsigned long flags;
	bool here;

	if (!id || id == pool->id)
		return false;
	lane = ktpool_lock_task(pool, task, &flags);
	here = ktpool_lane_place(lane, task) || ktpool_lane_find_run(lane, task);
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	return !here;
}

/* Being disabled, the task cannot be claimed again while this waits. */
static bool ktpool_cancel_and_wait(struct ktpool *pool, struct ktpool_task *task, bool lasting,
				   const char *call)
{
	struct ktpool_lane *lane;
	bool cancelled, disabled;
	unsigned long flags;

	might_sleep();
	if (ktpool_check_task(pool, task))
		return false;
	ktpool_note_wait_for(task);
	if (!lasting && ktpool_is_elsewhere(pool, task))
		return false;
	disabled = ktpool_task_disable(task);
	WARN(!disabled, "ktpool: %s: task %ps is disabled too deeply\n", pool->name, task->run);

	lane = ktpool_lock_task(pool, task, &flags);
	cancelled = ktpool_cancel_locked(lane, task);
	ktpool_wait_for_task(lane, task, flags, call);

	if (disabled && !lasting)
		ktpool_task_enable(task);
	return cancelled;
}

bool ktpool_cancel_sync(struct ktpool *pool, struct ktpool_task *task)
{
	return ktpool_cancel_and_wait(pool, task, false, __func__);
}
EXPORT_SYMBOL_GPL(ktpool_cancel_sync);

bool ktpool_disable_sync(struct ktpool *pool, struct ktpool_task *task)
{
	return ktpool_cancel_and_wait(pool, task, true, __func__);
}
EXPORT_SYMBOL_GPL(ktpool_disable_sync);

void ktpool_enable(struct ktpool *pool, struct ktpool_task *task)
{
	if (!ktpool_check_task(pool, task) && !ktpool_task_enable(task))
		WARN(1, "ktpool: %s: task %ps is not disabled\n", pool->name, task->run);
}
EXPORT_SYMBOL_GPL(ktpool_enable);
