// SPDX-License-Identifier: GPL-2.0
/* A KTPOOL_FREEZABLE pool, seen from a device's suspend callback. */
#include <linux/fs.h>
#include <linux/platform_device.h>

#include "duties.h"

static struct platform_device *device;
static struct ktpool_task chain, queued, cancelled;
static struct ktpool_timer timer;
static atomic_t links;
static unsigned int suspends;

/* Keeps one worker busy right up to the freeze. */
static void chain_run(struct ktpool_task *task)
{
	atomic_inc(&links);
	fsleep(500);
	ktpool_queue(held, task);
}

static long answer(void *unused)
{
	return 42;
}

static bool is_limited_by(const char *word)
{
	struct file *file = filp_open("/sys/kernel/ktpool/duty/limited_by", O_RDONLY, 0);
	char text[32] = "";

	if (IS_ERR(file))
		return false;
	kernel_read(file, text, sizeof(text) - 1, &(loff_t){ 0 });
	filp_close(file, NULL);
	return sysfs_streq(text, word);
}

/* Blocking would hang the suspend, and running the task would break the promise. */
static void submit_to_a_full_pool(enum ktpool_policy policy)
{
	struct ktpool_config config = {
		.max_size = 1,
		.queue_capacity = KTPOOL_HANDOFF,
		.policy = policy,
		.flags = KTPOOL_FREEZABLE,
	};
	struct ktpool *pool = ktpool_create(&config, "full");
	static struct ktpool_task first, second;

	ktpool_task_init(&first, count_run, NULL);
	ktpool_task_init(&second, count_run, NULL);
	verify(!ktpool_execute(pool, &first, GFP_KERNEL));
	verify(ktpool_execute(pool, &second, GFP_KERNEL) == -EAGAIN);
	verify(ktpool_cancel(pool, &first));
	ktpool_destroy(pool);
}

static int witness_suspend(struct device *dev)
{
	int links_before = atomic_read(&links);
	struct ktpool_future *future;

	verify(!ktpool_execute(held, &queued, GFP_NOIO));
	verify(!ktpool_execute(held, &cancelled, GFP_NOIO));
	verify(ktpool_cancel_sync(held, &cancelled));
	verify(!ktpool_schedule(held, &timer, ktpool_ms(1)));
	verify(is_limited_by("frozen"));
	submit_to_a_full_pool(KTPOOL_BLOCK);
	submit_to_a_full_pool(KTPOOL_CALLER_RUNS);

	/* A pool without the flag goes on. */
	future = ktpool_submit(ktpool_system, answer, NULL, GFP_NOIO);
	verify(ktpool_future_join(future) == 42);
	ktpool_future_put(future);

	msleep(200);
	verify(!atomic_read(&runs));
	verify(atomic_read(&links) == links_before);

	ktpool_flush_task(held, &queued);
	verify(atomic_read(&runs) == 1);
	verify(atomic_read(&links) == links_before);
	suspends++;
	return 0;
}

static const struct dev_pm_ops witness_pm = { .suspend = witness_suspend };
static struct platform_driver witness = { .driver = { .name = "witness", .pm = &witness_pm } };

static void step_suspend_prepare(unsigned int order)
{
	struct ktpool_config config = ktpool_fixed(3);

	config.order = order;
	config.flags |= KTPOOL_FREEZABLE;
	if (!hold(config) || !verify(!platform_driver_register(&witness)))
		return;
	device = platform_device_register_simple("witness", PLATFORM_DEVID_NONE, NULL, 0);
	verify(!IS_ERR(device));
	suspends = 0;
	ktpool_task_init(&chain, chain_run, NULL);
	ktpool_task_init(&queued, count_run, NULL);
	ktpool_task_init(&cancelled, count_run, NULL);
	ktpool_timer_init(&timer, count_run, NULL);
	verify(ktpool_queue(held, &chain));
}

/* After the thaw, what waited runs with no further submit. */
static void step_suspend_check(unsigned int unused)
{
	int links_before = atomic_read(&links);

	verify(suspends == 1);
	eventually(atomic_read(&runs) == 2);
	eventually(atomic_read(&links) > links_before);
	platform_device_unregister(device);
	platform_driver_unregister(&witness);
	ktpool_cancel_sync(held, &chain);
}

STEP(suspend_prepare);
STEP(suspend_check);
