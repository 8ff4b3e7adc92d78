/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_IDLE_H
#define KTPOOL_IDLE_H

#include "wake.h"

/* May a worker start a task? Not in a pool that is stopped, frozen or above its maximum. */
static inline bool ktpool_may_start(struct ktpool *pool)
{
	/* Nor may one overtake a task that waits for its own drop to return. */
	if (pool->flags & KTPOOL_ORDERED && READ_ONCE(pool->lanes->parked))
		return false;
	return ktpool_run_state(pool) <= KTPOOL_SHUTDOWN && !READ_ONCE(pool->frozen) &&
	       READ_ONCE(pool->live) <= READ_ONCE(pool->tuning.max_size);
}

void ktpool_recheck_lanes(struct ktpool_worker *worker);
void ktpool_rebalance(struct ktpool_worker *worker);
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags);

#endif /* KTPOOL_IDLE_H */
