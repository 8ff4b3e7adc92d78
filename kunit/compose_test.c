// SPDX-License-Identifier: GPL-2.0
/* Promises, stages, all and any. */
#include <linux/sched/task_stack.h>

#include "fixture.h"

typedef struct ktpool_future *(*combine_t)(struct ktpool_future **, unsigned int, gfp_t);

/* Future @id combines futures 1 to @n. */
static struct ktpool_future *combine(int id, combine_t how, unsigned int n)
{
	struct ktpool_future *inputs[NR_JOBS];

	for (int i = 0; i < n; i++)
		inputs[i] = future(i + 1);
	return keep(id, how(inputs, n, GFP_KERNEL));
}

static void promises(int n)
{
	for (int id = 1; id <= n; id++)
		promise(id);
}

static void first_completion_wins(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	promise(2);
	KUNIT_EXPECT_TRUE(test, is_pending(2));
	KUNIT_EXPECT_TRUE(test, ktpool_future_complete(future(2), -EIO));
	KUNIT_EXPECT_FALSE(test, ktpool_future_complete(future(2), 5));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(2), true));
	EXPECT_FUTURE(test, 2, FAILED, -EIO);

	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(promise(3), false));
	KUNIT_EXPECT_FALSE(test, ktpool_future_complete(future(3), 5));
	EXPECT_FUTURE(test, 3, CANCELLED, -ECANCELED);

	expect_log("ktpool: .*promise");
	KUNIT_EXPECT_FALSE(test, ktpool_future_complete(call(4), 5));
	release(1);
	EXPECT_FUTURE(test, 4, SUCCEEDED, 4);
}

static void abandoned_promise_cancels_its_dependents(struct kunit *test)
{
	start(test, ktpool_single());
	promise(1);
	then(2, 1);
	handle(3, 1);
	combine(4, ktpool_future_all, 1);
	keep(1, NULL);
	EXPECT_FUTURE(test, 2, CANCELLED, -ECANCELED);
	EXPECT_FUTURE(test, 3, SUCCEEDED, 3);
	KUNIT_EXPECT_EQ(test, job(3)->input, -ECANCELED);
	KUNIT_EXPECT_EQ(test, op_join(job(4)), -ECANCELED);
	KUNIT_EXPECT_STREQ(test, started(), "3");
}

static long runs_on_other(struct job *job)
{
	return ktpool_current() == fx->other;
}

static void values_flow_through_stages(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start(test, sized(2, 2, 1));
	call_gated(test, 5);
	then(6, 5);
	handle(7, 6);
	job(8)->body = runs_on_other;
	keep(8, ktpool_future_then(future(7), other, job_stage, job(8), GFP_KERNEL));
	keep(6, NULL);
	linger();
	KUNIT_EXPECT_STREQ(test, started(), "5");

	release(5);
	EXPECT_FUTURE(test, 8, SUCCEEDED, true);
	for (int id = 6; id <= 8; id++)
		KUNIT_EXPECT_EQ(test, job(id)->input, id - 1);

	/* A stage on a finished future still runs on the pool. */
	then(9, 5);
	EXPECT_FUTURE(test, 9, SUCCEEDED, 9);
	KUNIT_EXPECT_EQ(test, job(9)->input, 5);
	KUNIT_EXPECT_NE(test, job(9)->pid, current->pid);
}

static void failure_skips_then_and_reaches_handle(struct kunit *test)
{
	start(test, ktpool_single());
	promise(1);
	then(2, 1);
	then(3, 2);
	handle(4, 3);
	then(5, 4);
	ktpool_future_complete(future(1), -EIO);
	EXPECT_FUTURE(test, 5, SUCCEEDED, 5);
	EXPECT_FUTURE(test, 3, FAILED, -EIO);
	KUNIT_EXPECT_EQ(test, job(4)->input, -EIO);
	then(6, 1);
	EXPECT_FUTURE(test, 6, FAILED, -EIO);
	KUNIT_EXPECT_STREQ(test, started(), "4 5");
}

static void cancelled_stage_is_not_done_before_its_input(struct kunit *test)
{
	start(test, ktpool_fixed(2));
	call_gated(test, 1);
	handle(2, 1);
	then(3, 2);
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(2), true));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(2), true));
	linger();
	KUNIT_EXPECT_TRUE(test, is_pending(2) && is_pending(3));
	release(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 1);
	EXPECT_FUTURE(test, 2, CANCELLED, -ECANCELED);
	EXPECT_FUTURE(test, 3, CANCELLED, -ECANCELED);
	KUNIT_EXPECT_STREQ(test, started(), "1");
	KUNIT_EXPECT_FALSE(test, job(1)->stopped);
}

static void ready_stage_is_never_rejected(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_ABORT);
	promise(0);
	for (int id = 2; id <= 6; id++)
		then(id, 0);
	op_complete(job(0));
	AWAIT(test, stats()->accepted == 6);
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(4), false));
	finish();
	for (int id = 2; id <= 6; id++)
		KUNIT_EXPECT_EQ(test, op_join(job(id)), id == 4 ? -ECANCELED : id);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
}

static void stage_that_is_ready_too_late_is_cancelled(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	call_gated(test, 1);
	then(2, 1);
	promise(3);
	handle(4, 3);
	ktpool_shutdown(fx->pool);
	release(1);
	EXPECT_FUTURE(test, 2, CANCELLED, -ESHUTDOWN);

	op_destroy(NULL);
	KUNIT_EXPECT_TRUE(test, is_pending(4));
	op_complete(job(3));
	EXPECT_FUTURE(test, 4, CANCELLED, -ESHUTDOWN);
	KUNIT_EXPECT_STREQ(test, started(), "1");
}

static void drain_follows_stages(struct kunit *test)
{
	start(test, sized(2, 2, 1));
	call_gated(test, 1);
	for (int id = 2; id < NR_JOBS; id++)
		then(id, id - 1);
	finish();
	KUNIT_EXPECT_EQ(test, runs(NR_JOBS - 1), 1);
}

/* Recursion through so many links would overrun any kernel stack. */
#define CHAIN_LEN 2000

static long add_one(long value, void *arg)
{
	unsigned long *frames = arg;

	frames[!!value] = (unsigned long)&frames - (unsigned long)task_stack_page(current);
	return value + 1;
}

static void chain(int id, int head, unsigned long *frames)
{
	keep(id, ktpool_future_get(future(head)));
	for (int i = 0; i < CHAIN_LEN; i++)
		keep(id, ktpool_future_then(future(id), fx->pool, add_one, frames, GFP_KERNEL));
}

static void long_chain_runs_in_constant_stack(struct kunit *test)
{
	unsigned long *frames = kunit_kcalloc(test, 2, sizeof(*frames), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, frames);
	start(test, ktpool_single());
	promise(0);
	chain(1, 0, frames);
	op_complete(job(0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, CHAIN_LEN);
	KUNIT_EXPECT_EQ(test, frames[0], frames[1]);
}

static void long_chain_fails_in_constant_stack(struct kunit *test)
{
	start(test, ktpool_single());
	promise(0);
	chain(1, 0, NULL);
	job(0)->result = -EIO;
	from_irq(op_complete, 0);
	EXPECT_FUTURE(test, 1, FAILED, -EIO);

	promise(0);
	chain(1, 0, NULL);
	keep(0, NULL);
	EXPECT_FUTURE(test, 1, CANCELLED, -ECANCELED);
}

static void long_chain_of_joins_needs_no_pool(struct kunit *test)
{
	keep(1, ktpool_future_get(promise(0)));
	for (int i = 0; i < CHAIN_LEN; i++)
		combine(1, i % 2 ? ktpool_future_all : ktpool_future_any, 1);
	op_complete(job(0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
}

static void all_waits_for_every_input(struct kunit *test)
{
	promises(4);
	op_complete(job(1));
	combine(9, ktpool_future_all, 4);
	ktpool_future_complete(future(3), -EIO);
	ktpool_future_complete(future(2), -ENXIO);
	linger();
	KUNIT_EXPECT_TRUE(test, is_pending(9));
	ktpool_future_complete(future(4), -EPERM);
	EXPECT_FUTURE(test, 9, FAILED, -ENXIO);

	combine(9, ktpool_future_all, 1);
	EXPECT_FUTURE(test, 9, SUCCEEDED, 0);
	combine(9, ktpool_future_all, 0);
	EXPECT_FUTURE(test, 9, SUCCEEDED, 0);
}

static void any_names_the_first_one_done(struct kunit *test)
{
	promises(3);
	combine(9, ktpool_future_any, 3);
	linger();
	KUNIT_EXPECT_TRUE(test, is_pending(9));
	ktpool_future_complete(future(2), -EIO);
	EXPECT_FUTURE(test, 9, SUCCEEDED, 1);
	KUNIT_EXPECT_TRUE(test, is_pending(1) && is_pending(3));

	combine(8, ktpool_future_any, 3);
	EXPECT_FUTURE(test, 8, SUCCEEDED, 1);
	keep(8, NULL);
	KUNIT_EXPECT_TRUE(test, op_complete(job(1)));
	EXPECT_FUTURE(test, 9, SUCCEEDED, 1);
}

static void one_input_may_appear_twice(struct kunit *test)
{
	keep(2, ktpool_future_get(promise(1)));
	combine(8, ktpool_future_all, 2);
	combine(9, ktpool_future_any, 2);
	op_complete(job(1));
	EXPECT_FUTURE(test, 8, SUCCEEDED, 0);
	EXPECT_FUTURE(test, 9, SUCCEEDED, 0);
}

static void cancelled_join_leaves_its_inputs_alone(struct kunit *test)
{
	promises(2);
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(combine(8, ktpool_future_all, 2), true));
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(combine(9, ktpool_future_any, 2), true));
	KUNIT_EXPECT_TRUE(test, op_complete(job(1)));
	EXPECT_FUTURE(test, 9, CANCELLED, -ECANCELED);
	KUNIT_EXPECT_TRUE(test, is_pending(8));
	KUNIT_EXPECT_TRUE(test, op_complete(job(2)));
	EXPECT_FUTURE(test, 8, CANCELLED, -ECANCELED);
}

static void expect_invalid(struct kunit *test, struct ktpool_future *made)
{
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(keep(9, made)), -EINVAL);
}

static void bad_composition_is_refused(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());
	struct ktpool_future *input = promise(1);

	expect_log("ktpool: .*(fn|function)");
	expect_invalid(test, ktpool_future_then(input, pool, NULL, NULL, GFP_KERNEL));
	expect_invalid(test, ktpool_future_handle(input, pool, NULL, NULL, GFP_KERNEL));
	expect_invalid(test, ktpool_future_then(input, NULL, job_stage, NULL, GFP_KERNEL));
	expect_invalid(test, ktpool_future_any(&input, 0, GFP_KERNEL));
	expect_invalid(test, ktpool_future_any(NULL, 1, GFP_KERNEL));
	expect_invalid(test, ktpool_future_all(NULL, 1, GFP_KERNEL));
	expect_invalid(test, ktpool_future_all(&input, 1U << 31, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, op_complete(job(1)));
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);
}

#define FAN_WIDTH 300

static long count_stage(long value, void *arg)
{
	return atomic_inc_return(&fx->count);
}

static void wide_fan_out_and_in(struct kunit *test)
{
	struct ktpool_future **stages = kunit_kcalloc(test, FAN_WIDTH, sizeof(*stages), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, stages);
	start(test, sized(2, 2, 1));
	promise(0);
	for (int i = 0; i < FAN_WIDTH; i++)
		stages[i] = ktpool_future_then(future(0), fx->pool, count_stage, NULL, GFP_KERNEL);
	keep(1, ktpool_future_all(stages, FAN_WIDTH, GFP_KERNEL));
	for (int i = 0; i < FAN_WIDTH; i++)
		ktpool_future_put(stages[i]);
	KUNIT_EXPECT_TRUE(test, from_irq(op_complete, 0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), FAN_WIDTH);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(first_completion_wins),
	KUNIT_CASE(abandoned_promise_cancels_its_dependents),
	EACH_LAYOUT(values_flow_through_stages),
	KUNIT_CASE(failure_skips_then_and_reaches_handle),
	KUNIT_CASE(cancelled_stage_is_not_done_before_its_input),
	EACH_ORDER(ready_stage_is_never_rejected),
	EACH_LAYOUT(stage_that_is_ready_too_late_is_cancelled),
	EACH_LAYOUT(drain_follows_stages),
	KUNIT_CASE_SLOW(long_chain_runs_in_constant_stack),
	KUNIT_CASE_SLOW(long_chain_fails_in_constant_stack),
	KUNIT_CASE_SLOW(long_chain_of_joins_needs_no_pool),
	KUNIT_CASE(all_waits_for_every_input),
	KUNIT_CASE(any_names_the_first_one_done),
	KUNIT_CASE(one_input_may_appear_twice),
	KUNIT_CASE(cancelled_join_leaves_its_inputs_alone),
	KUNIT_CASE(bad_composition_is_refused),
	KUNIT_CASE(wide_fan_out_and_in),
	{}
};

KTPOOL_SUITE(compose, cases);
