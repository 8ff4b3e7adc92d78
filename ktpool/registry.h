/* SPDX-License-Identifier: GPL-2.0 */
/* Every pool that exists, by name and by id. */
#ifndef KTPOOL_REGISTRY_H
#define KTPOOL_REGISTRY_H

#include <linux/xarray.h>

#include "pool.h"

extern struct mutex ktpool_registry_lock;	/* R */
extern struct xarray ktpool_pools;		/* R, and RCU to read */

#define ktpool_for_each_pool(id, pool) xa_for_each(&ktpool_pools, id, pool)

static inline struct ktpool *ktpool_find(unsigned int id)
{
	return xa_load(&ktpool_pools, id);
}

int ktpool_reserve_name(struct ktpool *pool);
void ktpool_register(struct ktpool *pool);
void ktpool_exempt_from_freezer(struct ktpool *pool);
void ktpool_unregister(struct ktpool *pool, bool keep_id);
void ktpool_set_frozen(bool frozen);

#endif /* KTPOOL_REGISTRY_H */
