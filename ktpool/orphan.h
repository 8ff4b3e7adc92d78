/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_ORPHAN_H
#define KTPOOL_ORPHAN_H

#include <linux/notifier.h>

extern struct notifier_block ktpool_module_notifier;

#endif /* KTPOOL_ORPHAN_H */
