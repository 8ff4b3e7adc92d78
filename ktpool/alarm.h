/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_ALARM_H
#define KTPOOL_ALARM_H

#include <linux/workqueue.h>

void ktpool_watch(struct work_struct *work);

#endif /* KTPOOL_ALARM_H */
