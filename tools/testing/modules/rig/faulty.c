// SPDX-License-Identifier: GPL-2.0
/*
 * A module with faults to order, which the rig must notice.
 */
#include <linux/module.h>
#include <linux/slab.h>

static unsigned int warnings;
module_param(warnings, uint, 0444);
MODULE_PARM_DESC(warnings, "warn this many times");

static unsigned int leaks;
module_param(leaks, uint, 0444);
MODULE_PARM_DESC(leaks, "leak this many objects");

static int __init faulty_init(void)
{
	unsigned int i;

	for (i = 0; i < warnings; i++)
		WARN(1, "faulty: warning %u\n", i);
	for (i = 0; i < leaks; i++)
		if (!kzalloc(1000, GFP_KERNEL))
			return -ENOMEM;
	return 0;
}

module_init(faulty_init);
MODULE_DESCRIPTION("Faults for testing the test rig");
MODULE_LICENSE("GPL");
