// SPDX-License-Identifier: GPL-2.0
/* A task's life, from its submit to its run or drop. */
#include <linux/slab.h>

#include "fixture.h"

static void bad_submit_is_refused(struct kunit *test)
{
	struct ktpool_task *zeroed = kunit_kzalloc(test, sizeof(*zeroed), GFP_KERNEL);
	struct ktpool_task *tasks[] = { task(1), NULL, task(2) };
	struct ktpool *pool = start(test, ktpool_single());

	expect_log("ktpool: kunit: .*task");
	KUNIT_EXPECT_EQ(test, ktpool_execute(pool, NULL, GFP_KERNEL), -EINVAL);
	expect_log("ktpool: kunit: .*task");
	KUNIT_EXPECT_EQ(test, ktpool_execute(pool, zeroed, GFP_KERNEL), -EINVAL);
	expect_log("ktpool: .*pool");
	KUNIT_EXPECT_EQ(test, ktpool_execute(NULL, task(1), GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_execute(ERR_PTR(-ENOMEM), task(1), GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, zeroed));
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(NULL, tasks, 1, GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, NULL, 1, GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks, 1U << 31, GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks + 1, 2, GFP_KERNEL), -EINVAL);
	KUNIT_EXPECT_TRUE(test, is_at(0, 0));
	KUNIT_EXPECT_EQ(test, stats()->accepted + stats()->rejected, 0);

	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks, 3, GFP_KERNEL), 1);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1");
}

static void pending_lasts_until_the_run_starts(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start_policy(test, 1, KTPOOL_ABORT);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(1)));
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(2)));
	enqueue(test, 2, 2);
	KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(2)));
	KUNIT_EXPECT_EQ(test, submit(2), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, ktpool_execute(other, task(2), GFP_KERNEL), KTPOOL_ALREADY_PENDING);
	ktpool_shutdown(other);
	KUNIT_EXPECT_EQ(test, ktpool_execute(other, task(2), GFP_KERNEL), KTPOOL_ALREADY_PENDING);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
	KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
}

static void refused_task_can_go_elsewhere(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, submit(2), -EAGAIN);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(2)));
	KUNIT_EXPECT_EQ(test, ktpool_execute(other, task(2), GFP_KERNEL), 0);
	AWAIT(test, runs(2));
}

static void task_never_runs_beside_itself(struct kunit *test)
{
	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	enqueue(test, 1, 3);
	AWAIT(test, runs(2) && runs(3));
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 1);
	KUNIT_EXPECT_EQ(test, submit(1), KTPOOL_ALREADY_PENDING);
	finish();
	KUNIT_EXPECT_EQ(test, runs(1), 2);
}

static void rerun_keeps_its_place_in_an_ordered_pool(struct kunit *test)
{
	start(test, ktpool_single());
	occupy(test, 1, 1);
	enqueue(test, 2, 2);
	enqueue(test, 1, 1);
	enqueue(test, 3, 3);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 1 3");
}

/* A pool still knows its own run of a task that has since been to another. */
static void guarantees_hold_pool_by_pool(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	KUNIT_EXPECT_EQ(test, ktpool_execute(other, task(1), GFP_KERNEL), 0);
	AWAIT(test, starts(1) == 2);
	enqueue(test, 1, 1);
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 2);
	finish();
	ktpool_drain(other);
	KUNIT_EXPECT_EQ(test, runs(1), 3);
	job(1)->overlapped = false;
}

static long schedule_now(struct job *job)
{
	return ktpool_schedule(fx->pool, make_timer(job), ktpool_ns(0));
}

static void task_at_a_recycled_address_is_another(struct kunit *test)
{
	static const op_t ways[] = { op_submit, schedule_now };

	for (int i = 0; i < 4; i++) {
		start(test, sized(2, 2, KTPOOL_UNBOUNDED));
		gate(1);
		KUNIT_EXPECT_EQ(test, ways[i / 2](job(1)), 0);
		AWAIT(test, starts(1));

		job(1)->is_timer = false;
		ktpool_task_init(task(1), job_run, NULL);
		outcome(test, spawn(test, op_flush_task, 1));
		KUNIT_EXPECT_EQ(test, ways[i % 2](job(1)), 0);
		AWAIT(test, starts(1) == 2);
		finish();
		job(1)->overlapped = false;
		reset_jobs();
	}
}

static long run_1000_times(struct job *self)
{
	return starts(self->id) < 1000 ? op_submit(self) : 0;
}

static void task_may_resubmit_itself(struct kunit *test)
{
	start(test, sized(2, 2, 1));
	job(1)->body = run_1000_times;
	enqueue(test, 1, 1);
	finish();
	KUNIT_EXPECT_EQ(test, runs(1), 1000);
	KUNIT_EXPECT_EQ(test, stats()->completed, 1000);
}

/* The poison trips a pool that looks at the task again, even without KASAN. */
static void free_self(struct ktpool_task *task)
{
	memset(task, 0x6b, sizeof(*task));
	kfree(task);
	atomic_inc(&fx->count);
	usleep_range(100, 200);
}

static void free_dropped(struct ktpool_task *task, int reason)
{
	free_self(task);
}

static void run_and_drop_may_free_the_task(struct kunit *test)
{
	static const enum ktpool_policy policies[] = {
		KTPOOL_CALLER_RUNS, KTPOOL_DISCARD, KTPOOL_DISCARD_OLDEST,
	};

	for (int i = 0; i < 2 * ARRAY_SIZE(policies); i++) {
		struct ktpool *pool = start_policy(test, 4, policies[i / 2]);

		for (int n = 0; n < 8; n++) {
			struct ktpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL);

			KUNIT_ASSERT_NOT_NULL(test, task);
			ktpool_task_init(task, free_self, free_dropped);
			KUNIT_EXPECT_EQ(test, ktpool_execute(pool, task, GFP_KERNEL), 0);
		}
		if (i % 2)
			ktpool_shutdown_now(pool);
		finish();
		KUNIT_EXPECT_EQ(test, atomic_xchg(&fx->count, 0), 8);
	}
}

static long is_own_worker(struct job *job)
{
	return ktpool_current() == fx->pool && ktpool_worker_data() == current;
}

static long is_no_worker(struct job *job)
{
	return !ktpool_current() && !ktpool_worker_data();
}

static long interrupt_own_worker(struct job *job)
{
	return from_irq(is_no_worker, 0);
}

static void thread_knows_its_pool(struct kunit *test)
{
	start_with(test, ktpool_single(), 0);
	job(1)->body = is_own_worker;
	job(2)->body = interrupt_own_worker;
	enqueue(test, 1, 2);
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result, true);
	KUNIT_EXPECT_EQ(test, job(2)->result, true);
	KUNIT_EXPECT_TRUE(test, is_no_worker(NULL));
	KUNIT_EXPECT_FALSE(test, ktpool_should_stop());
}

static void system_pool_runs_tasks_side_by_side(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, ktpool_name(ktpool_system), "system");
	for (int id = 1; id <= 3; id++) {
		gate(id);
		KUNIT_EXPECT_TRUE(test, ktpool_queue(ktpool_system, task(id)));
	}
	KUNIT_EXPECT_TRUE(test, eventually(starts(1) && starts(2) && starts(3)));
	release_all();
	for (int id = 1; id <= 3; id++) {
		ktpool_flush_task(ktpool_system, task(id));
		KUNIT_EXPECT_EQ(test, runs(id), 1);
	}
}

static void bad_task_is_not_waited_for(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	KUNIT_EXPECT_FALSE(test, ktpool_cancel(pool, NULL));
	KUNIT_EXPECT_FALSE(test, ktpool_cancel_sync(pool, NULL));
	KUNIT_EXPECT_FALSE(test, ktpool_disable_sync(ERR_PTR(-ENOMEM), task(1)));
	expect_log("ktpool: kunit: .*task");
	ktpool_flush_task(pool, NULL);
	ktpool_flush_timer(pool, NULL);
	ktpool_enable(pool, NULL);
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

static void missing_task_takes_no_priority(struct kunit *test)
{
	expect_log("ktpool: .*task is NULL");
	ktpool_task_set_priority(NULL, 1);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(NULL));
}

/* Job 1 runs, 2 and 3 wait, and the drop of 4 is held. */
static void start_ordered_with_a_drop(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, 2);

	config.policy = KTPOOL_DISCARD;
	start_with(test, config, KTPOOL_ORDERED);
	occupy(test, 1, 1);
	job(4)->drop_gated = true;
	enqueue(test, 2, 4);
}

static void ordered_pool_waits_for_a_task_behind_its_own_drop(struct kunit *test)
{
	start_ordered_with_a_drop(test);
	release(1);
	AWAIT(test, runs(3) && atomic_read(&job(4)->inside));
	enqueue(test, 4, 5);
	linger();
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3 4 5");
}

static void rerun_does_not_pass_a_task_behind_its_own_drop(struct kunit *test)
{
	start_ordered_with_a_drop(test);
	gate(3);
	release(1);
	AWAIT(test, starts(3) && atomic_read(&job(4)->inside));
	enqueue(test, 4, 4);
	enqueue(test, 3, 3);
	release(3);
	linger();
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3 4 3");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bad_submit_is_refused),
	EACH_LAYOUT(pending_lasts_until_the_run_starts),
	KUNIT_CASE(refused_task_can_go_elsewhere),
	EACH_ORDER(task_never_runs_beside_itself),
	KUNIT_CASE(rerun_keeps_its_place_in_an_ordered_pool),
	EACH_LAYOUT(guarantees_hold_pool_by_pool),
	EACH_LAYOUT(task_at_a_recycled_address_is_another),
	EACH_LAYOUT(task_may_resubmit_itself),
	EACH_LAYOUT(run_and_drop_may_free_the_task),
	KUNIT_CASE(thread_knows_its_pool),
	KUNIT_CASE(system_pool_runs_tasks_side_by_side),
	KUNIT_CASE(bad_task_is_not_waited_for),
	KUNIT_CASE(missing_task_takes_no_priority),
	KUNIT_CASE(ordered_pool_waits_for_a_task_behind_its_own_drop),
	KUNIT_CASE(rerun_does_not_pass_a_task_behind_its_own_drop),
	{}
};

KTPOOL_SUITE(task, cases);
