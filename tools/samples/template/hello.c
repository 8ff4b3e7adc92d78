// SPDX-License-Identifier: GPL-2.0
/*
 * The smallest client of ktpool: one pool, and one task on it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ktpool.h>
#include <linux/module.h>
#include <linux/sched.h>

static struct ktpool *pool;
static struct ktpool_task greeting;

static void greet(struct ktpool_task *task)
{
	pr_info("running on %s\n", current->comm);
}

static int __init hello_init(void)
{
	struct ktpool_config config = ktpool_fixed(2);
	int err;

	pool = ktpool_create(&config, KBUILD_MODNAME);
	if (IS_ERR(pool))
		return PTR_ERR(pool);

	ktpool_task_init(&greeting, greet, NULL);
	err = ktpool_execute(pool, &greeting, GFP_KERNEL);
	if (err < 0)
		ktpool_destroy(pool);
	return err;
}

static void __exit hello_exit(void)
{
	ktpool_destroy(pool);
}

module_init(hello_init);
module_exit(hello_exit);
MODULE_DESCRIPTION("A client of ktpool");
MODULE_LICENSE("GPL");
