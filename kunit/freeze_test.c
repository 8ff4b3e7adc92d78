// SPDX-License-Identifier: GPL-2.0
/* A frozen pool holds back every task but those that something in the suspend's way needs. */
#include <linux/freezer.h>
#include <linux/suspend.h>

#include "suspend.h"

/* A job that nobody waits for, and that is queued ahead of those that somebody does. */
#define BYSTANDER 20

static void start_freezable(struct kunit *test, unsigned int max, unsigned int capacity,
			    enum ktpool_policy policy)
{
	struct ktpool_config config = sized(1, max, capacity);

	config.policy = policy;
	start_with(test, config, KTPOOL_FREEZABLE);
}

static void resume_and_expect_bystander(struct kunit *test)
{
	linger();
	KUNIT_EXPECT_EQ(test, starts(BYSTANDER), 0);
	resume(test);
	AWAIT(test, runs(BYSTANDER));
}

/* Each of these makes the next job ready, waits for it, and returns something positive. */

static long join_a_stage(struct job *self)
{
	call(self->id + 1);
	return ktpool_future_join(then(self->id + 2, self->id + 1));
}

static long join_an_all(struct job *self)
{
	call(self->id + 1);
	keep(self->id + 2, ktpool_future_all(&self[1].future, 1, GFP_KERNEL));
	return op_join(self + 2) ?: 1;
}

static long join_a_delayed_future(struct job *self)
{
	keep(self->id + 1,
	     ktpool_submit_delayed(fx->pool, job_call, self + 1, ktpool_ms(5), GFP_KERNEL));
	return op_join(self + 1);
}

static long join_a_task_that_joins(struct job *self)
{
	self[1].body = op_call_and_join_next;
	return op_call_and_join_next(self);
}

static long wait_with_a_timeout(struct job *self)
{
	return ktpool_future_wait(call(self->id + 1), AN_HOUR) ?: 1;
}

static long flush_a_timer(struct job *self)
{
	ktpool_schedule(fx->pool, timer(self->id + 1), AN_HOUR);
	ktpool_flush_timer(fx->pool, timer(self->id + 1));
	return runs(self->id + 1);
}

static long run_job(unsigned long from, unsigned long to, void *job)
{
	job_call(job);
	return 0;
}

static long split_a_range(struct job *self)
{
	return ktpool_parallel_for(fx->pool, 0, 1, 1, run_job, self + 1) ?: 1;
}

static const struct step_param waits[] = {
	{ "join", op_call_and_join_next },
	{ "join of a stage", join_a_stage },
	{ "join of an all", join_an_all },
	{ "join of a delayed future", join_a_delayed_future },
	{ "join of a task that joins", join_a_task_that_joins },
	{ "timed wait", wait_with_a_timeout },
	{ "flush_task", op_submit_and_flush_next },
	{ "flush_timer", flush_a_timer },
	{ "invoke_all", op_invoke_next_two },
	{ "parallel_for", split_a_range },
};

/* A suspend takes long, so one serves all the waits. */
static long take_every_wait(struct job *unused)
{
	for (int i = 0; i < ARRAY_SIZE(waits) && !READ_ONCE(fx->closing); i++) {
		KUNIT_EXPECT_GT_MSG(fx->test, waits[i].step(job(1)), 0, "%s", waits[i].name);
		KUNIT_EXPECT_EQ_MSG(fx->test, runs(2), 1, "%s", waits[i].name);
		for (int id = 2; id <= 3; id++) {
			op_cancel_sync(job(id));
			keep(id, NULL);
			job_init(job(id), id);
		}
	}
	return 0;
}

/* Job 0 is running on @pool when the suspend begins, and then waits for the main pool. */
static void suspend_beside_a_waiting_task(struct kunit *test, struct ktpool *pool)
{
	job(0)->body = take_every_wait;
	gate(0);
	KUNIT_ASSERT_TRUE(test, ktpool_queue(pool, task(0)));
	AWAIT(test, starts(0));
	begin_suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	KUNIT_EXPECT_FALSE(test, is_suspended());
	release(0);
	AWAIT(test, is_suspended());
	KUNIT_EXPECT_EQ(test, runs(0), 1);
	resume_and_expect_bystander(test);
}

static void own_task_gets_what_it_waits_for(struct kunit *test)
{
	start_freezable(test, 3, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	suspend_beside_a_waiting_task(test, fx->pool);
}

static void task_of_another_freezable_pool_gets_what_it_waits_for(struct kunit *test)
{
	struct ktpool_config config = ktpool_fixed(1);

	config.flags = KTPOOL_FREEZABLE;
	start_freezable(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	suspend_beside_a_waiting_task(test, start_other(test, config));
}

static void own_batch_needs_no_other_worker(struct kunit *test)
{
	start_freezable(test, 1, 1, KTPOOL_ABORT);
	job(1)->body = op_invoke_next_two;
	call_gated(test, 1);
	begin_suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	release(1);
	AWAIT(test, is_suspended());
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2 + 3);
	resume_and_expect_bystander(test);
}

static long join_next(struct job *self)
{
	return op_join(self + 1);
}

static void wait_from_before_the_suspend_is_served(struct kunit *test)
{
	start_freezable(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	promise(0);
	then(2, 0);
	job(1)->body = join_next;
	call(1);
	AWAIT(test, starts(1) && workers_asleep());
	begin_suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	op_complete(job(0));
	AWAIT(test, is_suspended());
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2);
	resume_and_expect_bystander(test);
}

static void suspend_gets_what_it_waits_for(struct kunit *test)
{
	start_freezable(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	as_suspender(test, take_every_wait, 0);
	resume_and_expect_bystander(test);
}

static void asynchronous_suspend_gets_what_it_waits_for(struct kunit *test)
{
	suspend_asynchronously();
	suspend_gets_what_it_waits_for(test);
}

static void suspend_may_flush_drain_and_destroy(struct kunit *test)
{
	start_freezable(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	suspend(test);
	job(2)->body = op_submit_next;
	enqueue(test, 1, 2);
	as_suspender(test, op_flush, 0);
	linger();
	KUNIT_EXPECT_EQ(test, runs(1) + runs(2), 2);
	KUNIT_EXPECT_EQ(test, starts(3), 0);

	job(3)->body = op_submit_next;
	as_suspender(test, op_drain, 0);
	KUNIT_EXPECT_EQ(test, runs(4), 1);

	enqueue(test, 5, 5);
	linger();
	KUNIT_EXPECT_EQ(test, starts(5), 0);
	as_suspender(test, op_destroy, 0);
	KUNIT_EXPECT_EQ(test, runs(5), 1);
	resume(test);
}

static void ordered_pool_keeps_its_order_for_the_suspend(struct kunit *test)
{
	start_with(test, ktpool_single(), KTPOOL_FREEZABLE);
	suspend(test);
	enqueue(test, 1, 2);
	enqueue(test, BYSTANDER, BYSTANDER);
	as_suspender(test, op_flush_task, 2);
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
	resume_and_expect_bystander(test);
}

static op_t freezable_step;

static long as_freezable(struct job *job)
{
	set_freezable();
	return freezable_step(job);
}

static struct actor *spawn_freezable(struct kunit *test, op_t op, int id)
{
	freezable_step = op;
	return spawn_blocked(test, as_freezable, id);
}

/* They wait behind job 0. It ends once the pool is frozen, and that may let @freed of them go. */
static void wait_through_a_suspend(struct kunit *test, struct actor **waiters, int n, int freed)
{
	int done = 0;

	begin_suspend(test);
	release(0);
	AWAIT(test, is_suspended());
	linger();
	KUNIT_EXPECT_STREQ(test, started(), "0");
	for (int i = 0; i < n; i++)
		done += READ_ONCE(waiters[i]->done);
	KUNIT_EXPECT_LE(test, done, freed);
	resume(test);
	for (int i = 0; i < n; i++)
		KUNIT_EXPECT_GE_MSG(test, outcome(test, waiters[i]), 0, "waiter %d", i);
}

static long await_termination(struct job *unused)
{
	return ktpool_await_termination(fx->pool, AN_HOUR);
}

static void other_waiters_wait_for_the_thaw(struct kunit *test)
{
	struct actor *waiters[7];

	start_freezable(test, 1, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	occupy(test, 0, 0);
	waiters[0] = spawn_freezable(test, op_call_and_join_next, 1);
	waiters[1] = spawn_freezable(test, wait_with_a_timeout, 3);
	waiters[2] = spawn_freezable(test, op_submit_and_flush_next, 5);
	waiters[3] = spawn_freezable(test, op_invoke_next_two, 7);
	waiters[4] = spawn_freezable(test, op_flush, 10);
	waiters[5] = spawn_freezable(test, op_drain, 11);
	ktpool_shutdown(fx->pool);
	waiters[6] = spawn_freezable(test, await_termination, 12);
	wait_through_a_suspend(test, waiters, ARRAY_SIZE(waiters), 0);
}

static void blocked_submitters_wait_for_the_thaw(struct kunit *test)
{
	struct actor *waiters[4];

	start_freezable(test, 1, 1, KTPOOL_BLOCK);
	occupy(test, 0, 0);
	enqueue(test, BYSTANDER, BYSTANDER);
	for (int i = 0; i < 3; i++)
		waiters[i] = spawn_freezable(test, op_submit, 1 + i);
	waiters[3] = spawn_freezable(test, op_invoke_next_two, 4);
	wait_through_a_suspend(test, waiters, ARRAY_SIZE(waiters), 1);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 7);
}

static void flush_by_a_thread_that_is_not_frozen_waits_for_the_thaw(struct kunit *test)
{
	struct actor *flushers[2];

	start_freezable(test, 1, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	flushers[0] = spawn_blocked(test, op_flush, 0);
	flushers[1] = spawn_blocked(test, op_flush_task, BYSTANDER);
	resume_and_expect_bystander(test);
	outcome(test, flushers[0]);
	outcome(test, flushers[1]);
}

static void drops_wait_for_the_thaw_unless_they_are_needed(struct kunit *test)
{
	start_freezable(test, 1, 1, KTPOOL_DISCARD);
	suspend(test);
	enqueue(test, BYSTANDER, BYSTANDER);
	enqueue(test, 1, 3);
	linger();
	KUNIT_EXPECT_STREQ(test, dropped(), "");
	as_suspender(test, op_cancel_sync, 2);
	KUNIT_EXPECT_EQ(test, drops(2), 1);
	linger();
	KUNIT_EXPECT_EQ(test, drops(3), 0);
	resume_and_expect_bystander(test);
	AWAIT(test, drops(3));
}

/* Job 2 is inside the policy's call, and stays there after the worker has gone idle. */
static void expect_suspend_to_wait(struct kunit *test, enum ktpool_policy policy)
{
	start_freezable(test, 1, KTPOOL_HANDOFF, policy);
	occupy(test, 1, 1);
	gate(2);
	job(2)->drop_gated = true;
	spawn(test, op_submit, 2);
	AWAIT(test, atomic_read(&job(2)->inside));
	begin_suspend(test);
	release(1);
	AWAIT(test, runs(1));
	linger();
	/* The kernel sets this as soon as the freezing is over. */
	KUNIT_EXPECT_TRUE(test, pm_suspend_target_state == PM_SUSPEND_ON);
	release_all();
	AWAIT(test, is_suspended());
	resume(test);
}

static void suspend_waits_for_a_drop(struct kunit *test)
{
	expect_suspend_to_wait(test, KTPOOL_DISCARD);
}

static void suspend_waits_for_a_caller_run_task(struct kunit *test)
{
	expect_suspend_to_wait(test, KTPOOL_CALLER_RUNS);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(own_task_gets_what_it_waits_for),
	KUNIT_CASE(task_of_another_freezable_pool_gets_what_it_waits_for),
	KUNIT_CASE(own_batch_needs_no_other_worker),
	KUNIT_CASE(wait_from_before_the_suspend_is_served),
	EACH_ORDER(suspend_gets_what_it_waits_for),
	KUNIT_CASE(asynchronous_suspend_gets_what_it_waits_for),
	EACH_LAYOUT(suspend_may_flush_drain_and_destroy),
	KUNIT_CASE(ordered_pool_keeps_its_order_for_the_suspend),
	EACH_LAYOUT(other_waiters_wait_for_the_thaw),
	EACH_LAYOUT(blocked_submitters_wait_for_the_thaw),
	KUNIT_CASE(flush_by_a_thread_that_is_not_frozen_waits_for_the_thaw),
	KUNIT_CASE(drops_wait_for_the_thaw_unless_they_are_needed),
	KUNIT_CASE(suspend_waits_for_a_drop),
	KUNIT_CASE(suspend_waits_for_a_caller_run_task),
	{}
};

KTPOOL_SUITE(freeze, cases, SUSPENDS);
