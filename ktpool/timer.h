/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_TIMER_H
#define KTPOOL_TIMER_H

#include "pool.h"

void ktpool_timers_init(struct ktpool *pool);

#endif /* KTPOOL_TIMER_H */
