// SPDX-License-Identifier: GPL-2.0
#include <linux/platform_device.h>
#include <linux/suspend.h>

#include "machine.h"
#include "suspend.h"

static struct platform_device *device;

static struct {
	struct actor *actor;
	bool arrived, dismissed;
	op_t op;			/* the callback's next step, until it has taken it */
	struct job *job;
	long result;
} suspender;

static op_t next_step(void)
{
	/* Pairs with each release of suspender.op, which hands the other fields over. */
	return smp_load_acquire(&suspender.op);
}

static int take_steps(struct device *dev)
{
	WRITE_ONCE(suspender.arrived, true);
	for (;;) {
		wait_event_idle(fx->gates,
				next_step() || READ_ONCE(suspender.dismissed) ||
				READ_ONCE(fx->closing));
		if (!next_step())
			return 0;
		suspender.result = suspender.op(suspender.job);
		/* See next_step(). */
		smp_store_release(&suspender.op, NULL);
	}
}

static const struct dev_pm_ops pm_ops = { .suspend = take_steps };
static struct platform_driver driver = { .driver = { .name = "ktpool_kunit", .pm = &pm_ops } };

int suspend_suite_init(struct kunit_suite *suite)
{
	int err = platform_driver_register(&driver);

	if (err)
		return err;
	device = platform_device_register_simple(driver.driver.name, PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(device)) {
		platform_driver_unregister(&driver);
		return PTR_ERR(device);
	}
	/* This is insmod, which waits for each case in a sleep that cannot be frozen. */
	current->flags |= PF_NOFREEZE;
	return 0;
}

void suspend_suite_exit(struct kunit_suite *suite)
{
	current->flags &= ~PF_NOFREEZE;
	platform_device_unregister(device);
	platform_driver_unregister(&driver);
}

void suspend_asynchronously(void)
{
	device_enable_async_suspend(&device->dev);
}

static long suspend_system(struct job *unused)
{
	int err = pm_suspend(PM_SUSPEND_TO_IDLE);

	device_disable_async_suspend(&device->dev);
	return err;
}

static bool has_frozen_work(void)
{
	return file_says("/sys/kernel/ktpool/kunit/limited_by", "frozen") ||
	       file_says("/sys/kernel/ktpool/other/limited_by", "frozen");
}

void begin_suspend(struct kunit *test)
{
	char timeout[16];

	if (!write_file("/sys/power/pm_test", "devices"))
		kunit_skip(test, "needs pm_test");
	snprintf(timeout, sizeof(timeout), "%u", patience_ms);
	KUNIT_ASSERT_TRUE(test, write_file("/sys/power/pm_freeze_timeout", timeout));
	KUNIT_ASSERT_TRUE(test, write_file("/sys/module/suspend/parameters/pm_test_delay", "0"));

	memset(&suspender, 0, sizeof(suspender));
	suspender.actor = spawn(test, suspend_system, 0);
	AWAIT(test, is_suspended() || has_frozen_work());
}

bool is_suspended(void)
{
	return READ_ONCE(suspender.arrived);
}

void suspend(struct kunit *test)
{
	begin_suspend(test);
	AWAIT(test, is_suspended());
}

void suspender_begins(op_t op, int id)
{
	suspender.job = job(id);
	/* See next_step(). */
	smp_store_release(&suspender.op, op);
	wake_up_all(&fx->gates);
}

bool suspender_is_done(void)
{
	return !next_step();
}

long suspender_result(void)
{
	return suspender.result;
}

long as_suspender(struct kunit *test, op_t op, int id)
{
	suspender_begins(op, id);
	AWAIT(test, suspender_is_done());
	return suspender_result();
}

void resume(struct kunit *test)
{
	WRITE_ONCE(suspender.dismissed, true);
	wake_up_all(&fx->gates);
	KUNIT_ASSERT_EQ(test, outcome(test, suspender.actor), 0);
}
