// SPDX-License-Identifier: GPL-2.0
/* How far a stop request reaches: into batches, and into what a task runs as a caller. */
#include "fixture.h"

#define NR_CALLS 3

/* Where the batch goes, and how many of its calls have begun, and have been stopped. */
static struct ktpool *target;
static atomic_t begun, stopped;

static long call_until_stopped(void *unused)
{
	long result;

	atomic_inc(&begun);
	result = op_wait_for_stop(NULL);
	atomic_add(!!result, &stopped);
	return result;
}

static long invoke(bool all)
{
	typeof(ktpool_invoke_all) *how = all ? ktpool_invoke_all : ktpool_invoke_any;
	struct ktpool_call calls[NR_CALLS] = { [0 ... NR_CALLS - 1].fn = call_until_stopped };

	return how(target, calls, NR_CALLS, KTPOOL_FOREVER);
}

static long invoke_all(struct job *self)
{
	return invoke(true);
}

static long invoke_any(struct job *self)
{
	return invoke(false);
}

static long range_until_stopped(unsigned long from, unsigned long to, void *unused)
{
	call_until_stopped(NULL);
	return 0;
}

static long parallel_for(struct job *self)
{
	return ktpool_parallel_for(target, 0, 100, 1, range_until_stopped, NULL);
}

static const struct step_param batches[] = {
	{ "invoke_all", invoke_all },
	{ "invoke_any", invoke_any },
	{ "parallel_for", parallel_for },
};

KUNIT_ARRAY_PARAM_DESC(batch, batches, name);

/* Job @id will make the case's kind of batch on @pool. */
static void aim(struct kunit *test, int id, struct ktpool *pool)
{
	const struct step_param *batch = test->param_value;

	target = pool;
	atomic_set(&begun, 0);
	atomic_set(&stopped, 0);
	job(id)->body = batch->step;
}

static void expect_all_stopped(struct kunit *test, int id)
{
	AWAIT(test, runs(id));
	KUNIT_EXPECT_EQ(test, job(id)->result, -EINTR);
	KUNIT_EXPECT_EQ(test, atomic_read(&stopped), atomic_read(&begun));
}

/* Job 1 makes its batch on @pool, where @at_once calls can run. */
static void begin_batch(struct kunit *test, struct ktpool *pool, int at_once)
{
	aim(test, 1, pool);
	call(1);
	AWAIT(test, atomic_read(&begun) >= at_once);
}

static void cancel_ends_a_batch(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	begin_batch(test, start_other(test, ktpool_fixed(2)), min(num_online_cpus(), 2U));
	KUNIT_EXPECT_FALSE(test, ktpool_future_cancel(future(1), true));
	expect_all_stopped(test, 1);
}

static void shutdown_now_ends_a_batch(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	begin_batch(test, start_other(test, ktpool_fixed(2)), min(num_online_cpus(), 2U));
	ktpool_shutdown_now(fx->pool);
	expect_all_stopped(test, 1);
}

static void cancel_ends_a_batch_that_waits_for_room(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	begin_batch(test, start_other(test, sized(1, 1, KTPOOL_HANDOFF)), 1);
	ktpool_future_cancel(future(1), true);
	expect_all_stopped(test, 1);
}

static void cancel_ends_a_batch_that_makes_its_own_calls(struct kunit *test)
{
	begin_batch(test, start(test, ktpool_fixed(1)), 1);
	ktpool_future_cancel(future(1), true);
	expect_all_stopped(test, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&begun), 1);

	call(2);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
	KUNIT_EXPECT_FALSE(test, job(2)->stopped);
}

static void earlier_request_ends_a_batch(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	aim(test, 1, start_other(test, ktpool_fixed(2)));
	call_gated(test, 1);
	ktpool_future_cancel(future(1), true);
	release(1);
	expect_all_stopped(test, 1);
}

static void request_passes_through_nested_batches(struct kunit *test)
{
	start(test, ktpool_fixed(3));
	job(1)->body = op_invoke_next_two;
	aim(test, 2, start_other(test, ktpool_fixed(2)));
	call(1);
	AWAIT(test, atomic_read(&begun));
	ktpool_future_cancel(future(1), true);
	expect_all_stopped(test, 2);
	EXPECT_FUTURE(test, 1, FAILED, -EINTR);
}

static void request_ends_the_batch_of_a_caller_run_task(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	aim(test, 2, start_other(test, ktpool_fixed(2)));
	spawn(test, op_submit, 2);
	AWAIT(test, atomic_read(&begun));
	ktpool_shutdown_now(fx->pool);
	expect_all_stopped(test, 2);
}

/* Returns whether it was asked to stop itself. */
static long run_next_as_a_caller(struct job *self)
{
	return ktpool_execute(fx->other, task(self->id + 1), GFP_KERNEL) ?:
	       ktpool_should_stop() || signal_pending(current);
}

/* Job 1 runs job 2 for a pool that is full. */
static void begin_caller_run(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	start_other_full(test, (struct ktpool_config){ .policy = KTPOOL_CALLER_RUNS }, 9);
	job(1)->body = run_next_as_a_caller;
	job(2)->body = op_wait_for_stop;
	call(1);
	AWAIT(test, starts(2));
	KUNIT_EXPECT_EQ(test, job(2)->pid, job(1)->pid);
}

static void cancel_reaches_a_caller_run_task(struct kunit *test)
{
	begin_caller_run(test);
	ktpool_future_cancel(future(1), true);
	EXPECT_FUTURE(test, 1, SUCCEEDED, true);
	KUNIT_EXPECT_EQ(test, job(2)->result, -ECANCELED);
	KUNIT_EXPECT_FALSE(test, job(9)->interrupted);
}

static void shutdown_now_reaches_a_caller_run_task(struct kunit *test)
{
	begin_caller_run(test);
	ktpool_shutdown_now(fx->pool);
	EXPECT_FUTURE(test, 1, SUCCEEDED, true);
	KUNIT_EXPECT_EQ(test, job(2)->result, -ECANCELED);
}

static void request_for_a_caller_run_task_spares_its_caller(struct kunit *test)
{
	begin_caller_run(test);
	ktpool_shutdown_now(fx->other);
	EXPECT_FUTURE(test, 1, SUCCEEDED, false);
	KUNIT_EXPECT_EQ(test, job(2)->result, -ECANCELED);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(cancel_ends_a_batch, batch_gen_params),
	KUNIT_CASE_PARAM(shutdown_now_ends_a_batch, batch_gen_params),
	KUNIT_CASE_PARAM(cancel_ends_a_batch_that_waits_for_room, batch_gen_params),
	KUNIT_CASE_PARAM(cancel_ends_a_batch_that_makes_its_own_calls, batch_gen_params),
	KUNIT_CASE_PARAM(earlier_request_ends_a_batch, batch_gen_params),
	KUNIT_CASE_PARAM(request_passes_through_nested_batches, batch_gen_params),
	KUNIT_CASE_PARAM(request_ends_the_batch_of_a_caller_run_task, batch_gen_params),
	KUNIT_CASE(cancel_reaches_a_caller_run_task),
	KUNIT_CASE(shutdown_now_reaches_a_caller_run_task),
	KUNIT_CASE(request_for_a_caller_run_task_spares_its_caller),
	{}
};

KTPOOL_SUITE(stop, cases);
