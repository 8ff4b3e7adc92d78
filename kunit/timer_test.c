// SPDX-License-Identifier: GPL-2.0
/*
 * Timers and series. A loaded machine may run anything late, so times are only
 * ever checked from below.
 */
#include "fixture.h"

static int arm(int id, struct ktpool_duration delay)
{
	return ktpool_schedule(fx->pool, timer(id), delay);
}

static int move(int id, struct ktpool_duration delay)
{
	return ktpool_reschedule(fx->pool, timer(id), delay);
}

static int at_rate(int id, struct ktpool_duration period)
{
	return ktpool_schedule_at_fixed_rate(fx->pool, timer(id), ktpool_ns(0), period);
}

static int with_gap(int id, struct ktpool_duration gap)
{
	return ktpool_schedule_with_fixed_delay(fx->pool, timer(id), ktpool_ns(0), gap);
}

static void timers_are_never_early(struct kunit *test)
{
	static const int delay_us[] = { 30000, 1, 8000, 500, 0, 2000, 100 };
	ktime_t due[ARRAY_SIZE(delay_us)];

	start(test, sized(0, 1, KTPOOL_HANDOFF));
	for (int id = 0; id < ARRAY_SIZE(due); id++) {
		due[id] = ktime_add_us(ktime_get(), delay_us[id]);
		KUNIT_EXPECT_EQ(test, arm(id, ktpool_us(delay_us[id])), 0);
	}
	for (int id = 0; id < ARRAY_SIZE(due); id++) {
		AWAIT(test, runs(id));
		KUNIT_EXPECT_GE(test, job(id)->started_at, due[id]);
	}
}

/* Each deadline is known only to lie between two readings of the clock. */
static void earliest_deadline_runs_first(struct kunit *test)
{
	ktime_t earliest[NR_JOBS], latest[NR_JOBS];

	start_policy(test, 1, KTPOOL_ABORT);
	for (int id = 2; id < NR_JOBS; id++) {
		int ms = 20 + id * 7 % 11 * 4;

		earliest[id] = ktime_add_ms(ktime_get(), ms);
		KUNIT_EXPECT_EQ(test, arm(id, ktpool_ms(ms)), 0);
		latest[id] = ktime_add_ms(ktime_get(), ms);
	}
	AWAIT(test, !stats()->scheduled);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, NR_JOBS - 1);
	for (int a = 2; a < NR_JOBS; a++)
		for (int b = 2; b < NR_JOBS; b++)
			if (latest[a] < earliest[b])
				KUNIT_EXPECT_LE(test, job(a)->started_at, job(b)->started_at);
}

static void extreme_delays(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, arm(2, KTPOOL_FOREVER), 0);
	KUNIT_EXPECT_EQ(test, arm(3, ktpool_ns(S64_MAX - 1)), 0);
	KUNIT_EXPECT_EQ(test, arm(4, ktpool_ns(0)), 0);
	KUNIT_EXPECT_EQ(test, arm(5, ktpool_ns(-1)), 0);
	KUNIT_EXPECT_EQ(test, arm(6, ktpool_ns(S64_MIN)), 0);
	KUNIT_EXPECT_EQ(test, at_rate(7, KTPOOL_FOREVER), 0);
	KUNIT_EXPECT_EQ(test, with_gap(8, KTPOOL_FOREVER), 0);
	KUNIT_EXPECT_EQ(test, arm(9, ktpool_ns(1)), 0);
	release(1);
	AWAIT(test, runs(9));
	linger();
	KUNIT_EXPECT_STREQ(test, started(), "1 4 5 6 7 8 9");
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 4);
	KUNIT_EXPECT_TRUE(test, op_cancel(job(2)) && op_cancel(job(3)));

	/* Both deadlines have saturated, so this is a tie. */
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 2);
	KUNIT_EXPECT_STREQ(test, dropped(), "7 8");
}

static void shortest_period_leaves_room_for_others(struct kunit *test)
{
	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ns(1)), 0);
	KUNIT_EXPECT_EQ(test, with_gap(2, ktpool_ns(1)), 0);
	AWAIT(test, runs(1) > 5 && runs(2) > 5);
	enqueue(test, 3, 3);
	AWAIT(test, runs(3));
	KUNIT_EXPECT_TRUE(test, op_cancel_sync(job(1)) && op_cancel_sync(job(2)));
}

static void bad_timer_is_refused(struct kunit *test)
{
	struct ktpool_timer *zeroed = kunit_kzalloc(test, sizeof(*zeroed), GFP_KERNEL);
	struct ktpool *pool = start(test, ktpool_single());

	expect_log("ktpool: kunit: .*period");
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ns(0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ns(S64_MIN)), -EINVAL);
	KUNIT_EXPECT_EQ(test, with_gap(1, ktpool_ns(0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, with_gap(1, ktpool_ns(-1)), -EINVAL);
	expect_log("ktpool: kunit: .*(task|timer)");
	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, NULL, AN_HOUR), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, zeroed, AN_HOUR), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(pool, zeroed, AN_HOUR), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(pool, &job(2)->timer, AN_HOUR), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(NULL, timer(1), AN_HOUR), -EINVAL);
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);
}

static void armed_timer_is_pending_and_keeps_its_deadline(struct kunit *test)
{
	struct ktpool *other = start_other(test, ktpool_single());

	start(test, sized(1, 1, 1));
	KUNIT_EXPECT_EQ(test, arm(1, AN_HOUR), 0);
	KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(1)));
	KUNIT_EXPECT_EQ(test, submit(1), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, arm(1, ktpool_ns(0)), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ms(1)), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(other, timer(1), ktpool_ns(0)),
			KTPOOL_ALREADY_PENDING);
	linger();
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 1);
	KUNIT_EXPECT_TRUE(test, op_cancel(job(1)));
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 0);
	KUNIT_EXPECT_STREQ(test, started(), "");
}

static void timer_takes_no_slot_and_is_never_rejected(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, arm(2, AN_HOUR), 0);
	enqueue(test, 3, 3);
	for (int id = 4; id <= 6; id++)
		KUNIT_EXPECT_EQ(test, arm(id, ktpool_ms(id - 4)), 0);
	AWAIT(test, stats()->scheduled == 1);
	KUNIT_EXPECT_TRUE(test, op_cancel(job(5)));
	finish();
	KUNIT_EXPECT_EQ(test, runs(3) + runs(4) + runs(6), 3);
	KUNIT_EXPECT_EQ(test, stats()->completed, 4);
	KUNIT_EXPECT_EQ(test, stats()->rejected, 0);
}

static void due_timers_fill_the_core(struct kunit *test)
{
	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	for (int id = 1; id <= 3; id++) {
		gate(id);
		KUNIT_EXPECT_EQ(test, arm(id, ktpool_ms(2)), 0);
	}
	AWAIT(test, starts(1) && starts(2) && starts(3));
}

static void reschedule_arms_or_moves(struct kunit *test)
{
	/* There is room for job 4 even if both timers fall due before it. */
	start_policy(test, 3, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, move(2, AN_HOUR), 0);
	KUNIT_EXPECT_EQ(test, move(2, ktpool_ms(1)), KTPOOL_ALREADY_PENDING);

	/* It moves a timer that is due already, and one that was submitted as a task. */
	KUNIT_EXPECT_EQ(test, move(3, ktpool_ns(0)), 0);
	make_timer(job(4));
	enqueue(test, 4, 4);
	AWAIT(test, !stats()->scheduled);
	KUNIT_EXPECT_EQ(test, move(3, AN_HOUR), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, move(4, AN_HOUR), KTPOOL_ALREADY_PENDING);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 2);
}

static void timer_due_during_its_own_run_waits_for_it(struct kunit *test)
{
	start(test, sized(2, 2, 1));
	make_timer(job(1));
	occupy(test, 1, 1);
	KUNIT_EXPECT_EQ(test, arm(1, ktpool_ms(1)), 0);
	AWAIT(test, !stats()->scheduled);
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 1);
	finish();
	KUNIT_EXPECT_EQ(test, runs(1), 2);
}

static void flush_timer_runs_it_now(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(1, 1, 1));

	ktpool_flush_timer(pool, timer(1));
	KUNIT_EXPECT_EQ(test, runs(1), 0);
	KUNIT_EXPECT_EQ(test, arm(1, KTPOOL_FOREVER), 0);
	ktpool_flush_timer(pool, timer(1));
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_FALSE(test, ktpool_task_pending(task(1)));

	KUNIT_EXPECT_EQ(test, ktpool_schedule_at_fixed_rate(pool, timer(2), AN_HOUR, AN_HOUR), 0);
	for (int n = 1; n <= 2; n++) {
		ktpool_flush_timer(pool, timer(2));
		KUNIT_EXPECT_EQ(test, runs(2), n);
		KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(2)));
	}
}

#define NR_RUNS 16

/* When each run of a series started, in ms, and how many had been missed by then. */
static struct {
	ktime_t origin;
	int at[NR_RUNS], missed[NR_RUNS];
} series;

static long slow_first_run(struct job *job)
{
	int n = runs(job->id);
	struct ktpool_stats s;

	ktpool_get_stats(fx->pool, &s);
	if (n < NR_RUNS) {
		series.at[n] = ktime_ms_delta(job->started_at, series.origin);
		series.missed[n] = s.missed;
	}
	if (!n)
		usleep_range(350000, 351000);
	return 0;
}

static void start_slow_series(struct kunit *test, int (*begin)(int, struct ktpool_duration))
{
	start(test, ktpool_scheduled(2));
	job(1)->body = slow_first_run;
	series.origin = ktime_get();
	KUNIT_EXPECT_EQ(test, begin(1, ktpool_ms(100)), 0);
}

/* 0, 450, 550, 650, as in Java */
static void fixed_delay_rests_after_each_run(struct kunit *test)
{
	start_slow_series(test, with_gap);
	AWAIT(test, runs(1) >= 4);
	for (int n = 1; n < 4; n++)
		KUNIT_EXPECT_GE(test, series.at[n] - series.at[n - 1], n == 1 ? 450 : 100);
	KUNIT_EXPECT_EQ(test, stats()->missed, 0);
}

/* 0, 400, 500, where Java would run three times at 350 */
static void fixed_rate_skips_and_keeps_its_phase(struct kunit *test)
{
	int least_late = INT_MAX;

	start_slow_series(test, at_rate);
	for (int n = 1; n < 3 || (least_late >= 45 && n < NR_RUNS); n++) {
		int late;

		AWAIT(test, runs(1) > n);
		late = series.at[n] - 100 * (n + series.missed[n]);
		KUNIT_EXPECT_GE(test, series.missed[n], 3);
		KUNIT_EXPECT_GE(test, late, 0);
		least_late = min(least_late, late);
	}
	/* Out of phase, every run would be 50 ms late; in phase, one will be prompt. */
	KUNIT_EXPECT_LT(test, least_late, 45);
}

static void series_is_pending_while_it_runs(struct kunit *test)
{
	struct actor *canceller;

	start(test, sized(2, 2, 1));
	gate(1);
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ms(1)), 0);
	for (int n = 1; n <= 3; n++) {
		AWAIT(test, starts(1) == n);
		KUNIT_EXPECT_TRUE(test, ktpool_task_pending(task(1)));
		KUNIT_EXPECT_EQ(test, submit(1), KTPOOL_ALREADY_PENDING);
		pass_once(1);
	}
	AWAIT(test, starts(1) == 4);
	canceller = spawn_blocked(test, op_cancel_sync, 1);
	release(1);
	KUNIT_EXPECT_TRUE(test, outcome(test, canceller));
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 4);
	KUNIT_EXPECT_EQ(test, stats()->completed, 4);

	/* The period went with the series. */
	KUNIT_EXPECT_EQ(test, move(1, ktpool_ns(0)), 0);
	AWAIT(test, runs(1) == 5 && !ktpool_task_pending(task(1)));
}

static void free_third_run(struct ktpool_task *task)
{
	struct ktpool_timer *timer = container_of(task, struct ktpool_timer, task);

	if (atomic_inc_return(&fx->count) < 3)
		return;
	KUNIT_EXPECT_TRUE(fx->test, ktpool_cancel(fx->pool, task));
	memset(timer, 0x6b, sizeof(*timer));
	kfree(timer);
}

static void series_may_cancel_and_free_itself(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(2, 2, 1));
	struct ktpool_timer *timer = kmalloc(sizeof(*timer), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, timer);
	ktpool_timer_init(timer, free_third_run, NULL);
	KUNIT_EXPECT_EQ(test,
			ktpool_schedule_at_fixed_rate(pool, timer, ktpool_ms(1), ktpool_ms(1)), 0);
	AWAIT(test, stats()->completed >= 3);
	linger();
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 3);
}

static void rescheduled_series_keeps_its_period(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	gate(1);
	KUNIT_EXPECT_EQ(test, with_gap(1, ktpool_ms(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_EXPECT_EQ(test, move(1, AN_HOUR), KTPOOL_ALREADY_PENDING);
	finish();
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 1);

	KUNIT_EXPECT_EQ(test, move(1, ktpool_ns(0)), KTPOOL_ALREADY_PENDING);
	AWAIT(test, runs(1) >= 4);
}

static void shutdown_keeps_one_shots_and_drops_series(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(1, 1, 1));

	/* Of the series, 1 is running, 2 is due and 3 is not. */
	gate(1);
	KUNIT_EXPECT_EQ(test, at_rate(1, ktpool_ms(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_EXPECT_EQ(test, at_rate(2, AN_HOUR), 0);
	AWAIT(test, stats()->queued == 1);
	KUNIT_EXPECT_EQ(test, ktpool_schedule_at_fixed_rate(pool, timer(3), AN_HOUR, AN_HOUR), 0);
	KUNIT_EXPECT_EQ(test, arm(4, ktpool_ms(50)), 0);
	KUNIT_EXPECT_EQ(test, arm(5, AN_HOUR), 0);
	ktpool_shutdown(pool);
	KUNIT_EXPECT_EQ(test, arm(6, ktpool_ns(0)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, move(6, ktpool_ns(0)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, at_rate(6, AN_HOUR), -ESHUTDOWN);

	release(1);
	AWAIT(test, runs(4) && drops(1) && drops(2) && drops(3));
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, ktpool_ms(20)), -ETIMEDOUT);
	KUNIT_EXPECT_TRUE(test, from_irq(op_cancel, 5));
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_STREQ(test, started(), "1 4");
	for (int id = 1; id <= 3; id++)
		KUNIT_EXPECT_EQ(test, job(id)->reason, -ESHUTDOWN);
}

static void shutdown_now_drops_a_running_series_afterwards(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	gate(1);
	KUNIT_EXPECT_EQ(test, with_gap(1, ktpool_ms(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 1);
	KUNIT_EXPECT_STREQ(test, dropped(), "");
	release(1);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_STREQ(test, dropped(), "1");
	KUNIT_EXPECT_EQ(test, runs(1), 1);
}

static void many_timers_fall_due_at_once(struct kunit *test)
{
	struct job *jobs = more_jobs(test, 200);
	ktime_t due;

	start(test, sized(1, 1, 1));
	due = ktime_add_ms(ktime_get(), 50);
	for (int i = 0; i < 200; i++)
		KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, make_timer(&jobs[i]),
						      ktpool_ns(due - ktime_get())), 0);
	AWAIT(test, stats()->completed == 200);
	for (int i = 0; i < 200; i++)
		KUNIT_EXPECT_GE(test, jobs[i].started_at, due);
}

static void one_shot_can_be_moved_after_shutdown(struct kunit *test)
{
	start(test, sized(0, 1, 1));
	KUNIT_EXPECT_EQ(test, arm(1, AN_HOUR), 0);
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, move(1, ktpool_ms(1)), KTPOOL_ALREADY_PENDING);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_EQ(test, runs(1), 1);
}

static long flush_2_and_move_3(struct job *job)
{
	ktpool_flush_timer(fx->pool, timer(2));
	move(3, ktpool_ns(0));
	return drops(2);
}

/* The first drop reaches for timers that ktpool_shutdown_now() has yet to come to. */
static void stopping_pool_runs_no_timer(struct kunit *test)
{
	start(test, ktpool_scheduled(1));
	job(1)->on_drop = flush_2_and_move_3;
	for (int id = 1; id <= 3; id++)
		KUNIT_EXPECT_EQ(test, arm(id, AN_HOUR), 0);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 3);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_EQ(test, job(1)->result, 1);
	KUNIT_EXPECT_STREQ(test, dropped(), "1 2 3");
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(timers_are_never_early),
	EACH_ORDER(earliest_deadline_runs_first),
	KUNIT_CASE(extreme_delays),
	KUNIT_CASE(shortest_period_leaves_room_for_others),
	KUNIT_CASE(bad_timer_is_refused),
	EACH_LAYOUT(armed_timer_is_pending_and_keeps_its_deadline),
	EACH_LAYOUT(timer_takes_no_slot_and_is_never_rejected),
	EACH_LAYOUT(due_timers_fill_the_core),
	EACH_ORDER(reschedule_arms_or_moves),
	EACH_LAYOUT(timer_due_during_its_own_run_waits_for_it),
	EACH_LAYOUT(flush_timer_runs_it_now),
	KUNIT_CASE_SLOW(fixed_delay_rests_after_each_run),
	KUNIT_CASE_SLOW(fixed_rate_skips_and_keeps_its_phase),
	EACH_LAYOUT(series_is_pending_while_it_runs),
	EACH_LAYOUT(series_may_cancel_and_free_itself),
	EACH_LAYOUT(rescheduled_series_keeps_its_period),
	EACH_LAYOUT(shutdown_keeps_one_shots_and_drops_series),
	EACH_LAYOUT(shutdown_now_drops_a_running_series_afterwards),
	EACH_LAYOUT(many_timers_fall_due_at_once),
	KUNIT_CASE(one_shot_can_be_moved_after_shutdown),
	KUNIT_CASE(stopping_pool_runs_no_timer),
	{}
};

KTPOOL_SUITE(timer, cases);
