// SPDX-License-Identifier: GPL-2.0
/* What can be done to a task without a pool. */

#include "task/task.h"

#define KTPOOL_DISABLE_ONE	FIELD_PREP(KTPOOL_TASK_DISABLED, 1)

static_assert(IS_ENABLED(CONFIG_LOCKDEP) || sizeof(struct ktpool_task) <= 64);
static_assert(2 * CONFIG_NR_CPUS <= 1 << 15, "KTPOOL_TASK_LANE is too narrow");

void __ktpool_init_task(struct ktpool_task *task, void (*run)(struct ktpool_task *),
			void (*drop)(struct ktpool_task *, int reason),
			struct lock_class_key *key, const char *name)
{
	ktpool_task_forget(task);
	atomic64_set(&task->state, 0);
	task->run = run;
	task->drop = drop;
	task->priority = 0;
	task->identity = 0;
	lockdep_init_map(&task->lockdep_map, name, key, 0);
}
EXPORT_SYMBOL_GPL(__ktpool_init_task);

void ktpool_task_set_priority(struct ktpool_task *task, int priority)
{
	if (!task)
		pr_err_ratelimited("ktpool: %s(): the task is NULL\n", __func__);
	else if (!WARN(ktpool_task_pending(task), "ktpool: priority set on pending task %ps\n",
		       task->run))
		task->priority = priority;
}
EXPORT_SYMBOL_GPL(ktpool_task_set_priority);

bool ktpool_task_pending(struct ktpool_task *task)
{
	return task && ktpool_is_pending(ktpool_task_state(task));
}
EXPORT_SYMBOL_GPL(ktpool_task_pending);

/* What a submit of a task that did not look idle returns; 0 if it is idle after all. */
int ktpool_task_refusal(struct ktpool_task *task)
{
	u64 state;

	/*
	 * The caller's stores come before this load. Pairs with the barrier that
	 * starts a run in ktpool_task_release() or ktpool_run_repeat(): either we
	 * see that the run has started, or it sees those stores.
	 */
	smp_mb();
	state = ktpool_task_state(task);
	if (ktpool_is_pending(state))
		return KTPOOL_ALREADY_PENDING;
	if (state & KTPOOL_TASK_DISABLED)
		return -ECANCELED;
	return ktpool_place(state) == KTPOOL_DROPPING ? -EAGAIN : 0;
}

/* Add @step to the disable count, unless that stands at @limit. */
static bool ktpool_count_disables(struct ktpool_task *task, s64 step, u64 limit)
{
	s64 state = atomic64_read(&task->state);

	do {
		if ((state & KTPOOL_TASK_DISABLED) == limit)
			return false;
	} while (!atomic64_try_cmpxchg(&task->state, &state, state + step));
	return true;
}

bool ktpool_task_disable(struct ktpool_task *task)
{
	return ktpool_count_disables(task, KTPOOL_DISABLE_ONE, KTPOOL_TASK_DISABLED);
}

bool ktpool_task_enable(struct ktpool_task *task)
{
	return ktpool_count_disables(task, -KTPOOL_DISABLE_ONE, 0);
}
