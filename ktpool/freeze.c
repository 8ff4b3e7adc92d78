// SPDX-License-Identifier: GPL-2.0
/*
 * Holding KTPOOL_FREEZABLE pools still during system suspend.
 *
 * One thread stands in for all their workers. When the freezer asks for it, it
 * stops tasks from starting, and freezes only once those that run have ended.
 * The workers themselves merely go idle, so they can still be woken to exit.
 */

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "freeze.h"
#include "lane.h"
#include "registry.h"

static bool ktpool_is_running_tasks(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	bool running = false;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		raw_spin_lock_irq(&lane->lock);
		running |= !hash_empty(lane->runs);
		raw_spin_unlock_irq(&lane->lock);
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
		still &= !pool->frozen || !ktpool_is_running_tasks(pool);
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
