// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for tasks to end.
 *
 * A waiter notes a range of tickets and how many of them are unfinished. Each
 * that ends counts it down, so it is woken once, and only by its own.
 */

#include <linux/slab.h>

#include "drop.h"
#include "flush.h"
#include "run.h"
#include "worker.h"

static bool ktpool_waiter_is_done(void *arg)
{
	struct ktpool_waiter *waiter = arg;

	/* Pairs with the release in ktpool_waiter_release(). */
	return !smp_load_acquire(&waiter->left);
}

static void ktpool_waiter_wait(struct ktpool_lane *lane, struct ktpool_waiter *waiter)
{
	DECLARE_COMPLETION_ONSTACK(done);
	bool sleeps;

	if (ktpool_poll(&lane->waiter, READ_ONCE(lane->pool->poll_ns), ktpool_waiter_is_done,
			waiter))
		return;

	raw_spin_lock_irq(&lane->lock);
	sleeps = waiter->left;
	waiter->done = &done;
	raw_spin_unlock_irq(&lane->lock);
	if (sleeps)
		wait_for_completion(&done);
}

/* Check a wait for the whole of @pool, and show it to lockdep. */
bool ktpool_may_wait_for(struct ktpool *pool, const char *call)
{
	might_sleep();
	if (ktpool_check_pool(pool))
		return false;
	if (pool == ktpool_system) {
		ktpool_warn_endless(pool, call, "on the pool that all modules share");
		return false;
	}
	if (ktpool_is_inside(pool)) {
		ktpool_warn_endless(pool, call, "from the pool's own task or hook");
		return false;
	}
	lock_map_acquire(&pool->lockdep_map);
	lock_map_release(&pool->lockdep_map);
	return true;
}

static bool ktpool_refuses_frozen(struct ktpool *pool, const char *call)
{
	bool frozen = ktpool_is_suspended(pool);

	if (frozen)
		ktpool_warn_endless(pool, call, "on a frozen pool");
	return frozen;
}

/* Wait for what @n lanes hold now. Returns the sum of their tickets, and sets @waited. */
static u64 ktpool_flush_lanes(struct ktpool_lane *lanes, struct ktpool_waiter *waiters,
			      unsigned int n, bool *waited)
{
	u64 tickets = 0;
	unsigned int i;
	unsigned long flags;

	for (i = 0; i < n; i++) {
		struct ktpool_lane *lane = &lanes[i];

		flags = ktpool_lane_lock(lane);
		waiters[i] = (struct ktpool_waiter){
			.first = 1,
			.last = lane->ticket,
			.left = lane->load + lane->lingering,
		};
		if (waiters[i].left) {
			list_add_tail(&waiters[i].link, &lane->waiters);
			*waited = true;
		}
		tickets += lane->ticket;
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	}
	for (i = 0; i < n; i++)
		ktpool_waiter_wait(&lanes[i], &waiters[i]);
	return tickets;
}

/* Short of memory, this takes the lanes one by one and may wait for later tasks too. */
static u64 ktpool_flush_pool(struct ktpool *pool, bool *waited)
{
	struct ktpool_waiter one, *all = NULL;
	struct ktpool_lane *lane;
	u64 tickets = 0;

	ktpool_expire_all(pool);
	if (ktpool_has_lanes(pool))
		all = kmalloc_array(pool->nr_lanes, sizeof(*all), GFP_NOIO | __GFP_NOWARN);
	if (all)
		tickets = ktpool_flush_lanes(pool->lanes, all, pool->nr_lanes, waited);
	else
		for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
			tickets += ktpool_flush_lanes(lane, &one, 1, waited);
	kfree(all);
	return tickets;
}

void ktpool_flush(struct ktpool *pool)
{
	bool waited;

	if (ktpool_may_wait_for(pool, __func__) && !ktpool_refuses_frozen(pool, __func__))
		ktpool_flush_pool(pool, &waited);
}
EXPORT_SYMBOL_GPL(ktpool_flush);

void ktpool_drain(struct ktpool *pool)
{
	u64 tickets = U64_MAX, before;
	bool waited;

	if (IS_ERR_OR_NULL(pool) || !ktpool_may_wait_for(pool, __func__) ||
	    ktpool_refuses_frozen(pool, __func__))
		return;
	/* A chain can hop to a lane that has been passed, but not without a new ticket. */
	do {
		before = tickets;
		waited = false;
		tickets = ktpool_flush_pool(pool, &waited);
	} while (waited || (ktpool_has_lanes(pool) && tickets != before));
}
EXPORT_SYMBOL_GPL(ktpool_drain);

#ifdef CONFIG_LOCKDEP
static bool ktpool_has_class(struct ktpool_run *run, void *key)
{
	return run->lane && run->lockdep_map.key == key;
}

/* Show lockdep a wait for @task. It would take a task waiting for a sibling for recursion. */
void ktpool_note_wait_for(struct ktpool_task *task)
{
	struct ktpool_worker *worker = ktpool_this_worker();
	void *key = task->lockdep_map.key;

	if ((worker && ktpool_has_class(&worker->run, key)) ||
	    ktpool_guest_find(ktpool_has_class, key))
		return;
	lock_map_acquire(&task->lockdep_map);
	lock_map_release(&task->lockdep_map);
}
#else
void ktpool_note_wait_for(struct ktpool_task *task) { }
#endif

/* Why the caller cannot wait for @run and for its task in @place, or NULL if it can. */
static const char *ktpool_obstacle(struct ktpool *pool, struct ktpool_run *run,
				   enum ktpool_place place)
{
	if (run && run->thread == current)
		return "from the task itself";
	if (!ktpool_holds_slot(place))
		return NULL;
	if (ktpool_is_suspended(pool))
		return "on a frozen pool";
	if (READ_ONCE(pool->tuning.max_size) == 1 && ktpool_current() == pool)
		return "from the pool's only worker";
	return NULL;
}

/* Wait for the run of @task in progress, and for the ticket that it has in @place. */
static void ktpool_wait_for_tickets(struct ktpool_lane *lane, struct ktpool_task *task,
				    enum ktpool_place place, unsigned long flags, const char *call)
{
	struct ktpool_run *run = ktpool_lane_find_run(lane, task);
	const char *obstacle = ktpool_obstacle(lane->pool, run, place);
	bool waits = ktpool_holds_slot(place) || place == KTPOOL_DROPPING;
	struct ktpool_waiter waiter = { .task = task, .left = waits + !!run };

	if (!waiter.left || obstacle) {
		ktpool_lane_unlock(lane, flags);
		if (obstacle)
			ktpool_warn_endless(lane->pool, call, obstacle);
		return;
	}
	waiter.first = run ? run->ticket : task->ticket;
	waiter.last = waits ? task->ticket : run->ticket;
	list_add_tail(&waiter.link, &lane->waiters);
	ktpool_lane_unlock(lane, flags);
	ktpool_waiter_wait(lane, &waiter);
}

/* Wait for the run of @task in progress and for the one that is ready. Unlocks @lane. */
void ktpool_wait_for_task(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags,
			  const char *call)
{
	struct ktpool_run *run;

	/* A drop waits out the run first: the task's own drop may then be this thread's to call. */
	while (unlikely(ktpool_lane_place(lane, task) == KTPOOL_DROPPING ||
			ktpool_run_state(lane->pool) == KTPOOL_STOP) &&
	       ktpool_is_dropping(lane->pool)) {
		if (ktpool_hasten_drop(lane, task, flags))
			return;
		run = ktpool_lane_find_run(lane, task);
		if (!run || run->thread == current ||
		    ktpool_lane_place(lane, task) != KTPOOL_DROPPING)
			break;
		ktpool_wait_for_tickets(lane, task, KTPOOL_NOWHERE, flags, call);
		flags = ktpool_lane_lock(lane);
	}
	ktpool_wait_for_tickets(lane, task, ktpool_lane_place(lane, task), flags, call);
}

void ktpool_flush_task(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_lane *lane;
	unsigned long flags;

	if (ktpool_check_task(pool, task))
		return;
	might_sleep();
	ktpool_note_wait_for(task);
	if (ktpool_place(ktpool_task_state(task)) == KTPOOL_ARMED)
		ktpool_expire_all(pool);
	lane = ktpool_lock_task(pool, task, &flags);
	ktpool_wait_for_task(lane, task, flags, __func__);
}
EXPORT_SYMBOL_GPL(ktpool_flush_task);
