// SPDX-License-Identifier: GPL-2.0
/* What each policy does with a full pool. */
#include "fixture.h"

/* The hook hands the task to the other pool, if there is one. */
static int divert(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	KUNIT_EXPECT_PTR_EQ(fx->test, pool, fx->pool);
	KUNIT_EXPECT_FALSE(fx->test, ktpool_task_pending(task));
	atomic_set(&fx->count, gfpflags_allow_blocking(gfp) ? 1 : -1);
	return fx->other ? ktpool_execute(fx->other, task, gfp) : -ENOSPC;
}

/* 1/1/2, with job 1 running and jobs 2 and 3 queued. */
static struct ktpool *start_full(struct kunit *test, enum ktpool_policy policy)
{
	static const struct ktpool_ops ops = { .rejected = divert };
	struct ktpool_config config = sized(1, 1, 2);

	config.policy = policy;
	config.ops = &ops;
	start(test, config);
	occupy(test, 1, 1);
	enqueue(test, 2, 3);
	return fx->pool;
}

/* What becomes of jobs 4 and 5. Java gives the same where the caller may sleep. */
static const struct overflow {
	enum ktpool_policy policy;
	gfp_t gfp;
	int answer;
	const char *started, *started_lifo, *dropped;
} overflows[] = {
	{ KTPOOL_ABORT,		 GFP_KERNEL, -EAGAIN, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_ABORT,		 GFP_ATOMIC, -EAGAIN, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_CALLER_RUNS,	 GFP_KERNEL, 0,	      "1 4 5 2 3", "1 4 5 3 2",	"" },
	{ KTPOOL_CALLER_RUNS,	 GFP_NOFS,   -EAGAIN, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_CALLER_RUNS,	 GFP_ATOMIC, -EAGAIN, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_BLOCK,		 GFP_ATOMIC, -EAGAIN, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_DISCARD,	 GFP_KERNEL, 0,	      "1 2 3",	   "1 3 2",	"4 5" },
	{ KTPOOL_DISCARD,	 GFP_ATOMIC, 0,	      "1 2 3",	   "1 3 2",	"4 5" },
	{ KTPOOL_DISCARD_OLDEST, GFP_KERNEL, 0,	      "1 4 5",	   "1 5 4",	"2 3" },
	{ KTPOOL_DISCARD_OLDEST, GFP_ATOMIC, 0,	      "1 4 5",	   "1 5 4",	"2 3" },
	{ KTPOOL_CUSTOM,	 GFP_KERNEL, -ENOSPC, "1 2 3",	   "1 3 2",	"" },
	{ KTPOOL_CUSTOM,	 GFP_ATOMIC, -ENOSPC, "1 2 3",	   "1 3 2",	"" },
};

static void expect_overflow(struct kunit *test, const struct overflow *row)
{
	struct ktpool *pool = start_full(test, row->policy);
	bool caller_ran = row->policy == KTPOOL_CALLER_RUNS && !row->answer;

	for (int id = 4; id <= 5; id++)
		KUNIT_EXPECT_EQ(test, ktpool_execute(pool, task(id), row->gfp), row->answer);
	KUNIT_EXPECT_TRUE(test, is_at(1, 2));
	finish();
	KUNIT_EXPECT_STREQ(test, started(),
			   fx->order == KTPOOL_LIFO ? row->started_lifo : row->started);
	KUNIT_EXPECT_STREQ(test, dropped(), row->dropped);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 2);
	KUNIT_EXPECT_EQ(test, stats()->accepted, row->answer ? 3 : 5);
	KUNIT_EXPECT_EQ(test, stats()->dropped, *row->dropped ? 2 : 0);
	KUNIT_EXPECT_EQ(test, stats()->caller_ran, caller_ran ? 2 : 0);
	for (int id = 2; id <= 5; id++) {
		KUNIT_EXPECT_EQ(test, job(id)->reason, drops(id) ? -EAGAIN : 0);
		KUNIT_EXPECT_EQ(test, job(id)->pid == current->pid, caller_ran && id >= 4);
	}
}

static void every_policy_on_a_full_pool(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(overflows); i++) {
		expect_overflow(test, &overflows[i]);
		KUNIT_ASSERT_NE_MSG(test, test->status, KUNIT_FAILURE, "row %d", i);
		reset_jobs();
	}
}

static void late_submit_fails_under_every_policy(struct kunit *test)
{
	for (int policy = KTPOOL_ABORT; policy <= KTPOOL_CUSTOM; policy++) {
		ktpool_shutdown(start_full(test, policy));
		KUNIT_EXPECT_EQ(test, submit(4), -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, submit(2), KTPOOL_ALREADY_PENDING);
		KUNIT_EXPECT_EQ(test, stats()->late, 1);
		KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
		finish();
		KUNIT_EXPECT_EQ(test, starts(4) + drops(4), 0);
	}
}

static void caller_runs_does_not_nest(struct kunit *test)
{
	start_full(test, KTPOOL_CALLER_RUNS);
	job(4)->body = op_submit_next;
	enqueue(test, 4, 4);
	KUNIT_EXPECT_EQ(test, job(4)->result, -EAGAIN);
	KUNIT_EXPECT_EQ(test, starts(5), 0);
}

static void caller_runs_never_beside_itself(struct kunit *test)
{
	struct actor *caller;

	start_full(test, KTPOOL_CALLER_RUNS);
	KUNIT_EXPECT_EQ(test, submit(1), -EAGAIN);

	gate(4);
	caller = spawn(test, op_submit, 4);
	AWAIT(test, starts(4));
	KUNIT_EXPECT_EQ(test, submit(4), -EAGAIN);

	/* With room in the queue it is accepted, and waits for the caller's run. */
	release(1);
	AWAIT(test, runs(2) && runs(3));
	enqueue(test, 4, 4);
	linger();
	KUNIT_EXPECT_EQ(test, starts(4), 1);
	release(4);
	KUNIT_EXPECT_EQ(test, outcome(test, caller), 0);
	AWAIT(test, runs(4) == 2);
}

static void worker_can_be_the_caller(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	job(1)->body = op_submit_next;
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result, 0);
	KUNIT_EXPECT_EQ(test, job(2)->pid, job(1)->pid);
	KUNIT_EXPECT_EQ(test, stats()->caller_ran, 1);
}

static void block_admits_one_per_free_slot(struct kunit *test)
{
	struct actor *a, *b;

	start_full(test, KTPOOL_BLOCK);
	gate(3);
	gate(4);
	gate(5);
	a = spawn_blocked(test, op_submit, 4);
	b = spawn_blocked(test, op_submit, 5);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(4)));

	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(2)));
	AWAIT(test, READ_ONCE(a->done) || READ_ONCE(b->done));
	KUNIT_EXPECT_TRUE(test, is_blocked(a) != is_blocked(b));
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, a), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, b), 0);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 4);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 2);
}

static void block_on_handoff_waits_for_a_worker(struct kunit *test)
{
	struct actor *actor;

	start_policy(test, KTPOOL_HANDOFF, KTPOOL_BLOCK);
	actor = spawn_blocked(test, op_submit, 2);
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, actor), 0);
	AWAIT(test, runs(2));
}

static void block_ends_on_a_fatal_signal_or_shutdown(struct kunit *test)
{
	struct actor *killed, *late;

	start_full(test, KTPOOL_BLOCK);
	killed = spawn_blocked(test, op_submit, 4);
	late = spawn_blocked(test, op_submit, 5);
	kill_actor(killed);
	KUNIT_EXPECT_EQ(test, outcome(test, killed), -EINTR);
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, outcome(test, late), -ESHUTDOWN);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->accepted, 3);
}

/* A blocked submit that turns out to need no slot must leave it to the next. */
static void block_passes_an_unused_slot_on(struct kunit *test)
{
	struct actor *disabled, *next;

	start_full(test, KTPOOL_BLOCK);
	disabled = spawn_blocked(test, op_submit, 4);
	next = spawn_blocked(test, op_submit, 5);
	KUNIT_EXPECT_FALSE(test, ktpool_disable_sync(fx->pool, task(4)));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(2)));
	KUNIT_EXPECT_EQ(test, outcome(test, disabled), -ECANCELED);
	KUNIT_EXPECT_EQ(test, outcome(test, next), 0);
}

static void block_refuses_the_pools_own_worker(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_BLOCK);
	job(1)->body = op_submit_next;
	release(1);
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, job(1)->result, -EAGAIN);
}

static void discard_needs_a_drop_function(struct kunit *test)
{
	start_full(test, KTPOOL_DISCARD);
	remove_drop(4);
	KUNIT_EXPECT_EQ(test, submit(4), -EAGAIN);
	KUNIT_EXPECT_EQ(test, stats()->accepted, 3);
}

static void discard_oldest_needs_a_victim(struct kunit *test)
{
	start_policy(test, KTPOOL_HANDOFF, KTPOOL_DISCARD_OLDEST);
	KUNIT_EXPECT_EQ(test, submit(2), -EAGAIN);
	finish();

	remove_drop(2);
	remove_drop(3);
	start_full(test, KTPOOL_DISCARD_OLDEST);
	KUNIT_EXPECT_EQ(test, submit(4), -EAGAIN);
	finish();
	KUNIT_EXPECT_EQ(test, runs(2) + runs(3), 2);
	KUNIT_EXPECT_EQ(test, stats()->dropped, 0);
}

static void discard_oldest_spares_timers_and_stages(struct kunit *test)
{
	struct ktpool *pool = start_policy(test, 3, KTPOOL_DISCARD_OLDEST);
	int last = 4;

	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, timer(2), ktpool_ns(0)), 0);
	AWAIT(test, !stats()->scheduled);
	ktpool_future_complete(promise(0), 0);
	then(3, 0);
	for (; !stats()->rejected; last++)
		enqueue(test, last, last);
	finish();
	KUNIT_EXPECT_STREQ(test, dropped(), "4");
	KUNIT_EXPECT_EQ(test, runs(2), 1);
	KUNIT_EXPECT_EQ(test, runs(last - 1), 1);
	EXPECT_FUTURE(test, 3, SUCCEEDED, 3);
}

static void task_is_refused_until_its_drop_is_called(struct kunit *test)
{
	start_full(test, KTPOOL_DISCARD);

	/* Job 1 is running, so its drop has to wait for that run. */
	KUNIT_EXPECT_EQ(test, submit(1), 0);
	KUNIT_EXPECT_EQ(test, submit(1), -EAGAIN);
	KUNIT_EXPECT_FALSE(test, ktpool_cancel(fx->pool, task(1)));
	linger();
	KUNIT_EXPECT_STREQ(test, dropped(), "");
	finish();
	KUNIT_EXPECT_EQ(test, drops(1), 1);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_EQ(test, submit(1), 0);
}

static void evicted_rerun_is_dropped_after_the_run(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_DISCARD_OLDEST);
	enqueue(test, 1, 2);
	linger();
	KUNIT_EXPECT_STREQ(test, dropped(), "");
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
	KUNIT_EXPECT_STREQ(test, dropped(), "1");
}

static void drop_may_submit_again(struct kunit *test)
{
	start_full(test, KTPOOL_DISCARD);
	job(4)->drop_gated = true;
	job(4)->on_drop = op_submit;
	enqueue(test, 4, 4);
	release(1);
	AWAIT(test, runs(2) && runs(3));
	finish();
	KUNIT_EXPECT_EQ(test, job(4)->result, 0);
	KUNIT_EXPECT_EQ(test, drops(4), 1);
	KUNIT_EXPECT_EQ(test, runs(4), 1);
}

static void custom_hook_takes_the_task_over(struct kunit *test)
{
	struct ktpool *pool = start_full(test, KTPOOL_CUSTOM);

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(call(6)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 0);

	start_other(test, ktpool_single());
	KUNIT_EXPECT_EQ(test, ktpool_execute(pool, task(4), GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 1);
	KUNIT_EXPECT_EQ(test, ktpool_execute(pool, task(5), GFP_ATOMIC), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), -1);
	AWAIT(test, runs(4) && runs(5));
	KUNIT_EXPECT_EQ(test, stats()->accepted, 3);
}

static struct kunit_case cases[] = {
	EACH_ORDER(every_policy_on_a_full_pool),
	EACH_LAYOUT(late_submit_fails_under_every_policy),
	KUNIT_CASE(caller_runs_does_not_nest),
	EACH_LAYOUT(caller_runs_never_beside_itself),
	EACH_LAYOUT(worker_can_be_the_caller),
	EACH_ORDER(block_admits_one_per_free_slot),
	EACH_LAYOUT(block_on_handoff_waits_for_a_worker),
	EACH_LAYOUT(block_ends_on_a_fatal_signal_or_shutdown),
	KUNIT_CASE(block_passes_an_unused_slot_on),
	KUNIT_CASE(block_refuses_the_pools_own_worker),
	KUNIT_CASE(discard_needs_a_drop_function),
	EACH_ORDER(discard_oldest_needs_a_victim),
	EACH_ORDER(discard_oldest_spares_timers_and_stages),
	EACH_LAYOUT(task_is_refused_until_its_drop_is_called),
	EACH_ORDER(evicted_rerun_is_dropped_after_the_run),
	EACH_LAYOUT(drop_may_submit_again),
	EACH_LAYOUT(custom_hook_takes_the_task_over),
	{}
};

KTPOOL_SUITE(policy, cases);
