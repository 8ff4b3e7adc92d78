// SPDX-License-Identifier: GPL-2.0
/* The calls that work in any context, made from a hard interrupt. */
#include "fixture.h"

static void interrupt_starts_and_wakes_a_worker(struct kunit *test)
{
	start_with(test, sized(0, 2, KTPOOL_HANDOFF), 0);
	for (int n = 1; n <= 2; n++) {
		KUNIT_EXPECT_EQ(test, from_irq(op_submit_atomic, 1), 0);
		AWAIT(test, runs(1) == n && workers_asleep());
		finish();
	}
	KUNIT_EXPECT_TRUE(test, is_at(1, 0));
}

static void interrupt_meets_every_policy(struct kunit *test)
{
	for (int policy = KTPOOL_ABORT; policy < KTPOOL_CUSTOM; policy++) {
		bool discards = policy == KTPOOL_DISCARD || policy == KTPOOL_DISCARD_OLDEST;

		start_policy(test, 1, policy);
		KUNIT_EXPECT_EQ(test, from_irq(op_submit_atomic, 2), 0);
		KUNIT_EXPECT_EQ(test, from_irq(op_submit_atomic, 2), KTPOOL_ALREADY_PENDING);
		KUNIT_EXPECT_EQ(test, from_irq(op_submit_atomic, 3), discards ? 0 : -EAGAIN);
		finish();
	}
	KUNIT_EXPECT_STREQ(test, dropped(), "3 2");
}

static void cancel_from_an_interrupt_wakes_a_submitter(struct kunit *test)
{
	struct actor *submitter;

	start_policy(test, 1, KTPOOL_BLOCK);
	enqueue(test, 2, 2);
	submitter = spawn_blocked(test, op_submit, 3);
	KUNIT_EXPECT_TRUE(test, from_irq(op_cancel, 2));
	KUNIT_EXPECT_EQ(test, outcome(test, submitter), 0);
}

/* Returns the number of the first call that gave a wrong answer. */
static long make_every_call(struct job *unused)
{
	struct ktpool_task *tasks[] = { task(2), task(3) };
	struct ktpool_duration now = ktpool_ns(0);
	struct ktpool *pool = fx->pool;

	ktpool_task_init(task(1), job_run, NULL);
	ktpool_task_set_priority(task(1), 1);
	ktpool_enable(pool, task(2));
	if (!ktpool_queue(pool, task(1)))
		return 1;
	if (ktpool_execute_many(pool, tasks, 2, GFP_NOWAIT) != 2)
		return 2;
	if (ktpool_schedule(pool, timer(4), AN_HOUR) || !ktpool_task_pending(task(4)))
		return 3;
	if (ktpool_reschedule(pool, timer(4), ktpool_us(100)) != KTPOOL_ALREADY_PENDING)
		return 4;
	if (ktpool_schedule_at_fixed_rate(pool, timer(5), now, AN_HOUR))
		return 5;
	if (ktpool_schedule_with_fixed_delay(pool, timer(6), now, AN_HOUR))
		return 6;
	if (ktpool_schedule(pool, timer(7), AN_HOUR) || !ktpool_cancel(pool, task(7)))
		return 7;
	if (ktpool_state(pool) != KTPOOL_RUNNING || strcmp(ktpool_name(pool), "kunit"))
		return 8;
	return ktpool_data(pool) || ktpool_current() ? 9 : 0;
}

static void task_and_timer_calls_work(struct kunit *test)
{
	start(test, sized(2, 2, 8));
	ktpool_disable_sync(fx->pool, task(2));
	KUNIT_EXPECT_EQ(test, from_irq(make_every_call, 0), 0);
	for (int id = 1; id <= 6; id++)
		AWAIT(test, runs(id) == 1);
}

static long put_future(struct job *job)
{
	enum ktpool_future_state state = ktpool_future_state(ktpool_future_get(job->future));

	ktpool_future_put(job->future);
	keep(job->id, NULL);
	return state;
}

static void interrupt_completes_and_frees_a_promise(struct kunit *test)
{
	struct actor *a, *b;

	start(test, sized(1, 1, 1));
	promise(1);
	then(2, 1);
	then(3, 1);
	a = spawn_blocked(test, op_join, 1);
	b = spawn_blocked(test, op_join, 1);
	KUNIT_EXPECT_TRUE(test, from_irq(op_complete, 1));
	KUNIT_EXPECT_FALSE(test, is_pending(1));
	KUNIT_EXPECT_EQ(test, outcome(test, a), 1);
	KUNIT_EXPECT_EQ(test, outcome(test, b), 1);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
	EXPECT_FUTURE(test, 3, SUCCEEDED, 3);
	KUNIT_EXPECT_EQ(test, from_irq(put_future, 1), KTPOOL_FUTURE_SUCCEEDED);
}

/* The stage holds the last trace of a destroyed pool, too. */
static void interrupt_abandons_a_promise(struct kunit *test)
{
	start(test, ktpool_single());
	promise(1);
	then(2, 1);
	op_destroy(NULL);
	KUNIT_EXPECT_EQ(test, from_irq(put_future, 1), KTPOOL_FUTURE_PENDING);
	EXPECT_FUTURE(test, 2, CANCELLED, -ECANCELED);
	KUNIT_EXPECT_EQ(test, from_irq(put_future, 2), KTPOOL_FUTURE_CANCELLED);
}

static long submit_future(struct job *job)
{
	job->future = ktpool_submit(fx->pool, job_call, job, GFP_ATOMIC);
	return PTR_ERR_OR_ZERO(job->future);
}

/* PREEMPT_RT allows no allocation in a hard interrupt. */
static void future_follows_kmallocs_rules(struct kunit *test)
{
	long err;

	start(test, ktpool_single());
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || IS_ENABLED(CONFIG_PROVE_RAW_LOCK_NESTING)) {
		local_bh_disable();
		err = submit_future(job(1));
		local_bh_enable();
	} else {
		err = from_irq(submit_future, 1);
	}
	KUNIT_EXPECT_EQ(test, err, 0);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 1);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(interrupt_starts_and_wakes_a_worker),
	EACH_LAYOUT(interrupt_meets_every_policy),
	EACH_LAYOUT(cancel_from_an_interrupt_wakes_a_submitter),
	EACH_LAYOUT(task_and_timer_calls_work),
	KUNIT_CASE(interrupt_completes_and_frees_a_promise),
	KUNIT_CASE(interrupt_abandons_a_promise),
	KUNIT_CASE(future_follows_kmallocs_rules),
	{}
};

KTPOOL_SUITE(irq, cases);
