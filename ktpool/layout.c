// SPDX-License-Identifier: GPL-2.0
/* The symbol that <linux/ktpool.h> makes every client need. Kbuild supplies its name. */

#include <linux/export.h>
#include <linux/types.h>

extern const bool KTPOOL_LAYOUT_SYMBOL;
const bool KTPOOL_LAYOUT_SYMBOL = true;
EXPORT_SYMBOL_GPL(KTPOOL_LAYOUT_SYMBOL);
