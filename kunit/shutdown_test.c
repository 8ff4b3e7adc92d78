// SPDX-License-Identifier: GPL-2.0
/* The five states, stop requests and destruction. */
#include "fixture.h"

static void expect_lingers_in(struct kunit *test, enum ktpool_state state)
{
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(fx->pool, ktpool_ms(20)), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, ktpool_state(fx->pool), state);
}

static void shutdown_runs_what_was_accepted(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 1, 2);
	enqueue(test, 3, 5);
	job(5)->body = op_submit_next;
	ktpool_shutdown(fx->pool);
	ktpool_shutdown(fx->pool);
	expect_lingers_in(test, KTPOOL_SHUTDOWN);

	release_all();
	KUNIT_ASSERT_TRUE(test, terminates());
	for (int id = 1; id <= 5; id++) {
		KUNIT_EXPECT_EQ(test, runs(id), 1);
		KUNIT_EXPECT_FALSE(test, job(id)->interrupted || job(id)->stopped);
	}
	KUNIT_EXPECT_EQ(test, job(5)->result, -ESHUTDOWN);
}

static void shutdown_now_returns_the_queue_and_interrupts(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 1, 2);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(7), AN_HOUR), 0);
	enqueue(test, 3, 6);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 5);
	KUNIT_EXPECT_STREQ(test, dropped(), fx->order == KTPOOL_LIFO ? "6 5 4 3 7" : "3 4 5 6 7");
	for (int id = 3; id <= 7; id++)
		KUNIT_EXPECT_EQ(test, job(id)->reason, -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 0);

	AWAIT(test, job(1)->interrupted && job(2)->interrupted);
	ktpool_shutdown(fx->pool);
	expect_lingers_in(test, KTPOOL_STOP);
	release_all();
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_TRUE(test, job(1)->stopped && job(2)->stopped);
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
}

static void shutdown_now_follows_shutdown(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start_policy(test, 2, KTPOOL_ABORT);
	remove_drop(2);
	enqueue(test, 2, 3);
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 2);
	KUNIT_EXPECT_EQ(test, stats()->dropped, 2);
	KUNIT_EXPECT_STREQ(test, dropped(), "3");

	/* The task that had no drop function is the caller's again. */
	KUNIT_EXPECT_EQ(test, ktpool_execute(other, task(2), GFP_KERNEL), 0);
	AWAIT(test, runs(2));
}

static void rerun_is_dropped_after_the_run(struct kunit *test)
{
	start_policy(test, 2, KTPOOL_ABORT);
	enqueue(test, 1, 2);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 2);
	linger();
	KUNIT_EXPECT_STREQ(test, dropped(), "2");
	release(1);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_STREQ(test, dropped(), "2 1");
	KUNIT_EXPECT_EQ(test, job(1)->reason, -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
}

static void termination_waits_for_a_caller_run(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	gate(2);
	spawn(test, op_submit, 2);
	AWAIT(test, starts(2));
	release(1);
	ktpool_shutdown_now(fx->pool);
	AWAIT(test, is_at(0, 0));
	expect_lingers_in(test, KTPOOL_STOP);
	release(2);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_TRUE(test, job(2)->stopped);
	KUNIT_EXPECT_FALSE(test, job(2)->interrupted);
}

static void termination_waits_for_a_drop(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	enqueue(test, 2, 2);
	release(1);
	ktpool_shutdown(fx->pool);
	expect_lingers_in(test, KTPOOL_SHUTDOWN);
	release_drop(2);
	KUNIT_EXPECT_TRUE(test, terminates());
}

static void on_terminated(struct ktpool *pool)
{
	KUNIT_EXPECT_EQ(fx->test, atomic_read(&fx->deaths), atomic_read(&fx->births));
	job_call(job(9));
}

static void terminated_hook_runs_once_while_tidying(struct kunit *test)
{
	struct ktpool_config config = sized(2, 2, 1);
	struct ktpool_ops ops = birth_ops;

	ops.terminated = on_terminated;
	config.ops = &ops;
	start(test, config);
	enqueue(test, 1, 2);
	gate(9);
	spawn(test, op_shutdown, 0);
	AWAIT(test, starts(9));
	KUNIT_EXPECT_EQ(test, submit(1), -ESHUTDOWN);
	expect_lingers_in(test, KTPOOL_TIDYING);

	release(9);
	KUNIT_ASSERT_TRUE(test, terminates());
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 0);
	KUNIT_EXPECT_EQ(test, ktpool_state(fx->pool), KTPOOL_TERMINATED);
	KUNIT_EXPECT_EQ(test, submit(1), -ESHUTDOWN);
	finish();
	stop(test);
	KUNIT_EXPECT_EQ(test, runs(9), 1);
}

static long await_for_ever(struct job *job)
{
	return ktpool_await_termination(fx->pool, KTPOOL_FOREVER);
}

static void await_termination_takes_any_timeout(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());
	struct actor *a = spawn_blocked(test, await_for_ever, 0);
	struct actor *b = spawn_blocked(test, await_for_ever, 0);
	ktime_t began = ktime_get();

	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, ktpool_ms(30)), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), began), 30);
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, ktpool_ns(0)), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, ktpool_ns(S64_MIN)), -ETIMEDOUT);

	ktpool_shutdown(pool);
	KUNIT_EXPECT_EQ(test, outcome(test, a), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, b), 0);
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, ktpool_ns(0)), 0);
}

static void task_may_shut_its_own_pool_down(struct kunit *test)
{
	start_policy(test, 2, KTPOOL_ABORT);
	job(1)->body = op_shutdown;
	job(2)->body = op_shutdown_now;
	enqueue(test, 2, 3);
	release(1);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
	KUNIT_EXPECT_STREQ(test, dropped(), "3");
}

static void destroy_runs_the_queue_and_drops_timers(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, 2);
	struct actor *submitter, *destroyer;

	config.policy = KTPOOL_BLOCK;
	start_with(test, config, 0);
	occupy(test, 1, 1);
	enqueue(test, 2, 3);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(4), AN_HOUR), 0);
	submitter = spawn_blocked(test, op_submit, 5);
	destroyer = spawn_blocked(test, op_destroy, 0);
	KUNIT_EXPECT_EQ(test, outcome(test, submitter), -ESHUTDOWN);

	release(1);
	outcome(test, destroyer);
	KUNIT_EXPECT_TRUE(test, workers_gone());
	KUNIT_EXPECT_EQ(test, runs(1) + runs(2) + runs(3), 3);
	KUNIT_EXPECT_FALSE(test, job(1)->interrupted);
	KUNIT_EXPECT_STREQ(test, dropped(), "4");
	KUNIT_EXPECT_EQ(test, job(4)->reason, -ESHUTDOWN);
}

static void task_outlives_its_pool(struct kunit *test)
{
	for (int round = 1; round <= 3; round++) {
		start(test, sized(1, 1, 1));
		KUNIT_EXPECT_FALSE(test, ktpool_cancel_sync(fx->pool, task(1)));
		enqueue(test, 1, 1);
		op_destroy(NULL);
		KUNIT_EXPECT_EQ(test, runs(1), round);
	}
}

static void user_space_cannot_ask_a_task_to_stop(struct kunit *test)
{
	start_with(test, ktpool_single(), 0);
	occupy(test, 1, 1);
	for (int signal = 1; signal < SIGRTMIN; signal++)
		send_sig(signal, fx->workers[0], 0);
	linger();
	finish();
	KUNIT_EXPECT_FALSE(test, job(1)->interrupted || job(1)->stopped);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(shutdown_runs_what_was_accepted),
	EACH_ORDER(shutdown_now_returns_the_queue_and_interrupts),
	EACH_LAYOUT(shutdown_now_follows_shutdown),
	EACH_ORDER(rerun_is_dropped_after_the_run),
	EACH_LAYOUT(termination_waits_for_a_caller_run),
	EACH_LAYOUT(termination_waits_for_a_drop),
	KUNIT_CASE(terminated_hook_runs_once_while_tidying),
	KUNIT_CASE(await_termination_takes_any_timeout),
	KUNIT_CASE(task_may_shut_its_own_pool_down),
	EACH_LAYOUT(destroy_runs_the_queue_and_drops_timers),
	EACH_LAYOUT(task_outlives_its_pool),
	KUNIT_CASE(user_space_cannot_ask_a_task_to_stop),
	{}
};

KTPOOL_SUITE(shutdown, cases);
