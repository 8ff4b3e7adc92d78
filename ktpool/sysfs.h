/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_SYSFS_H
#define KTPOOL_SYSFS_H

#include "pool.h"

int ktpool_sysfs_init(void);
void ktpool_sysfs_exit(void);
int ktpool_sysfs_add(struct ktpool *pool);
void ktpool_sysfs_remove(struct ktpool *pool);
void ktpool_sysfs_alarm(struct ktpool *pool, const char *alarm);

#endif /* KTPOOL_SYSFS_H */
