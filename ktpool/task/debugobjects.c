// SPDX-License-Identifier: GPL-2.0
/* Catching a pending task that is freed or initialised again. */

#include <linux/debugobjects.h>
#include <linux/sched/task_stack.h>

#include "pool/pool.h"

static const struct debug_obj_descr ktpool_debug_descr;

static void *ktpool_debug_hint(void *addr)
{
	return ((struct ktpool_task *)addr)->run;
}

/* A task is tracked only while a pool holds it. Calling them all static lets that begin there. */
static bool ktpool_debug_is_static(void *addr)
{
	return true;
}

/* It has been reported. Now get it out of its pool, if that is still there. */
static bool ktpool_debug_fixup_free(void *addr, enum debug_obj_state state)
{
	struct ktpool_task *task = addr;

	if (!ktpool_cancel(NULL, task))
		ktpool_task_untrack(task);
	return true;
}

static const struct debug_obj_descr ktpool_debug_descr = {
	.name = "ktpool_task",
	.debug_hint = ktpool_debug_hint,
	.is_static_object = ktpool_debug_is_static,
	.fixup_free = ktpool_debug_fixup_free,
};

void ktpool_task_track(struct ktpool_task *task)
{
	if (object_is_on_stack(task))
		debug_object_init_on_stack(task, &ktpool_debug_descr);
	debug_object_activate(task, &ktpool_debug_descr);
}

void ktpool_task_untrack(struct ktpool_task *task)
{
	debug_object_deactivate(task, &ktpool_debug_descr);
	debug_object_free(task, &ktpool_debug_descr);
}

/* Initialising a task ends the life of whichever was at that address. */
void ktpool_task_forget(struct ktpool_task *task)
{
	debug_object_free(task, &ktpool_debug_descr);
}
