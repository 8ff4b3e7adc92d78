// SPDX-License-Identifier: GPL-2.0
/* The header's shorthands, which converted drivers use. */
#include <kunit/device.h>

#include "fixture.h"

#define CHAIN_LENGTH	50

static struct ktpool_tuning tuning_of(struct ktpool *pool)
{
	struct ktpool_tuning tuning;

	ktpool_get_tuning(pool, &tuning, NULL);
	return tuning;
}

/* The fixture ends the pool. */
static struct ktpool *adopt(struct kunit *test, struct ktpool *pool)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	fx->pool = pool;
	return pool;
}

static void alloc_takes_a_name_and_a_limit(struct kunit *test)
{
	struct ktpool *pool = adopt(test, ktpool_alloc_elastic("kunit%d", 0, 2, 7));

	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), "kunit7");
	KUNIT_EXPECT_EQ(test, tuning_of(pool).nice, 0);
	occupy(test, 1, 2);
	enqueue(test, 3, 3);
	linger();
	KUNIT_EXPECT_EQ(test, starts(3), 0);
	finish();
	KUNIT_EXPECT_EQ(test, runs(3), 1);
}

static void alloc_without_a_limit_takes_the_largest(struct kunit *test)
{
	static const unsigned int limits[] = { 0, KTPOOL_MAX_WORKERS + 1 };

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		struct ktpool *pool = ktpool_alloc_elastic("kunit", 0, limits[i]);

		KUNIT_EXPECT_EQ(test, tuning_of(pool).max_size, KTPOOL_MAX_WORKERS);
		ktpool_destroy(pool);
	}
}

static void alloc_passes_flags_on(struct kunit *test)
{
	unsigned int flags = KTPOOL_MEM_RECLAIM | KTPOOL_ALLOC_HIGHPRI | KTPOOL_ALLOC_ALL_CPUS;
	struct ktpool *pool = adopt(test, ktpool_alloc_elastic("kunit", flags, 0));
	struct cpumask *cpus = kunit_kzalloc(test, cpumask_size(), GFP_KERNEL);
	struct ktpool_tuning tuning;

	KUNIT_ASSERT_NOT_NULL(test, cpus);
	ktpool_get_tuning(pool, &tuning, cpus);
	KUNIT_EXPECT_EQ(test, tuning.nice, MIN_NICE);
	KUNIT_EXPECT_TRUE(test, tuning.eager);
	KUNIT_EXPECT_TRUE(test, cpumask_equal(cpus, cpu_possible_mask));
	KUNIT_EXPECT_EQ(test, stats()->pool_size, 1);
}

static void each_creator_fails_in_its_own_way(struct kunit *test)
{
	unsigned int unknown = BIT(28);
	struct ktpool_config config = ktpool_elastic();

	KUNIT_EXPECT_NULL(test, ktpool_alloc_elastic("kunit", unknown, 0));
	KUNIT_EXPECT_NULL(test, ktpool_alloc_ordered("kunit", unknown));
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_create_ordered("kunit", unknown)), -EINVAL);
	config.flags = KTPOOL_ALLOC_HIGHPRI;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_create(&config, "kunit")), -EINVAL);
	config.flags = KTPOOL_ALLOC_ALL_CPUS;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_create(&config, "kunit")), -EINVAL);
}

static void ordered_pool_keeps_the_order(struct kunit *test)
{
	struct ktpool *pool = adopt(test, ktpool_alloc_ordered("kunit", 0));

	occupy(test, 1, 1);
	enqueue(test, 2, 4);
	KUNIT_EXPECT_LT(test, ktpool_resize(pool, 2, 2), 0);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3 4");
}

static void limit_of_one_keeps_the_order_of_all_cpus(struct kunit *test)
{
	adopt(test, ktpool_alloc_elastic("kunit", 0, 1));
	occupy(test, 1, 1);
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_submit, 2)), 0);
	enqueue(test, 3, 3);
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_submit, 4)), 0);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3 4");
}

static void rt_priority_can_be_set(struct kunit *test)
{
	struct ktpool *pool = adopt(test, ktpool_create_ordered("kunit", KTPOOL_PRESTART));

	KUNIT_EXPECT_EQ(test, ktpool_set_rt_priority(pool, 7), 0);
	KUNIT_EXPECT_EQ(test, ktpool_set_rt_priority(pool, 100), -ERANGE);
	KUNIT_EXPECT_EQ(test, tuning_of(pool).rt_priority, 7);
}

static void count(struct ktpool_task *task)
{
	atomic_inc(&fx->count);
}

static void chain(struct ktpool_task *task)
{
	usleep_range(100, 200);
	if (atomic_inc_return(&fx->count) < CHAIN_LENGTH)
		ktpool_queue(ktpool_current(), task);
}

static void drain_and_destroy_finishes_a_chain(struct kunit *test)
{
	struct ktpool *pool = ktpool_alloc_elastic("kunit", 0, 0);
	static DEFINE_KTPOOL_TASK(link, chain, NULL);

	KUNIT_EXPECT_TRUE(test, ktpool_queue(pool, &link));
	ktpool_drain_and_destroy(pool);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), CHAIN_LENGTH);
	ktpool_drain_and_destroy(NULL);
}

/* Slack shows only in statistics, so these look at the field, and at what the setter puts there. */
static void expect_slack(struct kunit *test, struct ktpool_timer *timer,
			 struct ktpool_duration slack)
{
	struct ktpool_timer model;

	ktpool_timer_init(&model, count, NULL);
	ktpool_timer_set_slack(&model, slack);
	KUNIT_EXPECT_EQ(test, timer->slack, model.slack);
	atomic_set(&fx->count, 0);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(ktpool_system, timer, AN_HOUR), 0);
	ktpool_flush_timer(NULL, timer);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 1);
}

static void timers_get_their_slack(struct kunit *test)
{
	static DEFINE_KTPOOL_DEFERRABLE_TIMER(deferrable, count, NULL);
	static DEFINE_KTPOOL_COARSE_TIMER(coarse, count, NULL);
	struct ktpool_timer timers[2], *next = timers;

	expect_slack(test, &coarse, KTPOOL_COARSE);
	expect_slack(test, &deferrable, KTPOOL_FOREVER);
	ktpool_timer_init_coarse(next++, count, NULL);
	ktpool_timer_init_deferrable(next++, count, NULL);
	expect_slack(test, &timers[0], KTPOOL_COARSE);
	expect_slack(test, &timers[1], KTPOOL_FOREVER);
}

static void zeroed_task_is_not_initialised(struct kunit *test)
{
	struct ktpool_task zeroed = {};

	KUNIT_EXPECT_FALSE(test, ktpool_task_initialised(&zeroed));
	ktpool_task_init(&zeroed, count, NULL);
	KUNIT_EXPECT_TRUE(test, ktpool_task_initialised(&zeroed));
}

static void managed_tasks_end_with_their_device(struct kunit *test)
{
	struct device *dev = kunit_device_register(test, "ktpool-shorthand");
	static struct ktpool_timer poll;
	static struct ktpool_task event;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_ASSERT_EQ(test, devm_ktpool_task_init(dev, &event, count, NULL), 0);
	KUNIT_ASSERT_EQ(test, devm_ktpool_timer_init_coarse(dev, &poll, count, NULL), 0);
	expect_slack(test, &poll, KTPOOL_COARSE);
	KUNIT_EXPECT_TRUE(test, ktpool_queue(ktpool_system, &event));
	KUNIT_EXPECT_EQ(test, ktpool_schedule(ktpool_system, &poll, AN_HOUR), 0);
	kunit_device_unregister(test, dev);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(&poll.task));
	KUNIT_EXPECT_EQ(test, ktpool_execute(ktpool_system, &event, GFP_KERNEL), -ECANCELED);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(alloc_takes_a_name_and_a_limit),
	KUNIT_CASE(alloc_without_a_limit_takes_the_largest),
	KUNIT_CASE(alloc_passes_flags_on),
	KUNIT_CASE(each_creator_fails_in_its_own_way),
	KUNIT_CASE(ordered_pool_keeps_the_order),
	KUNIT_CASE(limit_of_one_keeps_the_order_of_all_cpus),
	KUNIT_CASE(rt_priority_can_be_set),
	KUNIT_CASE(drain_and_destroy_finishes_a_chain),
	KUNIT_CASE(timers_get_their_slack),
	KUNIT_CASE(zeroed_task_is_not_initialised),
	KUNIT_CASE(managed_tasks_end_with_their_device),
	{}
};

KTPOOL_SUITE(shorthand, cases);
