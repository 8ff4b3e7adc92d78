// SPDX-License-Identifier: GPL-2.0
/* Timers that have fallen due, and stages that are ready, take their place by priority. */
#include "fixture.h"

/* One worker, which job 1 occupies. */
static void start_ranked(struct kunit *test)
{
	fx->order = KTPOOL_PRIORITY;
	start_policy(test, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
}

static void fall_due(struct kunit *test, int id, int priority)
{
	ktpool_task_set_priority(&timer(id)->task, priority);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(id), ktpool_us(200)), 0);
	AWAIT(test, !stats()->scheduled);
}

static void enqueue_ranked(struct kunit *test, int id, int priority)
{
	ktpool_task_set_priority(task(id), priority);
	enqueue(test, id, id);
}

static void later_timer_of_higher_priority_runs_first(struct kunit *test)
{
	start_ranked(test);
	fall_due(test, 2, 1);
	fall_due(test, 3, 9);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 3 2");
}

static void low_timer_does_not_hide_a_high_one_behind_a_stream(struct kunit *test)
{
	start_ranked(test);
	fall_due(test, 2, 1);
	fall_due(test, 3, 9);
	job(4)->body = op_submit;
	enqueue_ranked(test, 4, 5);
	release(1);
	AWAIT(test, runs(3) && runs(4) > 3);
	KUNIT_EXPECT_EQ(test, starts(2), 0);
	op_cancel_sync(job(4));
	AWAIT(test, runs(2));
}

static void timers_tasks_and_stages_share_one_ranking(struct kunit *test)
{
	start_ranked(test);
	fall_due(test, 2, -1);
	promise(0);
	then(3, 0);
	op_complete(job(0));
	enqueue_ranked(test, 4, 5);
	fall_due(test, 5, 5);
	enqueue_ranked(test, 6, 5);
	fall_due(test, 7, 9);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 7 4 5 6 3 2");
}

static void ready_stage_does_not_hide_a_high_timer(struct kunit *test)
{
	start_ranked(test);
	promise(0);
	then(2, 0);
	op_complete(job(0));
	fall_due(test, 3, 9);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 3 2");
}

static void shutdown_now_drops_due_timers_by_priority(struct kunit *test)
{
	start_ranked(test);
	fall_due(test, 2, 1);
	fall_due(test, 3, 9);
	enqueue_ranked(test, 4, 5);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 3);
	KUNIT_EXPECT_STREQ(test, dropped(), "3 4 2");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(later_timer_of_higher_priority_runs_first),
	KUNIT_CASE(low_timer_does_not_hide_a_high_one_behind_a_stream),
	KUNIT_CASE(timers_tasks_and_stages_share_one_ranking),
	KUNIT_CASE(ready_stage_does_not_hide_a_high_timer),
	KUNIT_CASE(shutdown_now_drops_due_timers_by_priority),
	{}
};

KTPOOL_SUITE(due, cases);
