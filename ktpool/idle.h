/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_IDLE_H
#define KTPOOL_IDLE_H

#include "wake.h"

/* May a worker start a task? Not in a pool that is stopped, frozen or above its maximum. */
static inline bool ktpool_may_start(struct ktpool *pool)
{
	unsigned int ctl = ktpool_ctl(pool) & ~FIELD_PREP(KTPOOL_CTL_STATE, KTPOOL_SHUTDOWN);

	return likely(ctl <= READ_ONCE(pool->tuning.max_size) && !READ_ONCE(pool->frozen));
}

unsigned int ktpool_floor(struct ktpool *pool);
void ktpool_recheck_lanes(struct ktpool_worker *worker);
void ktpool_rebalance(struct ktpool_worker *worker);
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags);

#endif /* KTPOOL_IDLE_H */
