/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_IDLE_H
#define KTPOOL_IDLE_H

#include "pending.h"
#include "wake.h"

/* No task starts in a pool that is stopped, frozen or above its maximum. */
static inline bool ktpool_is_open(struct ktpool *pool)
{
	unsigned int max_size = READ_ONCE(pool->tuning.max_size);

	if (READ_ONCE(pool->frozen))
		return false;
	return likely(ktpool_ctl(pool) <= max_size) ||
	       (ktpool_run_state(pool) <= KTPOOL_SHUTDOWN && READ_ONCE(pool->live) <= max_size);
}

static inline bool ktpool_may_start(struct ktpool *pool)
{
	return ktpool_is_open(pool) && !ktpool_is_held_up(pool);
}

void ktpool_end_search(struct ktpool_worker *worker, unsigned long flags);
void ktpool_rebalance(struct ktpool_worker *worker);
void ktpool_stand_back(struct ktpool_worker *worker, unsigned long flags);
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags);

#endif /* KTPOOL_IDLE_H */
