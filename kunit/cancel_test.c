// SPDX-License-Identifier: GPL-2.0
/* Cancelling and disabling tasks. */
#include "fixture.h"

static void cancel_frees_the_slot_at_once(struct kunit *test)
{
	struct ktpool *pool = start_policy(test, 1, KTPOOL_ABORT);

	KUNIT_EXPECT_FALSE(test, ktpool_cancel(pool, task(2)));
	KUNIT_EXPECT_FALSE(test, ktpool_cancel(pool, task(1)));
	enqueue(test, 2, 2);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(pool, task(2)));
	KUNIT_EXPECT_FALSE(test, ktpool_cancel(pool, task(2)));
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(2)));
	enqueue(test, 3, 3);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel_sync(pool, task(3)));
	enqueue(test, 3, 3);
	finish();
	KUNIT_EXPECT_FALSE(test, ktpool_cancel_sync(pool, task(3)));
	KUNIT_EXPECT_STREQ(test, started(), "1 3");
	KUNIT_EXPECT_STREQ(test, dropped(), "");
	KUNIT_EXPECT_EQ(test, stats()->cancelled, 2);
}

static void plain_cancel_in_the_wrong_pool_touches_nothing(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 2, 2);
	for (int id = 1; id <= 2; id++)
		KUNIT_EXPECT_FALSE(test, ktpool_cancel(other, task(id)));
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
}

static void cancel_removes_the_rerun_of_a_running_task(struct kunit *test)
{
	start(test, sized(2, 2, 1));
	occupy(test, 1, 1);
	enqueue(test, 1, 1);
	linger();
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(1)));
	occupy(test, 2, 2);
	finish();
	KUNIT_EXPECT_EQ(test, runs(1), 1);
}

static void cancel_sync_waits_and_refuses_submits(struct kunit *test)
{
	struct actor *canceller;

	start_policy(test, 1, KTPOOL_ABORT);
	job(1)->body = op_submit;
	enqueue(test, 1, 1);
	canceller = spawn_blocked(test, op_cancel_sync, 1);
	KUNIT_EXPECT_EQ(test, submit(1), -ECANCELED);

	release(1);
	KUNIT_EXPECT_TRUE(test, outcome(test, canceller));
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_EQ(test, job(1)->result, -ECANCELED);
	KUNIT_EXPECT_FALSE(test, job(1)->interrupted || job(1)->stopped);
	job(1)->body = NULL;
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

static void cancel_sync_ends_a_chain(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	job(1)->body = op_submit;
	for (int round = 0; round < 20; round++) {
		int before = runs(1);

		enqueue(test, 1, 1);
		AWAIT(test, runs(1) > before + round);
		ktpool_cancel_sync(fx->pool, task(1));
		before = runs(1);
		KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(1)));
		ktpool_flush(fx->pool);
		KUNIT_EXPECT_EQ(test, starts(1), before);
	}
}

static void cancel_sync_waits_for_a_drop(struct kunit *test)
{
	struct actor *during, *before;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	job(3)->drop_gated = true;
	enqueue(test, 2, 3);
	AWAIT(test, atomic_read(&job(2)->inside));
	during = spawn(test, op_cancel_sync, 2);
	before = spawn(test, op_cancel_sync, 3);
	KUNIT_EXPECT_TRUE(test, is_blocked(during));
	release_drop(2);
	KUNIT_EXPECT_FALSE(test, outcome(test, during));
	KUNIT_EXPECT_TRUE(test, is_blocked(before));
	release_drop(3);
	KUNIT_EXPECT_FALSE(test, outcome(test, before));
	KUNIT_EXPECT_EQ(test, drops(2) + drops(3), 2);
}

static void cancel_sync_waits_for_a_caller_run(struct kunit *test)
{
	struct actor *canceller;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	gate(2);
	spawn(test, op_submit, 2);
	AWAIT(test, starts(2));
	canceller = spawn_blocked(test, op_cancel_sync, 2);
	release(2);
	KUNIT_EXPECT_FALSE(test, outcome(test, canceller));
}

static long cancel_sync_at_fifo(struct job *job)
{
	sched_set_fifo(current);
	return op_cancel_sync(job);
}

/* A canceller that spun at SCHED_FIFO would keep the other from ever finishing. */
static void two_cancellers_on_one_cpu_both_sleep(struct kunit *test)
{
	struct actor *normal, *fifo;

	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 1, 1);
	normal = spawn_blocked(test, op_cancel_sync, 1);
	fifo = spawn_blocked(test, cancel_sync_at_fifo, 1);
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, normal) + outcome(test, fifo), 1);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

static void cancel_sync_on_itself_cancels_and_warns(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	job(1)->body = op_cancel_sync;
	enqueue(test, 1, 1);
	expect_endless_wait();
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result, true);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	job(1)->body = NULL;
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

static void disable_nests(struct kunit *test)
{
	struct ktpool *pool = start_policy(test, 1, KTPOOL_ABORT);

	make_timer(job(2));
	enqueue(test, 2, 2);
	for (int depth = 0; depth < 1000; depth++)
		KUNIT_ASSERT_EQ(test, ktpool_disable_sync(pool, task(2)), !depth);
	KUNIT_EXPECT_FALSE(test, ktpool_cancel_sync(pool, task(2)));
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, task(2)));
	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, timer(2), AN_HOUR), -ECANCELED);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(pool, timer(2), AN_HOUR), -ECANCELED);
	for (int depth = 0; depth < 1000; depth++) {
		KUNIT_ASSERT_EQ(test, submit(2), -ECANCELED);
		ktpool_enable(pool, task(2));
	}
	enqueue(test, 2, 2);
	finish();
	KUNIT_EXPECT_EQ(test, runs(2), 1);
}

static void disable_waits_for_the_run(struct kunit *test)
{
	struct actor *disabler;

	start_policy(test, 1, KTPOOL_ABORT);
	disabler = spawn_blocked(test, op_disable_sync, 1);
	release(1);
	KUNIT_EXPECT_FALSE(test, outcome(test, disabler));
	KUNIT_EXPECT_EQ(test, submit(1), -ECANCELED);
}

static void unbalanced_enable_warns(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	expect_log("ktpool: kunit: .*(enable|disabled)");
	ktpool_enable(pool, task(1));
	enqueue(test, 1, 1);
	AWAIT(test, runs(1));
}

static void disabling_too_deeply_warns(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	/* The count has ten bits, and must not wrap round to enabled. */
	expect_log("ktpool: kunit: .*disabled too deeply");
	for (int depth = 0; depth < 1024; depth++)
		ktpool_disable_sync(pool, task(1));
	KUNIT_EXPECT_EQ(test, submit(1), -ECANCELED);
}

static long cancel_next_two(struct job *self)
{
	op_cancel_sync(job(self->id + 1));
	op_cancel_sync(job(1));
	return drops(self->id + 1) + drops(1);
}

/* Job 3's drop is next in line, and job 1's has to wait for its run as well. */
static void drop_may_wait_for_another_drop(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	job(2)->on_drop = cancel_next_two;
	enqueue(test, 2, 3);
	enqueue(test, 1, 1);
	release_drop(2);
	AWAIT(test, drops(3) && sleeps_in_body(2));
	release(1);
	AWAIT(test, drops(2));
	KUNIT_EXPECT_EQ(test, job(2)->result, 2);
}

static void cancel_sync_in_the_wrong_pool_ends_a_chain(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());
	struct ktpool_config config = ktpool_single();

	config.cpumask = cpumask_of(far_cpu());
	start(test, config);
	job(1)->body = op_submit;
	enqueue(test, 1, 1);
	AWAIT(test, runs(1) > 100);
	ktpool_cancel_sync(other, task(1));
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(1)));
	KUNIT_EXPECT_EQ(test, stats()->active, 0);
}

static struct kunit_case cases[] = {
	EACH_ORDER(cancel_frees_the_slot_at_once),
	EACH_LAYOUT(plain_cancel_in_the_wrong_pool_touches_nothing),
	EACH_ORDER(cancel_removes_the_rerun_of_a_running_task),
	EACH_LAYOUT(cancel_sync_waits_and_refuses_submits),
	EACH_LAYOUT(cancel_sync_ends_a_chain),
	EACH_LAYOUT(cancel_sync_waits_for_a_drop),
	EACH_LAYOUT(cancel_sync_waits_for_a_caller_run),
	KUNIT_CASE(two_cancellers_on_one_cpu_both_sleep),
	KUNIT_CASE(cancel_sync_on_itself_cancels_and_warns),
	KUNIT_CASE(disable_nests),
	KUNIT_CASE(disable_waits_for_the_run),
	KUNIT_CASE(unbalanced_enable_warns),
	KUNIT_CASE(disabling_too_deeply_warns),
	EACH_LAYOUT(drop_may_wait_for_another_drop),
	KUNIT_CASE(cancel_sync_in_the_wrong_pool_ends_a_chain),
	{}
};

KTPOOL_SUITE(cancel, cases);
