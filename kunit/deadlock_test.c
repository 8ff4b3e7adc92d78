// SPDX-License-Identifier: GPL-2.0
/* A worker or a drop that waits for something in its own pool. */
#include "fixture.h"

static long join_next(struct job *self)
{
	return op_join(job(self->id + 1));
}

/* Futures 1 to @depth each return the result of the next. */
static void nest(int depth)
{
	for (int id = 1; id < depth; id++)
		job(id)->body = op_call_and_join_next;
	call(1);
}

static void waiting_workers_let_the_pool_grow(struct kunit *test)
{
	start(test, sized(1, 4, KTPOOL_UNBOUNDED));
	nest(4);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 4);
	KUNIT_EXPECT_EQ(test, stats()->largest_pool_size, 4);
}

static void future_that_cannot_start_is_cancelled(struct kunit *test)
{
	for (int max = 1; max <= 3; max += 2) {
		start(test, sized(1, max, KTPOOL_UNBOUNDED));
		nest(max + 1);
		EXPECT_FUTURE(test, 1, FAILED, -EDEADLK);
		EXPECT_FUTURE(test, max + 1, CANCELLED, -EDEADLK);
		KUNIT_EXPECT_EQ(test, starts(max + 1), 0);
	}
}

static void busy_sibling_is_no_deadlock(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 9, 9);
	nest(2);
	AWAIT(test, stats()->accepted == 3);
	linger();
	KUNIT_EXPECT_TRUE(test, is_pending(1));
	release(9);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2);
}

/* The waiter is alone for many surveys, and the worker that then comes has other work first. */
static void late_worker_is_no_deadlock(struct kunit *test)
{
	start_with(test, sized(1, 2, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
	fx->births_gated = true;
	job(1)->body = op_call_and_join_next;
	call_gated(test, 1);
	gate(9);
	enqueue(test, 9, 9);
	release(1);
	AWAIT(test, atomic_read(&fx->attempts) == 2);
	linger();
	open_births();
	AWAIT(test, starts(9));
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(1), ktpool_ms(300)), -ETIMEDOUT);
	release(9);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2);
}

static void one_victim_is_enough(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	job(1)->body = op_call_and_join_next;
	job(3)->body = op_call_and_join_next;
	call_gated(test, 1);
	call_gated(test, 3);
	release_all();
	AWAIT(test, !is_pending(1) && !is_pending(3));
	KUNIT_EXPECT_EQ(test, (op_join(job(1)) == -EDEADLK) + (op_join(job(3)) == -EDEADLK), 1);
	KUNIT_EXPECT_EQ(test, runs(2) + runs(4), 1);
}

static long wait_briefly(struct job *self)
{
	return ktpool_future_wait(call(self->id + 1), ktpool_ms(20));
}

static long wait_for_ever(struct job *self)
{
	return ktpool_future_wait(call(self->id + 1), KTPOOL_FOREVER);
}

static void only_a_wait_without_timeout_deadlocks(struct kunit *test)
{
	start(test, ktpool_single());
	job(1)->body = wait_briefly;
	call(1);
	EXPECT_FUTURE(test, 1, FAILED, -ETIMEDOUT);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);

	job(1)->body = wait_for_ever;
	call(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
	EXPECT_FUTURE(test, 2, CANCELLED, -EDEADLK);
}

static long wait_patiently(struct job *self)
{
	return ktpool_future_wait(call(self->id + 1), PATIENCE);
}

static void timed_wait_lets_the_pool_grow(struct kunit *test)
{
	start(test, sized(1, 2, KTPOOL_UNBOUNDED));
	job(1)->body = wait_patiently;
	call(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
}

static void wait_for_another_pool_or_a_promise_is_left_alone(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start(test, ktpool_fixed(2));
	gate(9);
	KUNIT_EXPECT_TRUE(test, ktpool_queue(other, task(9)));
	keep(2, ktpool_submit(other, job_call, job(2), GFP_KERNEL));
	promise(4);
	for (int id = 1; id <= 3; id += 2) {
		job(id)->body = join_next;
		call(id);
	}
	AWAIT(test, starts(1) && starts(3));
	linger();
	release(9);
	op_complete(job(4));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2);
	EXPECT_FUTURE(test, 3, SUCCEEDED, 4);
}

/* The wait is harmless when it begins, and only later becomes a deadlock. */
static void lowering_max_can_complete_a_deadlock(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 9, 9);
	nest(2);
	AWAIT(test, stats()->accepted == 3 && sleeps_in_body(1));
	KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 1, 1), 0);
	release(9);
	AWAIT(test, !is_pending(1));
	KUNIT_EXPECT_EQ(test, op_join(job(1)), runs(2) ? 2 : -EDEADLK);
}

static void awaited_stage_becomes_ready_behind_its_waiter(struct kunit *test)
{
	for (int max = 1; max <= 2; max++) {
		start(test, sized(1, max, KTPOOL_UNBOUNDED));
		promise(0);
		then(2, 0);
		job(1)->body = join_next;
		call(1);
		AWAIT(test, sleeps_in_body(1));
		op_complete(job(0));
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), max == 1 ? -EDEADLK : 2);
	}
}

static long join_delayed(struct job *self)
{
	keep(2, ktpool_submit_delayed(fx->pool, job_call, job(2), ktpool_ms(20), GFP_KERNEL));
	return op_join(job(2));
}

static void awaited_timer_falls_due_behind_its_waiter(struct kunit *test)
{
	for (int max = 1; max <= 2; max++) {
		start(test, sized(1, max, KTPOOL_UNBOUNDED));
		job(1)->body = join_delayed;
		call(1);
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), max == 1 ? -EDEADLK : 2);
	}
}

static void shut_down_pool_does_not_hang_on_a_waiter(struct kunit *test)
{
	start(test, sized(1, 2, KTPOOL_UNBOUNDED));
	job(1)->body = join_next;
	call_gated(test, 1);
	call(2);
	ktpool_shutdown(fx->pool);
	release(1);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_EQ(test, op_join(job(1)), runs(2) ? 2 : -EDEADLK);
}

static long wait_for_next(struct job *self)
{
	return ktpool_future_wait(future(self->id + 1), PATIENCE);
}

static long cancel_and_wait_for_next(struct job *self)
{
	ktpool_future_cancel(future(self->id + 1), true);
	return wait_for_next(self);
}

static void drop_may_join_a_future_that_is_dropped_after_it(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	job(2)->on_drop = cancel_and_wait_for_next;
	enqueue(test, 2, 2);
	call(3);
	finish();
	KUNIT_EXPECT_EQ(test, job(2)->result, 0);
	EXPECT_FUTURE(test, 3, CANCELLED, -EAGAIN);

	start_policy(test, 4, KTPOOL_ABORT);
	job(4)->on_drop = wait_for_next;
	for (int id = 2; id <= 4; id += 2) {
		enqueue(test, id, id);
		call(id + 1);
	}
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 3);
	KUNIT_EXPECT_EQ(test, job(2)->result, 0);
	KUNIT_EXPECT_EQ(test, job(4)->result, 0);
	EXPECT_FUTURE(test, 3, CANCELLED, -ECANCELED);
	EXPECT_FUTURE(test, 5, CANCELLED, -ESHUTDOWN);
}

static long flush_3_and_cancel_4(struct job *self)
{
	op_flush_task(job(3));
	return drops(3) + op_cancel_sync(job(4));
}

static void drop_may_wait_for_siblings_in_shutdown_now(struct kunit *test)
{
	start_policy(test, 4, KTPOOL_ABORT);
	job(2)->on_drop = flush_3_and_cancel_4;
	enqueue(test, 2, 5);
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_shutdown_now, 0)), 3);
	KUNIT_EXPECT_EQ(test, job(2)->result, 2);
	KUNIT_EXPECT_STREQ(test, dropped(), "2 3 5");
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(waiting_workers_let_the_pool_grow),
	EACH_LAYOUT(future_that_cannot_start_is_cancelled),
	EACH_LAYOUT(busy_sibling_is_no_deadlock),
	KUNIT_CASE(late_worker_is_no_deadlock),
	EACH_LAYOUT(one_victim_is_enough),
	KUNIT_CASE(only_a_wait_without_timeout_deadlocks),
	KUNIT_CASE(timed_wait_lets_the_pool_grow),
	KUNIT_CASE(wait_for_another_pool_or_a_promise_is_left_alone),
	KUNIT_CASE(lowering_max_can_complete_a_deadlock),
	KUNIT_CASE(awaited_stage_becomes_ready_behind_its_waiter),
	KUNIT_CASE(awaited_timer_falls_due_behind_its_waiter),
	KUNIT_CASE(shut_down_pool_does_not_hang_on_a_waiter),
	EACH_LAYOUT(drop_may_join_a_future_that_is_dropped_after_it),
	EACH_LAYOUT(drop_may_wait_for_siblings_in_shutdown_now),
	{}
};

KTPOOL_SUITE(deadlock, cases);
