// SPDX-License-Identifier: GPL-2.0
/*
 * Many submits in a row wait in their lane's inbox, which must not show. Any other
 * call on the pool empties that, so what a case checks comes straight after the
 * stream. Placement looks only at some arrivals, so each case tries several lengths.
 */
#include "sweep.h"

#define MAX_STREAM 80

/* Long enough for the stream to be over. A sleep would be counted. */
#define BUSY_US 100

#define for_each_length() for (int n = 30; n < MAX_STREAM; n += 7)

static struct job *jobs;
static struct ktpool_task *tasks[MAX_STREAM];

/* The workers are on the far CPU, so that they run beside the stream. */
static void start_stream(struct kunit *test, struct ktpool_config config)
{
	if (config.order != KTPOOL_LOCAL)
		config.cpumask = cpumask_of(far_cpu());
	start(test, config);
	jobs = more_jobs(test, MAX_STREAM);
}

/* Makes the jobs new. They must have ended. */
static void renew(void)
{
	atomic_set(&fx->count, 0);
	for (int i = 0; i < MAX_STREAM; i++) {
		job_init(&jobs[i], NR_JOBS + i);
		jobs[i].body = op_take_a_number;
		jobs[i].on_drop = op_take_a_number;
		tasks[i] = &jobs[i].timer.task;
	}
}

/* Submits the first @n, singly or together. Returns how many were accepted. */
static int stream(int n)
{
	int accepted = 0;

	if (n % 2)
		return ktpool_execute_many(fx->pool, tasks, n, GFP_KERNEL);
	while (accepted < n && !op_submit(&jobs[accepted]))
		accepted++;
	return accepted;
}

/* The same behind job 1, which holds the only worker. */
static int stream_behind(struct kunit *test, int n)
{
	renew();
	occupy(test, 1, 1);
	return stream(n);
}

static void expect_ended_in_order(struct kunit *test, int n)
{
	for (int i = 0; i < n; i++)
		KUNIT_ASSERT_EQ_MSG(test, jobs[i].result, i + 1, "of %d", n);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), n);
}

static void stream_is_counted(struct kunit *test)
{
	u64 accepted = 0;

	start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
	for_each_length() {
		KUNIT_EXPECT_EQ(test, stream_behind(test, n), n);
		KUNIT_EXPECT_EQ(test, stats()->queued, n);
		accepted += n + 1;
		KUNIT_EXPECT_EQ(test, stats()->accepted, accepted);
		finish();
		expect_ended_in_order(test, n);
	}
}

static long op_stream(struct job *job)
{
	return stream(job->input);
}

static void stream_from_another_cpu_is_counted(struct kunit *test)
{
	start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
	for_each_length() {
		renew();
		occupy(test, 1, 1);
		job(2)->input = n;
		KUNIT_EXPECT_EQ(test, outcome(test, spawn(test, op_stream, 2)), n);
		KUNIT_EXPECT_EQ(test, stats()->queued, n);
		finish();
	}
}

static void last_task_is_pending_and_can_be_cancelled(struct kunit *test)
{
	start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
	for_each_length() {
		KUNIT_EXPECT_EQ(test, stream_behind(test, n), n);
		KUNIT_EXPECT_EQ(test, op_submit(&jobs[n - 1]), KTPOOL_ALREADY_PENDING);
		KUNIT_EXPECT_TRUE(test, op_cancel(&jobs[n - 1]));
		finish();
		expect_ended_in_order(test, n - 1);
	}
}

static long take_a_number_slowly(struct job *job)
{
	usleep_range(2000, 3000);
	return op_take_a_number(job);
}

static void flushes_wait_for_the_last_task(struct kunit *test)
{
	static const op_t flushes[] = { op_flush, op_drain, op_flush_task };

	start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
	for (int i = 0; i < ARRAY_SIZE(flushes); i++) {
		for_each_length() {
			renew();
			jobs[n - 1].body = take_a_number_slowly;
			KUNIT_EXPECT_EQ(test, stream(n), n);
			flushes[i](&jobs[n - 1]);
			expect_ended_in_order(test, n);
		}
	}
}

static int set_capacity(unsigned int capacity)
{
	struct ktpool_tuning tuning = { .queue_capacity = capacity };

	return ktpool_tune(fx->pool, &tuning, KTPOOL_TUNE_QUEUE_CAPACITY);
}

static void bound_is_exact(struct kunit *test)
{
	start_stream(test, sized(1, 1, 1));
	for_each_length() {
		KUNIT_EXPECT_EQ(test, set_capacity(n), 0);
		KUNIT_EXPECT_EQ(test, stream_behind(test, MAX_STREAM - n % 2), n);
		finish();
		expect_ended_in_order(test, n);
	}
}

static void new_bound_holds_at_once(struct kunit *test)
{
	start_stream(test, sized(1, 1, 1));
	for_each_length() {
		KUNIT_EXPECT_EQ(test, set_capacity(1000), 0);
		KUNIT_EXPECT_EQ(test, stream_behind(test, n), n);
		KUNIT_EXPECT_EQ(test, set_capacity(n), 0);
		KUNIT_EXPECT_EQ(test, op_submit(&jobs[n]), -EAGAIN);
		finish();
	}
}

static void stream_is_evicted_in_order(struct kunit *test)
{
	struct ktpool_config config = sized(1, 1, 1);

	config.policy = KTPOOL_DISCARD_OLDEST;
	start_stream(test, config);
	for_each_length() {
		int total = MAX_STREAM - n % 2;

		KUNIT_EXPECT_EQ(test, set_capacity(n), 0);
		KUNIT_EXPECT_EQ(test, stream_behind(test, total), total);
		AWAIT(test, atomic_read(&fx->count) == total - n);
		finish();
		expect_ended_in_order(test, total);
	}
}

static void shutdown_ends_a_stream(struct kunit *test)
{
	for_each_length() {
		bool now = n % 3;

		start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
		KUNIT_EXPECT_EQ(test, stream_behind(test, n), n);
		if (now)
			KUNIT_EXPECT_EQ(test, ktpool_shutdown_now(fx->pool), n);
		else
			ktpool_shutdown(fx->pool);
		KUNIT_EXPECT_EQ(test, op_submit(&jobs[n]), -ESHUTDOWN);
		release(1);
		KUNIT_ASSERT_TRUE(test, terminates());
		expect_ended_in_order(test, n);
		KUNIT_EXPECT_EQ(test, stats()->dropped, now ? n : 0);
	}
}

static long wait_for_the_others(struct job *job)
{
	return eventually(atomic_read(&fx->count) == job->input);
}

/* The last task needs a second worker: an idle one, or one that is yet to start. */
static void stream_does_not_wait_behind_a_sleeper(struct kunit *test)
{
	for (int core = 1; core <= 2; core++) {
		struct ktpool_config config = sized(core, 2, KTPOOL_UNBOUNDED);

		config.flags = KTPOOL_EAGER;
		config.keep_alive_ms = 1;
		start_stream(test, config);
		for_each_length() {
			AWAIT(test, stats()->pool_size <= core);
			renew();
			jobs[n - 2].body = wait_for_the_others;
			jobs[n - 2].input = n - 1;
			KUNIT_EXPECT_EQ(test, stream(n), n);
			AWAIT(test, atomic_read(&fx->count) == n - 1);
			finish();
		}
	}
}

static long arrive_and_wait_for_the_others(struct job *job)
{
	atomic_inc(&fx->count);
	return wait_for_the_others(job);
}

/* No stats() here, which would empty the inboxes and so hide a task that was left in one. */
static void stream_into_a_growing_pool_gets_a_worker_each(struct kunit *test)
{
	struct ktpool_config config = sized(0, MAX_STREAM, KTPOOL_UNBOUNDED);

	config.flags = KTPOOL_EAGER;
	for (int n = 17; n <= 20; n++) {
		start_stream(test, config);
		renew();
		for (int i = 0; i < n; i++) {
			jobs[i].body = arrive_and_wait_for_the_others;
			jobs[i].input = n;
		}
		KUNIT_EXPECT_EQ(test, stream(n), n);
		AWAIT(test, atomic_read(&fx->count) == n);
		finish();
	}
}

static long count_sleeps_slowly(struct job *job)
{
	udelay(BUSY_US);
	return op_count_sleeps(job);
}

static void end_of_a_stream_meets_a_worker_going_to_sleep(struct kunit *test)
{
	start_stream(test, sized(1, 1, KTPOOL_UNBOUNDED));
	for_each_round(test, MANY_ROUNDS) {
		renew();
		jobs[24].body = count_sleeps_slowly;
		jobs[25].body = op_count_sleeps;
		KUNIT_EXPECT_EQ(test, stream(25), 25);
		race_clock(ktime_get());
		KUNIT_EXPECT_EQ(test, op_submit(&jobs[25]), 0);
		/* Its result is read next; pairs with the count in job_call(). */
		AWAIT(test, atomic_read_acquire(&jobs[25].ends));
		score(jobs[24].result == jobs[25].result);
	}
}

static struct kunit_case cases[] = {
	EACH_LAYOUT(stream_is_counted),
	EACH_LAYOUT(stream_from_another_cpu_is_counted),
	EACH_LAYOUT(last_task_is_pending_and_can_be_cancelled),
	EACH_LAYOUT(flushes_wait_for_the_last_task),
	EACH_LAYOUT(bound_is_exact),
	KUNIT_CASE(new_bound_holds_at_once),
	KUNIT_CASE(stream_is_evicted_in_order),
	EACH_LAYOUT(shutdown_ends_a_stream),
	EACH_LAYOUT(stream_does_not_wait_behind_a_sleeper),
	EACH_LAYOUT(stream_into_a_growing_pool_gets_a_worker_each),
	EACH_LAYOUT(end_of_a_stream_meets_a_worker_going_to_sleep),
	{}
};

KTPOOL_SUITE(stream, cases);
