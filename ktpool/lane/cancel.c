// SPDX-License-Identifier: GPL-2.0
/* Cancelling and disabling a task. */

#include <linux/device.h>

#include "worker/worker.h"

static bool ktpool_cancel_locked(struct ktpool_lane *lane, struct ktpool_task *task)
{
	enum ktpool_place place = ktpool_lane_place(lane, task);

	if (!ktpool_is_pending(place))
		return false;
	lane->cancelled++;
	ktpool_dismiss(lane, task, ktpool_withdraw(lane, task));
	/* A parked task holds up an ordered pool, and an empty lane needs no worker. */
	if (place == KTPOOL_PARKED || (!lane->queue.count && READ_ONCE(lane->need)))
		ktpool_dispatch(lane);
	return true;
}

bool ktpool_cancel(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool *last = NULL;
	struct ktpool_lane *lane;
	unsigned long flags;
	bool cancelled;

	if (ktpool_check_any_task(pool, task) || !ktpool_is_pending(ktpool_task_state(task)))
		return false;
	if (!pool) {
		last = ktpool_get_last(task);
		if (!last)
			return false;
	}
	lane = ktpool_lock_task(pool ?: last, task, &flags);
	cancelled = ktpool_cancel_locked(lane, task);
	ktpool_lane_unlock(lane, flags);
	if (last)
		ktpool_put(last);
	return cancelled;
}
EXPORT_SYMBOL_GPL(ktpool_cancel);

static bool ktpool_cancel_and_wait_in(struct ktpool *pool, struct ktpool_task *task,
				      const char *call)
{
	unsigned long flags;
	struct ktpool_lane *lane = ktpool_lock_task(pool, task, &flags);
	bool cancelled = ktpool_cancel_locked(lane, task);

	ktpool_wait_for_task(lane, task, flags, call);
	return cancelled;
}

/* Being disabled, the task cannot be claimed again while this waits. */
static bool ktpool_cancel_and_wait(struct ktpool *pool, struct ktpool_task *task, bool lasting,
				   const char *call)
{
	bool cancelled, disabled;

	if (ktpool_check_any_task(pool, task))
		return false;
	disabled = ktpool_task_disable(task);
	WARN(!disabled, "ktpool: %s: task %ps is disabled too deeply\n", ktpool_name(pool),
	     task->run);
	cancelled = ktpool_in_both_pools(pool, task, call, ktpool_cancel_and_wait_in);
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
	if (!ktpool_check_any_task(pool, task) && !ktpool_task_enable(task))
		WARN(1, "ktpool: %s: task %ps is not disabled\n", ktpool_name(pool), task->run);
}
EXPORT_SYMBOL_GPL(ktpool_enable);

static void ktpool_autocancel(void *task)
{
	ktpool_disable_sync(NULL, task);
}

int devm_ktpool_autocancel(struct device *dev, struct ktpool_task *task)
{
	if (IS_ERR_OR_NULL(dev))
		return ktpool_bad_input(NULL, "the device is NULL or an error");
	return ktpool_check_any_task(NULL, task) ?:
	       devm_add_action_or_reset(dev, ktpool_autocancel, task);
}
EXPORT_SYMBOL_GPL(devm_ktpool_autocancel);
