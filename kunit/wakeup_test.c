// SPDX-License-Identifier: GPL-2.0
/*
 * Races in which a wake-up could be lost. Nothing is submitted after the race,
 * since later traffic would hide the loss.
 */
#include <linux/sched/task.h>

#include "sweep.h"

static long write_and_submit(struct job *writer)
{
	WRITE_ONCE(writer->input, 1);
	return submit(1);
}

/* Notes what each run saw. The first run's view decides the race. */
static long read_both(struct job *self)
{
	long theirs = READ_ONCE(job(3)->input);

	if (atomic_inc_return(&fx->count) == 1)
		self->input = theirs;
	return READ_ONCE(job(2)->input) + theirs;
}

static void last_run_sees_both_writes(struct kunit *test)
{
	start_with(test, sized(2, 2, 4), KTPOOL_PRESTART);
	job(1)->body = read_both;
	for_each_round(test, MANY_ROUNDS) {
		struct race_result r;

		job(2)->input = 0;
		job(3)->input = 0;
		atomic_set(&fx->count, 0);
		r = race(test, write_and_submit, 2, write_and_submit, 3);
		AWAIT(test, atomic_read(&fx->count) == !r.ours + !r.theirs && runs(1) == starts(1));
		KUNIT_EXPECT_EQ(test, job(1)->result, 2);
		score(!job(1)->input);
	}
}

static void submit_meets_a_worker_going_to_sleep(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	job(1)->body = op_count_sleeps;
	job(2)->body = op_count_sleeps;
	for_each_round(test, MANY_ROUNDS) {
		int before = runs(2);

		occupy(test, 1, 1);
		KUNIT_EXPECT_EQ(test, race(test, op_submit, 2, op_release, 1).ours, 0);
		AWAIT(test, runs(2) > before);
		score(job(2)->result == job(1)->result);
	}
}

/* With lanes, no lock is then common to a submit and the worker's going idle. */
static void start_far(struct kunit *test, struct ktpool_config config)
{
	if (near_cpu() == far_cpu())
		kunit_skip(test, "needs two CPUs");
	config.cpumask = cpumask_of(far_cpu());
	start_with(test, config, KTPOOL_NO_POLL);
}

static void count_run(struct ktpool_task *task)
{
	atomic_inc(&fx->count);
}

/*
 * A worker's last look at another CPU's lane comes a few instructions before it
 * counts as idle. That is finer than a sweep, so try every short delay many times.
 */
static void submit_meets_the_last_look_of_a_far_worker(struct kunit *test)
{
	start_far(test, sized(1, 1, KTPOOL_UNBOUNDED));
	ktpool_task_init(task(1), count_run, NULL);
	ktpool_task_init(task(2), count_run, NULL);
	for (int round = 1; round <= scaled(10 * MANY_ROUNDS); round++) {
		ktime_t end = ktime_add_ms(ktime_get(), 1);

		KUNIT_ASSERT_EQ(test, submit(1 + round % 2), 0);
		while (atomic_read(&fx->count) != round && ktime_before(ktime_get(), end))
			cpu_relax();
		AWAIT(test, atomic_read(&fx->count) == round);
		ndelay(round % 50 * 100);
	}
}

static void submit_meets_the_end_of_keep_alive(struct kunit *test)
{
	struct ktpool_config config = sized(0, 1, 1);

	config.keep_alive_ms = 1;
	start(test, config);
	for_each_round(test, FEW_ROUNDS) {
		int before = runs(2);

		enqueue(test, 1, 1);
		ktpool_flush(fx->pool);
		race_clock(ktime_add_ms(job(1)->started_at, 2));
		enqueue(test, 2, 2);
		AWAIT(test, runs(2) > before);
		score(job(2)->pid == job(1)->pid);
	}
}

static struct task_struct *worker;

static long hold_worker(struct job *job)
{
	worker = get_task_struct(current);
	return 0;
}

/* This sweep starts when the keep-alive wakes the worker, which is far more exact. */
static void submit_meets_the_exit_of_a_far_worker(struct kunit *test)
{
	struct ktpool_config config = sized(0, 1, KTPOOL_UNBOUNDED);

	config.keep_alive_ms = 1;
	start_far(test, config);
	job(1)->body = hold_worker;
	for_each_round(test, 2 * MANY_ROUNDS) {
		int before = runs(2);

		enqueue(test, 1, 1);
		ktpool_flush(fx->pool);
		while (task_is_running(worker))
			cond_resched();
		while (READ_ONCE(worker->__state) == TASK_IDLE)
			cond_resched();
		race_clock(ktime_get());
		enqueue(test, 2, 2);
		put_task_struct(worker);
		AWAIT(test, runs(2) > before);
		score(job(2)->pid == job(1)->pid);
	}
}

/* Job 0's body is the wait. A waiter that had to sleep came first. */
static long sleeps_in_wait(struct job *awaited)
{
	unsigned long before = current->nvcsw;

	job(0)->result = job(0)->body(awaited);
	job(0)->input = runs(awaited->id);
	return current->nvcsw != before;
}

static void sweep_waiter(struct kunit *test, op_t wait)
{
	start(test, sized(1, 1, 1));
	job(0)->body = wait;
	for_each_round(test, MANY_ROUNDS) {
		if (wait == op_join)
			call_gated(test, 1);
		else
			occupy(test, 1, 1);
		score(!race(test, op_release, 1, sleeps_in_wait, 1).theirs);
		KUNIT_EXPECT_EQ(test, job(0)->input, starts(1));
	}
}

static void flush_meets_the_end_of_a_run(struct kunit *test)
{
	sweep_waiter(test, op_flush);
}

static void drain_meets_the_end_of_a_run(struct kunit *test)
{
	sweep_waiter(test, op_drain);
}

static void flush_task_meets_the_end_of_a_run(struct kunit *test)
{
	sweep_waiter(test, op_flush_task);
}

static void cancel_sync_meets_the_end_of_a_run(struct kunit *test)
{
	sweep_waiter(test, op_cancel_sync);
}

static void join_meets_the_end_of_a_run(struct kunit *test)
{
	sweep_waiter(test, op_join);
}

static void join_meets_a_completion(struct kunit *test)
{
	job(0)->body = op_join;
	for_each_round(test, MANY_ROUNDS) {
		promise(1);
		score(!race(test, op_complete, 1, sleeps_in_wait, 1).theirs);
		KUNIT_EXPECT_EQ(test, job(0)->result, 1);
	}
}

static void blocking_submit_meets_a_free_slot(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_BLOCK);
	job(0)->body = op_submit;
	for_each_round(test, MANY_ROUNDS) {
		enqueue(test, 2, 2);
		score(!race(test, op_cancel, 2, sleeps_in_wait, 3).theirs);
		KUNIT_EXPECT_EQ(test, job(0)->result, 0);
		KUNIT_EXPECT_TRUE(test, op_cancel(job(3)));
	}
}

static long add_stage(struct job *stage)
{
	bool was_pending = is_pending(1);

	then(stage->id, 1);
	return was_pending;
}

static void stage_meets_a_completion(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	for_each_round(test, MANY_ROUNDS) {
		promise(1);
		score(race(test, add_stage, 2, op_complete, 1).ours);
		AWAIT(test, !is_pending(2));
		EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
	}
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(last_run_sees_both_writes),
	EACH_LAYOUT(submit_meets_a_worker_going_to_sleep),
	EACH_LAYOUT(submit_meets_the_last_look_of_a_far_worker),
	EACH_LAYOUT(submit_meets_the_end_of_keep_alive),
	EACH_LAYOUT(submit_meets_the_exit_of_a_far_worker),
	EACH_LAYOUT(flush_meets_the_end_of_a_run),
	EACH_LAYOUT(drain_meets_the_end_of_a_run),
	EACH_LAYOUT(flush_task_meets_the_end_of_a_run),
	EACH_LAYOUT(cancel_sync_meets_the_end_of_a_run),
	EACH_LAYOUT(join_meets_the_end_of_a_run),
	KUNIT_CASE_SLOW(join_meets_a_completion),
	EACH_LAYOUT(blocking_submit_meets_a_free_slot),
	KUNIT_CASE_SLOW(stage_meets_a_completion),
	{}
};

KTPOOL_SUITE(wakeup, cases);
