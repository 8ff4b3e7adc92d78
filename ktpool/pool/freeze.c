// SPDX-License-Identifier: GPL-2.0
/*
 * Holding KTPOOL_FREEZABLE pools still during system suspend.
 *
 * One thread stands in for all their workers. When the freezer asks for it, it
 * stops tasks, drops and hooks from starting, and freezes only once those that run
 * have ended. The workers themselves merely go idle, so they can still be woken for
 * a task that the suspend waits for; see lane/wait.c.
 */

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "worker/worker.h"

struct task_struct *ktpool_freezer_thread;	/* K */
static bool ktpool_frozen;			/* R */

bool ktpool_is_suspending(void)
{
	return freezing(ktpool_freezer_thread);
}

static void ktpool_follow_freezer(struct ktpool *pool)
{
	bool frozen = ktpool_frozen && pool->flags & KTPOOL_FREEZABLE && !pool->exempt;

	lockdep_assert_held(&ktpool_registry_lock);

	if (frozen == pool->frozen)
		return;
	WRITE_ONCE(pool->frozen, frozen);
	ktpool_dispatch_all(pool);
	ktpool_slots_changed(pool);
	if (frozen)
		return;
	ktpool_nudge_workers(pool);
	ktpool_call_dropper(pool);
	ktpool_defer(&pool->manager, 0);
}

/* The thaw may be waiting for whoever creates or ends a pool, so that is not frozen meanwhile. */
void ktpool_exempt_from_freezer(struct ktpool *pool, bool exempt)
{
	if (!(pool->flags & KTPOOL_FREEZABLE))
		return;
	mutex_lock(&ktpool_registry_lock);
	pool->exempt = exempt;
	ktpool_follow_freezer(pool);
	mutex_unlock(&ktpool_registry_lock);
}

static void ktpool_set_frozen(bool frozen)
{
	struct ktpool *pool;
	unsigned long id;

	mutex_lock(&ktpool_registry_lock);
	ktpool_frozen = frozen;
	ktpool_for_each_pool(id, pool)
		ktpool_follow_freezer(pool);
	mutex_unlock(&ktpool_registry_lock);
}

static bool ktpool_runs_client_code(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	bool running;

	mutex_lock(&pool->mutex);
	raw_spin_lock_irq(&pool->lock);
	/* A thread that is not counted as live is in a hook, or has yet to call one. */
	running = ktpool_run_state(pool) == KTPOOL_TIDYING ||
		  pool->crew->threads != pool->crew->live;
	raw_spin_unlock_irq(&pool->lock);
	mutex_unlock(&pool->mutex);

	ktpool_for_each_lane(lane, pool) {
		raw_spin_lock_irq(&lane->head_lock);
		running |= !hash_empty(lane->runs);
		raw_spin_unlock_irq(&lane->head_lock);
	}
	return running;
}

static bool ktpool_all_still(void)
{
	struct ktpool *pool;
	bool still = true;
	unsigned long id;

	mutex_lock(&ktpool_registry_lock);
	ktpool_for_each_pool(id, pool)
		still &= !pool->frozen || !ktpool_runs_client_code(pool);
	mutex_unlock(&ktpool_registry_lock);
	return still;
}

static int ktpool_freezer(void *unused)
{
	set_freezable();
	for (;;) {
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		if (!freezing(current)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);

		ktpool_set_frozen(true);
		while (freezing(current) && !ktpool_all_still())
			usleep_range(1000, 2000);
		try_to_freeze();
		ktpool_set_frozen(false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int ktpool_freezer_init(void)
{
	ktpool_freezer_thread = kthread_run(ktpool_freezer, NULL, "ktpool_freezer");
	return PTR_ERR_OR_ZERO(ktpool_freezer_thread);
}

void ktpool_freezer_exit(void)
{
	kthread_stop(ktpool_freezer_thread);
}
