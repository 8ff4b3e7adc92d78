// SPDX-License-Identifier: GPL-2.0
/* What a flag promises holds wherever the pool's client code runs, and for all that it needs. */
#include "machine.h"

#define CROWD 100

static const struct flag {
	const char *name;
	unsigned int bit;
} flags[] = {
	{ "reclaim", KTPOOL_MEM_RECLAIM },
	{ "real time", KTPOOL_REALTIME },
};

KUNIT_ARRAY_PARAM_DESC(flag, flags, name);
#define EACH_FLAG(fn) KUNIT_CASE_PARAM(fn, flag_gen_params)

static unsigned int flag_bit(void)
{
	const struct flag *flag = fx->test->param_value;

	return flag->bit;
}

static long flag_holds(struct job *unused)
{
	if (flag_bit() == KTPOOL_REALTIME)
		return current->policy == SCHED_FIFO;
	return !!(current->flags & PF_MEMALLOC_NOIO);
}

/* A pool with the flag and one worker, which job 1 occupies. Job 2 will look for the flag. */
static void start_flagged(struct kunit *test, unsigned int capacity, enum ktpool_policy policy)
{
	struct ktpool_config config = sized(1, 1, capacity);

	config.policy = policy;
	start_with(test, config, flag_bit());
	occupy(test, 1, 1);
	job(2)->body = flag_holds;
	job(2)->on_drop = flag_holds;
}

static void expect_flag_held(struct kunit *test)
{
	AWAIT(test, runs(2) + drops(2));
	KUNIT_EXPECT_EQ(test, job(2)->result, true);
	KUNIT_EXPECT_FALSE(test, flag_holds(NULL));
}

static void flag_holds_in_a_caller_run_task(struct kunit *test)
{
	start_flagged(test, KTPOOL_HANDOFF, KTPOOL_CALLER_RUNS);
	enqueue(test, 2, 2);
	expect_flag_held(test);
}

static long run_job_2(unsigned long from, unsigned long to, void *unused)
{
	job_call(job(2));
	return 0;
}

static void flag_holds_in_the_callers_share_of_a_range(struct kunit *test)
{
	start_flagged(test, KTPOOL_HANDOFF, KTPOOL_ABORT);
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(fx->pool, 0, 1, 1, run_job_2, NULL), 0);
	expect_flag_held(test);
}

static void flag_holds_in_a_policys_drop(struct kunit *test)
{
	start_flagged(test, KTPOOL_HANDOFF, KTPOOL_DISCARD);
	enqueue(test, 2, 2);
	expect_flag_held(test);
}

static void flag_holds_in_a_shutdowns_drop(struct kunit *test)
{
	start_flagged(test, 1, KTPOOL_ABORT);
	enqueue(test, 2, 2);
	ktpool_shutdown_now(fx->pool);
	expect_flag_held(test);
}

static void look(const char *hook)
{
	KUNIT_EXPECT_TRUE_MSG(fx->test, flag_holds(NULL), "%s", hook);
	atomic_inc(&fx->count);
}

static int in_worker_start(struct ktpool *pool, void **data)
{
	look(__func__);
	return 0;
}

static void in_worker_stop(struct ktpool *pool, void *data)
{
	look(__func__);
}

static void around_a_task(struct ktpool *pool)
{
	look(__func__);
}

static void in_terminated(struct ktpool *pool)
{
	look(__func__);
}

static void flag_holds_in_hooks(struct kunit *test)
{
	static const struct ktpool_ops ops = {
		.worker_start = in_worker_start,
		.worker_stop = in_worker_stop,
		.before_task = around_a_task,
		.after_task = around_a_task,
		.terminated = in_terminated,
	};
	struct ktpool_config config = ktpool_fixed(1);

	config.flags = flag_bit();
	config.ops = &ops;
	start(test, config);
	enqueue(test, 1, 1);
	op_destroy(NULL);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 5);
}

/* Each of these makes a crowd of tasks ready together, for a real-time pool. */

static struct job *crowd;

static long timers_fall_due(struct job *unused)
{
	local_irq_disable();
	for (int i = 0; i < CROWD; i++)
		ktpool_schedule(fx->pool, make_timer(&crowd[i]), ktpool_ms(1));
	mdelay(1);
	local_irq_enable();
	return 0;
}

static long stages_become_ready(struct job *job)
{
	promise(job->id);
	for (int i = 0; i < CROWD; i++)
		ktpool_future_put(ktpool_future_then(job->future, fx->pool, job_stage, &crowd[i],
						     GFP_KERNEL));
	return from_irq(op_complete, job->id);
}

static const struct step_param crowds[] = {
	{ "timers", timers_fall_due },
	{ "stages", stages_become_ready },
};

KUNIT_ARRAY_PARAM_DESC(crowd, crowds, name);

static void hog_every_cpu(struct kunit *test)
{
	start_hog(test, far_cpu());
	if (near_cpu() != far_cpu())
		start_hog(test, near_cpu());
}

static bool crowd_runs_beside_hogs(struct kunit *test)
{
	const struct step_param *param = test->param_value;
	bool prompt;

	atomic_set(&fx->count, 0);
	hog_every_cpu(test);
	param->step(job(0));
	prompt = promptly(atomic_read(&fx->count) == CROWD);
	stop_hogs();
	AWAIT(test, atomic_read(&fx->count) == CROWD);
	finish();
	return prompt;
}

static void real_time_crowd_waits_for_no_normal_thread(struct kunit *test)
{
	crowd = more_jobs(test, CROWD);
	for (int i = 0; i < CROWD; i++)
		crowd[i].body = op_take_a_number;
	start_with(test, ktpool_fixed(2), KTPOOL_REALTIME | KTPOOL_PRESTART);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(crowd_runs_beside_hogs(test)));
}

static bool drop_runs_beside_hogs(struct kunit *test)
{
	int before = drops(2);
	bool prompt;

	hog_every_cpu(test);
	enqueue(test, 2, 2);
	prompt = promptly(drops(2) > before);
	stop_hogs();
	op_flush_task(job(2));
	return prompt;
}

static void real_time_drop_waits_for_no_normal_thread(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, KTPOOL_HANDOFF);

	config.policy = KTPOOL_DISCARD;
	start_with(test, config, KTPOOL_REALTIME);
	occupy(test, 1, 1);
	KUNIT_EXPECT_TRUE(test, in_some_attempt(drop_runs_beside_hogs(test)));
}

static bool first_task_runs_beside_hogs(struct kunit *test)
{
	bool prompt;

	start_with(test, ktpool_cached(), KTPOOL_REALTIME);
	reset_jobs();
	hog_every_cpu(test);
	enqueue(test, 1, 1);
	prompt = promptly(runs(1));
	stop_hogs();
	return prompt;
}

/* Only a normal thread can create another. */
static void real_time_pool_needs_no_new_thread(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, in_some_attempt(first_task_runs_beside_hogs(test)));
}

static struct kunit_case cases[] = {
	EACH_FLAG(flag_holds_in_a_caller_run_task),
	EACH_FLAG(flag_holds_in_the_callers_share_of_a_range),
	EACH_FLAG(flag_holds_in_a_policys_drop),
	EACH_FLAG(flag_holds_in_a_shutdowns_drop),
	EACH_FLAG(flag_holds_in_hooks),
	KUNIT_CASE_PARAM(real_time_crowd_waits_for_no_normal_thread, crowd_gen_params),
	KUNIT_CASE(real_time_drop_waits_for_no_normal_thread),
	KUNIT_CASE(real_time_pool_needs_no_new_thread),
	{}
};

KTPOOL_SUITE(flags, cases);
