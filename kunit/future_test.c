// SPDX-License-Identifier: GPL-2.0
/* Futures: results, waits and cancels. A job's function returns the job's number. */
#include <linux/slab.h>

#include "fixture.h"

static void result_decides_the_state(struct kunit *test)
{
	static const long values[] = { 0, 1, LONG_MAX, LONG_MIN, -MAX_ERRNO - 1 };
	static const long errors[] = { -1, -MAX_ERRNO, -ECANCELED };

	start(test, sized(1, 1, 1));
	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		job(1)->result = values[i];
		call(1);
		EXPECT_FUTURE(test, 1, SUCCEEDED, values[i]);
	}
	for (int i = 0; i < ARRAY_SIZE(errors); i++) {
		job(1)->result = errors[i];
		call(1);
		EXPECT_FUTURE(test, 1, FAILED, errors[i]);
	}
}

static long wait_for_ever(struct job *job)
{
	return ktpool_future_wait(job->future, KTPOOL_FOREVER);
}

static void every_waiter_returns(struct kunit *test)
{
	struct actor *a, *b, *c;

	start(test, sized(1, 1, 1));
	call_gated(test, 7);
	a = spawn_blocked(test, op_join, 7);
	b = spawn_blocked(test, op_join, 7);
	c = spawn_blocked(test, wait_for_ever, 7);
	release(7);
	KUNIT_EXPECT_EQ(test, outcome(test, a), 7);
	KUNIT_EXPECT_EQ(test, outcome(test, b), 7);
	KUNIT_EXPECT_EQ(test, outcome(test, c), 0);
}

static void wait_times_out_and_cancels_nothing(struct kunit *test)
{
	ktime_t began;

	start_policy(test, 1, KTPOOL_ABORT);
	call(2);
	began = ktime_get();
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(2), ktpool_ms(30)), -ETIMEDOUT);
	KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), began), 30);
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(2), ktpool_ns(0)), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(2), ktpool_ns(S64_MIN)), -ETIMEDOUT);
	release(1);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(2), ktpool_ns(S64_MIN)), 0);
}

static void signal_ends_a_wait_but_not_a_join(struct kunit *test)
{
	struct actor *waiter, *joiner;

	promise(1);
	waiter = spawn_blocked(test, wait_for_ever, 1);
	joiner = spawn_blocked(test, op_join, 1);
	kill_actor(waiter);
	kill_actor(joiner);
	KUNIT_EXPECT_EQ(test, outcome(test, waiter), -EINTR);
	KUNIT_EXPECT_TRUE(test, is_blocked(joiner));
	op_complete(job(1));
	KUNIT_EXPECT_EQ(test, outcome(test, joiner), 1);
}

static long wait_for_promise(struct job *unused)
{
	return wait_for_ever(job(0));
}

static void stop_request_ends_a_wait(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	promise(0);
	job(1)->body = wait_for_promise;
	release(1);
	AWAIT(test, sleeps_in_body(1));
	ktpool_shutdown_now(fx->pool);
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, job(1)->result, -EINTR);
}

static void cancel_keeps_a_queued_future_from_starting(struct kunit *test)
{
	struct actor *joiner;

	start_policy(test, 1, KTPOOL_ABORT);
	call(2);
	joiner = spawn_blocked(test, op_join, 2);
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(2), true));
	KUNIT_EXPECT_FALSE(test, is_pending(2));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(2), true));
	KUNIT_EXPECT_EQ(test, outcome(test, joiner), -ECANCELED);
	EXPECT_FUTURE(test, 2, CANCELLED, -ECANCELED);

	enqueue(test, 3, 3);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 3");
	KUNIT_EXPECT_FALSE(test, job(1)->stopped);
	KUNIT_EXPECT_EQ(test, stats()->cancelled, 1);
}

static void cancel_only_asks_a_running_future_to_stop(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	call_gated(test, 1);
	gate(2);
	call(2);
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(1), false));
	linger();
	KUNIT_EXPECT_FALSE(test, job(1)->interrupted);
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(1), true));
	AWAIT(test, job(1)->interrupted);
	KUNIT_EXPECT_TRUE(test, is_pending(1));
	release(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 1);
	KUNIT_EXPECT_TRUE(test, job(1)->stopped);

	/* Neither that request nor a later one reaches the worker's next task. */
	AWAIT(test, starts(2));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(1), true));
	linger();
	finish();
	KUNIT_EXPECT_FALSE(test, job(2)->interrupted || job(2)->stopped);
}

static void put_does_not_cancel(struct kunit *test)
{
	start_policy(test, 2, KTPOOL_ABORT);
	call(2);
	call(3);
	keep(4, ktpool_future_get(future(3)));
	KUNIT_EXPECT_PTR_EQ(test, future(4), future(3));
	keep(2, NULL);
	keep(3, NULL);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2 3");
	EXPECT_FUTURE(test, 4, SUCCEEDED, 3);
}

static long op_call(struct job *job)
{
	return PTR_ERR_OR_ZERO(call(job->id));
}

/* Future 2 fills the queue, and future 3 meets the policy. */
static void overflow(struct kunit *test, enum ktpool_policy policy)
{
	release_all();
	start_policy(test, 1, policy);
	call(2);
	if (policy != KTPOOL_BLOCK)
		call(3);
}

static void every_policy_gives_a_future_its_result(struct kunit *test)
{
	struct actor *submitter;

	overflow(test, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(future(3)), -EAGAIN);

	overflow(test, KTPOOL_CALLER_RUNS);
	KUNIT_EXPECT_FALSE(test, is_pending(3));
	EXPECT_FUTURE(test, 3, SUCCEEDED, 3);
	KUNIT_EXPECT_EQ(test, job(3)->pid, current->pid);

	overflow(test, KTPOOL_DISCARD);
	EXPECT_FUTURE(test, 3, CANCELLED, -EAGAIN);
	KUNIT_EXPECT_TRUE(test, is_pending(2));

	overflow(test, KTPOOL_DISCARD_OLDEST);
	EXPECT_FUTURE(test, 2, CANCELLED, -EAGAIN);
	KUNIT_EXPECT_TRUE(test, is_pending(3));

	overflow(test, KTPOOL_BLOCK);
	submitter = spawn_blocked(test, op_call, 3);
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, submitter), 0);
	EXPECT_FUTURE(test, 3, SUCCEEDED, 3);
}

static struct ktpool_future *call_after(int id, struct ktpool_duration delay)
{
	return keep(id, ktpool_submit_delayed(fx->pool, job_call, job(id), delay, GFP_KERNEL));
}

static void delayed_future_is_a_timer(struct kunit *test)
{
	ktime_t due;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_ABORT);
	due = ktime_add_ms(ktime_get(), 20);
	call_after(2, ktpool_ms(20));
	call_after(3, KTPOOL_FOREVER);
	release(1);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
	KUNIT_EXPECT_GE(test, job(2)->started_at, due);
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 1);
	KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(3), false));
	EXPECT_FUTURE(test, 3, CANCELLED, -ECANCELED);
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 0);
}

static void shutdown_gives_every_future_a_result(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	call_gated(test, 1);
	call(2);
	call_after(3, AN_HOUR);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 2);
	KUNIT_EXPECT_FALSE(test, is_pending(2) || is_pending(3));
	EXPECT_FUTURE(test, 2, CANCELLED, -ESHUTDOWN);
	EXPECT_FUTURE(test, 3, CANCELLED, -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(call(4)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(call_after(4, AN_HOUR)), -ESHUTDOWN);
	KUNIT_EXPECT_TRUE(test, is_pending(1));
	release(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 1);
}

static void future_outlives_its_pool(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	call(1);
	call_after(2, AN_HOUR);
	op_destroy(NULL);
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(1), true));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(2), true));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 1);
	EXPECT_FUTURE(test, 2, CANCELLED, -ESHUTDOWN);
}

static void bad_submit_is_refused(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	expect_log("ktpool: .*(fn|function)");
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_submit(pool, NULL, NULL, GFP_KERNEL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_submit(NULL, job_call, NULL, GFP_KERNEL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_submit_delayed(pool, NULL, NULL, AN_HOUR, GFP_KERNEL)),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);
}

static void expect_passed_on(struct kunit *test, struct ktpool_future *bad, long error)
{
	struct ktpool_future *inputs[] = { promise(0), bad };

	keep(1, bad);
	KUNIT_EXPECT_EQ(test, ktpool_future_join(bad), error);
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(bad, KTPOOL_FOREVER), error);
	KUNIT_EXPECT_EQ(test, ktpool_future_state(bad), KTPOOL_FUTURE_FAILED);
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(bad, true));
	KUNIT_EXPECT_FALSE(test, ktpool_future_complete(bad, 0));
	KUNIT_EXPECT_PTR_EQ(test, ktpool_future_get(bad), bad);
	ktpool_future_put(bad);
	KUNIT_EXPECT_EQ(test, PTR_ERR(then(2, 1)), error);
	KUNIT_EXPECT_EQ(test, PTR_ERR(handle(2, 1)), error);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_future_all(inputs, 2, GFP_KERNEL)), error);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ktpool_future_any(inputs, 2, GFP_KERNEL)), error);
}

static void every_call_passes_an_error_on(struct kunit *test)
{
	start(test, ktpool_single());
	expect_passed_on(test, ERR_PTR(-EIO), -EIO);
	expect_passed_on(test, NULL, -EINVAL);
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);
}

#define NR_CLIENTS 3

static long submit_and_join(struct job *job)
{
	for (int i = 0; i < 100; i++) {
		long result = ktpool_future_join(call(job->id));

		if (result != job->id)
			return result;
	}
	return 0;
}

static void joined_worker_is_free_again(struct kunit *test)
{
	struct actor *clients[NR_CLIENTS];

	start_with(test, sized(NR_CLIENTS, NR_CLIENTS, KTPOOL_HANDOFF), KTPOOL_PRESTART);
	for (int id = 1; id < NR_CLIENTS; id++)
		clients[id] = spawn(test, submit_and_join, id);
	KUNIT_EXPECT_EQ(test, submit_and_join(job(0)), 0);
	for (int id = 1; id < NR_CLIENTS; id++)
		KUNIT_EXPECT_EQ(test, outcome(test, clients[id]), 0);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
}

/* Counts the futures that got its address. The pool is full, so it runs them itself. */
static void free_self_and_submit(struct ktpool_task *task)
{
	unsigned long address = (unsigned long)task;

	kfree(task);
	for (int i = 0; i < 2; i++) {
		if ((unsigned long)call(2) == address)
			atomic_inc(&fx->count);
		keep(2, NULL);
	}
	job_call(job(3));
}

static void future_at_the_address_of_a_running_task(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, KTPOOL_HANDOFF);
	struct ktpool_task *doomed;

	config.policy = KTPOOL_CALLER_RUNS;
	config.cpumask = cpumask_of(near_cpu());
	start(test, config);
	doomed = kmalloc(ksize(promise(0)), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, doomed);
	ktpool_task_init(doomed, free_self_and_submit, NULL);
	gate(3);
	KUNIT_EXPECT_EQ(test, ktpool_execute(fx->pool, doomed, GFP_KERNEL), 0);
	AWAIT(test, starts(3));
	if (!atomic_read(&fx->count))
		kunit_skip(test, "the allocator did not reuse the address");

	KUNIT_EXPECT_EQ(test, stats()->caller_ran, 2);
	KUNIT_EXPECT_EQ(test, stats()->active, 1);
	KUNIT_EXPECT_EQ(test, op_submit_atomic(job(4)), -EAGAIN);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(result_decides_the_state),
	KUNIT_CASE(every_waiter_returns),
	KUNIT_CASE(wait_times_out_and_cancels_nothing),
	KUNIT_CASE(signal_ends_a_wait_but_not_a_join),
	KUNIT_CASE(stop_request_ends_a_wait),
	EACH_ORDER(cancel_keeps_a_queued_future_from_starting),
	EACH_LAYOUT(cancel_only_asks_a_running_future_to_stop),
	KUNIT_CASE(put_does_not_cancel),
	EACH_LAYOUT(every_policy_gives_a_future_its_result),
	EACH_LAYOUT(delayed_future_is_a_timer),
	EACH_LAYOUT(shutdown_gives_every_future_a_result),
	EACH_LAYOUT(future_outlives_its_pool),
	KUNIT_CASE(bad_submit_is_refused),
	KUNIT_CASE(every_call_passes_an_error_on),
	EACH_LAYOUT(joined_worker_is_free_again),
	KUNIT_CASE(future_at_the_address_of_a_running_task),
	{}
};

KTPOOL_SUITE(future, cases);
