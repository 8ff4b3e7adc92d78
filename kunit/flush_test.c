// SPDX-License-Identifier: GPL-2.0
/* Flushing and draining, and the waits that could never end. */
#include "fixture.h"

static void flush_waits_for_earlier_tasks_only(struct kunit *test)
{
	struct actor *first, *second;

	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	ktpool_flush(fx->pool);
	occupy(test, 1, 2);
	first = spawn_blocked(test, op_flush, 0);
	occupy(test, 3, 3);
	second = spawn_blocked(test, op_flush, 0);

	release(2);
	occupy(test, 4, 4);
	KUNIT_EXPECT_TRUE(test, is_blocked(first));
	release(1);
	outcome(test, first);
	KUNIT_EXPECT_TRUE(test, is_blocked(second));
	release(3);
	outcome(test, second);
}

static void later_task_does_not_end_a_flush(struct kunit *test)
{
	struct actor *flusher;

	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	occupy(test, 1, 1);
	flusher = spawn_blocked(test, op_flush, 0);
	enqueue(test, 2, 2);
	AWAIT(test, stats()->completed == 1);
	KUNIT_EXPECT_TRUE(test, is_blocked(flusher));
	release(1);
	outcome(test, flusher);
}

static void flush_waits_for_queued_tasks(struct kunit *test)
{
	struct actor *flusher;

	start_policy(test, 4, KTPOOL_ABORT);
	gate(2);
	enqueue(test, 2, 2);
	flusher = spawn_blocked(test, op_flush, 0);
	release(1);
	AWAIT(test, starts(2));
	KUNIT_EXPECT_TRUE(test, is_blocked(flusher));
	release(2);
	outcome(test, flusher);
}

static void cancel_ends_a_flush(struct kunit *test)
{
	struct actor *of_pool, *of_task, *drainer;

	fx->births_gated = true;
	start_with(test, sized(1, 1, 1), 0);
	enqueue(test, 1, 1);
	of_pool = spawn_blocked(test, op_flush, 0);
	of_task = spawn_blocked(test, op_flush_task, 1);
	drainer = spawn_blocked(test, op_drain, 0);
	KUNIT_EXPECT_TRUE(test, from_irq(op_cancel, 1));
	outcome(test, of_pool);
	outcome(test, of_task);
	outcome(test, drainer);
}

static void flushes_outrun_an_endless_chain(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	job(1)->body = op_submit;
	enqueue(test, 1, 1);
	outcome(test, spawn(test, op_flush, 0));
	outcome(test, spawn(test, op_flush_task, 1));
	KUNIT_EXPECT_GE(test, runs(1), 2);
}

static void drain_follows_a_chain(struct kunit *test)
{
	struct actor *drainer;

	start_policy(test, 4, KTPOOL_ABORT);
	job(1)->body = op_submit_next;
	job(2)->body = op_submit_next;
	gate(3);
	drainer = spawn_blocked(test, op_drain, 0);
	release(1);
	AWAIT(test, starts(3));
	KUNIT_EXPECT_TRUE(test, is_blocked(drainer));
	release(3);
	outcome(test, drainer);
	KUNIT_EXPECT_EQ(test, ktpool_state(fx->pool), KTPOOL_RUNNING);
	KUNIT_EXPECT_EQ(test, submit(4), 0);
}

static void flush_task_waits_for_both_runs_and_no_others(struct kunit *test)
{
	struct actor *flusher;

	start(test, sized(2, 2, 4));
	occupy(test, 1, 2);
	ktpool_flush_task(fx->pool, task(3));
	enqueue(test, 1, 1);
	flusher = spawn_blocked(test, op_flush_task, 1);
	pass_once(1);
	AWAIT(test, starts(1) == 2);
	enqueue(test, 1, 1);
	KUNIT_EXPECT_TRUE(test, is_blocked(flusher));
	pass_once(1);
	outcome(test, flusher);
	KUNIT_EXPECT_EQ(test, runs(1), 2);
}

static void cancelling_the_rerun_leaves_flush_task_waiting(struct kunit *test)
{
	struct actor *flusher;

	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 1, 1);
	flusher = spawn_blocked(test, op_flush_task, 1);
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(1)));
	KUNIT_EXPECT_TRUE(test, is_blocked(flusher));
	release(1);
	outcome(test, flusher);
}

/* Job 2 is all that is left in the pool, and @let_go ends it. */
static void expect_flushes_wait(struct kunit *test, void (*let_go)(int id))
{
	static const op_t flushes[] = { op_flush, op_drain, op_flush_task };
	struct actor *actors[ARRAY_SIZE(flushes)];

	for (int i = 0; i < ARRAY_SIZE(flushes); i++)
		actors[i] = spawn_blocked(test, flushes[i], 2);
	let_go(2);
	for (int i = 0; i < ARRAY_SIZE(flushes); i++)
		outcome(test, actors[i]);
}

static void flushes_wait_for_a_drop(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->drop_gated = true;
	enqueue(test, 2, 2);
	release(1);
	expect_flushes_wait(test, release_drop);
	KUNIT_EXPECT_EQ(test, drops(2), 1);
}

static void flushes_wait_for_a_caller_run(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	gate(2);
	spawn(test, op_submit, 2);
	AWAIT(test, starts(2));
	release(1);
	expect_flushes_wait(test, release);
}

static void flushes_ignore_a_timer_that_is_not_due(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), AN_HOUR), 0);
	outcome(test, spawn(test, op_flush, 0));
	outcome(test, spawn(test, op_drain, 0));
	outcome(test, spawn(test, op_flush_task, 1));
	KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(1)));
}

static long destroy_own_pool(struct job *job)
{
	ktpool_destroy(fx->pool);
	return 0;
}

static long await_own_pool(struct job *job)
{
	KUNIT_EXPECT_EQ(fx->test, ktpool_await_termination(fx->pool, KTPOOL_FOREVER), -ETIMEDOUT);
	return 0;
}

static const struct own_wait {
	const char *name;
	op_t op;
} own_waits[] = {
	{ "flush", op_flush },
	{ "drain", op_drain },
	{ "flush_task", op_flush_task },
	{ "cancel_sync", op_cancel_sync },
	{ "await_termination", await_own_pool },
	{ "destroy", destroy_own_pool },
};

KUNIT_ARRAY_PARAM_DESC(own_wait, own_waits, name);

static void wait_for_oneself_warns_and_returns(struct kunit *test)
{
	const struct own_wait *wait = test->param_value;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	job(1)->body = wait->op;
	job(2)->body = wait->op;

	expect_endless_wait();
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_submit, 2)), 0);
	expect_endless_wait();
	release(1);
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, ktpool_state(fx->pool), KTPOOL_RUNNING);
}

static void wait_from_a_drop_warns_and_returns(struct kunit *test)
{
	const struct own_wait *wait = test->param_value;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	job(2)->on_drop = wait->op;
	expect_endless_wait();
	enqueue(test, 2, 2);
	AWAIT(test, drops(2));
	KUNIT_EXPECT_EQ(test, ktpool_state(fx->pool), KTPOOL_RUNNING);
}

static void system_pool_cannot_be_waited_for_or_ended(struct kunit *test)
{
	expect_log("ktpool: system: .*flush");
	ktpool_flush(ktpool_system);
	expect_log("ktpool: system: .*drain");
	ktpool_drain(ktpool_system);
	expect_log("ktpool: system: .*shutdown");
	ktpool_shutdown(ktpool_system);
	expect_log("ktpool: system: .*shutdown_now");
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(ktpool_system), 0);
	expect_log("ktpool: system: .*await_termination");
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(ktpool_system, KTPOOL_FOREVER), -ETIMEDOUT);
	expect_log("ktpool: system: .*destroy");
	ktpool_destroy(ktpool_system);

	KUNIT_EXPECT_TRUE(test, ktpool_queue(ktpool_system, task(1)));
	ktpool_flush_task(ktpool_system, task(1));
	KUNIT_EXPECT_EQ(test, runs(1), 1);
}

static void task_may_flush_a_sibling_that_can_start(struct kunit *test)
{
	for (int workers = 2; workers >= 1; workers--) {
		start(test, ktpool_fixed(workers));
		job(1)->body = op_submit_and_flush_next;
		if (workers == 1)
			expect_endless_wait();
		enqueue(test, 1, 1);
		AWAIT(test, runs(1) && runs(2));
		KUNIT_EXPECT_EQ(test, job(1)->result, workers - 1);
		finish();
		reset_jobs();
	}
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(flush_waits_for_earlier_tasks_only),
	EACH_LAYOUT(later_task_does_not_end_a_flush),
	EACH_ORDER(flush_waits_for_queued_tasks),
	EACH_LAYOUT(cancel_ends_a_flush),
	EACH_LAYOUT(flushes_outrun_an_endless_chain),
	EACH_LAYOUT(drain_follows_a_chain),
	EACH_LAYOUT(flush_task_waits_for_both_runs_and_no_others),
	KUNIT_CASE(cancelling_the_rerun_leaves_flush_task_waiting),
	EACH_LAYOUT(flushes_wait_for_a_drop),
	EACH_LAYOUT(flushes_wait_for_a_caller_run),
	EACH_LAYOUT(flushes_ignore_a_timer_that_is_not_due),
	KUNIT_CASE_PARAM(wait_for_oneself_warns_and_returns, own_wait_gen_params),
	KUNIT_CASE_PARAM(wait_from_a_drop_warns_and_returns, own_wait_gen_params),
	KUNIT_CASE(system_pool_cannot_be_waited_for_or_ended),
	KUNIT_CASE(task_may_flush_a_sibling_that_can_start),
	{}
};

KTPOOL_SUITE(flush, cases);
