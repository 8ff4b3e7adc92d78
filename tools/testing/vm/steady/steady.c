// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps preemption notifiers switched on for the life of a guest. Each switch
 * patches the scheduler, and QEMU can crash when that meets a busy CPU.
 */
#include <linux/module.h>
#include <linux/preempt.h>

static int __init steady_init(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_inc();
#endif
	return 0;
}
module_init(steady_init);

MODULE_DESCRIPTION("Spares a guest of ktpool's rig the patching of its scheduler");
MODULE_LICENSE("GPL");
