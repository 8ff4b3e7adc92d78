// SPDX-License-Identifier: GPL-2.0
/* Timers that may run late, so that they share wake-ups or cause none. */
#include "machine.h"
#include "suspend.h"

#define POLLERS 12

/* Each of these jobs has another kind of slack. */
enum { EXACT, NEGATIVE, SHORT, COARSE, DEFERRABLE, NR_SLACKS };

static void start_slack(struct kunit *test)
{
	start_with(test, sized(2, 2, KTPOOL_UNBOUNDED), KTPOOL_PRESTART | KTPOOL_FREEZABLE);
	reset_jobs();
	ktpool_timer_set_slack(timer(NEGATIVE), ktpool_ms(-5));
	ktpool_timer_set_slack(timer(SHORT), ktpool_ms(5));
	ktpool_timer_set_slack(timer(COARSE), KTPOOL_COARSE);
	ktpool_timer_set_slack(timer(DEFERRABLE), KTPOOL_FOREVER);
}

/* Returns a time before which none of them may run. */
static ktime_t arm_each(struct kunit *test, struct ktpool_duration delay)
{
	ktime_t due = ktime_add_safe(ktime_get(), delay.ns);

	for (int id = 0; id < NR_SLACKS; id++)
		KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(id), delay), 0);
	return due;
}

static bool each_ran(int times)
{
	for (int id = 0; id < NR_SLACKS; id++)
		if (runs(id) < times)
			return false;
	return true;
}

static void slack_never_makes_a_timer_early(struct kunit *test)
{
	static const int delays_us[] = { 1, 900, 3900, 4100, 9000, 30000 };

	start_slack(test);
	for (int i = 0; i < ARRAY_SIZE(delays_us); i++) {
		ktime_t due = arm_each(test, ktpool_us(delays_us[i]));

		AWAIT(test, each_ran(i + 1));
		for (int id = 0; id < NR_SLACKS; id++)
			KUNIT_EXPECT_GE_MSG(test, job(id)->started_at, due, "job %d", id);
	}
}

static void timer_with_no_delay_is_due_at_once(struct kunit *test)
{
	start_slack(test);
	ktpool_timer_set_slack(timer(SHORT), AN_HOUR);
	arm_each(test, ktpool_ns(0));
	ktpool_flush(fx->pool);
	KUNIT_EXPECT_TRUE(test, each_ran(1));
}

static void extreme_delay_and_slack_do_not_wrap(struct kunit *test)
{
	start_slack(test);
	ktpool_timer_set_slack(timer(SHORT), ktpool_ns(S64_MAX - 2));
	arm_each(test, ktpool_ns(S64_MAX - NSEC_PER_SEC));
	linger();
	KUNIT_EXPECT_STREQ(test, started(), "");
	KUNIT_EXPECT_EQ(test, stats()->scheduled, NR_SLACKS);
}

static void slack_holds_from_the_next_arming_and_for_its_timer_alone(struct kunit *test)
{
	start_slack(test);
	ktpool_timer_set_slack(timer(SHORT), AN_HOUR);
	promise(EXACT);
	job(EXACT)->body = op_complete;
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(SHORT), ktpool_ms(5)), 0);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(EXACT), ktpool_ms(10)), 0);
	ktpool_timer_set_slack(timer(EXACT), AN_HOUR);
	/* It does not poll, since any interrupt may run a timer that is inside its slack. */
	KUNIT_EXPECT_EQ(test, ktpool_future_wait(future(EXACT), PATIENCE), 0);
}

static void timers_can_be_moved_cancelled_and_flushed(struct kunit *test)
{
	start_slack(test);
	arm_each(test, AN_HOUR);
	ktpool_flush(fx->pool);
	KUNIT_EXPECT_EQ(test, stats()->scheduled, NR_SLACKS);
	for (int id = 0; id < NR_SLACKS; id++)
		ktpool_flush_timer(NULL, timer(id));
	KUNIT_EXPECT_TRUE(test, each_ran(1));

	arm_each(test, AN_HOUR);
	for (int id = 0; id < NR_SLACKS; id++)
		KUNIT_EXPECT_EQ(test, ktpool_reschedule(fx->pool, timer(id), ktpool_ms(1)),
				KTPOOL_ALREADY_PENDING);
	AWAIT(test, each_ran(2));

	arm_each(test, AN_HOUR);
	for (int id = 0; id < NR_SLACKS; id++)
		KUNIT_EXPECT_TRUE(test, from_irq(op_cancel, id));
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 0);
}

static void series_goes_on(struct kunit *test)
{
	start_slack(test);
	for (int id = 0; id < NR_SLACKS; id++)
		ktpool_schedule_at_fixed_rate(fx->pool, timer(id), ktpool_ms(1), ktpool_ms(5));
	AWAIT(test, each_ran(3));
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_TRUE(test, terminates());
}

static void shutdown_runs_them_and_destroy_drops_them(struct kunit *test)
{
	start_slack(test);
	arm_each(test, ktpool_ms(20));
	ktpool_shutdown(fx->pool);
	AWAIT(test, ktpool_state(fx->pool) == KTPOOL_TERMINATED);
	KUNIT_EXPECT_TRUE(test, each_ran(1));

	start_slack(test);
	arm_each(test, AN_HOUR);
	op_destroy(NULL);
	for (int id = 0; id < NR_SLACKS; id++)
		KUNIT_EXPECT_EQ(test, drops(id), 1);
}

static void full_pool_rejects_none(struct kunit *test)
{
	start_slack(test);
	start(test, sized(1, 1, KTPOOL_HANDOFF));
	occupy(test, 9, 9);
	arm_each(test, ktpool_ms(1));
	AWAIT(test, !stats()->scheduled);
	finish();
	KUNIT_EXPECT_TRUE(test, each_ran(1));
}

static void timers_outlast_their_cpu(struct kunit *test)
{
	start_slack(test);
	run_on(test, far_cpu());
	arm_each(test, ktpool_ms(300));
	run_on(test, near_cpu());
	unplug_far_cpu(test);
	AWAIT(test, each_ran(1));
}

static void timers_wait_for_the_thaw(struct kunit *test)
{
	start_slack(test);
	suspend(test);
	arm_each(test, ktpool_ms(1));
	AWAIT(test, !stats()->scheduled);
	linger();
	KUNIT_EXPECT_STREQ(test, started(), "");
	resume(test);
	AWAIT(test, each_ran(1));
}

/* Exact ones would each have a wake-up of their own. The machine is idle meanwhile. */
static bool pollers_share_wake_ups(struct kunit *test)
{
	int wake_ups = 1;

	reset_jobs();
	for (int id = 0; id < POLLERS; id++) {
		ktpool_timer_set_slack(timer(id), ktpool_ms(150));
		ktpool_schedule(fx->pool, timer(id), ktpool_ms(50 + 12 * id));
	}
	msleep(400);
	for (int id = 0; id < POLLERS; id++)
		AWAIT(test, runs(id));
	finish();
	for (int id = 1; id < POLLERS; id++)
		wake_ups += abs(job(id)->started_at - job(id - 1)->started_at) > 4 * NSEC_PER_MSEC;
	return wake_ups <= POLLERS / 2;
}

static void slack_lets_timers_share_a_wake_up(struct kunit *test)
{
	start_slack(test);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(pollers_share_wake_ups(test)));
}

static bool deferrable_timer_lets_the_cpu_sleep(struct kunit *test)
{
	ktime_t due = ktime_add_ms(ktime_get(), 100);
	int before = runs(DEFERRABLE);

	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(DEFERRABLE), ktpool_ms(100)), 0);
	msleep(250);
	AWAIT(test, runs(DEFERRABLE) > before);
	return ktime_ms_delta(job(DEFERRABLE)->started_at, due) > 50;
}

static void deferrable_timer_wakes_no_idle_cpu(struct kunit *test)
{
	start_slack(test);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(deferrable_timer_lets_the_cpu_sleep(test)));
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(slack_never_makes_a_timer_early),
	EACH_LAYOUT(timer_with_no_delay_is_due_at_once),
	KUNIT_CASE(extreme_delay_and_slack_do_not_wrap),
	KUNIT_CASE(slack_holds_from_the_next_arming_and_for_its_timer_alone),
	EACH_LAYOUT(timers_can_be_moved_cancelled_and_flushed),
	KUNIT_CASE(series_goes_on),
	EACH_LAYOUT(shutdown_runs_them_and_destroy_drops_them),
	KUNIT_CASE(full_pool_rejects_none),
	EACH_LAYOUT(timers_outlast_their_cpu),
	KUNIT_CASE(timers_wait_for_the_thaw),
	KUNIT_CASE(slack_lets_timers_share_a_wake_up),
	KUNIT_CASE(deferrable_timer_wakes_no_idle_cpu),
	{}
};

KTPOOL_SUITE(slack, cases, SUSPENDS);
