// SPDX-License-Identifier: GPL-2.0
/*
 * The five admission steps. Where a case names a pool as core/max/capacity, its
 * figures are those of Java's ThreadPoolExecutor.
 */
#include "fixture.h"

/* Takes a 2/4/2 pool to its limit. */
static void fill_2_4_2(struct kunit *test)
{
	static const unsigned int size[] = { 1, 2, 2, 2, 3, 4 }, queued[] = { 0, 0, 1, 2, 2, 2 };

	for (int id = 1; id <= 6; id++) {
		gate(id);
		enqueue(test, id, id);
		KUNIT_EXPECT_EQ(test, stats()->pool_size, size[id - 1]);
		AWAIT(test, is_at(size[id - 1], queued[id - 1]));
		if (!fx->births_gated)
			AWAIT(test, atomic_read(&fx->started.len) == size[id - 1]);
	}
	KUNIT_EXPECT_EQ(test, submit(7), -EAGAIN);
}

/* The tasks that started workers go ahead of the queue, except by priority. */
static void expect_overtaking(struct kunit *test)
{
	bool overtake = fx->order != KTPOOL_PRIORITY;

	AWAIT(test, atomic_read(&fx->started.len) == 4 && stats()->active == 4);
	AWAIT(test, starts(1) && starts(2));
	AWAIT(test, overtake ? starts(5) && starts(6) : starts(3) && starts(4));
	finish();
	KUNIT_EXPECT_EQ(test, stats()->accepted, 6);
	KUNIT_EXPECT_EQ(test, stats()->completed, 6);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 1);
	KUNIT_EXPECT_EQ(test, stats()->largest_pool_size, 4);
	KUNIT_EXPECT_EQ(test, stats()->active, 0);
}

static void core_then_queue_then_max(struct kunit *test)
{
	start(test, sized(2, 4, 2));
	fill_2_4_2(test);
	expect_overtaking(test);
}

static void workers_count_before_they_exist(struct kunit *test)
{
	fx->births_gated = true;
	start_with(test, sized(2, 4, 2), 0);
	fill_2_4_2(test);
	KUNIT_EXPECT_STREQ(test, started(), "");
	open_births();
	expect_overtaking(test);
}

/* 5/150/150 */
static void large_pool_overflows_into_the_caller(struct kunit *test)
{
	struct ktpool_config config = sized(5, 150, 150);
	struct job *jobs = more_jobs(test, 300);

	config.policy = KTPOOL_CALLER_RUNS;
	start(test, config);
	for (int n = 1; n <= 300; n++) {
		jobs[n - 1].permits = 0;
		KUNIT_ASSERT_EQ(test, op_submit(&jobs[n - 1]), 0);
		AWAIT(test, is_at(n <= 155 ? min(n, 5) : n - 150, clamp(n - 5, 0, 150)));
	}
	AWAIT(test, stats()->active == 150);
	enqueue(test, 1, 1);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_EQ(test, job(1)->pid, current->pid);
}

/* 0/4/unbounded */
static void unbounded_queue_never_grows_the_pool(struct kunit *test)
{
	start(test, sized(0, 4, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	enqueue(test, 2, 5);
	linger();
	KUNIT_EXPECT_TRUE(test, is_at(1, 4));
	finish();
	KUNIT_EXPECT_STREQ(test, started(), fx->order == KTPOOL_LIFO ? "1 5 4 3 2" : "1 2 3 4 5");
	KUNIT_EXPECT_EQ(test, job(5)->pid, job(1)->pid);
}

/* 3/3/unbounded */
static void core_fills_although_workers_are_idle(struct kunit *test)
{
	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	for (int id = 1; id <= 4; id++) {
		enqueue(test, id, id);
		finish();
		KUNIT_EXPECT_EQ(test, stats()->pool_size, min(id, 3));
	}
}

static void cached_pool_reuses_before_it_grows(struct kunit *test)
{
	struct ktpool_config config = ktpool_cached();

	config.order = fx->order;
	start(test, config);
	for (int id = 1; id <= 5; id++) {
		enqueue(test, id, id);
		finish();
		KUNIT_EXPECT_TRUE(test, is_at(1, 0));
	}
	occupy(test, 6, 8);
	linger();
	KUNIT_EXPECT_TRUE(test, is_at(3, 0));
}

static void handoff_takes_only_what_a_worker_can(struct kunit *test)
{
	start(test, sized(0, 2, KTPOOL_HANDOFF));
	enqueue(test, 1, 1);
	finish();
	occupy(test, 2, 2);
	KUNIT_EXPECT_TRUE(test, is_at(1, 0));
	occupy(test, 3, 3);
	KUNIT_EXPECT_TRUE(test, is_at(2, 0));
	KUNIT_EXPECT_EQ(test, submit(4), -EAGAIN);

	release(2);
	ktpool_flush_task(fx->pool, task(2));
	occupy(test, 4, 4);
}

static void eager_pool_grows_one_worker_at_a_time(struct kunit *test)
{
	fx->births_gated = true;
	start_with(test, sized(0, 4, 8), KTPOOL_EAGER);
	for (int id = 1; id <= 6; id++)
		gate(id);
	enqueue(test, 1, 6);
	AWAIT(test, atomic_read(&fx->attempts));
	linger();
	KUNIT_EXPECT_EQ(test, stats()->pool_size, 1);

	open_births();
	AWAIT(test, is_at(4, 2) && stats()->active == 4);
}

static void first_task_is_not_bound_to_its_worker(struct kunit *test)
{
	start_with(test, sized(3, 3, 1), 0);
	occupy(test, 1, 1);
	fx->births_gated = true;
	enqueue(test, 2, 3);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(2)));

	release(1);
	AWAIT(test, runs(3));
	KUNIT_EXPECT_EQ(test, job(3)->pid, job(1)->pid);
	KUNIT_EXPECT_STREQ(test, started(), "1 3");
}

static void ordered_pool_lets_nothing_overtake(struct kunit *test)
{
	fx->births_gated = true;
	start_with(test, sized(0, 1, 3), KTPOOL_ORDERED);
	enqueue(test, 1, 4);
	KUNIT_EXPECT_EQ(test, submit(5), -EAGAIN);
	open_births();
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3 4");
}

static void execute_many_stops_at_the_first_refusal(struct kunit *test)
{
	struct ktpool_task *tasks[] = { task(2), task(2), task(3), task(4), task(5), task(6) };
	struct ktpool *pool = start_policy(test, 3, KTPOOL_ABORT);

	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks, 0, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks, 6, GFP_KERNEL), 4);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks + 4, 2, GFP_KERNEL), -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 2);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), fx->order == KTPOOL_LIFO ? "1 4 3 2" : "1 2 3 4");

	ktpool_shutdown(pool);
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(pool, tasks, 6, GFP_KERNEL), -ESHUTDOWN);
}

static void execute_many_reaches_every_worker(struct kunit *test)
{
	struct ktpool_task **tasks = kunit_kcalloc(test, 200, sizeof(*tasks), GFP_KERNEL);
	struct job *jobs = more_jobs(test, 200);

	KUNIT_ASSERT_NOT_NULL(test, tasks);
	for (int i = 0; i < 200; i++) {
		jobs[i].permits = 0;
		tasks[i] = &jobs[i].timer.task;
	}
	start_with(test, sized(3, 4, 196), KTPOOL_PRESTART);
	AWAIT(test, workers_asleep());
	KUNIT_EXPECT_EQ(test, ktpool_execute_many(fx->pool, tasks, 200, GFP_KERNEL), 200);
	AWAIT(test, is_at(4, 196) && stats()->active == 4);
}

static void queue_answers_like_queue_work(struct kunit *test)
{
	struct ktpool *pool = start_policy(test, 1, KTPOOL_BLOCK);

	KUNIT_EXPECT_TRUE(test, ktpool_queue(pool, task(2)));
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, task(2)));
	expect_log("ktpool: kunit: .*ktpool_queue");
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, task(3)));
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, task(3)));
	finish();
	ktpool_shutdown(pool);
	KUNIT_EXPECT_FALSE(test, ktpool_queue(pool, task(3)));
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
}

static struct kunit_case cases[] = {
	EACH_ORDER(core_then_queue_then_max),
	EACH_ORDER(workers_count_before_they_exist),
	KUNIT_CASE_SLOW(large_pool_overflows_into_the_caller),
	EACH_ORDER(unbounded_queue_never_grows_the_pool),
	EACH_LAYOUT(core_fills_although_workers_are_idle),
	EACH_LAYOUT(cached_pool_reuses_before_it_grows),
	EACH_LAYOUT(handoff_takes_only_what_a_worker_can),
	EACH_LAYOUT(eager_pool_grows_one_worker_at_a_time),
	EACH_ORDER(first_task_is_not_bound_to_its_worker),
	KUNIT_CASE(ordered_pool_lets_nothing_overtake),
	EACH_ORDER(execute_many_stops_at_the_first_refusal),
	EACH_LAYOUT(execute_many_reaches_every_worker),
	KUNIT_CASE(queue_answers_like_queue_work),
	{}
};

KTPOOL_SUITE(admission, cases);
