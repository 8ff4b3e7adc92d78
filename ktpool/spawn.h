/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_SPAWN_H
#define KTPOOL_SPAWN_H

#include "pool.h"

void ktpool_spawn(struct ktpool *pool);
void ktpool_reap(struct ktpool *pool);
void ktpool_bury_dead(struct ktpool *pool);

#endif /* KTPOOL_SPAWN_H */
