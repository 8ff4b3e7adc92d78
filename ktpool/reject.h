/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_REJECT_H
#define KTPOOL_REJECT_H

#include "admit.h"

int ktpool_reject(struct ktpool_offer *offer, gfp_t gfp);
int ktpool_await_room(struct ktpool *pool, ktime_t deadline);
void ktpool_pass_on_room(struct ktpool *pool);

#endif /* KTPOOL_REJECT_H */
