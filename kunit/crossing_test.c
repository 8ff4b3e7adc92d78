// SPDX-License-Identifier: GPL-2.0
/* Where features meet: each case mixes some that the other suites take one at a time. */
#include "machine.h"

static struct ktpool_config local(unsigned int core, unsigned int max, unsigned int capacity)
{
	struct ktpool_config config = sized(core, max, capacity);

	config.order = KTPOOL_LOCAL;
	return config;
}

/* Returns the one CPU that this thread may use, or -1. */
static long bound_to(struct job *unused)
{
	return current->nr_cpus_allowed == 1 ? (long)cpumask_first(current->cpus_ptr) : -1;
}

static long flush_timer_anywhere(struct job *job)
{
	ktpool_flush_timer(NULL, &job->timer);
	return 0;
}

static long cancel_anywhere(struct job *job)
{
	return ktpool_cancel(NULL, &job->timer.task);
}

static long execute_far(struct job *job)
{
	return ktpool_execute_on(fx->pool, far_cpu(), &job->timer.task, GFP_KERNEL);
}

static long join_next(struct job *job)
{
	return op_join(job + 1);
}

/* Given CPUs and timers */

static void running_series_moves_between_cpus(struct kunit *test)
{
	const int cpus[] = { far_cpu(), near_cpu(), -1, far_cpu(), -1, near_cpu() };

	need_two_cpus(test);
	start(test, ktpool_elastic());
	ktpool_timer_set_slack(timer(1), KTPOOL_COARSE);
	job(1)->body = bound_to;
	gate(1);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_at_fixed_rate(fx->pool, timer(1), ktpool_ms(0),
							    AN_HOUR), 0);
	AWAIT(test, starts(1));
	for (int i = 0; i < ARRAY_SIZE(cpus); i++) {
		int ret = cpus[i] < 0 ? ktpool_reschedule(fx->pool, timer(1), ktpool_ms(0)) :
			  ktpool_reschedule_on(fx->pool, cpus[i], timer(1), ktpool_ms(0));

		KUNIT_EXPECT_EQ(test, ret, KTPOOL_ALREADY_PENDING);
		pass_once(1);
		AWAIT(test, starts(1) == i + 2);
		KUNIT_EXPECT_EQ_MSG(test, job(1)->result, i ? cpus[i - 1] : -1, "run %d", i);
	}
}

static void flushes_let_go_of_a_due_timer_that_moves_away(struct kunit *test)
{
	struct actor *of_pool, *of_task;

	start(test, local(1, 1, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, far_cpu(), timer(2), ktpool_ms(0)), 0);
	of_pool = spawn_blocked(test, op_flush, 0);
	of_task = spawn_blocked(test, op_flush_task, 2);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule_on(fx->pool, near_cpu(), timer(2), AN_HOUR),
			KTPOOL_ALREADY_PENDING);
	release(1);
	outcome(test, of_task);
	outcome(test, of_pool);
	KUNIT_EXPECT_EQ(test, starts(2), 0);
}

/* The timer is due before the move and after it, so the flush still has a run to wait for. */
static void flushes_wait_for_a_due_timer_that_is_moved_to_now(struct kunit *test)
{
	struct actor *of_timer, *of_pool;

	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	gate(2);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(2), AN_HOUR), 0);
	of_timer = spawn_blocked(test, flush_timer_anywhere, 2);
	of_pool = spawn_blocked(test, op_flush, 0);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(fx->pool, timer(2), ktpool_ms(0)),
			KTPOOL_ALREADY_PENDING);
	release(1);
	AWAIT(test, starts(2));
	KUNIT_EXPECT_TRUE(test, is_blocked(of_timer));
	KUNIT_EXPECT_TRUE(test, is_blocked(of_pool));
}

static void deferrable_bound_timers_end_after_a_shutdown(struct kunit *test)
{
	need_two_cpus(test);
	start(test, ktpool_elastic());
	for (int id = 1; id <= 3; id++) {
		ktpool_timer_set_slack(timer(id), KTPOOL_FOREVER);
		job(id)->body = bound_to;
		KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, far_cpu(), timer(id),
							 id == 1 ? ktpool_ms(20) : AN_HOUR), 0);
	}
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule_on(fx->pool, near_cpu(), timer(2), AN_HOUR),
			KTPOOL_ALREADY_PENDING);
	outcome(test, spawn_on(test, near_cpu(), flush_timer_anywhere, 2));
	KUNIT_EXPECT_EQ(test, job(2)->result, near_cpu());
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, job(1)->result, far_cpu());
	KUNIT_EXPECT_TRUE(test, from_irq(cancel_anywhere, 3));
	KUNIT_EXPECT_TRUE(test, terminates());
}

static void bindings_outlast_an_unplug(struct kunit *test)
{
	int cpu = far_cpu();

	need_two_cpus(test);
	start(test, local(1, 1, KTPOOL_UNBOUNDED));
	for (int id = 2; id <= 7; id++)
		job(id)->body = bound_to;
	gate(1);
	KUNIT_ASSERT_EQ(test, execute_far(job(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_ASSERT_EQ(test, execute_far(job(2)), 0);
	ktpool_timer_set_slack(timer(3), KTPOOL_FOREVER);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(3), ktpool_ms(30)), 0);

	unplug_far_cpu(test);
	ktpool_timer_set_slack(timer(4), KTPOOL_FOREVER);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(4), ktpool_ms(1)), 0);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, cpu, timer(5), AN_HOUR), 0);
	KUNIT_ASSERT_EQ(test, ktpool_execute_on(fx->pool, cpu, task(6), GFP_KERNEL), 0);
	AWAIT(test, stats()->scheduled == 1);
	replug(test, cpu);

	release(1);
	ktpool_flush_timer(NULL, timer(5));
	enqueue(test, 7, 7);
	finish();
	for (int id = 2; id <= 6; id++)
		KUNIT_EXPECT_EQ_MSG(test, job(id)->result, cpu, "job %d", id);
	KUNIT_EXPECT_EQ(test, job(7)->result, -1);
}

static long flush_next_timer(struct job *job)
{
	return flush_timer_anywhere(job + 1) ?: runs(job->id + 1);
}

static void bound_worker_grows_the_pool_for_timers_on_other_cpus(struct kunit *test)
{
	start(test, local(1, 4, KTPOOL_UNBOUNDED));
	for (int id = 2; id <= 4; id++) {
		ktpool_timer_set_slack(timer(id), KTPOOL_FOREVER);
		KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, id % 2 ? far_cpu() : near_cpu(),
							 timer(id), AN_HOUR), 0);
		job(id - 1)->body = flush_next_timer;
	}
	KUNIT_ASSERT_EQ(test, execute_far(job(1)), 0);
	AWAIT(test, runs(1));
	for (int id = 1; id <= 3; id++)
		KUNIT_EXPECT_EQ_MSG(test, job(id)->result, 1, "job %d", id);
}

/* Nested waits */

static void shrinking_under_a_join_leaves_no_deadlock(struct kunit *test)
{
	long result;

	start_with(test, sized(2, 2, KTPOOL_UNBOUNDED), 0);
	job(1)->body = join_next;
	call_gated(test, 1);
	occupy(test, 5, 5);
	call(3);
	then(2, 3);
	release(1);
	AWAIT(test, workers_asleep());
	KUNIT_ASSERT_EQ(test, ktpool_resize(fx->pool, 1, 1), 0);
	release(5);
	AWAIT(test, !is_pending(1));
	result = op_join(job(1));
	KUNIT_EXPECT_TRUE_MSG(test, result == 2 || result == -EDEADLK, "%ld", result);
}

/* The worker already sleeps when the future that it needs, by way of another pool, is due. */
static void join_needs_a_future_that_is_due_later(struct kunit *test)
{
	start_other(test, ktpool_elastic());
	for (int max = 1; max <= 2; max++) {
		struct ktpool_future *inputs[2];

		start_with(test, sized(1, max, KTPOOL_UNBOUNDED), 0);
		reset_jobs();
		job(1)->body = join_next;
		call_gated(test, 1);
		keep(3, ktpool_submit_delayed(fx->pool, job_call, job(3), ktpool_ms(20),
					      GFP_KERNEL));
		keep(4, ktpool_future_then(future(3), fx->other, job_stage, job(4), GFP_KERNEL));
		inputs[0] = then(5, 4);
		inputs[1] = keep(6, ktpool_future_any(inputs, 1, GFP_KERNEL));
		keep(2, ktpool_future_all(inputs, 2, GFP_KERNEL));
		release(1);
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), max == 1 ? -EDEADLK : 0);
	}
}

static void join_needs_the_input_of_a_cancelled_stage(struct kunit *test)
{
	for (int shut = 0; shut <= 1; shut++) {
		start(test, sized(1, 2, KTPOOL_UNBOUNDED));
		reset_jobs();
		job(1)->body = join_next;
		call_gated(test, 1);
		call(3);
		then(4, 3);
		handle(2, 4);
		KUNIT_EXPECT_TRUE(test, ktpool_future_cancel(future(4), true));
		keep(4, NULL);
		if (shut)
			ktpool_shutdown(fx->pool);
		release(1);
		AWAIT(test, !is_pending(1));
		KUNIT_EXPECT_EQ(test, op_join(job(1)), shut ? -ESHUTDOWN : 2);
		KUNIT_EXPECT_EQ(test, runs(3), 1);
		KUNIT_EXPECT_EQ(test, starts(4), 0);
	}
}

static long invoke_next_briefly(struct job *job)
{
	struct ktpool_call call = { job_call, job + 1 };

	return ktpool_invoke_all(fx->pool, &call, 1, ktpool_ms(30));
}

/* With so few workers, some of the nested calls are made by their callers. */
static void timeout_stops_nested_batches(struct kunit *test)
{
	for (int max = 1; max <= 2; max++) {
		start_with(test, sized(max, max, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
		reset_jobs();
		job(2)->body = op_invoke_next_two;
		job(3)->body = op_wait_for_stop;
		job(4)->body = op_wait_for_stop;
		KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, invoke_next_briefly, 1)),
				-ETIMEDOUT);
		for (int id = 2; id <= 4; id++)
			KUNIT_EXPECT_EQ(test, starts(id), runs(id));
		call(5);
		EXPECT_FUTURE(test, 5, SUCCEEDED, 5);
		KUNIT_EXPECT_FALSE(test, job(5)->stopped);
	}
}

/* Like a wait for a device that never answers, except that it gives up in the end. */
static long await_next(struct job *job)
{
	return ktpool_future_wait(job[1].future, ktpool_ms(PROMPT_MS));
}

/* With one worker, the batch's owner makes the call itself. */
static void timeout_ends_the_sleep_of_a_call_on_any_worker(struct kunit *test)
{
	for (int max = 2; max >= 1; max--) {
		start_with(test, sized(max, max, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
		reset_jobs();
		promise(3);
		job(1)->body = invoke_next_briefly;
		job(2)->body = await_next;
		call(1);
		EXPECT_FUTURE(test, 1, FAILED, -ETIMEDOUT);
		if (starts(2))
			KUNIT_EXPECT_EQ_MSG(test, job(2)->result, -EINTR, "%d workers", max);
	}
}

/* Job 1 needs futures that no worker is left for, and job 3 needs job 1. */
static void deadlock_over_many_futures_is_broken_promptly(struct kunit *test)
{
	struct ktpool_future *inputs[16];

	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	job(1)->body = join_next;
	job(3)->body = join_next;
	call_gated(test, 1);
	call_gated(test, 3);
	for (int i = 0; i < ARRAY_SIZE(inputs); i++)
		inputs[i] = call(5 + i);
	keep(2, ktpool_future_all(inputs, ARRAY_SIZE(inputs), GFP_KERNEL));
	keep(4, ktpool_future_get(future(1)));
	release_all();
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(3), ktpool_ms(2 * PROMPT_MS)), 0);
}

/* A batch "does not use the pool's policy", whoever else submits. */
static void batch_is_not_evicted_by_other_submits(struct kunit *test)
{
	struct actor *batch;

	start_policy(test, 2, KTPOOL_DISCARD_OLDEST);
	batch = spawn(test, op_invoke_next_two, 2);
	AWAIT(test, stats()->queued == 2);
	submit(5);
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, batch), 3 + 4);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(running_series_moves_between_cpus),
	KUNIT_CASE(flushes_let_go_of_a_due_timer_that_moves_away),
	KUNIT_CASE(flushes_wait_for_a_due_timer_that_is_moved_to_now),
	KUNIT_CASE(deferrable_bound_timers_end_after_a_shutdown),
	KUNIT_CASE(bindings_outlast_an_unplug),
	KUNIT_CASE(bound_worker_grows_the_pool_for_timers_on_other_cpus),
	KUNIT_CASE(shrinking_under_a_join_leaves_no_deadlock),
	KUNIT_CASE(join_needs_a_future_that_is_due_later),
	KUNIT_CASE(join_needs_the_input_of_a_cancelled_stage),
	KUNIT_CASE(timeout_stops_nested_batches),
	KUNIT_CASE(timeout_ends_the_sleep_of_a_call_on_any_worker),
	KUNIT_CASE(deadlock_over_many_futures_is_broken_promptly),
	KUNIT_CASE(batch_is_not_evicted_by_other_submits),
	{}
};

KTPOOL_SUITE(crossing, cases);
