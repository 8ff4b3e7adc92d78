// SPDX-License-Identifier: GPL-2.0
/* Races for the end of a task, which must come exactly once. */
#include "sweep.h"

/* Checks that job @id ended once since it was last asked, and says if by a cancel. */
static bool ended_once(struct kunit *test, int id, bool cancelled)
{
	int ends = atomic_xchg(&job(id)->ends, 0) + atomic_xchg(&job(id)->drops, 0);

	KUNIT_EXPECT_EQ_MSG(test, ends + cancelled, 1, "job %d", id);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(id)));
	return cancelled;
}

static void cancel_meets_a_start(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r;

		occupy(test, 1, 1);
		enqueue(test, 2, 2);
		r = race(test, op_cancel_sync, 2, op_release, 1);
		score(ended_once(test, 2, r.ours));
	}
}

static void cancel_meets_a_cancel(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r;

		enqueue(test, 2, 2);
		r = race(test, op_cancel_sync, 2, op_cancel_sync, 2);
		KUNIT_EXPECT_EQ(test, r.ours + r.theirs, 1);
		score(r.ours);
	}
}

static void cancel_meets_an_eviction(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_DISCARD_OLDEST);
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r;

		enqueue(test, 2, 2);
		r = race(test, op_cancel_sync, 2, op_submit, 3);
		score(ended_once(test, 2, r.ours));
		KUNIT_EXPECT_EQ(test, r.theirs, 0);
		KUNIT_EXPECT_TRUE(test, op_cancel(job(3)));
	}
}

static void cancel_meets_an_expiry(struct kunit *test)
{
	start_with(test, sized(1, 1, 1), KTPOOL_PRESTART);
	for_each_round(test, MANY_ROUNDS) {
		ktime_t due = ktime_add_ms(ktime_get(), 1);

		KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), ktpool_ms(1)), 0);
		race_clock(due);
		score(ended_once(test, 1, op_cancel_sync(job(1))));
	}
}

static void reschedule_meets_an_expiry(struct kunit *test)
{
	start_with(test, sized(1, 1, 1), KTPOOL_PRESTART);
	for_each_round(test, MANY_ROUNDS) {
		ktime_t due = ktime_add_ms(ktime_get(), 1);
		int moved;

		KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), ktpool_ms(1)), 0);
		race_clock(due);
		moved = ktpool_reschedule(fx->pool, timer(1), AN_HOUR);
		finish();
		KUNIT_EXPECT_TRUE(test, op_cancel(job(1)));
		score(ended_once(test, 1, moved == KTPOOL_ALREADY_PENDING));
	}
}

static long cancel_series(struct job *job)
{
	bool was_running = runs(job->id) < starts(job->id);

	KUNIT_EXPECT_TRUE(fx->test, op_cancel_sync(job));
	return was_running;
}

static void cancel_meets_a_rearm(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(1, 1, 1));

	for_each_round(test, MANY_ROUNDS) {
		int before = starts(1), err;

		gate(1);
		err = ktpool_schedule_at_fixed_rate(pool, timer(1), ktpool_ns(0), AN_HOUR);
		KUNIT_ASSERT_EQ(test, err, 0);
		AWAIT(test, starts(1) > before);
		score(race(test, cancel_series, 1, op_release, 1).ours);
		KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(1)));
		KUNIT_EXPECT_EQ(test, stats()->scheduled + stats()->active, 0);
	}
}

static void two_submits_meet_at_the_last_slot(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r = race(test, op_submit, 2, op_submit, 3);

		KUNIT_EXPECT_EQ(test, r.ours + r.theirs, -EAGAIN);
		KUNIT_EXPECT_TRUE(test, op_cancel(job(r.ours ? 3 : 2)));
		score(!r.ours);
	}
}

static long submit_to_other(struct job *job)
{
	return ktpool_execute(fx->other, &job->timer.task, GFP_KERNEL);
}

static void one_task_meets_two_pools(struct kunit *test)
{
	start_other(test, sized(1, 1, 1));
	gate(3);
	KUNIT_EXPECT_EQ(test, submit_to_other(job(3)), 0);
	AWAIT(test, starts(3));
	start_policy(test, 1, KTPOOL_ABORT);
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r = race(test, op_submit, 2, submit_to_other, 2);

		KUNIT_EXPECT_EQ(test, r.ours + r.theirs, KTPOOL_ALREADY_PENDING);
		KUNIT_EXPECT_EQ(test, ktpool_cancel(fx->other, task(2)), !r.theirs);
		KUNIT_EXPECT_EQ(test, ktpool_cancel(fx->pool, task(2)), !r.ours);
		score(!r.ours);
	}
}

static void sweep_shutdown(struct kunit *test, op_t shutdown)
{
	for_each_round(test, FEW_ROUNDS) {
		long answer;

		start_with(test, sized(1, 1, 1), 0);
		answer = race(test, op_submit, 1, shutdown, 0).ours;
		KUNIT_ASSERT_TRUE(test, terminates());
		KUNIT_EXPECT_TRUE(test, shutdown == op_shutdown_now || !drops(1));
		score(!ended_once(test, 1, answer == -ESHUTDOWN));
	}
}

static void submit_meets_shutdown(struct kunit *test)
{
	sweep_shutdown(test, op_shutdown);
}

static void submit_meets_shutdown_now(struct kunit *test)
{
	sweep_shutdown(test, op_shutdown_now);
}

static void destroy_meets_an_expiry(struct kunit *test)
{
	for_each_round(test, FEW_ROUNDS) {
		ktime_t due;

		start_with(test, sized(0, 1, 1), 0);
		due = ktime_add_ms(ktime_get(), 3);
		KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), ktpool_ms(3)), 0);
		race_clock(due);
		op_destroy(NULL);
		KUNIT_EXPECT_TRUE(test, workers_gone());
		score(drops(1));
		ended_once(test, 1, false);
	}
}

static long interrupt_future(struct job *job)
{
	return ktpool_future_cancel(job->future, true);
}

static void future_cancel_meets_a_start(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	for_each_round(test, MANY_ROUNDS) {
		bool kept;

		occupy(test, 1, 1);
		call(2);
		kept = race(test, interrupt_future, 2, op_release, 1).ours;
		KUNIT_EXPECT_EQ(test, op_join(job(2)), kept ? -ECANCELED : 2);
		score(ended_once(test, 2, kept));
	}
}

static void stop_request_meets_the_end_of_a_run(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	for_each_round(test, MANY_ROUNDS) {
		call_gated(test, 1);
		gate(2);
		enqueue(test, 2, 2);
		KUNIT_EXPECT_FALSE(test, race(test, interrupt_future, 1, op_release, 1).ours);
		finish();
		KUNIT_EXPECT_FALSE(test, job(2)->interrupted || job(2)->stopped);
		score(job(1)->stopped);
	}
}

static void completion_meets_a_cancel(struct kunit *test)
{
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r;

		promise(1);
		r = race(test, op_complete, 1, interrupt_future, 1);
		KUNIT_EXPECT_EQ(test, r.ours + r.theirs, 1);
		KUNIT_EXPECT_EQ(test, op_join(job(1)), r.ours ? 1 : -ECANCELED);
		score(r.ours);
	}
}

static void stage_cancel_meets_its_input(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	for_each_round(test, MANY_ROUNDS) {
		bool kept;

		promise(1);
		then(2, 1);
		kept = race(test, interrupt_future, 2, op_complete, 1).ours;
		AWAIT(test, !is_pending(2));
		KUNIT_EXPECT_EQ(test, op_join(job(2)), kept ? -ECANCELED : 2);
		score(ended_once(test, 2, kept));
	}
}

/* Under KTPOOL_ABORT the task finds room; under the others it meets the policy. */
static void submit_meets_a_disable(struct kunit *test)
{
	static const enum ktpool_policy policies[] = {
		KTPOOL_ABORT, KTPOOL_CALLER_RUNS, KTPOOL_DISCARD,
	};

	for (int i = 0; i < ARRAY_SIZE(policies); i++) {
		start_policy(test, i ? KTPOOL_HANDOFF : 1, policies[i]);
		for_each_round(test, MANY_ROUNDS) {
			struct race_result r = race(test, op_submit, 2, op_disable_sync, 2);

			ended_once(test, 2, r.theirs || r.ours == -ECANCELED);
			ktpool_enable(fx->pool, task(2));
			score(!r.ours);
		}
		finish();
	}
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(cancel_meets_a_start),
	EACH_LAYOUT(cancel_meets_a_cancel),
	EACH_LAYOUT(cancel_meets_an_eviction),
	EACH_LAYOUT(cancel_meets_an_expiry),
	EACH_LAYOUT(reschedule_meets_an_expiry),
	EACH_LAYOUT(cancel_meets_a_rearm),
	EACH_LAYOUT(two_submits_meet_at_the_last_slot),
	EACH_LAYOUT(one_task_meets_two_pools),
	EACH_LAYOUT(submit_meets_shutdown),
	EACH_LAYOUT(submit_meets_shutdown_now),
	EACH_LAYOUT(destroy_meets_an_expiry),
	EACH_LAYOUT(future_cancel_meets_a_start),
	EACH_LAYOUT(stop_request_meets_the_end_of_a_run),
	KUNIT_CASE_SLOW(completion_meets_a_cancel),
	KUNIT_CASE_SLOW(stage_cancel_meets_its_input),
	EACH_LAYOUT(submit_meets_a_disable),
	{}
};

KTPOOL_SUITE(race, cases);
