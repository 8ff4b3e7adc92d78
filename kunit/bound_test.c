// SPDX-License-Identifier: GPL-2.0
/* Tasks and timers that must run on a given CPU. */
#include "machine.h"
#include "suspend.h"

#define STRAYED (-EXDEV)

/* The CPU that the steps below name. */
static int target;

/* Returns the CPU that the run began on, if it was still there after its gate and some sleeps. */
static long stay(struct job *self)
{
	for (int i = 0; i < 3; i++) {
		if (raw_smp_processor_id() != self->cpu)
			return STRAYED;
		fsleep(200);
	}
	return self->cpu;
}

static long is_free_to_move(struct job *self)
{
	return cpumask_subset(cpu_online_mask, current->cpus_ptr);
}

static void start_bound(struct kunit *test, unsigned int workers, unsigned int capacity,
			enum ktpool_policy policy)
{
	struct ktpool_config config = sized(workers, workers, capacity);

	config.order = KTPOOL_LOCAL;
	config.policy = policy;
	config.flags = KTPOOL_FREEZABLE;
	start(test, config);
	reset_jobs();
	target = far_cpu();
	for (int id = 1; id < NR_JOBS; id++) {
		timer(id);
		job(id)->body = stay;
	}
}

static void start_roomy(struct kunit *test, unsigned int workers)
{
	start_bound(test, workers, KTPOOL_UNBOUNDED, KTPOOL_ABORT);
}

static void expect_run_on(struct kunit *test, int id, int nth, int cpu)
{
	AWAIT(test, runs(id) >= nth);
	KUNIT_EXPECT_EQ_MSG(test, job(id)->result, cpu, "job %d", id);
}

static long execute_on(struct job *job)
{
	return ktpool_execute_on(fx->pool, target, &job->timer.task,
				 in_task() ? GFP_KERNEL : GFP_ATOMIC);
}

static long queue_on(struct job *job)
{
	return ktpool_queue_on(fx->pool, target, &job->timer.task) ? 0 : -EINVAL;
}

static long schedule_on(struct job *job)
{
	return ktpool_schedule_on(fx->pool, target, &job->timer, ktpool_ms(1));
}

static long reschedule_on(struct job *job)
{
	return ktpool_reschedule_on(fx->pool, target, &job->timer, ktpool_ms(1));
}

static const op_t submits[] = { execute_on, queue_on, schedule_on, reschedule_on };

/* Job FIRST + i is submitted by submits[i]. */
#define FIRST	2
#define LAST	(FIRST + (int)ARRAY_SIZE(submits) - 1)

static void submit_each(struct kunit *test, long want)
{
	for (int id = FIRST; id <= LAST; id++)
		KUNIT_EXPECT_EQ_MSG(test, submits[id - FIRST](job(id)), want, "job %d", id);
}

/* One worker, which job 1 occupies, with each kind of submit waiting behind it. */
static void queue_each(struct kunit *test)
{
	start_roomy(test, 1);
	occupy(test, 1, 1);
	submit_each(test, 0);
	AWAIT(test, !stats()->scheduled);
}

static void each_call_runs_on_each_cpu(struct kunit *test)
{
	for (int workers = 1; workers <= 4; workers += 3) {
		int nth = 0;

		start_roomy(test, workers);
		for_each_online_cpu(target) {
			submit_each(test, 0);
			nth++;
			for (int id = FIRST; id <= LAST; id++)
				expect_run_on(test, id, nth, target);
		}
	}
}

static void each_call_works_in_an_interrupt(struct kunit *test)
{
	start_roomy(test, 2);
	for (int id = FIRST; id <= LAST; id++) {
		KUNIT_EXPECT_EQ(test, from_irq(submits[id - FIRST], id), 0);
		expect_run_on(test, id, 1, target);
	}
}

static void bad_cpu_or_pool_is_refused(struct kunit *test)
{
	const int cpus[] = { -1, INT_MIN, nr_cpu_ids, INT_MAX };
	struct ktpool_config config = ktpool_elastic();

	start_roomy(test, 1);
	expect_log("ktpool: .*CPU");
	for (int i = 0; i < ARRAY_SIZE(cpus); i++) {
		target = cpus[i];
		submit_each(test, -EINVAL);
	}
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);

	target = far_cpu();
	for (config.order = KTPOOL_FIFO; config.order < KTPOOL_LOCAL; config.order++) {
		start(test, config);
		submit_each(test, -EINVAL);
	}
	stop(test);
	submit_each(test, -EINVAL);

	need_two_cpus(test);
	config.cpumask = cpumask_of(near_cpu());
	start(test, config);
	submit_each(test, -EINVAL);
}

static void binding_ends_with_the_run_or_a_cancel(struct kunit *test)
{
	queue_each(test);
	KUNIT_EXPECT_TRUE(test, op_cancel(job(FIRST)));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel_sync(NULL, task(LAST)));
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 3);
	for (int id = FIRST; id <= LAST; id++) {
		job(id)->body = is_free_to_move;
		enqueue(test, id, id);
		finish();
		KUNIT_EXPECT_EQ_MSG(test, job(id)->result, true, "job %d", id);
	}
}

static void task_that_changes_cpu_never_runs_beside_itself(struct kunit *test)
{
	start_roomy(test, 3);
	gate(1);
	KUNIT_ASSERT_EQ(test, execute_on(job(1)), 0);
	AWAIT(test, starts(1));
	target = near_cpu();
	KUNIT_ASSERT_EQ(test, execute_on(job(1)), 0);
	linger();
	KUNIT_EXPECT_EQ(test, starts(1), 1);
	pass_once(1);
	expect_run_on(test, 1, 1, far_cpu());
	release(1);
	expect_run_on(test, 1, 2, near_cpu());
}

static void only_a_reschedule_changes_the_cpu(struct kunit *test)
{
	queue_each(test);
	target = near_cpu();
	KUNIT_EXPECT_EQ(test, execute_on(job(2)), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, schedule_on(job(3)), KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, reschedule_on(job(4)), KTPOOL_ALREADY_PENDING);
	job(5)->body = is_free_to_move;
	KUNIT_EXPECT_EQ(test, ktpool_reschedule(fx->pool, timer(5), ktpool_ms(1)),
			KTPOOL_ALREADY_PENDING);
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(6), AN_HOUR), 0);
	KUNIT_EXPECT_EQ(test, reschedule_on(job(6)), KTPOOL_ALREADY_PENDING);
	release(1);
	expect_run_on(test, 2, 1, far_cpu());
	expect_run_on(test, 3, 1, far_cpu());
	expect_run_on(test, 4, 1, near_cpu());
	expect_run_on(test, 6, 1, near_cpu());
	AWAIT(test, runs(5));
	KUNIT_EXPECT_EQ(test, job(5)->result, true);
}

static long count_strays(struct job *self)
{
	return atomic_add_return(is_free_to_move(self) || stay(self) != target, &fx->count);
}

static void moved_series_stays_on_its_cpu(struct kunit *test)
{
	need_two_cpus(test);
	start_roomy(test, 2);
	job(1)->body = count_strays;
	KUNIT_ASSERT_EQ(test, ktpool_schedule_with_fixed_delay(fx->pool, timer(1), AN_HOUR,
							       ktpool_ms(1)), 0);
	KUNIT_EXPECT_EQ(test, reschedule_on(job(1)), KTPOOL_ALREADY_PENDING);
	AWAIT(test, runs(1) >= 5);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 0);
}

static void flushes_wait_for_bound_tasks(struct kunit *test)
{
	struct actor *of_pool, *of_task;

	queue_each(test);
	of_pool = spawn_blocked(test, op_flush, 0);
	of_task = spawn_blocked(test, op_flush_task, LAST);
	release(1);
	outcome(test, of_task);
	KUNIT_EXPECT_EQ(test, runs(LAST), 1);
	outcome(test, of_pool);
	KUNIT_EXPECT_EQ(test, stats()->completed, LAST);

	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, target, timer(9), AN_HOUR), 0);
	ktpool_flush_timer(NULL, timer(9));
	KUNIT_EXPECT_EQ(test, job(9)->result, target);
}

static void shutdown_runs_them_and_shutdown_now_drops_them(struct kunit *test)
{
	queue_each(test);
	ktpool_shutdown(fx->pool);
	KUNIT_EXPECT_EQ(test, execute_on(job(9)), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, schedule_on(job(9)), -ESHUTDOWN);
	release(1);
	for (int id = FIRST; id <= LAST; id++)
		expect_run_on(test, id, 1, target);

	queue_each(test);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), ARRAY_SIZE(submits));
	for (int id = FIRST; id <= LAST; id++)
		KUNIT_EXPECT_EQ(test, job(id)->reason, -ESHUTDOWN);
}

/* Job 1 runs, job 2 fills the queue, and then an actor submits job 3. */
static struct actor *overfill(struct kunit *test, enum ktpool_policy policy)
{
	finish();
	start_bound(test, 1, 1, policy);
	occupy(test, 1, 1);
	KUNIT_ASSERT_EQ(test, execute_on(job(2)), 0);
	return spawn_on(test, near_cpu(), execute_on, 3);
}

static void policies_keep_the_cpu(struct kunit *test)
{
	struct actor *submitter;

	start_roomy(test, 1);
	KUNIT_EXPECT_EQ(test, outcome(test, overfill(test, KTPOOL_ABORT)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, schedule_on(job(4)), 0);
	release(1);
	expect_run_on(test, 4, 1, target);

	KUNIT_EXPECT_EQ(test, outcome(test, overfill(test, KTPOOL_CALLER_RUNS)), -EAGAIN);
	KUNIT_EXPECT_EQ(test, starts(3), 0);

	KUNIT_EXPECT_EQ(test, outcome(test, overfill(test, KTPOOL_DISCARD)), 0);
	AWAIT(test, drops(3));

	KUNIT_EXPECT_EQ(test, outcome(test, overfill(test, KTPOOL_DISCARD_OLDEST)), 0);
	AWAIT(test, drops(2));
	release(1);
	expect_run_on(test, 3, 1, target);

	submitter = overfill(test, KTPOOL_BLOCK);
	KUNIT_EXPECT_TRUE(test, is_blocked(submitter));
	release(1);
	KUNIT_EXPECT_EQ(test, outcome(test, submitter), 0);
	expect_run_on(test, 3, 1, target);
}

static void run_stays_through_a_hog_and_new_settings(struct kunit *test)
{
	struct ktpool_tuning tuning = { .nice = 1 };

	need_two_cpus(test);
	start_roomy(test, 2);
	gate(1);
	KUNIT_ASSERT_EQ(test, execute_on(job(1)), 0);
	AWAIT(test, starts(1));
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &tuning, KTPOOL_TUNE_NICE), 0);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &tuning, KTPOOL_TUNE_CPUS), 0);
	start_hog(test, target);
	release(1);
	linger();
	stop_hogs();
	expect_run_on(test, 1, 1, target);
}

/* A driver that ignores the result must not lose its task to an operator. */
static void cpu_still_counts_after_it_is_tuned_out_of_the_mask(struct kunit *test)
{
	struct ktpool_tuning tuning = { .cpus = cpumask_of(near_cpu()) };

	queue_each(test);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &tuning, KTPOOL_TUNE_CPUS), 0);
	release(1);
	AWAIT(test, stats()->completed == LAST);
	submit_each(test, 0);
	for (int id = FIRST; id <= LAST; id++)
		expect_run_on(test, id, 2, target);
}

static void task_runs_elsewhere_while_its_cpu_is_offline(struct kunit *test)
{
	start_roomy(test, 1);
	gate(1);
	KUNIT_ASSERT_EQ(test, execute_on(job(1)), 0);
	AWAIT(test, starts(1));
	submit_each(test, 0);
	KUNIT_ASSERT_EQ(test, ktpool_schedule_on(fx->pool, target, timer(9), ktpool_ms(200)), 0);
	unplug_far_cpu(test);
	release(1);
	AWAIT(test, stats()->completed == LAST + 1);

	submit_each(test, 0);
	for (int id = FIRST; id <= LAST; id++)
		AWAIT(test, runs(id) == 2);

	replug(test, target);
	submit_each(test, 0);
	for (int id = FIRST; id <= LAST; id++)
		expect_run_on(test, id, 3, target);
}

static void frozen_task_keeps_its_cpu(struct kunit *test)
{
	start_roomy(test, 2);
	suspend(test);
	submit_each(test, 0);
	as_suspender(test, op_flush_task, FIRST + 1);
	expect_run_on(test, FIRST + 1, 1, target);
	linger();
	KUNIT_EXPECT_EQ(test, stats()->completed, 1);
	resume(test);
	for (int id = FIRST; id <= LAST; id++)
		expect_run_on(test, id, 1, target);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_call_runs_on_each_cpu),
	KUNIT_CASE(each_call_works_in_an_interrupt),
	KUNIT_CASE(bad_cpu_or_pool_is_refused),
	KUNIT_CASE(binding_ends_with_the_run_or_a_cancel),
	KUNIT_CASE(task_that_changes_cpu_never_runs_beside_itself),
	KUNIT_CASE(only_a_reschedule_changes_the_cpu),
	KUNIT_CASE(moved_series_stays_on_its_cpu),
	KUNIT_CASE(flushes_wait_for_bound_tasks),
	KUNIT_CASE(shutdown_runs_them_and_shutdown_now_drops_them),
	KUNIT_CASE(policies_keep_the_cpu),
	KUNIT_CASE(run_stays_through_a_hog_and_new_settings),
	KUNIT_CASE(cpu_still_counts_after_it_is_tuned_out_of_the_mask),
	KUNIT_CASE(task_runs_elsewhere_while_its_cpu_is_offline),
	KUNIT_CASE(frozen_task_keeps_its_cpu),
	{}
};

KTPOOL_SUITE(bound, cases, SUSPENDS);
