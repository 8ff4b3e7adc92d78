/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_CREATE_H
#define KTPOOL_CREATE_H

#include "pool.h"

void ktpool_dismantle(struct ktpool *pool, bool abandoned);

#endif /* KTPOOL_CREATE_H */
