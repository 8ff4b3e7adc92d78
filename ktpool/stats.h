/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_STATS_H
#define KTPOOL_STATS_H

#include "wake.h"

/* A copy of what a worker is running, or of a task that waits. */
struct ktpool_sighting {
	const void *function;		/* NULL if there is none */
	u64 ms;				/* for how long */
};

const char *ktpool_limited_by(struct ktpool *pool);
struct ktpool_sighting ktpool_sight_run(struct ktpool_worker *worker);
struct ktpool_sighting ktpool_sight_oldest(struct ktpool *pool);

#endif /* KTPOOL_STATS_H */
