// SPDX-License-Identifier: GPL-2.0
/* invoke_all, invoke_any and parallel_for. Call i of a batch is job FIRST + i. */
#include "fixture.h"

#define FIRST		4
#define MAX_CALLS	(NR_JOBS - FIRST)
#define MAX_RANGE	100

static struct ktpool_call calls[MAX_CALLS];
static unsigned int nr_calls;
static struct ktpool_duration timeout;

static void prepare(unsigned int n, bool gated)
{
	nr_calls = n;
	timeout = KTPOOL_FOREVER;
	for (int i = 0; i < n; i++) {
		calls[i] = (struct ktpool_call){ job_call, job(FIRST + i), LONG_MIN };
		if (gated)
			gate(FIRST + i);
	}
}

static long invoke_all(struct job *job)
{
	return ktpool_invoke_all(fx->pool, calls, nr_calls, timeout);
}

static long invoke_any(struct job *job)
{
	return ktpool_invoke_any(fx->pool, calls, nr_calls, timeout);
}

/* Each call has its job's result if that ran, and otherwise @unstarted. */
static void expect_results(struct kunit *test, int nr_run, long unstarted)
{
	for (int i = 0; i < nr_calls; i++) {
		int id = FIRST + i;

		KUNIT_EXPECT_EQ_MSG(test, calls[i].result, runs(id) ? job(id)->result : unstarted,
				    "call %d", i);
		KUNIT_EXPECT_EQ(test, starts(id), runs(id));
		nr_run -= runs(id);
	}
	KUNIT_EXPECT_EQ(test, nr_run, 0);
}

static void batch_larger_than_the_queue_ignores_the_policy(struct kunit *test)
{
	for (int policy = KTPOOL_ABORT; policy < KTPOOL_CUSTOM; policy++) {
		struct ktpool_config config = sized(1, 2, policy % 2 ? 2 : KTPOOL_HANDOFF);

		config.policy = policy;
		start(test, config);
		reset_jobs();
		job(FIRST + 1)->result = -EIO;
		prepare(MAX_CALLS, false);
		KUNIT_EXPECT_EQ(test, invoke_all(NULL), 0);
		expect_results(test, MAX_CALLS, 0);
		KUNIT_EXPECT_EQ(test, stats()->caller_ran + stats()->dropped, 0);
	}
}

static void worker_makes_the_calls_itself(struct kunit *test)
{
	static const unsigned int capacities[] = { KTPOOL_HANDOFF, 2, KTPOOL_UNBOUNDED };

	for (int i = 0; i < ARRAY_SIZE(capacities); i++) {
		start(test, sized(1, 1, capacities[i]));
		reset_jobs();
		prepare(6, false);
		job(1)->body = invoke_all;
		call(1);
		EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
		expect_results(test, 6, 0);
	}
}

/* On a 1/1/1 pool, the first call is running, the second queued and the third still to come. */
static struct actor *begin_batch(struct kunit *test, op_t invoke)
{
	struct actor *caller;

	start(test, sized(1, 1, 1));
	reset_jobs();
	prepare(3, true);
	caller = spawn(test, invoke, 0);
	AWAIT(test, starts(FIRST) && stats()->queued == 1);
	return caller;
}

/* The running call was asked to stop, and the batch waits for it. */
static long end_batch(struct kunit *test, struct actor *caller)
{
	AWAIT(test, job(FIRST)->interrupted);
	KUNIT_EXPECT_TRUE(test, is_blocked(caller));
	job(FIRST)->result = -EIO;
	release(FIRST);
	return outcome(test, caller);
}

static const op_t invokes[] = { invoke_all, invoke_any };

static void fatal_signal_cancels_the_rest(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(invokes); i++) {
		struct actor *caller = begin_batch(test, invokes[i]);

		kill_actor(caller);
		KUNIT_EXPECT_EQ(test, end_batch(test, caller), -EINTR);
		expect_results(test, 1, -ECANCELED);
	}
}

static void shutdown_ends_a_batch(struct kunit *test)
{
	static const op_t shutdowns[] = { op_shutdown, op_shutdown_now };

	for (int i = 0; i < ARRAY_SIZE(invokes) * ARRAY_SIZE(shutdowns); i++) {
		op_t invoke = invokes[i / ARRAY_SIZE(shutdowns)];
		struct actor *caller = begin_batch(test, invoke);

		shutdowns[i % ARRAY_SIZE(shutdowns)](NULL);
		KUNIT_EXPECT_EQ(test, end_batch(test, caller), -ESHUTDOWN);
		expect_results(test, 1, -ESHUTDOWN);
		KUNIT_EXPECT_EQ(test, invoke(NULL), -ESHUTDOWN);
	}
}

static void timeout_cancels_what_has_not_started(struct kunit *test)
{
	start_policy(test, 2, KTPOOL_ABORT);
	/* The larger batches time out while waiting for room. */
	for (int i = 0; i < 4; i++) {
		ktime_t began = ktime_get();

		prepare(i < 2 ? 2 : 5, false);
		timeout = ktpool_ms(20);
		KUNIT_EXPECT_EQ(test, invokes[i % 2](NULL), -ETIMEDOUT);
		KUNIT_EXPECT_GE(test, ktime_ms_delta(ktime_get(), began), 20);
		expect_results(test, 0, -ECANCELED);
		KUNIT_EXPECT_TRUE(test, is_at(1, 0));
	}
	timeout = ktpool_ns(S64_MIN);
	KUNIT_EXPECT_EQ(test, invoke_all(NULL), -ETIMEDOUT);
}

static void timeout_stops_and_waits_for_a_running_call(struct kunit *test)
{
	struct actor *caller;

	start(test, ktpool_scheduled(1));
	prepare(2, true);
	timeout = ktpool_ms(50);
	/* On a slow machine the time may be up before the call has started. */
	do {
		caller = spawn(test, invoke_all, 0);
		AWAIT(test, starts(FIRST) || READ_ONCE(caller->done));
		timeout.ns *= 2;
	} while (!starts(FIRST));
	KUNIT_EXPECT_EQ(test, end_batch(test, caller), -ETIMEDOUT);
	expect_results(test, 1, -ECANCELED);
}

static void any_returns_the_first_success(struct kunit *test)
{
	struct actor *caller;

	start(test, sized(3, 3, KTPOOL_UNBOUNDED));
	prepare(3, true);
	job(FIRST + 1)->result = -ENXIO;
	caller = spawn(test, invoke_any, 0);
	AWAIT(test, starts(FIRST) && starts(FIRST + 1) && starts(FIRST + 2));
	release(FIRST + 1);
	KUNIT_EXPECT_TRUE(test, is_blocked(caller));
	KUNIT_EXPECT_FALSE(test, job(FIRST)->interrupted);
	release(FIRST + 2);
	KUNIT_EXPECT_EQ(test, end_batch(test, caller), 2);
	expect_results(test, 3, 0);
}

static long await_stop(struct job *job)
{
	return eventually(ktpool_should_stop()) ? -EINTR : -ETIMEDOUT;
}

static void any_succeeds_while_it_waits_for_room(struct kunit *test)
{
	struct actor *caller;

	start(test, sized(1, 1, 1));
	prepare(MAX_CALLS, false);
	for (int i = 0; i < MAX_CALLS; i++)
		job(FIRST + i)->body = i ? await_stop : NULL;
	caller = spawn(test, invoke_any, 0);
	KUNIT_EXPECT_EQ(test, outcome(test, caller), 0);
	KUNIT_EXPECT_EQ(test, calls[MAX_CALLS - 1].result, -ECANCELED);
}

static void any_of_failures_gives_the_first_calls(struct kunit *test)
{
	start(test, sized(2, 2, 1));
	prepare(6, false);
	for (int i = 0; i < 6; i++)
		job(FIRST + i)->result = -EIO - i;
	KUNIT_EXPECT_EQ(test, invoke_any(NULL), -EIO);
	expect_results(test, 6, 0);
}

struct span {
	unsigned long start, end, grain;
	unsigned long fail_at;
	atomic_t visits[MAX_RANGE], elsewhere;
	struct task_struct *caller;
};

static struct span span;

static long visit(unsigned long from, unsigned long to, void *arg)
{
	struct span *r = arg;

	if (from < r->start || from >= to || to > r->end || to - from > r->grain)
		return -ERANGE;
	for (unsigned long i = from; i < to; i++)
		atomic_inc(&r->visits[i - r->start]);
	if (current != r->caller)
		atomic_inc(&r->elsewhere);
	/* A positive result is no failure. */
	return r->fail_at && from >= r->fail_at ? -EIO - (from - r->fail_at) : 1;
}

static long split(long (*fn)(unsigned long, unsigned long, void *))
{
	span.caller = current;
	return ktpool_parallel_for(fx->pool, span.start, span.end, span.grain, fn, &span);
}

static long split_range(struct job *job)
{
	return split(visit);
}

static void expect_visited(struct kunit *test, int n)
{
	for (int i = 0; i < MAX_RANGE; i++)
		KUNIT_ASSERT_EQ_MSG(test, atomic_read(&span.visits[i]), i < n, "index %d", i);
}

static void parallel_for_visits_each_index_once(struct kunit *test)
{
	static const unsigned long shapes[][3] = {
		{ 0, 100, 1 }, { 3, 100, 7 }, { 5, 5, 1 }, { 5, 6, 1 }, { 0, 64, 16 },
		{ 1, 100, ULONG_MAX }, { ULONG_MAX - 100, ULONG_MAX, 33 },
	};

	start(test, sized(3, 3, 2));
	for (int i = 0; i < ARRAY_SIZE(shapes); i++) {
		span = (struct span){ shapes[i][0], shapes[i][1], shapes[i][2] };
		KUNIT_EXPECT_EQ(test, split_range(NULL), 0);
		expect_visited(test, span.end - span.start);
	}
}

/* A chunk goes on only once another is under way, and a worker's ends last. */
static long visit_together(unsigned long from, unsigned long to, void *arg)
{
	atomic_inc(&fx->count);
	if (!eventually(atomic_read(&fx->count) == 2))
		return -ETIMEDOUT;
	if (ktpool_current())
		linger();
	return visit(from, to, arg);
}

static void caller_and_worker_share_a_range(struct kunit *test)
{
	start(test, sized(1, 1, 1));
	span = (struct span){ 0, 2, 1 };
	KUNIT_EXPECT_EQ(test, split(visit_together), 0);
	expect_visited(test, 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&span.elsewhere), 1);
}

static void caller_does_all_when_the_pool_is_busy(struct kunit *test)
{
	static const unsigned int capacities[] = { KTPOOL_HANDOFF, KTPOOL_UNBOUNDED };

	for (int i = 0; i < ARRAY_SIZE(capacities); i++) {
		start_policy(test, capacities[i], KTPOOL_BLOCK);
		span = (struct span){ 0, 50, 3 };
		KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, split_range, 0)), 0);
		expect_visited(test, 50);
		KUNIT_EXPECT_TRUE(test, is_at(1, 0));

		/* The same holds for the worker that keeps it busy. */
		span = (struct span){ 0, 60, 3 };
		job(1)->body = split_range;
		finish();
		KUNIT_EXPECT_EQ(test, job(1)->result, 0);
		expect_visited(test, 60);
	}
}

static void failure_stops_a_parallel_for(struct kunit *test)
{
	start_policy(test, 1, KTPOOL_ABORT);
	span = (struct span){ 0, 100, 1, .fail_at = 10 };
	KUNIT_EXPECT_EQ(test, split_range(NULL), -EIO);
	expect_visited(test, 11);

	ktpool_shutdown(fx->pool);
	span = (struct span){ 0, 100, 1 };
	KUNIT_EXPECT_EQ(test, split_range(NULL), -ESHUTDOWN);
	expect_visited(test, 0);
}

static void bad_batch_is_refused(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_fixed(1));

	prepare(3, false);
	KUNIT_EXPECT_EQ(test, ktpool_invoke_all(pool, NULL, 0, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, ktpool_invoke_any(pool, calls, 0, PATIENCE), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_invoke_all(pool, NULL, 1, PATIENCE), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_invoke_all(NULL, calls, 1, PATIENCE), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_invoke_all(pool, calls, 1U << 31, PATIENCE), -EINVAL);
	calls[2].fn = NULL;
	expect_log("ktpool: .*(fn|function)");
	KUNIT_EXPECT_EQ(test, invoke_all(NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, invoke_any(NULL), -EINVAL);

	expect_log("ktpool: .*grain");
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(pool, 0, 9, 0, visit, &span), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(pool, 9, 0, 1, visit, &span), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(pool, 0, 9, 1, NULL, &span), -EINVAL);
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(NULL, 0, 9, 1, visit, &span), -EINVAL);
	KUNIT_EXPECT_EQ(test, stats()->accepted, 0);
}

static void ordered_pool_runs_no_call_inside_a_task(struct kunit *test)
{
	start_with(test, sized(1, 1, 2), KTPOOL_ORDERED);
	prepare(4, false);
	job(1)->body = invoke_all;
	call(1);
	AWAIT(test, !is_pending(1));
	expect_results(test, 0, -EDEADLK);
}

static void ordered_pool_refuses_a_parallel_for(struct kunit *test)
{
	struct ktpool *pool = start(test, ktpool_single());

	expect_log("ktpool: kunit: .*KTPOOL_ORDERED");
	KUNIT_EXPECT_EQ(test, ktpool_parallel_for(pool, 0, 0, 1, visit, &span), -EINVAL);
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(batch_larger_than_the_queue_ignores_the_policy),
	EACH_LAYOUT(worker_makes_the_calls_itself),
	KUNIT_CASE(fatal_signal_cancels_the_rest),
	KUNIT_CASE(shutdown_ends_a_batch),
	KUNIT_CASE(timeout_cancels_what_has_not_started),
	KUNIT_CASE(timeout_stops_and_waits_for_a_running_call),
	EACH_LAYOUT(any_returns_the_first_success),
	KUNIT_CASE(any_succeeds_while_it_waits_for_room),
	KUNIT_CASE(any_of_failures_gives_the_first_calls),
	EACH_LAYOUT(parallel_for_visits_each_index_once),
	EACH_LAYOUT(caller_and_worker_share_a_range),
	KUNIT_CASE(caller_does_all_when_the_pool_is_busy),
	KUNIT_CASE(failure_stops_a_parallel_for),
	KUNIT_CASE(bad_batch_is_refused),
	KUNIT_CASE(ordered_pool_runs_no_call_inside_a_task),
	KUNIT_CASE(ordered_pool_refuses_a_parallel_for),
	{}
};

KTPOOL_SUITE(batch, cases);
