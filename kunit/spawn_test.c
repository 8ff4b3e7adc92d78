// SPDX-License-Identifier: GPL-2.0
/* Workers that fail to start, which the worker_start hook brings about. */
#include "fixture.h"

/* Counting from the next attempt, fails the @first to the @last. */
static void fail_births(int first, int last)
{
	atomic_set(&fx->attempts, 0);
	fx->first_failure = first;
	WRITE_ONCE(fx->last_failure, last);
}

static void failures_only_delay_tasks(struct kunit *test)
{
	for (int failures = 1; failures <= 5; failures += 4) {
		fail_births(1, failures);
		start_with(test, sized(1, 1, 4), 0);
		expect_log("ktpool: kunit: .*(%d|EXDEV)", BIRTH_ERROR);
		enqueue(test, 1, 3);
		AWAIT(test, stats()->completed == 3);
		KUNIT_EXPECT_EQ(test, stats()->spawn_failures, failures);
		KUNIT_EXPECT_TRUE(test, is_at(1, 0));
	}
}

static void retries_back_off_and_go_on(struct kunit *test)
{
	ktime_t began = ktime_get();

	fail_births(1, INT_MAX);
	start_with(test, sized(1, 1, 4), 0);
	enqueue(test, 1, 2);
	AWAIT(test, stats()->spawn_failures >= 6);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), began), 20);
	KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(1)));

	ktpool_shutdown(fx->pool);
	fail_births(0, 0);
	KUNIT_EXPECT_TRUE(test, terminates());
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
}

static void live_worker_takes_the_task_of_a_failed_one(struct kunit *test)
{
	fail_births(2, INT_MAX);
	start_with(test, sized(3, 3, 1), 0);
	occupy(test, 1, 1);
	enqueue(test, 2, 3);
	AWAIT(test, stats()->spawn_failures);
	release(1);
	AWAIT(test, runs(2) && runs(3));
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_TRUE(test, terminates());
}

static void shutdown_gives_up_after_ten_seconds(struct kunit *test)
{
	ktime_t began;

	fail_births(1, INT_MAX);
	start_with(test, sized(1, 1, 4), 0);
	enqueue(test, 1, 1);
	call(2);
	began = ktime_get();
	ktpool_shutdown(fx->pool);
	KUNIT_ASSERT_EQ(test, ktpool_await_termination(fx->pool, ktpool_secs(40)), 0);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), began), 9900);
	KUNIT_EXPECT_EQ(test, job(1)->reason, BIRTH_ERROR);
	EXPECT_FUTURE(test, 2, CANCELLED, BIRTH_ERROR);
	KUNIT_EXPECT_STREQ(test, started(), "");
}

static void prestart_returns_with_workers_up(struct kunit *test)
{
	start_with(test, sized(3, 5, 1), KTPOOL_PRESTART);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->births), 3);
	KUNIT_EXPECT_TRUE(test, is_at(3, 0));
}

static void expect_creation_fails(struct kunit *test, unsigned int core, unsigned int flags)
{
	struct ktpool_config config = sized(core, 3, 1);
	struct ktpool *pool;

	config.flags = flags;
	config.ops = &birth_ops;
	pool = ktpool_create(&config, "kunit");
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool), BIRTH_ERROR);
	ktpool_destroy(pool);
	KUNIT_EXPECT_TRUE(test, workers_gone());
}

static void creation_fails_with_its_workers_error(struct kunit *test)
{
	for (int nth = 1; nth <= 3; nth++) {
		fail_births(nth, nth);
		expect_creation_fails(test, 3, KTPOOL_PRESTART);
	}
	fail_births(1, 1);
	expect_creation_fails(test, 0, KTPOOL_MEM_RECLAIM);
	KUNIT_EXPECT_STREQ(test, ktpool_name(start(test, ktpool_single())), "kunit");
}

static void nth_worker_fails_during_a_resize(struct kunit *test)
{
	for (int nth = 2; nth <= 4; nth++) {
		fail_births(nth, nth);
		start_with(test, sized(1, 4, 8), 0);
		for (int id = 1; id <= 5; id++)
			gate(id);
		enqueue(test, 1, 5);
		KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 4, 4), 0);
		AWAIT(test, is_at(4, 1) && stats()->active == 4);
		KUNIT_EXPECT_EQ(test, atomic_read(&fx->births) - atomic_read(&fx->deaths), 4);
		KUNIT_EXPECT_EQ(test, stats()->spawn_failures, 1);
		finish();
		stop(test);
	}
}

static void nth_worker_fails_during_a_shutdown(struct kunit *test)
{
	for (int nth = 1; nth <= 4; nth++) {
		fail_births(nth, nth);
		fx->births_gated = true;
		start_with(test, sized(4, 4, 8), 0);
		enqueue(test, 1, 6);
		AWAIT(test, atomic_read(&fx->attempts));
		ktpool_shutdown(fx->pool);
		open_births();
		op_destroy(NULL);
		KUNIT_EXPECT_TRUE(test, workers_gone());
		KUNIT_EXPECT_EQ(test, atomic_read(&fx->started.len), 6 * nth);
	}
}

static void shutdown_now_needs_no_worker(struct kunit *test)
{
	fail_births(1, INT_MAX);
	start_with(test, sized(2, 2, 4), 0);
	enqueue(test, 1, 3);
	AWAIT(test, stats()->spawn_failures);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 3);
	KUNIT_EXPECT_TRUE(test, terminates());
}

static long submit_while_killed(struct job *job)
{
	send_sig(SIGKILL, current, 1);
	return fatal_signal_pending(current) ? op_submit(job) : -ESRCH;
}

static void dying_submitter_still_gets_a_worker(struct kunit *test)
{
	start(test, ktpool_single());
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, submit_while_killed, 1)), 0);
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, stats()->spawn_failures, 0);
}

static void reclaim_pool_needs_no_new_thread(struct kunit *test)
{
	struct ktpool_config config = sized(4, 8, 4);
	struct job *jobs = more_jobs(test, 1000);

	config.policy = KTPOOL_BLOCK;
	fail_births(2, INT_MAX);
	start_with(test, config, KTPOOL_MEM_RECLAIM);
	for (int i = 0; i < 1000; i++)
		KUNIT_ASSERT_EQ(test, ktpool_execute(fx->pool, &jobs[i].timer.task, GFP_NOIO), 0);
	AWAIT(test, stats()->completed == 1000);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->births), 1);
}

static void idle_pool_stops_retrying(struct kunit *test)
{
	fail_births(2, INT_MAX);
	start_with(test, sized(2, 2, 1), 0);
	occupy(test, 1, 1);
	enqueue(test, 2, 2);
	finish();
	AWAIT(test, is_at(1, 0));

	fail_births(0, 0);
	occupy(test, 1, 2);
}

static void live_worker_does_not_yield_to_one_that_is_starting(struct kunit *test)
{
	struct ktpool_config config = sized(1, 2, KTPOOL_HANDOFF);

	config.keep_alive_ms = 5;
	start_with(test, config, KTPOOL_MEM_RECLAIM);
	occupy(test, 1, 1);
	fx->births_gated = true;
	enqueue(test, 2, 2);
	AWAIT(test, atomic_read(&fx->attempts) == 2);
	finish();
	msleep(50);
	KUNIT_ASSERT_EQ(test, atomic_read(&fx->deaths), 0);

	KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 1, 1), 0);
	linger();
	enqueue(test, 3, 3);
	AWAIT(test, runs(3));
	KUNIT_EXPECT_EQ(test, job(3)->pid, job(1)->pid);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(failures_only_delay_tasks),
	KUNIT_CASE(retries_back_off_and_go_on),
	EACH_LAYOUT(live_worker_takes_the_task_of_a_failed_one),
	KUNIT_CASE_SLOW(shutdown_gives_up_after_ten_seconds),
	KUNIT_CASE(prestart_returns_with_workers_up),
	KUNIT_CASE(creation_fails_with_its_workers_error),
	EACH_LAYOUT(nth_worker_fails_during_a_resize),
	EACH_LAYOUT(nth_worker_fails_during_a_shutdown),
	KUNIT_CASE(shutdown_now_needs_no_worker),
	KUNIT_CASE(dying_submitter_still_gets_a_worker),
	KUNIT_CASE(reclaim_pool_needs_no_new_thread),
	KUNIT_CASE_SLOW(idle_pool_stops_retrying),
	KUNIT_CASE(live_worker_does_not_yield_to_one_that_is_starting),
	{}
};

KTPOOL_SUITE(spawn, cases);
