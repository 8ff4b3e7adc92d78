/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_FLUSH_H
#define KTPOOL_FLUSH_H

#include "lane.h"

bool ktpool_may_wait_for(struct ktpool *pool, const char *call);
void ktpool_note_wait_for(struct ktpool_task *task);
void ktpool_wait_for_task(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags,
			  const char *call);

#endif /* KTPOOL_FLUSH_H */
