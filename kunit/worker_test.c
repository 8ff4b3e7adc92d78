// SPDX-License-Identifier: GPL-2.0
/* Workers: their hooks, their attributes, and what they do when idle. */
#include <linux/sched/mm.h>

#include "fixture.h"

static struct ktpool_config short_lived(unsigned int core, unsigned int max, unsigned int ms)
{
	struct ktpool_config config = sized(core, max, KTPOOL_HANDOFF);

	config.keep_alive_ms = ms;
	return config;
}

static unsigned long context_switches(void)
{
	unsigned long sum = 0;

	for (int i = 0; i < NR_THREADS && fx->workers[i]; i++)
		sum += READ_ONCE(fx->workers[i]->nvcsw) + READ_ONCE(fx->workers[i]->nivcsw);
	return sum;
}

/* Jobs 8 and 9 stand for the hooks. Reading the figures shows that no lock is held. */
static void hook(struct ktpool *pool, int id)
{
	struct ktpool_stats s;

	ktpool_get_stats(pool, &s);
	KUNIT_EXPECT_PTR_EQ(fx->test, ktpool_current(), pool);
	job_call(job(id));
}

static void before_task(struct ktpool *pool)
{
	hook(pool, 8);
}

static void after_task(struct ktpool *pool)
{
	hook(pool, 9);
}

static void hooks_bracket_each_task_on_a_worker(struct kunit *test)
{
	static const struct ktpool_ops ops = {
		.before_task = before_task,
		.after_task = after_task,
	};
	struct ktpool_config config = sized(1, 1, 1);

	config.policy = KTPOOL_CALLER_RUNS;
	config.ops = &ops;
	start(test, config);
	occupy(test, 1, 1);
	call(2);
	enqueue(test, 3, 3);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "8 1 3 9 8 2 9");
}

static void workers_are_named_after_their_pool(struct kunit *test)
{
	start_with(test, ktpool_fixed(2), 0);
	occupy(test, 1, 2);
	KUNIT_EXPECT_STREQ(test, &fx->workers[0]->comm[0], "kunit/0");
	KUNIT_EXPECT_STREQ(test, &fx->workers[1]->comm[0], "kunit/1");
}

static void workers_take_their_nice_and_class(struct kunit *test)
{
	struct ktpool_config config = ktpool_single();

	config.nice = -20;
	start_with(test, config, KTPOOL_PRESTART);
	KUNIT_EXPECT_EQ(test, task_nice(fx->workers[0]), -20);
	KUNIT_EXPECT_EQ(test, fx->workers[0]->policy, SCHED_NORMAL);

	start_with(test, ktpool_single(), KTPOOL_PRESTART | KTPOOL_REALTIME);
	KUNIT_EXPECT_EQ(test, fx->workers[1]->policy, SCHED_FIFO);
	KUNIT_EXPECT_EQ(test, fx->workers[1]->rt_priority, MAX_RT_PRIO / 2);
	enqueue(test, 1, 1);
	AWAIT(test, runs(1));
}

static long may_do_io(struct job *job)
{
	return !!(current_gfp_context(GFP_KERNEL) & __GFP_IO);
}

static void reclaim_pool_keeps_a_worker_in_noio_scope(struct kunit *test)
{
	start_with(test, short_lived(0, 2, 1), KTPOOL_MEM_RECLAIM | KTPOOL_CORE_TIMEOUT);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->births), 1);
	job(1)->body = may_do_io;
	job(2)->body = may_do_io;
	occupy(test, 1, 2);
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result + job(2)->result, 0);
	AWAIT(test, is_at(1, 0));
	linger();
	KUNIT_EXPECT_TRUE(test, is_at(1, 0));

	start(test, ktpool_single());
	enqueue(test, 1, 1);
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result, true);
}

static void spare_workers_exit_after_keep_alive(struct kunit *test)
{
	ktime_t idle_since;

	start_with(test, short_lived(2, 4, 50), 0);
	occupy(test, 1, 4);
	idle_since = ktime_get();
	finish();
	AWAIT(test, stats()->pool_size < 4);
	KUNIT_EXPECT_GE(test, ktime_to_ms(ktime_get() - idle_since + TICK_NSEC), 50);
	AWAIT(test, atomic_read(&fx->deaths) == 2);
	msleep(100);
	KUNIT_EXPECT_TRUE(test, is_at(2, 0));
	KUNIT_EXPECT_EQ(test, stats()->largest_pool_size, 4);
}

static void core_timeout_empties_the_pool(struct kunit *test)
{
	start_with(test, short_lived(2, 2, 1), KTPOOL_CORE_TIMEOUT);
	for (int round = 0; round < 2; round++) {
		occupy(test, 1, 2);
		finish();
		AWAIT(test, is_at(0, 0) && workers_gone());
	}
}

static void latest_idle_worker_wakes_first(struct kunit *test)
{
	static const int idle_order[] = { 3, 1, 2 };
	unsigned long tick;

	start_with(test, ktpool_fixed(3), 0);
	occupy(test, 1, 3);
	for (int i = 0; i < 3; i++) {
		release(idle_order[i]);
		ktpool_flush_task(fx->pool, task(idle_order[i]));
		AWAIT(test, workers_asleep());
	}
	/* Until then, the last two count as equal. */
	tick = jiffies;
	AWAIT(test, time_is_before_jiffies(tick));
	for (int i = 0; i < 3; i++) {
		occupy(test, 4 + i, 4 + i);
		KUNIT_EXPECT_EQ(test, job(4 + i)->pid, job(idle_order[2 - i])->pid);
	}
}

static bool trickle(void)
{
	bool accepted = !submit(1);

	finish();
	return accepted;
}

static void trickle_does_not_keep_a_large_pool(struct kunit *test)
{
	start(test, short_lived(0, 6, 100));
	occupy(test, 1, 6);
	finish();
	AWAIT(test, trickle() && is_at(1, 0));
}

static void bursts_reuse_their_workers(struct kunit *test)
{
	ktime_t previous = ktime_get();
	int allowed = 8;

	start_with(test, short_lived(0, 64, 500), 0);
	for (int burst = 0; burst < 14; burst++) {
		ktime_t began = ktime_get();

		occupy(test, 1, 8);
		/* If the machine stalled for a keep-alive, the workers were right to go. */
		if (ktime_ms_delta(ktime_get(), previous) > 490)
			allowed += 8;
		previous = began;
		finish();
		msleep(50);
	}
	KUNIT_EXPECT_LE(test, atomic_read(&fx->births), allowed);
	KUNIT_EXPECT_EQ(test, stats()->largest_pool_size, 8);
}

static void idle_workers_stay_asleep_and_add_no_load(struct kunit *test)
{
	unsigned long before;

	start_with(test, sized(2, 3, KTPOOL_HANDOFF), 0);
	occupy(test, 1, 3);
	finish();
	AWAIT(test, workers_asleep());
	linger();
	before = context_switches();
	msleep(200);
	/* Each may still have been on its way to sleep. */
	KUNIT_EXPECT_LE(test, context_switches() - before, 3);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_NE(test, task_state_to_char(fx->workers[i]), 'D');
	KUNIT_EXPECT_TRUE(test, workers_asleep());
}

static void far_timer_keeps_no_worker_busy(struct kunit *test)
{
	start_with(test, short_lived(0, 4, 10), 0);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), ktpool_secs(2)), 0);
	AWAIT(test, runs(1));
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->births), 1);
	KUNIT_EXPECT_LE(test, fx->workers[0]->nvcsw, 10);
	KUNIT_EXPECT_LT(test, fx->workers[0]->se.sum_exec_runtime, NSEC_PER_SEC);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(hooks_bracket_each_task_on_a_worker),
	KUNIT_CASE(workers_are_named_after_their_pool),
	KUNIT_CASE(workers_take_their_nice_and_class),
	KUNIT_CASE(reclaim_pool_keeps_a_worker_in_noio_scope),
	EACH_LAYOUT(spare_workers_exit_after_keep_alive),
	EACH_LAYOUT(core_timeout_empties_the_pool),
	KUNIT_CASE(latest_idle_worker_wakes_first),
	EACH_LAYOUT(trickle_does_not_keep_a_large_pool),
	KUNIT_CASE_SLOW(bursts_reuse_their_workers),
	KUNIT_CASE(idle_workers_stay_asleep_and_add_no_load),
	KUNIT_CASE_SLOW(far_timer_keeps_no_worker_busy),
	{}
};

KTPOOL_SUITE(worker, cases);
