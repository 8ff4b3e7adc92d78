/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_HOTPLUG_H
#define KTPOOL_HOTPLUG_H

int ktpool_hotplug_init(void);
void ktpool_hotplug_exit(void);

#endif /* KTPOOL_HOTPLUG_H */
