// SPDX-License-Identifier: GPL-2.0
/* What a driver sets up once: static tasks, cancels at unbind, and a real-time priority. */
#include <kunit/device.h>
#include <linux/device.h>

#include "fixture.h"

/* They act as jobs 1 and 2. */
static void static_run(struct ktpool_task *task);
static void static_drop(struct ktpool_task *task, int reason);
static DEFINE_KTPOOL_TASK(static_task, static_run, static_drop);
static DEFINE_KTPOOL_TIMER(static_timer, static_run, static_drop);

static struct job *job_of(struct ktpool_task *task)
{
	if (task == &static_task)
		return job(1);
	KUNIT_EXPECT_PTR_EQ(fx->test, ktpool_timer_of(task), &static_timer);
	return job(2);
}

static void static_run(struct ktpool_task *task)
{
	job_call(job_of(task));
}

static void static_drop(struct ktpool_task *task, int reason)
{
	job_of(task)->reason = reason;
}

static void static_task_is_idle_until_its_first_use(struct kunit *test)
{
	static DEFINE_KTPOOL_TIMER(unused, job_run, NULL);

	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(&unused.task));
	KUNIT_EXPECT_FALSE(test, ktpool_cancel(NULL, &unused.task));
	ktpool_flush_timer(NULL, &unused);
	KUNIT_EXPECT_FALSE(test, ktpool_disable_sync(NULL, &unused.task));
	KUNIT_EXPECT_EQ(test, ktpool_schedule(ktpool_system, &unused, AN_HOUR), -ECANCELED);
	ktpool_enable(NULL, &unused.task);
}

static void static_task_and_timer_run(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	KUNIT_EXPECT_TRUE(test, ktpool_queue(fx->pool, &static_task));
	KUNIT_EXPECT_EQ(test, ktpool_schedule_at_fixed_rate(fx->pool, &static_timer, ktpool_ms(1),
							    ktpool_ms(1)), 0);
	AWAIT(test, runs(1) && runs(2) > 2);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel_sync(NULL, &static_timer.task));
}

static long cancel_static_task(struct job *unused)
{
	return ktpool_cancel_sync(NULL, &static_task);
}

static void static_task_never_runs_beside_itself(struct kunit *test)
{
	struct actor *canceller;

	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	gate(1);
	KUNIT_EXPECT_TRUE(test, ktpool_queue(fx->pool, &static_task));
	AWAIT(test, starts(1));
	KUNIT_EXPECT_TRUE(test, ktpool_queue(fx->pool, &static_task));
	KUNIT_EXPECT_TRUE(test, ktpool_queue(fx->pool, &static_timer.task));
	AWAIT(test, runs(2));
	canceller = spawn_blocked(test, cancel_static_task, 0);
	release(1);
	KUNIT_EXPECT_TRUE(test, outcome(test, canceller));
	KUNIT_EXPECT_EQ(test, starts(1), 1);
}

static void static_task_and_timer_are_dropped(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, KTPOOL_HANDOFF);

	config.policy = KTPOOL_DISCARD;
	start(test, config);
	occupy(test, 3, 3);
	KUNIT_EXPECT_EQ(test, ktpool_execute(fx->pool, &static_task, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, &static_timer, AN_HOUR), 0);
	ktpool_flush_task(NULL, &static_task);
	ktpool_shutdown_now(fx->pool);
	KUNIT_EXPECT_EQ(test, job(1)->reason, -EAGAIN);
	KUNIT_EXPECT_EQ(test, job(2)->reason, -ESHUTDOWN);
}

static struct device *device;

static void bind_device(struct kunit *test)
{
	device = kunit_device_register(test, "ktpool_kunit");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
}

static long unbind_device(struct job *unused)
{
	device_release_driver(device);
	return 0;
}

static void unbind_cancels_waits_and_disables(struct kunit *test)
{
	struct actor *unbinder;

	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	bind_device(test);
	timer(3);
	for (int id = 1; id <= 4; id++)
		KUNIT_ASSERT_EQ(test, devm_ktpool_autocancel(device, task(id)), 0);
	job(1)->body = op_submit;
	occupy(test, 1, 1);
	enqueue(test, 2, 2);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(3), AN_HOUR), 0);

	unbinder = spawn_blocked(test, unbind_device, 0);
	AWAIT(test, stats()->cancelled == 2);
	release(1);
	outcome(test, unbinder);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	for (int id = 1; id <= 4; id++)
		KUNIT_EXPECT_EQ(test, submit(id), -ECANCELED);
}

/* Devres releases in reverse, so the pool is gone by the time of the cancel. */
static void unbind_may_destroy_the_pool_first(struct kunit *test)
{
	struct ktpool_config config = ktpool_elastic();
	struct ktpool *pool;

	bind_device(test);
	KUNIT_ASSERT_EQ(test, devm_ktpool_autocancel(device, task(1)), 0);
	pool = devm_ktpool_create(device, &config, "devm");
	KUNIT_EXPECT_TRUE(test, ktpool_queue(pool, task(1)));
	unbind_device(NULL);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_EQ(test, ktpool_execute(ktpool_system, task(1), GFP_KERNEL), -ECANCELED);
}

static void bad_autocancel_is_refused(struct kunit *test)
{
	static struct ktpool_task uninitialised;

	bind_device(test);
	KUNIT_EXPECT_EQ(test, devm_ktpool_autocancel(NULL, task(1)), -EINVAL);
	KUNIT_EXPECT_EQ(test, devm_ktpool_autocancel(device, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, devm_ktpool_autocancel(device, &uninitialised), -EINVAL);
}

static long my_rt_priority(struct job *unused)
{
	return current->policy == SCHED_FIFO ? current->rt_priority : 0;
}

static void pool_starts_at_its_rt_priority(struct kunit *test)
{
	static const struct {
		unsigned int flags, asked, given;
	} settings[] = {
		{ 0, 1, 1 }, { 0, 99, 99 }, { KTPOOL_REALTIME, 7, 7 }, { KTPOOL_REALTIME, 0, 50 },
	};
	struct ktpool_config config = ktpool_elastic();
	struct ktpool_tuning tuning;

	job(1)->body = my_rt_priority;
	for (int i = 0; i < ARRAY_SIZE(settings); i++) {
		config.rt_priority = settings[i].asked;
		start_with(test, config, settings[i].flags);
		KUNIT_EXPECT_EQ(test, stats()->pool_size, 1);
		ktpool_get_tuning(fx->pool, &tuning, NULL);
		KUNIT_EXPECT_EQ(test, tuning.rt_priority, settings[i].given);
		call(1);
		EXPECT_FUTURE(test, 1, SUCCEEDED, settings[i].given);
	}
}

static void expect_refused(struct kunit *test, struct ktpool_config config, const char *cause)
{
	struct ktpool *pool;

	expect_log("ktpool: bad: .*%s", cause);
	pool = ktpool_create(&config, "bad");
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool), -EINVAL);
	ktpool_destroy(pool);
}

static void bad_priority_and_misplaced_constants_are_refused(struct kunit *test)
{
	struct ktpool_config config = ktpool_fixed(1);

	for (unsigned int constant = 1; constant <= KTPOOL_CUSTOM; constant++) {
		config.flags = constant;
		expect_refused(test, config, "flag");
	}
	config = ktpool_fixed(1);
	config.rt_priority = 100;
	expect_refused(test, config, "rt_priority");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(static_task_is_idle_until_its_first_use),
	EACH_ORDER(static_task_and_timer_run),
	EACH_LAYOUT(static_task_never_runs_beside_itself),
	KUNIT_CASE(static_task_and_timer_are_dropped),
	EACH_LAYOUT(unbind_cancels_waits_and_disables),
	KUNIT_CASE(unbind_may_destroy_the_pool_first),
	KUNIT_CASE(bad_autocancel_is_refused),
	KUNIT_CASE(pool_starts_at_its_rt_priority),
	KUNIT_CASE(bad_priority_and_misplaced_constants_are_refused),
	{}
};

KTPOOL_SUITE(driver, cases);
