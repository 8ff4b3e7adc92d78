// SPDX-License-Identifier: GPL-2.0
/* One future with more dependents than ktpool handles at a time. */
#include "sweep.h"

#define ROUNDS 2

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

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(stages_of_a_promise_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_of_an_interrupt_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_behind_joins_are_waited_for, ending_gen_params),
	KUNIT_CASE_PARAM(stages_of_another_pools_future_are_waited_for, ending_gen_params),
	{}
};

KTPOOL_SUITE(fanout, cases);
