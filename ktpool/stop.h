/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_STOP_H
#define KTPOOL_STOP_H

#include "wake.h"

void ktpool_stop_task(struct ktpool *pool, struct ktpool_task *task);
void ktpool_stop_workers(struct ktpool *pool);
void ktpool_forget_stop(struct ktpool_worker *worker);

#endif /* KTPOOL_STOP_H */
