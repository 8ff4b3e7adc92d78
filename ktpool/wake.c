// SPDX-License-Identifier: GPL-2.0
/* Finding a worker for a task that has none coming: an idle one, or a new one. */

#include "wake.h"

void ktpool_unlist_idle(struct ktpool_worker *worker)
{
	list_del_init(&worker->idle);
	atomic_dec(&worker->pool->nr_idle);
	/* Publishes worker->lane; pairs with ktpool_rest(). */
	smp_store_release(&worker->asleep, false);
}

/* Make the worker that went idle last on @from a searcher of @lane. */
static bool ktpool_wake_from(struct ktpool_lane *from, struct ktpool_lane *lane)
{
	struct ktpool_worker *worker;

	/* Only a hint: while nr_idle is not 0, the caller tries again. */
	if (data_race(list_empty(&from->idle)))
		return false;

	raw_spin_lock(&from->lock);
	worker = list_first_entry_or_null(&from->idle, struct ktpool_worker, idle);
	if (worker) {
		worker->lane = lane;
		worker->searching = true;
		ktpool_unlist_idle(worker);
	}
	raw_spin_unlock(&from->lock);

	/* It may have run and exited by now, but is freed only after a grace period. */
	if (worker)
		swake_up_one(&worker->wait);
	return worker;
}

/* A quiet lane gets its own CPU's worker. A busy one calls on the others in turn. */
static bool ktpool_wake_for(struct ktpool_lane *lane, bool quiet)
{
	struct ktpool *pool = lane->pool;
	unsigned int i, index = quiet ? lane - pool->lanes : READ_ONCE(lane->last_woken) + 1;

	for (i = 0; i < pool->nr_lanes; i++, index++) {
		if (index == pool->nr_lanes)
			index = 0;
		if (ktpool_wake_from(&pool->lanes[index], lane)) {
			WRITE_ONCE(lane->last_woken, index);
			return true;
		}
	}
	return false;
}

/* The size that the backlog justifies. */
static unsigned int ktpool_size_wanted(struct ktpool *pool)
{
	unsigned int size = ktpool_size(pool);
	unsigned int core = max(READ_ONCE(pool->tuning.core_size), 1U);
	bool eager = READ_ONCE(pool->tuning.eager) && !ktpool_is_growing(pool);
	unsigned int load;

	/* Spares an unbounded pool at its core size a look at every lane. */
	if (size >= core && !eager && READ_ONCE(pool->tuning.queue_capacity) == KTPOOL_UNBOUNDED)
		return size;

	load = ktpool_load(pool);
	if (load <= size)
		return size;
	/* Timers, stages and a worker's exit can leave the queue over-full. */
	if (eager || load - size > READ_ONCE(pool->capacity))
		return size + 1;
	return min(load, core);
}

/* Add a worker if waiting tasks are owed one. Once it is up, it considers the next. */
bool ktpool_grow(struct ktpool *pool)
{
	return ktpool_size(pool) < READ_ONCE(pool->tuning.max_size) && !READ_ONCE(pool->frozen) &&
	       ktpool_add_worker(pool, ktpool_size_wanted(pool));
}

/* Entered with the lane locked, and leaves it unlocked. Says whether a searcher is coming. */
static bool ktpool_find_searcher(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;
	bool found;

	while (atomic_read(&pool->nr_idle) && !READ_ONCE(pool->frozen)) {
		bool quiet = !lane->searching && lane->load == lane->queue.count;

		/* Counted before it is found, so that other submitters wake nobody. */
		WRITE_ONCE(lane->searching, lane->searching + 1);
		raw_spin_unlock(&lane->lock);
		if (ktpool_wake_for(lane, quiet))
			return true;
		raw_spin_lock(&lane->lock);
		ktpool_lose_searcher(lane);
		/* They may have relied on that, so start over on their behalf. */
		if (!ktpool_needs_kick(lane))
			break;
	}
	found = lane->searching || !lane->queue.count;
	raw_spin_unlock(&lane->lock);
	return found;
}

/*
 * Interrupts stay off throughout. That keeps the promise of a searcher short,
 * and holds off the grace periods after which workers and pools are freed.
 */
void ktpool_kick_and_unlock(struct ktpool_lane *lane, unsigned long flags)
{
	preempt_disable();
	if (!ktpool_find_searcher(lane))
		ktpool_grow(lane->pool);
	local_irq_restore(flags);
	preempt_enable();
}

/* Entered with the intake locked instead. Here too, interrupts stay off until the end. */
void ktpool_intake_kick(struct ktpool_lane *lane, unsigned long flags)
{
	raw_spin_unlock(&lane->intake.lock);
	raw_spin_lock(&lane->lock);
	ktpool_intake_collect(lane);
	ktpool_lane_unlock(lane, flags);
}

/*
 * After a change to the workers or the limits. Each lane's lock orders this
 * against its submitters: they see the change, or this sees their tasks.
 */
void ktpool_kick_all(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane))
		ktpool_lane_unlock(lane, ktpool_lane_lock(lane));
}

/* Have sleeping workers work out afresh how long to stay. They keep their order. */
void ktpool_nudge_workers(struct ktpool *pool)
{
	struct ktpool_worker *worker;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, link)
		swake_up_one(&worker->wait);
	mutex_unlock(&pool->mutex);
}
