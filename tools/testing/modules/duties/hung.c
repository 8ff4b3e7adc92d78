// SPDX-License-Identifier: GPL-2.0
/* Waits that outlast the hung-task timeout, and are not hung. Each has a worker to itself. */
#include "duties.h"

static struct ktpool_duration delay;
static struct ktpool_future *promise;

static long succeed(void *unused)
{
	return 0;
}

static long join_and_put(struct ktpool_future *future)
{
	long result = ktpool_future_join(future);

	ktpool_future_put(future);
	return result;
}

static long join_delayed(void *unused)
{
	return join_and_put(ktpool_submit_delayed(held, succeed, NULL, delay, GFP_KERNEL));
}

static long join_promise(void *unused)
{
	return ktpool_future_join(promise);
}

static long join_stage(void *unused)
{
	return join_and_put(ktpool_future_then(promise, held, pass_on, NULL, GFP_KERNEL));
}

static long await_a_timer(void *unused)
{
	struct ktpool_config config = ktpool_fixed(1);
	struct ktpool *pool = ktpool_create(&config, "patient");
	static struct ktpool_timer timer;
	int err;

	ktpool_timer_init(&timer, count_run, NULL);
	verify(!ktpool_schedule(pool, &timer, delay));
	ktpool_shutdown(pool);
	err = ktpool_await_termination(pool, KTPOOL_FOREVER);
	ktpool_destroy(pool);
	return err;
}

static long keep_promise(void *unused)
{
	return join_delayed(NULL) ?: !ktpool_future_complete(promise, 0);
}

/* The batch's own wait is one for deadlines and promises too. */
static void step_wait_long(unsigned int ms)
{
	struct ktpool_call calls[] = {
		{ keep_promise }, { join_promise }, { join_stage }, { await_a_timer },
	};
	unsigned int i;

	if (!hold(ktpool_cached()))
		return;
	delay = ktpool_ms(ms);
	promise = ktpool_promise(GFP_KERNEL);
	verify(!ktpool_invoke_all(held, calls, ARRAY_SIZE(calls), KTPOOL_FOREVER));
	for (i = 0; i < ARRAY_SIZE(calls); i++)
		verify(!calls[i].result);
	ktpool_future_put(promise);
}

STEP(wait_long);
