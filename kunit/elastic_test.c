// SPDX-License-Identifier: GPL-2.0
/* The elastic preset, and the three pools of that kind that all modules share. */
#include "suspend.h"

static void elastic_pool_has_only_the_workers_that_it_needs(struct kunit *test)
{
	struct ktpool_config config = ktpool_elastic();

	config.keep_alive_ms = 10;
	start_with(test, config, 0);
	KUNIT_EXPECT_EQ(test, stats()->pool_size, 0);
	for (int id = 1; id <= 10; id++)
		gate(id);
	enqueue(test, 1, 10);
	AWAIT(test, stats()->active == 10);
	finish();
	AWAIT(test, is_at(0, 0) && workers_gone());
}

static const struct shared {
	const char *name;
	struct ktpool **pool;
	int nice;
} shared[] = {
	{ "system", &ktpool_system, 0 },
	{ "system_highpri", &ktpool_system_highpri, MIN_NICE },
	{ "system_freezable", &ktpool_system_freezable, 0 },
};

KUNIT_ARRAY_PARAM_DESC(shared, shared, name);

static long my_nice(struct job *unused)
{
	return task_nice(current);
}

static void shared_pool_is_elastic(struct kunit *test)
{
	const struct shared *param = test->param_value;
	struct ktpool *pool = *param->pool;
	struct ktpool_tuning tuning;

	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), param->name);
	ktpool_get_tuning(pool, &tuning, NULL);
	KUNIT_EXPECT_EQ(test, tuning.core_size, 0);
	KUNIT_EXPECT_EQ(test, tuning.max_size, KTPOOL_MAX_WORKERS);
	KUNIT_EXPECT_EQ(test, tuning.queue_capacity, KTPOOL_UNBOUNDED);
	KUNIT_EXPECT_TRUE(test, tuning.eager);

	job(1)->body = my_nice;
	KUNIT_EXPECT_TRUE(test, ktpool_queue_on(pool, far_cpu(), task(1)));
	ktpool_flush_task(NULL, task(1));
	KUNIT_EXPECT_EQ(test, job(1)->result, param->nice);
	KUNIT_EXPECT_EQ(test, job(1)->cpu, far_cpu());
}

static void shared_pool_cannot_be_ended(struct kunit *test)
{
	const struct shared *param = test->param_value;

	expect_log("ktpool: %s: .*all modules share", param->name);
	ktpool_destroy(*param->pool);
	KUNIT_EXPECT_EQ(test, ktpool_state(*param->pool), KTPOOL_RUNNING);
}

static void only_the_freezable_one_freezes(struct kunit *test)
{
	suspend(test);
	for (int id = 0; id < ARRAY_SIZE(shared); id++)
		keep(id, ktpool_submit(*shared[id].pool, job_call, job(id), GFP_KERNEL));
	AWAIT(test, runs(0) && runs(1));
	linger();
	KUNIT_EXPECT_EQ(test, starts(2), 0);
	resume(test);
	for (int id = 0; id < ARRAY_SIZE(shared); id++)
		EXPECT_FUTURE(test, id, SUCCEEDED, id);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(elastic_pool_has_only_the_workers_that_it_needs),
	KUNIT_CASE_PARAM(shared_pool_is_elastic, shared_gen_params),
	KUNIT_CASE_PARAM(shared_pool_cannot_be_ended, shared_gen_params),
	KUNIT_CASE(only_the_freezable_one_freezes),
	{}
};

KTPOOL_SUITE(elastic, cases, SUSPENDS);
