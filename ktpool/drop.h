/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_DROP_H
#define KTPOOL_DROP_H

#include "lane.h"

void ktpool_dropper(struct work_struct *work);
bool ktpool_is_dropping(struct ktpool *pool);
bool ktpool_hasten_drop(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags);
void ktpool_drop_ready(struct ktpool *pool, int reason);
void ktpool_drop_parked(struct ktpool *pool);
void ktpool_drop_series(struct ktpool *pool);
void ktpool_drop_armed(struct ktpool *pool);

#endif /* KTPOOL_DROP_H */
