/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_FREEZE_H
#define KTPOOL_FREEZE_H

int ktpool_freezer_init(void);
void ktpool_freezer_exit(void);

#endif /* KTPOOL_FREEZE_H */
