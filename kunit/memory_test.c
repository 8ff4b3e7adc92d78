// SPDX-License-Identifier: GPL-2.0
/* How much memory ktpool uses, and what it does when there is none. */
#include <kunit/device.h>
#include <linux/device.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "fixture.h"
#include "heap.h"

/* Lock debugging makes the full number take too long. */
#define FLOOD (IS_ENABLED(CONFIG_LOCKDEP) ? 5000 : 100000)

/* What lockdep adds to each task. */
#define MAP_SIZE (IS_ENABLED(CONFIG_LOCKDEP) ? sizeof(struct lockdep_map) : 0)

static_assert(sizeof(struct ktpool_task) <= 64 + MAP_SIZE);

/* No fixed size can hold a queue for each CPU, so the manual gives that order its own limit. */
static void idle_pool_is_within_its_limit(struct kunit *test)
{
	size_t limit = SZ_16K + (fx->order == KTPOOL_LOCAL ? (nr_cpu_ids - 1) * 6 * SZ_1K : 0);

	heap_init(test);
	heap_watch();
	start(test, sized(0, KTPOOL_MAX_WORKERS, KTPOOL_MAX_CAPACITY));
	heap_pause();
	kunit_info(test, "%zu bytes, with its files\n", heap_use().live_bytes);
	KUNIT_EXPECT_GT(test, heap_use().live_bytes, 0);
	if (IS_ENABLED(CONFIG_LOCKDEP))
		kunit_skip(test, "lockdep inflates every lock");
	KUNIT_EXPECT_LT(test, heap_use().live_bytes, limit);
}

static void task_calls_allocate_nothing(struct kunit *test)
{
	int errors = 0;

	heap_init(test);
	start(test, sized(2, 4, 2));
	heap_watch();
	for (int id = 1; id <= 6; id++) {
		gate(id);
		errors |= submit(id);
	}
	errors |= ktpool_schedule(fx->pool, timer(7), AN_HOUR);
	errors |= !op_cancel_sync(job(7));
	heap_pause();
	KUNIT_EXPECT_EQ(test, errors, 0);
	KUNIT_EXPECT_EQ(test, heap_use().allocations, 0);
}

/* Each makes future 2, from promise 1 where it needs an input. */

static long make_call(struct job *job)
{
	return PTR_ERR_OR_ZERO(call(2));
}

static long make_delayed(struct job *job)
{
	keep(2, ktpool_submit_delayed(fx->pool, job_call, job, ktpool_ms(1), GFP_KERNEL));
	return PTR_ERR_OR_ZERO(future(2));
}

static long make_promise(struct job *job)
{
	return PTR_ERR_OR_ZERO(promise(2));
}

static long make_then(struct job *job)
{
	return PTR_ERR_OR_ZERO(then(2, 1));
}

static long make_handle(struct job *job)
{
	return PTR_ERR_OR_ZERO(handle(2, 1));
}

static long make_all(struct job *unused)
{
	return PTR_ERR_OR_ZERO(keep(2, ktpool_future_all(&job(1)->future, 1, GFP_KERNEL)));
}

static long make_any(struct job *unused)
{
	return PTR_ERR_OR_ZERO(keep(2, ktpool_future_any(&job(1)->future, 1, GFP_KERNEL)));
}

static void future_is_one_small_allocation(struct kunit *test)
{
	static const op_t makers[] = { make_call, make_delayed, make_promise, make_then };

	heap_init(test);
	start(test, ktpool_single());
	for (int i = 0; i < ARRAY_SIZE(makers); i++) {
		long err;

		promise(1);
		heap_watch();
		err = makers[i](job(2));
		heap_pause();
		KUNIT_EXPECT_EQ(test, err, 0);
		KUNIT_EXPECT_EQ(test, heap_use().allocations, 1);
		if (!IS_ENABLED(CONFIG_LOCKDEP))
			KUNIT_EXPECT_LE(test, heap_use().live_bytes, 256);
		keep(1, NULL);
		keep(2, NULL);
		AWAIT(test, !heap_use().live);
	}
}

static int refuse(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	return -EAGAIN;
}

static void count_run(struct ktpool_task *task)
{
	atomic_inc(&fx->count);
}

static void count_drop(struct ktpool_task *task, int reason)
{
	count_run(task);
}

static void flood(struct kunit *test, enum ktpool_policy policy, struct ktpool_task *tasks, int n)
{
	static const struct ktpool_ops ops = { .rejected = refuse };
	gfp_t gfp = policy == KTPOOL_BLOCK ? GFP_NOWAIT : GFP_KERNEL;
	struct ktpool_config config = sized(1, 1, 1);
	int accepted = 0;

	config.policy = policy;
	config.ops = &ops;
	start(test, config);
	occupy(test, 1, 1);
	heap_watch();
	while (stats()->rejected < FLOOD) {
		for (int i = 0; i < n; i++)
			accepted += !ktpool_execute(fx->pool, &tasks[i], gfp);
		AWAIT(test, atomic_read(&fx->count) == accepted - 1);
	}
	heap_pause();
	KUNIT_EXPECT_EQ(test, heap_use().allocations, 0);
	KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), 1);
	KUNIT_EXPECT_EQ(test, atomic_xchg(&fx->count, 0), accepted);
	KUNIT_EXPECT_EQ(test, stats()->accepted, accepted + 1);
	release(1);
}

static void flood_of_rejections_leaves_nothing(struct kunit *test)
{
	struct ktpool_task *tasks = kunit_kcalloc(test, 1000, sizeof(*tasks), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, tasks);
	heap_init(test);
	for (int i = 0; i < 1000; i++)
		ktpool_task_init(&tasks[i], count_run, count_drop);
	for (int policy = KTPOOL_ABORT; policy <= KTPOOL_CUSTOM; policy++)
		flood(test, policy, tasks, 1000);
}

static void flood_of_cancelled_timers_leaves_nothing(struct kunit *test)
{
	struct job *jobs = more_jobs(test, 100);

	heap_init(test);
	start(test, ktpool_single());
	KUNIT_EXPECT_EQ(test, ktpool_schedule(fx->pool, timer(1), ktpool_secs(3000)), 0);
	heap_watch();
	for (int round = 0; round < FLOOD / 100; round++) {
		for (int i = 0; i < 100; i++)
			ktpool_schedule(fx->pool, make_timer(&jobs[i]), AN_HOUR);
		for (int i = 0; i < 100; i++)
			op_cancel(&jobs[i]);
		cond_resched();
	}
	heap_pause();
	KUNIT_EXPECT_EQ(test, heap_use().allocations, 0);
	KUNIT_EXPECT_EQ(test, stats()->cancelled, FLOOD);
	KUNIT_EXPECT_EQ(test, stats()->scheduled, 1);
}

static void futures_that_never_ran_are_freed(struct kunit *test)
{
	heap_init(test);
	for (int policy = KTPOOL_ABORT; policy < KTPOOL_CUSTOM; policy++) {
		struct ktpool *pool = start_policy(test, 4, policy);
		gfp_t gfp = GFP_KERNEL & ~__GFP_DIRECT_RECLAIM;

		heap_watch();
		for (int i = 0; i < 20; i++) {
			keep(2, ktpool_submit(pool, job_call, job(2), gfp));
			then(3, 2);
			keep(4, ktpool_submit_delayed(pool, job_call, job(4), AN_HOUR, gfp));
			if (i % 3 == 0)
				ktpool_future_cancel(future(i % 2 ? 2 : 4), false);
		}
		heap_pause();
		KUNIT_EXPECT_GT(test, heap_use().live, 0);
		ktpool_shutdown_now(pool);
		finish();
		reset_jobs();
		AWAIT(test, !heap_use().live);
	}
}

/* Fails this thread's @nth allocation from now. Returns how many were still to go. */
static unsigned int fail_nth(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	return xchg(&current->fail_nth, nth);
#else
	return 0;
#endif
}

static void require_failslab(struct kunit *test)
{
	void *probe;

	fail_nth(1);
	probe = kmalloc(1, GFP_KERNEL | __GFP_NOWARN);
	fail_nth(0);
	OPTIMIZER_HIDE_VAR(probe);
	kfree(probe);
	if (probe)
		kunit_skip(test, "needs failslab, with ignore-gfp-wait off");
}

static long make_invoke(int (*invoke)(struct ktpool *, struct ktpool_call *, unsigned int,
				      struct ktpool_duration))
{
	struct ktpool_call calls[3];

	for (int i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = (struct ktpool_call){ job_call, job(3 + i) };
	return min(invoke(fx->pool, calls, ARRAY_SIZE(calls), KTPOOL_FOREVER), 0);
}

static long make_invoke_all(struct job *job)
{
	return make_invoke(ktpool_invoke_all);
}

static long make_invoke_any(struct job *job)
{
	return make_invoke(ktpool_invoke_any);
}

static long count_range(unsigned long from, unsigned long to, void *arg)
{
	atomic_add(to - from, arg);
	return 0;
}

static long make_parallel_for(struct job *job)
{
	atomic_t visited = ATOMIC_INIT(0);

	return ktpool_parallel_for(fx->pool, 0, 9, 1, count_range, &visited) ?:
	       atomic_read(&visited) - 9;
}

static const struct allocator {
	const char *name;
	op_t make;
} allocators[] = {
	{ "submit", make_call },
	{ "submit_delayed", make_delayed },
	{ "promise", make_promise },
	{ "then", make_then },
	{ "handle", make_handle },
	{ "all", make_all },
	{ "any", make_any },
	{ "invoke_all", make_invoke_all },
	{ "invoke_any", make_invoke_any },
	{ "parallel_for", make_parallel_for },
};

KUNIT_ARRAY_PARAM_DESC(allocator, allocators, name);

/*
 * Fails each allocation of @make in turn, and has @check look at what is left.
 * Some are the kernel's own, or can be done without, so success is allowed too.
 */
static void fail_each_allocation(struct kunit *test, op_t make,
				 void (*check)(struct kunit *test, bool refused))
{
	unsigned int refusals = 0;
	bool reached = true;

	for (unsigned int nth = 1; reached; nth++) {
		long err;

		heap_watch();
		fail_nth(nth);
		err = make(job(2));
		reached = !fail_nth(0);
		heap_pause();
		KUNIT_ASSERT_TRUE_MSG(test, !err || (reached && err == -ENOMEM),
				      "allocation %u gave %ld", nth, err);
		refusals += !!err;
		check(test, err);
	}
	KUNIT_EXPECT_GT(test, refusals, 0);
}

static void nothing_is_stranded(struct kunit *test, bool refused)
{
	if (refused)
		AWAIT(test, !heap_use().live);
	op_complete(job(1));
	if (job(2)->is_promise)
		op_complete(job(2));
	AWAIT(test, !is_pending(2));
	finish();
	reset_jobs();
	promise(1);
}

static void failed_allocation_leaks_nothing(struct kunit *test)
{
	const struct allocator *allocator = test->param_value;

	require_failslab(test);
	heap_init(test);
	start(test, ktpool_scheduled(2));
	promise(1);
	fail_each_allocation(test, allocator->make, nothing_is_stranded);
}

static struct device *device;

static long make_pool(struct job *job)
{
	struct ktpool_config config = ktpool_scheduled(2);
	struct ktpool *pool;

	config.order = fx->order;
	config.ops = &birth_ops;
	pool = devm_ktpool_create(device, &config, "kunit");
	fx->pool = IS_ERR(pool) ? NULL : pool;
	return PTR_ERR_OR_ZERO(pool);
}

/* Kernel caches hide the balance of a creation from the heap watch; kmemleak sees it. */
static void pool_is_whole_or_absent(struct kunit *test, bool refused)
{
	if (!refused) {
		struct ktpool *pool = xchg(&fx->pool, NULL);

		KUNIT_EXPECT_STREQ(test, ktpool_name(pool), "kunit");
		KUNIT_EXPECT_TRUE(test, ktpool_queue(pool, task(1)));
		devres_release_group(device, NULL);
		KUNIT_EXPECT_EQ(test, atomic_xchg(&job(1)->ends, 0), 1);
		KUNIT_ASSERT_NOT_NULL(test, devres_open_group(device, NULL, GFP_KERNEL));
	}
	KUNIT_EXPECT_TRUE(test, workers_gone());
}

static void failed_creation_leaves_no_pool(struct kunit *test)
{
	require_failslab(test);
	device = kunit_device_register(test, "ktpool_kunit");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	KUNIT_ASSERT_NOT_NULL(test, devres_open_group(device, NULL, GFP_KERNEL));
	fail_each_allocation(test, make_pool, pool_is_whole_or_absent);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(idle_pool_is_within_its_limit),
	EACH_ORDER(task_calls_allocate_nothing),
	KUNIT_CASE(future_is_one_small_allocation),
	KUNIT_CASE_SLOW(flood_of_rejections_leaves_nothing),
	KUNIT_CASE_SLOW(flood_of_cancelled_timers_leaves_nothing),
	KUNIT_CASE(futures_that_never_ran_are_freed),
	KUNIT_CASE_PARAM(failed_allocation_leaks_nothing, allocator_gen_params),
	KUNIT_CASE_SLOW(failed_creation_leaves_no_pool),
	{}
};

KTPOOL_SUITE(memory, cases);
