// SPDX-License-Identifier: GPL-2.0
/* Where a task runs, and that a busy CPU or a wrong guess never holds it up for long. */
#include "machine.h"

#define ROUND_TRIPS	100
#define FLOOD		2000

/* A task that is as short as one can be, and that its client waits for outside ktpool. */
static DECLARE_COMPLETION(echoed);
static int echo_cpu;

static void echo_run(struct ktpool_task *task)
{
	echo_cpu = raw_smp_processor_id();
	complete(&echoed);
}

static DEFINE_KTPOOL_TASK(echo, echo_run, NULL);

/* They teach the pool that its tasks are short. Returns how many ran on this CPU. */
static int round_trips(struct kunit *test)
{
	int here = 0;

	reinit_completion(&echoed);
	for (int i = 0; i < ROUND_TRIPS; i++) {
		KUNIT_ASSERT_TRUE(test, ktpool_queue(fx->pool, &echo));
		KUNIT_ASSERT_TRUE(test, wait_for_completion_timeout(&echoed,
								    msecs_to_jiffies(patience_ms)));
		here += echo_cpu == raw_smp_processor_id();
	}
	return here;
}

static void start_elastic(struct kunit *test)
{
	start_with(test, sized(0, KTPOOL_MAX_WORKERS, KTPOOL_UNBOUNDED), KTPOOL_EAGER);
}

static long count_allowed_cpus(struct job *unused)
{
	return cpumask_weight_and(current->cpus_ptr, cpu_online_mask);
}

static void no_order_pins_a_worker(struct kunit *test)
{
	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	for (int id = 1; id <= 3; id++)
		job(id)->body = count_allowed_cpus;
	occupy(test, 1, 3);
	finish();
	for (int id = 1; id <= 3; id++)
		KUNIT_EXPECT_EQ(test, job(id)->result, num_online_cpus());
}

/*
 * Left to itself the scheduler picks the idle CPU, so this fails if the private flag
 * with which ktpool asks for the waker's ever changes its value or its effect.
 */
static void lone_short_task_runs_on_its_submitters_cpu(struct kunit *test)
{
	int cpu;

	if (!__is_defined(HAVE_WF_CURRENT_CPU) || !IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS))
		kunit_skip(test, "needs WF_CURRENT_CPU and preemption notifiers");
	need_two_cpus(test);
	start_elastic(test);
	for_each_online_cpu(cpu) {
		run_on(test, cpu);
		if (!in_some_attempt(round_trips(test) > ROUND_TRIPS * 3 / 4))
			KUNIT_FAIL(test, "the tasks of CPU %d ran elsewhere", cpu);
	}
}

static void submit_here(void *job)
{
	op_submit_atomic(job);
}

static bool runs_promptly_from(int cpu, int id)
{
	linger();
	smp_call_function_single(cpu, submit_here, job(id), true);
	return promptly(runs(id));
}

static bool tasks_pass_a_hog(struct kunit *test)
{
	bool prompt;

	reset_jobs();
	run_on(test, far_cpu());
	round_trips(test);
	run_on(test, near_cpu());
	start_hog(test, far_cpu());
	prompt = runs_promptly_from(far_cpu(), 1) && runs_promptly_from(near_cpu(), 2);
	if (prompt && fx->order == KTPOOL_LOCAL) {
		KUNIT_EXPECT_TRUE(test, ktpool_queue_on(fx->pool, far_cpu(), task(3)));
		prompt = runs_promptly_from(far_cpu(), 4) && runs_promptly_from(near_cpu(), 5);
	}
	stop_hogs();
	finish();
	return prompt;
}

static void hog_holds_up_only_what_is_bound_to_its_cpu(struct kunit *test)
{
	need_two_cpus(test);
	start_with(test, sized(2, 2, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(tasks_pass_a_hog(test)));
	start_elastic(test);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(tasks_pass_a_hog(test)));
}

/* At a real-time priority, so that no worker can take its CPU. */
static bool runs_beside_its_submitter(struct kunit *test)
{
	ktime_t end;
	bool ran;

	reset_jobs();
	round_trips(test);
	sched_set_fifo_low(current);
	end = ktime_add_ms(ktime_get(), PROMPT_MS);
	enqueue(test, 1, 1);
	do
		ran = runs(1);
	while (!ran && ktime_before(ktime_get(), end));
	sched_set_normal(current, 0);
	finish();
	return ran;
}

static void submitter_that_computes_does_not_hold_its_task(struct kunit *test)
{
	need_two_cpus(test);
	for (int workers = 1; workers <= 2; workers++) {
		start_with(test, sized(workers, workers, KTPOOL_UNBOUNDED), KTPOOL_PRESTART);
		KUNIT_EXPECT_TRUE(test, in_some_attempt(runs_beside_its_submitter(test)));
	}
}

static int gang_size(void)
{
	return min(num_online_cpus() + 2, NR_JOBS - 1U);
}

static long spin_for_the_others(struct job *self)
{
	atomic_inc(&fx->count);
	while (atomic_read(&fx->count) < gang_size() && !READ_ONCE(fx->closing))
		cond_resched();
	return 0;
}

static void tasks_may_spin_until_all_have_started(struct kunit *test)
{
	start_elastic(test);
	round_trips(test);
	for (int id = 1; id <= gang_size(); id++)
		job(id)->body = spin_for_the_others;
	enqueue(test, 1, gang_size());
	AWAIT(test, atomic_read(&fx->count) == gang_size());
}

static void task_that_blocks_does_not_hold_the_next(struct kunit *test)
{
	start_elastic(test);
	round_trips(test);
	for (int id = 1; id <= 4; id++)
		gate(id);
	enqueue(test, 1, 5);
	AWAIT(test, runs(5));
}

static long resubmit_in_a_flood(struct job *self)
{
	return atomic_inc_return(&fx->count) < FLOOD ? op_submit(self) : 0;
}

static bool is_overactive(void)
{
	for (int i = 0; i < 100; i++)
		if (stats()->active > fx->stats.pool_size)
			return true;
	return false;
}

static void active_never_exceeds_the_pools_size(struct kunit *test)
{
	start(test, sized(2, 2, KTPOOL_UNBOUNDED));
	for (int id = 1; id <= 6; id++) {
		job(id)->body = resubmit_in_a_flood;
		run_on(test, id % 2 ? far_cpu() : near_cpu());
		enqueue(test, id, id);
	}
	AWAIT(test, is_overactive() || atomic_read(&fx->count) >= FLOOD);
	KUNIT_EXPECT_LE(test, fx->stats.active, fx->stats.pool_size);
}

static struct kunit_case cases[] = {
	EACH_ORDER(no_order_pins_a_worker),
	EACH_LAYOUT(lone_short_task_runs_on_its_submitters_cpu),
	EACH_LAYOUT(hog_holds_up_only_what_is_bound_to_its_cpu),
	EACH_LAYOUT(submitter_that_computes_does_not_hold_its_task),
	EACH_LAYOUT(tasks_may_spin_until_all_have_started),
	EACH_LAYOUT(task_that_blocks_does_not_hold_the_next),
	EACH_LAYOUT(active_never_exceeds_the_pools_size),
	{}
};

KTPOOL_SUITE(placement, cases);
