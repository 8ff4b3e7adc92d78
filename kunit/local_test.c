// SPDX-License-Identifier: GPL-2.0
/* What only a KTPOOL_LOCAL pool does. The other suites run it through the common rules. */
#include "sweep.h"

static struct ktpool *start_local(struct kunit *test, unsigned int workers, unsigned int capacity,
				  enum ktpool_policy policy)
{
	struct ktpool_config config = sized(workers, workers, capacity);

	config.order = KTPOOL_LOCAL;
	config.policy = policy;
	start_with(test, config, KTPOOL_PRESTART);
	AWAIT(test, workers_asleep());
	return fx->pool;
}

/* Even jobs come from the near CPU, and odd ones from the far one. */
static int submit_alternating(struct kunit *test, int id)
{
	run_on(test, id % 2 ? far_cpu() : near_cpu());
	return submit(id);
}

static void enqueue_alternating(struct kunit *test, int first, int last)
{
	for (int id = first; id <= last; id++)
		KUNIT_ASSERT_EQ(test, submit_alternating(test, id), 0);
}

/* The scheduler is free to move a worker, so a few tries are allowed. */
static bool runs_on_this_cpu(struct kunit *test, op_t submit)
{
	for (int tries = 0; tries < 5; tries++) {
		AWAIT(test, workers_asleep());
		KUNIT_ASSERT_GE(test, submit(job(1)), 0);
		finish();
		if (job(1)->cpu == raw_smp_processor_id())
			return true;
	}
	return false;
}

static void task_runs_on_the_submitting_cpu(struct kunit *test)
{
	int cpu;

	start_local(test, num_online_cpus(), KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	for_each_online_cpu(cpu) {
		run_on(test, cpu);
		KUNIT_EXPECT_TRUE(test, runs_on_this_cpu(test, op_submit));
	}
}

static void one_submitter_uses_every_worker(struct kunit *test)
{
	start_local(test, 6, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	for (int id = 1; id <= 7; id++)
		gate(id);
	enqueue(test, 1, 7);
	AWAIT(test, is_at(6, 1) && stats()->active == 6);
}

static long submit_next_and_wait(struct job *self)
{
	return submit(self->id + 1) ?: eventually(runs(self->id + 1));
}

static void task_does_not_wait_behind_a_sleeper(struct kunit *test)
{
	start_local(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	job(1)->body = submit_next_and_wait;
	enqueue(test, 1, 1);
	finish();
	KUNIT_EXPECT_EQ(test, job(1)->result, true);
}

static void each_cpu_keeps_its_order(struct kunit *test)
{
	start_local(test, 1, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	occupy(test, 1, 1);
	enqueue_alternating(test, 2, 13);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 13);
	for (int id = 2; id <= 11; id++)
		KUNIT_EXPECT_LE(test, job(id)->started_at, job(id + 2)->started_at);
}

static void busy_lane_does_not_starve_another(struct kunit *test)
{
	start_local(test, 1, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	job(1)->body = op_submit;
	enqueue(test, 1, 1);
	enqueue_alternating(test, 2, 3);
	AWAIT(test, runs(2) && runs(3));
}

static void bound_covers_all_cpus(struct kunit *test)
{
	start_local(test, 1, 3, KTPOOL_ABORT);
	occupy(test, 1, 1);
	enqueue_alternating(test, 2, 4);
	KUNIT_EXPECT_EQ(test, submit_alternating(test, 5), -EAGAIN);
	KUNIT_EXPECT_EQ(test, submit_alternating(test, 6), -EAGAIN);

	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(3)));
	KUNIT_EXPECT_EQ(test, submit_alternating(test, 6), 0);
	KUNIT_EXPECT_TRUE(test, is_at(1, 3));
}

static void eviction_reaches_another_cpus_task(struct kunit *test)
{
	start_local(test, 1, 1, KTPOOL_DISCARD_OLDEST);
	occupy(test, 1, 1);
	enqueue_alternating(test, 2, 4);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 4");
	KUNIT_EXPECT_EQ(test, drops(2) + drops(3), 2);
}

static void rerun_from_another_cpu_waits_for_the_run(struct kunit *test)
{
	start_local(test, 4, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	occupy(test, 1, 1);
	enqueue_alternating(test, 1, 1);
	run_on(test, near_cpu());
	KUNIT_EXPECT_EQ(test, submit(1), KTPOOL_ALREADY_PENDING);
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 1);
	finish();
	KUNIT_EXPECT_EQ(test, runs(1), 2);
}

static void flush_and_shutdown_cover_all_cpus(struct kunit *test)
{
	struct actor *flusher;

	start_local(test, 2, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
	gate(2);
	gate(3);
	enqueue_alternating(test, 2, 3);
	AWAIT(test, starts(2) && starts(3));
	enqueue_alternating(test, 4, 7);
	flusher = spawn_blocked(test, op_flush, 0);

	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 4);
	AWAIT(test, job(2)->interrupted && job(3)->interrupted);
	release(3);
	KUNIT_EXPECT_TRUE(test, is_blocked(flusher));
	release(2);
	outcome(test, flusher);
}

static long submit_as_many(struct job *job)
{
	return ktpool_execute_many(fx->pool, &(struct ktpool_task *){ &job->timer.task }, 1,
				   GFP_KERNEL);
}

static void task_follows_its_submitter(struct kunit *test)
{
	start_local(test, num_online_cpus(), 4, KTPOOL_ABORT);
	enqueue_alternating(test, 1, 1);
	finish();
	run_on(test, near_cpu());
	KUNIT_EXPECT_TRUE(test, runs_on_this_cpu(test, submit_as_many));
}

static void eviction_spares_another_cpus_task_without_a_drop(struct kunit *test)
{
	start_local(test, 1, 1, KTPOOL_DISCARD_OLDEST);
	occupy(test, 1, 1);
	remove_drop(2);
	enqueue_alternating(test, 2, 2);
	KUNIT_EXPECT_EQ(test, submit_alternating(test, 3), -EAGAIN);
	finish();
	KUNIT_EXPECT_STREQ(test, started(), "1 2");
}

/* A series that is always due again, until it is told to keep its worker. */
static void spin_then_stay(struct ktpool_task *task)
{
	atomic_inc(&fx->count);
	if (READ_ONCE(job(1)->input))
		wait_event_idle(fx->gates, !READ_ONCE(job(1)->input) || READ_ONCE(fx->closing));
	else
		ktpool_reschedule(fx->pool, &job(1)->timer, ktpool_ns(0));
}

static void worker_between_runs_of_a_series_is_not_free(struct kunit *test)
{
	struct ktpool_config config = sized(0, 2, KTPOOL_UNBOUNDED);

	config.order = KTPOOL_LOCAL;
	config.flags = KTPOOL_EAGER;
	run_on(test, far_cpu());
	for (int round = 1; round <= scaled(2 * FEW_ROUNDS); round++) {
		struct ktpool *pool = start(test, config);

		atomic_set(&fx->count, 0);
		ktpool_timer_init(&job(1)->timer, spin_then_stay, NULL);
		KUNIT_ASSERT_EQ(test, ktpool_schedule_at_fixed_rate(pool, &job(1)->timer,
								    ktpool_ns(0), AN_HOUR), 0);
		AWAIT(test, atomic_read(&fx->count) > 10);
		enqueue(test, 2, 2);
		WRITE_ONCE(job(1)->input, 1);
		AWAIT(test, runs(2) == round);
		WRITE_ONCE(job(1)->input, 0);
		wake_up_all(&fx->gates);
		op_cancel_sync(job(1));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(task_runs_on_the_submitting_cpu),
	KUNIT_CASE(one_submitter_uses_every_worker),
	KUNIT_CASE(task_does_not_wait_behind_a_sleeper),
	KUNIT_CASE(each_cpu_keeps_its_order),
	KUNIT_CASE(busy_lane_does_not_starve_another),
	KUNIT_CASE(bound_covers_all_cpus),
	KUNIT_CASE(eviction_reaches_another_cpus_task),
	KUNIT_CASE(rerun_from_another_cpu_waits_for_the_run),
	KUNIT_CASE(flush_and_shutdown_cover_all_cpus),
	KUNIT_CASE(task_follows_its_submitter),
	KUNIT_CASE(eviction_spares_another_cpus_task_without_a_drop),
	KUNIT_CASE(worker_between_runs_of_a_series_is_not_free),
	{}
};

KTPOOL_SUITE(local, cases);
