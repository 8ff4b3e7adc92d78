// SPDX-License-Identifier: GPL-2.0
/* Changing a live pool from code. */
#include "fixture.h"

#define ALL_TUNABLES (2 * KTPOOL_TUNE_CPUS - 1)

#define tune(which, ...) \
	ktpool_tune(fx->pool, &(struct ktpool_tuning){ __VA_ARGS__ }, KTPOOL_TUNE_##which)

static void read_tuning(struct ktpool_tuning *tuning)
{
	ktpool_get_tuning(fx->pool, tuning, NULL);
}

static void expect_tuning(struct kunit *test, const struct ktpool_tuning *want)
{
	struct ktpool_tuning got;

	read_tuning(&got);
	KUNIT_EXPECT_EQ(test, got.core_size, want->core_size);
	KUNIT_EXPECT_EQ(test, got.max_size, want->max_size);
	KUNIT_EXPECT_EQ(test, got.keep_alive_ms, want->keep_alive_ms);
	KUNIT_EXPECT_EQ(test, got.queue_capacity, want->queue_capacity);
	KUNIT_EXPECT_EQ(test, got.policy, want->policy);
	KUNIT_EXPECT_EQ(test, got.core_timeout, want->core_timeout);
	KUNIT_EXPECT_EQ(test, got.eager, want->eager);
	KUNIT_EXPECT_EQ(test, got.nice, want->nice);
	KUNIT_EXPECT_EQ(test, got.rt_priority, want->rt_priority);
	KUNIT_EXPECT_EQ(test, got.poll_us, want->poll_us);
	KUNIT_EXPECT_EQ(test, got.stall_ms, want->stall_ms);
	KUNIT_EXPECT_NULL(test, got.cpus);
}

/* KTPOOL_NO_TUNE binds only the operator. */
static void every_setting_reads_back(struct kunit *test)
{
	static const struct ktpool_tuning defaults = {
		.core_size = 1, .max_size = 2, .keep_alive_ms = 60000, .queue_capacity = 3,
		.poll_us = 20, .stall_ms = 30000,
	}, changed = {
		.core_size = 4, .max_size = 5, .keep_alive_ms = 6, .queue_capacity = 7,
		.policy = KTPOOL_BLOCK, .core_timeout = true, .eager = true, .nice = -8,
		.rt_priority = 99, .poll_us = 1000,
	};
	struct ktpool_config config = sized(1, 2, 3);

	config.allowed_policies = BIT(KTPOOL_BLOCK);
	start_with(test, config, KTPOOL_NO_TUNE);
	expect_tuning(test, &defaults);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &changed, 0), 0);
	expect_tuning(test, &defaults);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &changed, ALL_TUNABLES), 0);
	expect_tuning(test, &changed);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &defaults, ALL_TUNABLES), 0);
	KUNIT_EXPECT_EQ(test, tune(KEEP_ALIVE_MS, .keep_alive_ms = 0), 0);
	expect_tuning(test, &defaults);
}

static void flags_show_in_the_tuning(struct kunit *test)
{
	struct ktpool_tuning tuning;

	start_with(test, sized(1, 1, 1), KTPOOL_NO_POLL | KTPOOL_EAGER | KTPOOL_CORE_TIMEOUT);
	read_tuning(&tuning);
	KUNIT_EXPECT_EQ(test, tuning.poll_us, 0);
	KUNIT_EXPECT_TRUE(test, tuning.eager && tuning.core_timeout);
	KUNIT_EXPECT_EQ(test, ktpool_tune(fx->pool, &tuning, ALL_TUNABLES), 0);
}

static const struct cpumask no_cpus;

/* Each is tried on a 1/1 pool, of capacity 8 unless it says otherwise. */
static const struct refusal {
	const char *name, *cause;
	int error;
	unsigned int which;
	struct ktpool_tuning tuning;
	unsigned int flags, capacity;
} refusals[] = {
	{ "core above max", "core_size", -EINVAL, KTPOOL_TUNE_CORE_SIZE, { .core_size = 2 } },
	{ "no workers", "max_size", -ERANGE, KTPOOL_TUNE_CORE_SIZE | KTPOOL_TUNE_MAX_SIZE },
	{ "too many workers", "max_size", -ERANGE, KTPOOL_TUNE_MAX_SIZE,
	  { .max_size = KTPOOL_MAX_WORKERS + 1 } },
	{ "no capacity", "queue_capacity", -ERANGE, KTPOOL_TUNE_QUEUE_CAPACITY },
	{ "too much capacity", "queue_capacity", -ERANGE, KTPOOL_TUNE_QUEUE_CAPACITY,
	  { .queue_capacity = KTPOOL_MAX_CAPACITY + 1 } },
	{ "bounded to unbounded", "queue_capacity", -EPERM, KTPOOL_TUNE_QUEUE_CAPACITY,
	  { .queue_capacity = KTPOOL_UNBOUNDED } },
	{ "bounded to hand-off", "queue_capacity", -EPERM, KTPOOL_TUNE_QUEUE_CAPACITY,
	  { .queue_capacity = KTPOOL_HANDOFF } },
	{ "unbounded to bounded", "queue_capacity", -EPERM, KTPOOL_TUNE_QUEUE_CAPACITY,
	  { .queue_capacity = 8 }, .capacity = KTPOOL_UNBOUNDED },
	{ "hand-off to unbounded", "queue_capacity", -EPERM, KTPOOL_TUNE_QUEUE_CAPACITY,
	  { .queue_capacity = KTPOOL_UNBOUNDED }, .capacity = KTPOOL_HANDOFF },
	{ "unknown policy", "policy", -ERANGE, KTPOOL_TUNE_POLICY, { .policy = 99 } },
	{ "policy not allowed", "policy", -EPERM, KTPOOL_TUNE_POLICY, { .policy = KTPOOL_BLOCK } },
	{ "eager turned off", "eager", -EPERM, KTPOOL_TUNE_EAGER, .flags = KTPOOL_EAGER },
	{ "ordered pool widened", "max_size", -EPERM, KTPOOL_TUNE_MAX_SIZE, { .max_size = 2 },
	  .flags = KTPOOL_ORDERED },
	{ "nice too low", "nice", -ERANGE, KTPOOL_TUNE_NICE, { .nice = -21 } },
	{ "nice too high", "nice", -ERANGE, KTPOOL_TUNE_NICE, { .nice = 20 } },
	{ "priority too high", "rt_priority", -ERANGE, KTPOOL_TUNE_RT_PRIORITY,
	  { .rt_priority = 100 } },
	{ "poll too long", "poll_us", -ERANGE, KTPOOL_TUNE_POLL_US, { .poll_us = 1001 } },
	{ "no CPUs", "(cpu|CPU)", -EINVAL, KTPOOL_TUNE_CPUS, { .cpus = &no_cpus } },
	{ "unknown tunable", "", -EINVAL, ALL_TUNABLES + 1 },
};

KUNIT_ARRAY_PARAM_DESC(refusal, refusals, name);

static void refused_change_changes_nothing(struct kunit *test)
{
	const struct refusal *row = test->param_value;
	struct ktpool_tuning before;

	start_with(test, sized(1, 1, row->capacity ?: 8), row->flags);
	read_tuning(&before);
	expect_log("ktpool: kunit: .*%s", row->cause);
	/* The valid change of stall_ms must not go through either. */
	KUNIT_EXPECT_EQ(test,
			ktpool_tune(fx->pool, &row->tuning, row->which | KTPOOL_TUNE_STALL_MS),
			row->error);
	expect_tuning(test, &before);
}

static void impossible_size_is_invalid(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 0, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 2, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 1, UINT_MAX), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 1, 2), -EPERM);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 0, 1), 0);
}

static void enqueue_gated(struct kunit *test, int first, int last)
{
	for (int id = first; id <= last; id++)
		gate(id);
	enqueue(test, first, last);
}

/* 1/8/unbounded, as in Java */
static void raising_core_starts_workers_for_the_backlog(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(1, 8, KTPOOL_UNBOUNDED));

	enqueue_gated(test, 1, 6);
	AWAIT(test, is_at(1, 5));
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 4, 8), 0);
	AWAIT(test, is_at(4, 2) && stats()->active == 4);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 8, 8), 0);
	AWAIT(test, is_at(6, 0) && stats()->active == 6);
}

/* 1/4/2, as in Java */
static void lowering_max_interrupts_nothing(struct kunit *test)
{
	struct ktpool *pool = start(test, sized(1, 4, 2));

	enqueue_gated(test, 1, 6);
	AWAIT(test, stats()->active == 4);
	KUNIT_EXPECT_EQ(test, ktpool_resize(pool, 1, 2), 0);
	linger();
	KUNIT_EXPECT_TRUE(test, is_at(4, 2));
	finish();
	AWAIT(test, is_at(2, 0));
	for (int id = 1; id <= 6; id++)
		KUNIT_EXPECT_FALSE(test, !runs(id) || job(id)->interrupted || job(id)->stopped);
}

static void idle_workers_notice_new_limits(struct kunit *test)
{
	start_with(test, sized(4, 4, 1), KTPOOL_PRESTART);
	AWAIT(test, workers_asleep());
	KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 1, 3), 0);
	AWAIT(test, is_at(3, 0));
	KUNIT_EXPECT_EQ(test, tune(KEEP_ALIVE_MS, .keep_alive_ms = 1), 0);
	AWAIT(test, is_at(1, 0));
	KUNIT_EXPECT_EQ(test, tune(CORE_TIMEOUT, .core_timeout = true), 0);
	AWAIT(test, is_at(0, 0));
}

/* All the idle workers see the new maximum at once, but only one is too many. */
static void only_the_surplus_retires(struct kunit *test)
{
	start_with(test, sized(0, 4, KTPOOL_HANDOFF), 0);
	for (int round = 0; round < 25; round++) {
		KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 0, 4), 0);
		occupy(test, 1, 4);
		finish();
		AWAIT(test, workers_asleep());
		KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 0, 3), 0);
		AWAIT(test, atomic_read(&fx->deaths) > round && workers_asleep());
		KUNIT_ASSERT_EQ(test, stats()->pool_size, 3);
	}
}

static void rewriting_a_value_does_not_restart_keep_alive(struct kunit *test)
{
	start(test, sized(0, 1, 1));
	enqueue(test, 1, 1);
	AWAIT(test, !tune(KEEP_ALIVE_MS, .keep_alive_ms = 200) && is_at(0, 0));
}

static void turning_eager_on_serves_the_backlog(struct kunit *test)
{
	start(test, sized(1, 3, KTPOOL_UNBOUNDED));
	enqueue_gated(test, 1, 4);
	AWAIT(test, is_at(1, 3));
	KUNIT_EXPECT_EQ(test, tune(EAGER, .eager = true), 0);
	AWAIT(test, is_at(3, 1) && stats()->active == 3);
}

static void capacity_shrinks_gently_and_grows_at_once(struct kunit *test)
{
	struct actor *a, *b;

	start_policy(test, 8, KTPOOL_BLOCK);
	enqueue(test, 2, 9);
	KUNIT_EXPECT_EQ(test, tune(QUEUE_CAPACITY, .queue_capacity = 2), 0);
	KUNIT_EXPECT_TRUE(test, is_at(1, 8));
	KUNIT_EXPECT_TRUE(test, ktpool_cancel(fx->pool, task(9)));
	KUNIT_EXPECT_EQ(test, op_submit_atomic(job(9)), -EAGAIN);

	a = spawn_blocked(test, op_submit, 9);
	b = spawn_blocked(test, op_submit, 10);
	KUNIT_EXPECT_EQ(test, tune(QUEUE_CAPACITY, .queue_capacity = 16), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, a), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, b), 0);
	finish();
	KUNIT_EXPECT_EQ(test, stats()->completed, 10);
}

static void blocked_submitter_notices_new_settings(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, KTPOOL_HANDOFF);
	struct actor *actor;

	config.policy = KTPOOL_BLOCK;
	config.allowed_policies = BIT(KTPOOL_ABORT);
	start(test, config);
	occupy(test, 1, 1);
	gate(2);
	actor = spawn_blocked(test, op_submit, 2);
	KUNIT_EXPECT_EQ(test, ktpool_resize(fx->pool, 1, 2), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, actor), 0);

	KUNIT_EXPECT_EQ(test, tune(POLICY, .policy = KTPOOL_ABORT), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_submit, 3)), -EAGAIN);
}

static void scheduling_reaches_a_running_worker(struct kunit *test)
{
	struct cpumask *cpus = kunit_kzalloc(test, cpumask_size(), GFP_KERNEL);
	const struct cpumask *far = cpumask_of(far_cpu());
	struct ktpool_tuning tuning;
	struct task_struct *worker;

	KUNIT_ASSERT_NOT_NULL(test, cpus);
	start_with(test, sized(1, 1, 1), 0);
	occupy(test, 1, 1);
	worker = fx->workers[0];
	KUNIT_EXPECT_EQ(test, tune(NICE, .nice = 7), 0);
	AWAIT(test, task_nice(worker) == 7);
	KUNIT_EXPECT_EQ(test, tune(RT_PRIORITY, .rt_priority = 3), 0);
	AWAIT(test, worker->policy == SCHED_FIFO && worker->rt_priority == 3);
	KUNIT_EXPECT_EQ(test, tune(RT_PRIORITY, .rt_priority = 0), 0);
	AWAIT(test, worker->policy == SCHED_NORMAL && task_nice(worker) == 7);

	KUNIT_EXPECT_EQ(test, tune(CPUS, .cpus = far), 0);
	AWAIT(test, cpumask_equal(worker->cpus_ptr, far));
	ktpool_get_tuning(fx->pool, &tuning, cpus);
	KUNIT_EXPECT_TRUE(test, tuning.cpus == cpus && cpumask_equal(cpus, far));
	KUNIT_EXPECT_EQ(test, tune(CPUS, .cpus = NULL), 0);
	AWAIT(test, cpumask_test_cpu(near_cpu(), worker->cpus_ptr));
}

static const unsigned int pairs[][2] = { { 2, 4 }, { 8, 16 }, { 1, 1 } };

/* Returns how often the sizes in force were none of the pairs. */
static long resize_often(struct job *job)
{
	long torn = 0;

	for (int i = job->id; i < 60; i++) {
		struct ktpool_tuning now;
		bool whole = false;

		if (ktpool_resize(fx->pool, pairs[i % 3][0], pairs[i % 3][1]))
			return -EINVAL;
		usleep_range(200, 400);
		read_tuning(&now);
		for (int p = 0; p < 3; p++)
			whole |= now.core_size == pairs[p][0] && now.max_size == pairs[p][1];
		torn += !whole;
	}
	return torn;
}

static long nap_and_resubmit(struct job *job)
{
	usleep_range(1000, 2000);
	return op_submit(job);
}

static void pair_applies_whole_under_load(struct kunit *test)
{
	struct actor *writer;

	start_with(test, sized(2, 4, KTPOOL_UNBOUNDED), 0);
	for (int id = 1; id <= 12; id++)
		job(id)->body = nap_and_resubmit;
	enqueue(test, 1, 12);
	writer = spawn(test, resize_often, 1);
	KUNIT_EXPECT_EQ(test, resize_often(job(0)), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, writer), 0);

	AWAIT(test, stats()->pool_size == 1);
	AWAIT(test, atomic_read(&fx->births) - atomic_read(&fx->deaths) == 1);
	KUNIT_EXPECT_LE(test, stats()->largest_pool_size, 16);
	ktpool_shutdown(fx->pool);
	KUNIT_ASSERT_TRUE(test, terminates());
	KUNIT_EXPECT_EQ(test, stats()->late, 12);
}

static void missing_pool_reads_as_zeroes(struct kunit *test)
{
	struct ktpool_tuning tuning = { .max_size = 1 };
	struct ktpool *pool = ERR_PTR(-ENOMEM);

	expect_log("ktpool: .*pool is NULL or an error");
	ktpool_get_tuning(pool, &tuning, NULL);
	KUNIT_EXPECT_EQ(test, tuning.max_size, 0);
	KUNIT_EXPECT_EQ(test, ktpool_state(pool), KTPOOL_TERMINATED);
	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), "(none)");
	KUNIT_EXPECT_NULL(test, ktpool_data(pool));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(missing_pool_reads_as_zeroes),
	KUNIT_CASE(every_setting_reads_back),
	KUNIT_CASE(flags_show_in_the_tuning),
	KUNIT_CASE_PARAM(refused_change_changes_nothing, refusal_gen_params),
	KUNIT_CASE(impossible_size_is_invalid),
	EACH_LAYOUT(raising_core_starts_workers_for_the_backlog),
	EACH_LAYOUT(lowering_max_interrupts_nothing),
	EACH_LAYOUT(idle_workers_notice_new_limits),
	EACH_LAYOUT(only_the_surplus_retires),
	KUNIT_CASE(rewriting_a_value_does_not_restart_keep_alive),
	EACH_LAYOUT(turning_eager_on_serves_the_backlog),
	EACH_LAYOUT(capacity_shrinks_gently_and_grows_at_once),
	KUNIT_CASE(blocked_submitter_notices_new_settings),
	EACH_LAYOUT(scheduling_reaches_a_running_worker),
	EACH_LAYOUT(pair_applies_whole_under_load),
	{}
};

KTPOOL_SUITE(tuning, cases);
