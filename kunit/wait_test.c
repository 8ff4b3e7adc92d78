// SPDX-License-Identifier: GPL-2.0
/* A worker that needs a task of its own pool, by whatever route and in whatever call. */
#include "fixture.h"

/* Job n waits for job n + CHILD. */
#define CHILD		10
#define LONG_CHAIN	40

/* Each of these takes over the reference to its input. */

static long pass_on(long value, void *unused)
{
	return value;
}

static struct ktpool_future *replace(struct ktpool_future *old, struct ktpool_future *new)
{
	ktpool_future_put(old);
	return new;
}

static struct ktpool_future *by_then(struct ktpool_future *input)
{
	return replace(input, ktpool_future_then(input, fx->pool, pass_on, NULL, GFP_KERNEL));
}

static struct ktpool_future *by_handle(struct ktpool_future *input)
{
	return replace(input, ktpool_future_handle(input, fx->pool, pass_on, NULL, GFP_KERNEL));
}

static struct ktpool_future *by_other_pool(struct ktpool_future *input)
{
	return replace(input, ktpool_future_then(input, fx->other, pass_on, NULL, GFP_KERNEL));
}

static struct ktpool_future *by_all(struct ktpool_future *input)
{
	return replace(input, ktpool_future_all(&input, 1, GFP_KERNEL));
}

static struct ktpool_future *by_any(struct ktpool_future *input)
{
	return replace(input, ktpool_future_any(&input, 1, GFP_KERNEL));
}

static struct ktpool_future *by_long_chain(struct ktpool_future *input)
{
	for (int i = 0; i < LONG_CHAIN; i++)
		input = i % 2 ? by_then(input) : by_all(input);
	return input;
}

static const struct route {
	const char *name;
	struct ktpool_future *(*from)(struct ktpool_future *input);
} routes[] = {
	{ "then", by_then },
	{ "handle", by_handle },
	{ "a stage on another pool", by_other_pool },
	{ "all", by_all },
	{ "any", by_any },
	{ "a long chain", by_long_chain },
};

KUNIT_ARRAY_PARAM_DESC(route, routes, name);

static struct ktpool_future *route_to_child(struct job *self)
{
	const struct route *route = fx->test->param_value;

	return route->from(ktpool_future_get(call(self->id + CHILD)));
}

static long join_route(struct job *self)
{
	struct ktpool_future *end = route_to_child(self);
	long result = ktpool_future_join(end);

	ktpool_future_put(end);
	return result;
}

static long wait_for_route(struct job *self)
{
	struct ktpool_future *end = route_to_child(self);
	int err = ktpool_future_wait(end, AN_HOUR);

	ktpool_future_put(end);
	return err;
}

/* Each core worker takes a parent, and only then do they all begin to wait. */
static void run_parents(struct kunit *test, int n, int max, op_t body)
{
	start(test, sized(n, max, KTPOOL_UNBOUNDED));
	reset_jobs();
	for (int id = 1; id <= n; id++) {
		job(id)->body = body;
		call_gated(test, id);
	}
	release_all();
	for (int id = 1; id <= n; id++)
		AWAIT(test, !is_pending(id));
}

static void expect_children_ran(struct kunit *test, int n)
{
	for (int id = 1; id <= n; id++) {
		KUNIT_EXPECT_GE(test, op_join(job(id)), 0);
		KUNIT_EXPECT_EQ(test, runs(id + CHILD), 1);
	}
}

static void join_lets_the_pool_grow(struct kunit *test)
{
	start_other(test, ktpool_single());
	run_parents(test, 5, 10, join_route);
	expect_children_ran(test, 5);
}

static void timed_wait_lets_the_pool_grow(struct kunit *test)
{
	start_other(test, ktpool_single());
	run_parents(test, 2, 3, wait_for_route);
	expect_children_ran(test, 2);
}

/* An "any" whose input ends with -EDEADLK succeeds. */
static void join_that_can_never_end_is_broken(struct kunit *test)
{
	start_other(test, ktpool_single());
	run_parents(test, 1, 1, join_route);
	KUNIT_EXPECT_TRUE(test, op_join(job(1)) == -EDEADLK || op_join(job(1 + CHILD)) == -EDEADLK);
}

static long join_both(struct job *self)
{
	struct ktpool_future *inputs[] = { future(0), call(self->id + 1) };

	return ktpool_future_join(keep(3, ktpool_future_all(inputs, 2, GFP_KERNEL)));
}

static void promise_beside_a_task_does_not_hide_it(struct kunit *test)
{
	start(test, sized(1, 2, KTPOOL_UNBOUNDED));
	promise(0);
	job(1)->body = join_both;
	call(1);
	AWAIT(test, runs(2));
	op_complete(job(0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
}

static long join_job_3(struct job *self)
{
	return op_join(job(3));
}

/* The stage that is needed is in the middle, and is queued only after the wait began. */
static void task_that_is_needed_later_gets_a_worker(struct kunit *test)
{
	start(test, sized(1, 2, KTPOOL_UNBOUNDED));
	promise(0);
	then(2, 0);
	keep(3, by_all(ktpool_future_get(future(2))));
	job(1)->body = join_job_3;
	call(1);
	AWAIT(test, sleeps_in_body(1));
	op_complete(job(0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
}

static void wait_for_a_promise_is_no_deadlock(struct kunit *test)
{
	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	promise(0);
	keep(3, by_all(ktpool_future_get(future(0))));
	job(1)->body = join_job_3;
	call(1);
	call(2);
	AWAIT(test, starts(1));
	linger();
	op_complete(job(0));
	EXPECT_FUTURE(test, 1, SUCCEEDED, 0);
	EXPECT_FUTURE(test, 2, SUCCEEDED, 2);
}

static long flush_child(struct job *self)
{
	return submit(self->id + CHILD) ?: op_flush_task(self + CHILD) ?: runs(self->id + CHILD);
}

static long flush_child_timer(struct job *self)
{
	ktpool_schedule(fx->pool, timer(self->id + CHILD), AN_HOUR);
	ktpool_flush_timer(fx->pool, timer(self->id + CHILD));
	return runs(self->id + CHILD);
}

static void flush_lets_the_pool_grow(struct kunit *test)
{
	run_parents(test, 2, 3, flush_child);
	KUNIT_EXPECT_EQ(test, job(1)->result + job(2)->result, 2);
	run_parents(test, 2, 3, flush_child_timer);
	KUNIT_EXPECT_EQ(test, job(1)->result + job(2)->result, 2);
}

/* The worker that gives up then runs both children. */
static void one_of_two_endless_flushes_warns(struct kunit *test)
{
	expect_endless_wait();
	run_parents(test, 2, 2, flush_child);
	KUNIT_EXPECT_EQ(test, job(1)->result + job(2)->result, 1);
}

static long invoke_child(struct job *self)
{
	struct ktpool_call one = { job_call, self + CHILD };

	return ktpool_invoke_all(fx->pool, &one, 1, AN_HOUR) ?: one.result;
}

static long invoke_any_child(struct job *self)
{
	struct ktpool_call one = { job_call, self + CHILD };

	return ktpool_invoke_any(fx->pool, &one, 1, AN_HOUR);
}

static void timed_batch_makes_the_call_itself(struct kunit *test)
{
	for (int n = 1; n <= 3; n += 2) {
		run_parents(test, n, n, invoke_child);
		expect_children_ran(test, n);
		run_parents(test, n, n, invoke_any_child);
		expect_children_ran(test, n);
	}
}

static void timed_batches_nest(struct kunit *test)
{
	start(test, sized(1, 1, KTPOOL_UNBOUNDED));
	job(1)->body = op_invoke_next_two;
	job(3)->body = op_invoke_next_two;
	call(1);
	EXPECT_FUTURE(test, 1, SUCCEEDED, 2 + 4 + 5);
}

static void timed_batch_in_an_ordered_pool_gives_up(struct kunit *test)
{
	start(test, ktpool_single());
	job(1)->body = invoke_child;
	call(1);
	EXPECT_FUTURE(test, 1, FAILED, -EDEADLK);
	KUNIT_EXPECT_EQ(test, starts(1 + CHILD), 0);
}

static long invoke_or_join(struct job *self)
{
	return self->id == 1 ? invoke_child(self) : ktpool_future_join(call(self->id + CHILD));
}

/* The batch can help itself, and its worker is then free for the future. */
static void batch_beside_a_join_is_no_deadlock(struct kunit *test)
{
	run_parents(test, 2, 2, invoke_or_join);
	expect_children_ran(test, 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(join_lets_the_pool_grow, route_gen_params),
	KUNIT_CASE_PARAM(timed_wait_lets_the_pool_grow, route_gen_params),
	KUNIT_CASE_PARAM(join_that_can_never_end_is_broken, route_gen_params),
	EACH_LAYOUT(promise_beside_a_task_does_not_hide_it),
	EACH_LAYOUT(task_that_is_needed_later_gets_a_worker),
	KUNIT_CASE(wait_for_a_promise_is_no_deadlock),
	EACH_LAYOUT(flush_lets_the_pool_grow),
	KUNIT_CASE(one_of_two_endless_flushes_warns),
	EACH_LAYOUT(timed_batch_makes_the_call_itself),
	EACH_LAYOUT(timed_batches_nest),
	KUNIT_CASE(timed_batch_in_an_ordered_pool_gives_up),
	EACH_LAYOUT(batch_beside_a_join_is_no_deadlock),
	{}
};

KTPOOL_SUITE(wait, cases);
