// SPDX-License-Identifier: GPL-2.0
/* The calls on one task find its pool, when they are given none or the wrong one. */
#include "sweep.h"

static const struct naming {
	const char *name;
	bool wrong;
} namings[] = {
	{ "no pool", false },
	{ "the wrong pool", true },
};

KUNIT_ARRAY_PARAM_DESC(naming, namings, name);
#define EACH_NAMING(fn) KUNIT_CASE_PARAM(fn, naming_gen_params)

/* The steps below name fx->other, which stays NULL unless a case starts it. */
static void misname(struct kunit *test)
{
	const struct naming *naming = test->param_value;

	if (naming->wrong)
		start_other(test, ktpool_fixed(1));
}

static long cancel(struct job *job)
{
	return ktpool_cancel(fx->other, &job->timer.task);
}

static long cancel_sync(struct job *job)
{
	return ktpool_cancel_sync(fx->other, &job->timer.task);
}

static long disable_sync(struct job *job)
{
	return ktpool_disable_sync(fx->other, &job->timer.task);
}

static long enable(struct job *job)
{
	ktpool_enable(fx->other, &job->timer.task);
	return 0;
}

static long flush_task(struct job *job)
{
	ktpool_flush_task(fx->other, &job->timer.task);
	return 0;
}

static const op_t waits[] = { cancel_sync, disable_sync, flush_task };

static void cancel_finds_a_task_and_a_timer(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 2, 2);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(3), AN_HOUR), 0);
	KUNIT_EXPECT_TRUE(test, cancel(job(2)));
	KUNIT_EXPECT_TRUE(test, from_irq(cancel, 3));
	KUNIT_EXPECT_FALSE(test, cancel(job(1)));
	KUNIT_EXPECT_EQ(test, stats()->cancelled, 2);
	enqueue(test, 4, 4);
}

static void cancel_sync_removes_a_pending_run(struct kunit *test)
{
	misname(test);
	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 2, 2);
	KUNIT_EXPECT_TRUE(test, cancel_sync(job(2)));
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1");
}

static void waits_cover_a_run(struct kunit *test)
{
	misname(test);
	start(test, ktpool_fixed(1));
	for (int id = 0; id < ARRAY_SIZE(waits); id++) {
		struct actor *waiter;

		occupy(test, id, id);
		waiter = spawn_blocked(test, waits[id], id);
		release(id);
		KUNIT_EXPECT_FALSE(test, outcome(test, waiter));
		KUNIT_EXPECT_EQ(test, runs(id), 1);
	}
}

/* Submits each wait's job to a full pool, whose policy calls it in one way or another. */
static void wait_out_policy(struct kunit *test, enum ktpool_policy policy)
{
	misname(test);
	start_policy(test, KTPOOL_HANDOFF, policy);
	for (int i = 0, id = 2; i < ARRAY_SIZE(waits); i++, id++) {
		struct actor *waiter;

		gate(id);
		job(id)->drop_gated = true;
		spawn(test, op_submit, id);
		AWAIT(test, atomic_read(&job(id)->inside));
		waiter = spawn_blocked(test, waits[i], id);
		release(id);
		release_drop(id);
		outcome(test, waiter);
		KUNIT_EXPECT_EQ(test, runs(id) + drops(id), 1);
	}
}

static void waits_cover_a_drop(struct kunit *test)
{
	wait_out_policy(test, KTPOOL_DISCARD);
}

static void waits_cover_a_caller_run(struct kunit *test)
{
	wait_out_policy(test, KTPOOL_CALLER_RUNS);
}

static void cancel_sync_ends_a_chain(struct kunit *test)
{
	int ended;

	misname(test);
	start(test, ktpool_fixed(2));
	job(1)->body = op_submit;
	enqueue(test, 1, 1);
	AWAIT(test, runs(1) > 3);
	cancel_sync(job(1));
	ended = runs(1);
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), ended);
}

static void flushes_cover_a_pending_run(struct kunit *test)
{
	struct actor *flusher;

	misname(test);
	start_policy(test, 1, KTPOOL_ABORT);
	enqueue(test, 2, 2);
	flusher = spawn_blocked(test, flush_task, 2);
	release(1);
	outcome(test, flusher);
	KUNIT_EXPECT_EQ(test, runs(2), 1);

	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(3), AN_HOUR), 0);
	ktpool_flush_timer(fx->other, timer(3));
	KUNIT_EXPECT_EQ(test, runs(3), 1);
}

static void task_that_was_never_accepted_can_be_disabled(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	KUNIT_EXPECT_FALSE(test, cancel(job(1)));
	KUNIT_EXPECT_FALSE(test, cancel_sync(job(1)));
	flush_task(job(1));
	KUNIT_EXPECT_FALSE(test, disable_sync(job(1)));
	KUNIT_EXPECT_EQ(test, submit(1), -ECANCELED);
	from_irq(enable, 1);
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

/* The next pool may well have the number, or the address, of the one that is gone. */
static void pool_may_be_gone(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	enqueue(test, 2, 2);
	finish();
	stop(test);
	KUNIT_EXPECT_FALSE(test, cancel(job(2)));
	KUNIT_EXPECT_FALSE(test, disable_sync(job(2)));

	start_policy(test, 1, KTPOOL_ABORT);
	flush_task(job(2));
	KUNIT_EXPECT_FALSE(test, cancel_sync(job(2)));
	KUNIT_EXPECT_EQ(test, submit(2), -ECANCELED);
	enable(job(2));
	KUNIT_EXPECT_EQ(test, submit(2), 0);
}

static void refusal_elsewhere_does_not_hide_a_run(struct kunit *test)
{
	struct ktpool_config config = ktpool_fixed(1);
	struct ktpool *closed = ktpool_create(&config, "closed");

	start(test, config);
	ktpool_shutdown(closed);
	occupy(test, 1, 1);
	KUNIT_EXPECT_EQ(test, ktpool_execute(closed, task(1), GFP_KERNEL), -ESHUTDOWN);
	ktpool_destroy(closed);
	spawn_blocked(test, cancel_sync, 1);
}

static void stay_while_held(struct ktpool_task *task)
{
	struct job *keeper = job(ktpool_current() == fx->pool);

	atomic_inc(&fx->count);
	wait_event_idle(fx->gates, READ_ONCE(keeper->permits) || READ_ONCE(fx->closing));
	atomic_dec(&fx->count);
}

/* The gate of job 0 holds the run in the other pool, and that of job 1 the run in the main one. */
static void wait_covers_a_run_in_each_pool(struct kunit *test)
{
	start(test, ktpool_fixed(1));
	start_other(test, ktpool_fixed(1));
	ktpool_task_init(task(2), stay_while_held, NULL);
	for (int first = 0; first <= 1; first++) {
		struct actor *waiter;

		gate(0);
		gate(1);
		KUNIT_ASSERT_TRUE(test, ktpool_queue(fx->other, task(2)));
		AWAIT(test, atomic_read(&fx->count) == 1);
		enqueue(test, 2, 2);
		AWAIT(test, atomic_read(&fx->count) == 2);
		waiter = spawn_blocked(test, cancel_sync, 2);
		release(first);
		AWAIT(test, atomic_read(&fx->count) == 1);
		KUNIT_EXPECT_TRUE(test, is_blocked(waiter));
		release(!first);
		outcome(test, waiter);
		KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 0);
	}
}

static void waiter_outlasts_a_destroy(struct kunit *test)
{
	struct actor *waiter, *destroyer;

	start_policy(test, 1, KTPOOL_ABORT);
	waiter = spawn_blocked(test, cancel_sync, 1);
	destroyer = spawn_blocked(test, op_destroy, 0);
	release(1);
	KUNIT_EXPECT_FALSE(test, outcome(test, waiter));
	outcome(test, destroyer);
}

static void cancel_sync_meets_a_destroy(struct kunit *test)
{
	for_each_round(test, FEW_ROUNDS) {
		int before = drops(1);
		bool removed;

		start(test, sized(0, 1, 1));
		KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(1), AN_HOUR), 0);
		removed = race(test, cancel_sync, 1, op_destroy, 0).ours;
		KUNIT_EXPECT_EQ(test, drops(1) - before, !removed);
		score(removed);
	}
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(cancel_finds_a_task_and_a_timer),
	EACH_NAMING(cancel_sync_removes_a_pending_run),
	EACH_NAMING(waits_cover_a_run),
	EACH_NAMING(waits_cover_a_drop),
	EACH_NAMING(waits_cover_a_caller_run),
	EACH_NAMING(cancel_sync_ends_a_chain),
	EACH_NAMING(flushes_cover_a_pending_run),
	KUNIT_CASE(task_that_was_never_accepted_can_be_disabled),
	EACH_LAYOUT(pool_may_be_gone),
	KUNIT_CASE(refusal_elsewhere_does_not_hide_a_run),
	KUNIT_CASE(wait_covers_a_run_in_each_pool),
	EACH_LAYOUT(waiter_outlasts_a_destroy),
	EACH_LAYOUT(cancel_sync_meets_a_destroy),
	{}
};

KTPOOL_SUITE(find, cases);
