/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_LIFECYCLE_H
#define KTPOOL_LIFECYCLE_H

#include "pool.h"

void ktpool_manager(struct work_struct *work);
int ktpool_prestart(struct ktpool *pool);
void ktpool_terminate(struct ktpool *pool);
void ktpool_abandon(struct ktpool *pool);

#endif /* KTPOOL_LIFECYCLE_H */
