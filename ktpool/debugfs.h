/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_DEBUGFS_H
#define KTPOOL_DEBUGFS_H

#include "pool.h"

void ktpool_debugfs_init(void);
void ktpool_debugfs_exit(void);
void ktpool_debugfs_add(struct ktpool *pool);
void ktpool_debugfs_remove(struct ktpool *pool);

#endif /* KTPOOL_DEBUGFS_H */
