// SPDX-License-Identifier: GPL-2.0
/* Admission beside tasks that are submitted again while they run, or before their drop. */
#include "machine.h"

/* Jobs 1 to 5 run, and are each pending again, which no free worker can help. */
static void rerun_five(struct kunit *test, struct ktpool_config config, unsigned int flags)
{
	start_with(test, config, flags);
	occupy(test, 1, 5);
	AWAIT(test, workers_asleep());
	enqueue(test, 1, 5);
}

static void reruns_leave_free_workers_free(struct kunit *test)
{
	rerun_five(test, sized(8, 8, 2), KTPOOL_PRESTART);
	occupy(test, 6, 8);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 13);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
}

static void reruns_do_not_keep_an_eager_pool_from_growing(struct kunit *test)
{
	rerun_five(test, sized(0, 8, KTPOOL_UNBOUNDED), KTPOOL_EAGER);
	occupy(test, 6, 8);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 13);
}

static void due_reruns_leave_free_workers_free(struct kunit *test)
{
	start_with(test, sized(4, 4, KTPOOL_HANDOFF), KTPOOL_PRESTART);
	for (int id = 1; id <= 3; id++)
		timer(id);
	occupy(test, 1, 3);
	for (int id = 1; id <= 3; id++)
		KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(id), ktpool_ns(0)), 0);
	AWAIT(test, !stats()->scheduled && workers_asleep());
	occupy(test, 4, 4);
	KUNIT_EXPECT_EQ(test, submit(5), -EAGAIN);
}

static void expect_late(struct kunit *test, int id)
{
	long warnings = kernel_warnings(test);

	KUNIT_EXPECT_FALSE(test, ktpool_queue(fx->pool, task(id)));
	KUNIT_EXPECT_EQ(test, kernel_warnings(test), warnings);
	KUNIT_EXPECT_EQ(test, submit(id), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(id), AN_HOUR), -ESHUTDOWN);
}

static void rerun_that_awaits_its_drop_is_late(struct kunit *test)
{
	timer(1);
	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 1, 1);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 1);
	expect_late(test, 1);
}

static void task_behind_another_drop_is_late(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	timer(3);
	enqueue(test, 2, 3);
	ktpool_shutdown(fx->pool);
	expect_late(test, 3);
}

static struct kunit_case cases[] = {
	EACH_ORDER(reruns_leave_free_workers_free),
	EACH_LAYOUT(reruns_do_not_keep_an_eager_pool_from_growing),
	EACH_LAYOUT(due_reruns_leave_free_workers_free),
	EACH_LAYOUT(rerun_that_awaits_its_drop_is_late),
	EACH_LAYOUT(task_behind_another_drop_is_late),
	{}
};

KTPOOL_SUITE(rerun, cases);
