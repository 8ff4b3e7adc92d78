// SPDX-License-Identifier: GPL-2.0
/* Every change to the control word: the state, and the number of workers. */

#include "pool.h"

/* Move on to @state, unless the pool is there already or cannot be yet. */
bool ktpool_advance(struct ktpool *pool, enum ktpool_state state)
{
	unsigned int size;
	bool advances;

	raw_spin_lock_irq(&pool->lock);
	size = ktpool_size(pool);
	advances = ktpool_run_state(pool) < state && (state < KTPOOL_TIDYING || !size);
	if (advances) {
		ktpool_defer_locked(pool, &pool->watch, 0);
		/* Whoever sees TERMINATED sees what the hook did; pairs with ktpool_state(). */
		atomic_set_release(&pool->ctl, FIELD_PREP(KTPOOL_CTL_STATE, state) | size);
		trace_ktpool_state(pool->name, state);
	}
	raw_spin_unlock_irq(&pool->lock);
	return advances;
}

/* Decide on one more worker, if there are fewer than @limit. The manager creates it. */
bool ktpool_add_worker(struct ktpool *pool, unsigned int limit)
{
	unsigned long flags;
	bool adds;

	if (ktpool_size(pool) >= limit)
		return false;

	raw_spin_lock_irqsave(&pool->lock, flags);
	adds = ktpool_run_state(pool) <= KTPOOL_SHUTDOWN &&
	       ktpool_size(pool) < min(limit, pool->tuning.max_size);
	if (adds) {
		atomic_inc(&pool->ctl);
		WRITE_ONCE(pool->unborn, pool->unborn + 1);
		WRITE_ONCE(pool->largest, max(pool->largest, ktpool_size(pool)));
		ktpool_defer_locked(pool, &pool->manager, 0);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return adds;
}

/*
 * Count one worker out, of ctl and of @counter. A submit may just have relied on
 * it, so the caller goes on to ktpool_kick_all().
 */
static bool ktpool_count_out(struct ktpool *pool, unsigned int *counter, unsigned int floor)
{
	unsigned long flags;
	bool removes;

	raw_spin_lock_irqsave(&pool->lock, flags);
	removes = (counter == &pool->live ? pool->live : ktpool_size(pool)) > floor;
	if (removes) {
		atomic_dec(&pool->ctl);
		WRITE_ONCE(*counter, *counter - 1);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return removes;
}

/* Do without a worker that has no thread yet, if there are more than @floor in all. */
bool ktpool_cancel_worker(struct ktpool *pool, unsigned int floor)
{
	return ktpool_count_out(pool, &pool->unborn, floor);
}

/* Let a live worker go, if more than @floor are live: one that is starting may never be. */
bool ktpool_remove_worker(struct ktpool *pool, unsigned int floor)
{
	return ktpool_count_out(pool, &pool->live, floor);
}

/* Change pool->unborn or pool->live. */
void ktpool_count(struct ktpool *pool, unsigned int *counter, int change)
{
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(*counter, *counter + change);
	raw_spin_unlock_irq(&pool->lock);
}
