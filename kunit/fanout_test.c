// SPDX-License-Identifier: GPL-2.0
/* One future with more dependents than ktpool handles at a time. */
#include "heap.h"
#include "sweep.h"

#define ROUNDS		2
#define ABANDONED	200

static const unsigned int widths[] = { 31, 32, 33, 100 };

static long count_stage(long value, void *unused)
{
	return op_take_a_number(NULL);
}

static void fan_out(struct kunit *test, int input, unsigned int width)
{
	atomic_set(&fx->count, 0);
	while (width--) {
		struct ktpool_future *stage;

		stage = ktpool_future_then(future(input), fx->pool, count_stage, NULL, GFP_KERNEL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, stage);
		ktpool_future_put(stage);
	}
}

static const struct step_param endings[] = {
	{ "drain", op_drain },
	{ "flush", op_flush },
	{ "destroy", op_destroy },
};

KUNIT_ARRAY_PARAM_DESC(ending, endings, name);

/* Each way of feeding the stages returns when their input is done. */
static void check_rounds(struct kunit *test, void (*feed)(struct kunit *, unsigned int width))
{
	const struct step_param *ending = test->param_value;

	/* Whatever ktpool leaves to a normal thread on this CPU comes too late. */
	sched_set_fifo_low(current);
	for (int round = 0; round < scaled(ROUNDS) * ARRAY_SIZE(widths); round++) {
		unsigned int width = widths[round % ARRAY_SIZE(widths)];

		if (!fx->pool)
			start(test, ktpool_scheduled(2));
		feed(test, width);
		ending->step(NULL);
		KUNIT_ASSERT_EQ(test, atomic_read(&fx->count), width);
	}
}

static void feed_by_promise(struct kunit *test, unsigned int width)
{
	promise(0);
	fan_out(test, 0, width);
	op_complete(job(0));
}

static void feed_from_an_interrupt(struct kunit *test, unsigned int width)
{
	promise(0);
	fan_out(test, 0, width);
	from_irq(op_complete, 0);
}

static void feed_through_joins(struct kunit *test, unsigned int width)
{
	keep(1, ktpool_future_get(promise(0)));
	for (int i = 0; i < width; i++)
		keep(1, ktpool_future_all(&job(1)->future, 1, GFP_KERNEL));
	fan_out(test, 1, width);
	op_complete(job(0));
	op_join(job(1));
}

static void feed_from_another_pool(struct kunit *test, unsigned int width)
{
	gate(1);
	keep(1, ktpool_submit(ktpool_system, job_call, job(1), GFP_KERNEL));
	fan_out(test, 1, width);
	release(1);
	op_join(job(1));
}

static void stages_of_a_promise_are_waited_for(struct kunit *test)
{
	check_rounds(test, feed_by_promise);
}

static void stages_of_an_interrupt_are_waited_for(struct kunit *test)
{
	check_rounds(test, feed_from_an_interrupt);
}

static void stages_behind_joins_are_waited_for(struct kunit *test)
{
	check_rounds(test, feed_through_joins);
}

static void stages_of_another_pools_future_are_waited_for(struct kunit *test)
{
	check_rounds(test, feed_from_another_pool);
}

/* Each of these leaves a dependent of promise 0 that can no longer matter to anyone. */

static long cancel_a_stage(struct job *job)
{
	return ktpool_future_cancel(then(job->id, 0), false);
}

static long cancel_a_chain(struct job *job)
{
	bool cancelled;

	then(job->id + 1, 0);
	cancelled = ktpool_future_cancel(then(job->id, job->id + 1), false) &&
		    ktpool_future_cancel(future(job->id + 1), false);
	keep(job->id + 1, NULL);
	return cancelled;
}

static long cancel_an_all(struct job *self)
{
	keep(self->id, ktpool_future_all(&job(0)->future, 1, GFP_KERNEL));
	return ktpool_future_cancel(self->future, false);
}

static long finish_an_any(struct job *self)
{
	struct ktpool_future *inputs[] = { future(0), promise(self->id + 1) };

	keep(self->id, ktpool_future_any(inputs, 2, GFP_KERNEL));
	op_complete(self + 1);
	keep(self->id + 1, NULL);
	return op_join(self) == 1;
}

static const struct step_param abandonments[] = {
	{ "a cancelled stage", cancel_a_stage },
	{ "a cancelled chain", cancel_a_chain },
	{ "a cancelled all", cancel_an_all },
	{ "an any that is done", finish_an_any },
};

KUNIT_ARRAY_PARAM_DESC(abandonment, abandonments, name);

static void lasting_promise_keeps_no_dead_dependent(struct kunit *test)
{
	const struct step_param *abandonment = test->param_value;

	heap_init(test);
	start(test, ktpool_fixed(1));
	promise(0);
	heap_watch();
	for (int i = 0; i < ABANDONED; i++) {
		KUNIT_ASSERT_TRUE(test, abandonment->step(job(1)));
		keep(1, NULL);
	}
	heap_pause();
	KUNIT_EXPECT_GE(test, heap_use().allocations, ABANDONED);
	AWAIT(test, heap_use().live < ABANDONED / 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(stages_of_a_promise_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_of_an_interrupt_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_behind_joins_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_of_another_pools_future_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(lasting_promise_keeps_no_dead_dependent, abandonment_gen_params),
	{}
};

KTPOOL_SUITE(fanout, cases);
