// SPDX-License-Identifier: GPL-2.0
/* Which waiting task starts next. */
#include <linux/prandom.h>

#include "fixture.h"

static void enqueue_ranked(struct kunit *test, int id, int priority)
{
	ktpool_task_set_priority(task(id), priority);
	enqueue(test, id, id);
}

static void start_priority(struct kunit *test, unsigned int capacity, enum ktpool_policy policy)
{
	fx->order = KTPOOL_PRIORITY;
	start_policy(test, capacity, policy);
}

static void order_holds_through_cancels(struct kunit *test)
{
	static const int priority[] = { 0, INT_MIN, 5, INT_MAX, 5, 0, 9, -1, 5, 0 };
	static const char * const want[] = {
		[KTPOOL_FIFO] = "1 3 5 6 7 9 10 4",
		[KTPOOL_LIFO] = "1 4 10 9 7 6 5 3",
		[KTPOOL_PRIORITY] = "1 5 6 10 4 7 9 3",
		[KTPOOL_LOCAL] = "1 3 5 6 7 9 10 4",
	};
	struct ktpool *pool = start_policy(test, KTPOOL_UNBOUNDED, KTPOOL_ABORT);

	for (int id = 2; id <= 11; id++)
		enqueue_ranked(test, id, priority[id - 2]);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(pool, task(2)));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(pool, task(8)));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(pool, task(11)));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(pool, task(4)));
	enqueue(test, 4, 4);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), want[fx->order]);
}

static void deep_priority_queue_is_a_stable_sort(struct kunit *test)
{
	struct job *jobs = more_jobs(test, 500);
	struct rnd_state rnd;
	int place = 0;

	prandom_seed_state(&rnd, 1);
	start_priority(test, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	for (int i = 0; i < 500; i++) {
		jobs[i].input = prandom_u32_state(&rnd) % 40;
		jobs[i].body = op_take_a_number;
		ktpool_task_set_priority(&jobs[i].timer.task, jobs[i].input - 20);
		KUNIT_ASSERT_EQ(test, op_submit(&jobs[i]), 0);
	}
	for (int i = 0; i < 500; i += 3)
		KUNIT_ASSERT_TRUE(test, op_cancel(&jobs[i]));
	finish();

	for (int rank = 39; rank >= 0; rank--)
		for (int i = 0; i < 500; i++)
			if (i % 3 && jobs[i].input == rank)
				KUNIT_ASSERT_EQ(test, jobs[i].result, ++place);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), place);
}

static void priority_is_fixed_while_pending(struct kunit *test)
{
	start_priority(test, 2, KTPOOL_ABORT);
	enqueue(test, 2, 3);
	expect_log("ktpool: .*priority");
	ktpool_task_set_priority(task(3), 1);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3");
}

static void eviction_goes_by_age_not_priority(struct kunit *test)
{
	start_priority(test, 3, KTPOOL_DISCARD_OLDEST);
	enqueue_ranked(test, 2, 5);
	enqueue_ranked(test, 3, 9);
	enqueue_ranked(test, 4, 1);
	enqueue_ranked(test, 5, 1);
	enqueue_ranked(test, 6, 3);
	finish();
	KUNIT_EXPECT_STREQ(test, dropped(), "2 3");
	KUNIT_EXPECT_STREQ(test, started(), "1 6 4 5");
}

static void eviction_looks_at_the_64_lowest_priorities(struct kunit *test)
{
	struct job *jobs = more_jobs(test, 70);

	start_priority(test, 70, KTPOOL_DISCARD_OLDEST);
	for (int i = 0; i < 70; i++) {
		ktpool_task_set_priority(&jobs[i].timer.task, -i);
		KUNIT_ASSERT_EQ(test, op_submit(&jobs[i]), 0);
	}
	enqueue_ranked(test, 2, 1);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->dropped, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&jobs[70 - 64].drops), 1);
}

static void due_timer_joins_the_queue(struct kunit *test)
{
	static const char * const want[] = {
		[KTPOOL_FIFO] = "1 2 3 4 5",
		[KTPOOL_LIFO] = "1 3 5 4 2",
		[KTPOOL_PRIORITY] = "1 5 3 2 4",
		[KTPOOL_LOCAL] = "1 2 3 4 5",
	};
	struct ktpool *pool = start_policy(test, KTPOOL_UNBOUNDED, KTPOOL_ABORT);

	enqueue(test, 2, 2);
	ktpool_task_set_priority(&timer(3)->task, 1);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, timer(3), ktpool_ms(1)), 0);
	AWAIT(test, !stats()->scheduled);
	enqueue(test, 4, 4);
	enqueue_ranked(test, 5, 2);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), want[fx->order]);
}

static struct kunit_case cases[] = {
	EACH_ORDER(order_holds_through_cancels),
	KUNIT_CASE(deep_priority_queue_is_a_stable_sort),
	KUNIT_CASE(priority_is_fixed_while_pending),
	KUNIT_CASE(eviction_goes_by_age_not_priority),
	KUNIT_CASE(eviction_looks_at_the_64_lowest_priorities),
	EACH_ORDER(due_timer_joins_the_queue),
	{}
};

KTPOOL_SUITE(order, cases);
