// SPDX-License-Identifier: GPL-2.0
/* ktpool, through its exported calls alone. */
#include "bench.h"

#include <linux/ktpool.h>

struct ktpool *bench_pool __read_mostly;

static int refuse(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	return -EAGAIN;
}

static struct ktpool_config custom_config(const struct bench_spec *spec)
{
	static const struct ktpool_ops custom_ops = { .rejected = refuse };
	struct ktpool_config config = spec->lazy ? ktpool_cached() : ktpool_fixed(spec->workers);

	config.max_size = spec->workers;
	config.queue_capacity = spec->handoff ? KTPOOL_HANDOFF : spec->capacity ?: KTPOOL_UNBOUNDED;
	config.order = spec->order;
	config.policy = spec->policy;
	if (spec->policy == KTPOOL_CUSTOM)
		config.ops = &custom_ops;
	if (!spec->lazy)
		config.flags |= KTPOOL_PRESTART;
	if (!spec->poll)
		config.flags |= KTPOOL_NO_POLL;
	return config;
}

static struct ktpool_config pool_config(const struct bench_spec *spec)
{
	switch (spec->preset) {
	case BENCH_ELASTIC:
		return ktpool_elastic();
	case BENCH_CACHED:
		return ktpool_cached();
	case BENCH_FIXED:
		return ktpool_fixed(spec->workers);
	default:
		return custom_config(spec);
	}
}

static int pool_create(void)
{
	struct ktpool_config config = pool_config(&bench.spec);
	struct ktpool_tuning no_alarms = { .stall_ms = 0 };
	int err;

	if (bench.spec.preset == BENCH_SYSTEM) {
		bench_pool = ktpool_system;
		return 0;
	}
	bench_pool = ktpool_create(&config, "bench");
	if (IS_ERR(bench_pool) || bench.spec.alarms)
		return PTR_ERR_OR_ZERO(bench_pool);
	err = ktpool_tune(bench_pool, &no_alarms, KTPOOL_TUNE_STALL_MS);
	if (err)
		ktpool_destroy(bench_pool);
	return err;
}

/* A shared pool may not be flushed, so its tasks are, one by one. */
static void pool_flush(void)
{
	if (bench_pool != ktpool_system) {
		ktpool_flush(bench_pool);
		return;
	}
	for (unsigned int i = 0; i < bench.spec.depth; i++)
		bench.calls->wait(bench_item(i));
}

static void pool_destroy(void)
{
	if (bench_pool != ktpool_system)
		ktpool_destroy(bench_pool);
}

static void task_run(struct ktpool_task *task)
{
	bench_run(bench_item_of(task));
}

static void task_drop(struct ktpool_task *task, int reason)
{
	bench_item_of(task)->ended++;
}

/* A drop is a way to end only where the policy asks for drops. */
static void task_init(struct bench_item *item, unsigned int index)
{
	bool sheds = bench.spec.policy == KTPOOL_DISCARD ||
		     bench.spec.policy == KTPOOL_DISCARD_OLDEST;

	ktpool_task_init(bench_handle(item), task_run, sheds ? task_drop : NULL);
	if (bench.spec.order == KTPOOL_PRIORITY)
		ktpool_task_set_priority(bench_handle(item), bench_random(index, INT_MAX));
}

static int task_submit(struct bench_item *item)
{
	return ktpool_execute(bench_pool, bench_handle(item), bench.gfp);
}

static void task_submit_many(unsigned int first, unsigned int n)
{
	struct ktpool_task *tasks[BENCH_MAX_BATCH];

	for (unsigned int i = 0; i < n; i++) {
		struct bench_item *item = bench_item(first + i);

		item->due++;
		tasks[i] = bench_handle(item);
	}
	if (ktpool_execute_many(bench_pool, tasks, n, bench.gfp) != n)
		pr_err_ratelimited("part of a batch was refused\n");
}

static void task_wait(struct bench_item *item)
{
	ktpool_flush_task(bench_pool, bench_handle(item));
}

static bool task_cancel(struct bench_item *item)
{
	return ktpool_cancel(bench_pool, bench_handle(item));
}

static const struct bench_calls task_calls = {
	.size = sizeof(struct ktpool_task),
	.init = task_init,
	.submit = task_submit,
	.submit_many = task_submit_many,
	.wait = task_wait,
	.cancel = task_cancel,
};

static int bound_submit(struct bench_item *item)
{
	return !ktpool_queue_on(bench_pool, bench.cpu, bench_handle(item));
}

static const struct bench_calls bound_calls = {
	.size = sizeof(struct ktpool_task),
	.init = task_init,
	.submit = bound_submit,
	.wait = task_wait,
};

static long future_run(void *item)
{
	bench_run(item);
	return 0;
}

static void future_init(struct bench_item *item, unsigned int index)
{
}

static int future_submit(struct bench_item *item)
{
	struct ktpool_future **future = bench_handle(item);

	*future = ktpool_submit(bench_pool, future_run, item, bench.gfp);
	return PTR_ERR_OR_ZERO(*future);
}

static void future_wait(struct bench_item *item)
{
	struct ktpool_future **future = bench_handle(item);

	ktpool_future_join(*future);
	ktpool_future_put(*future);
}

static const struct bench_calls future_calls = {
	.size = sizeof(struct ktpool_future *),
	.init = future_init,
	.submit = future_submit,
	.wait = future_wait,
};

static void timer_init(struct bench_item *item, unsigned int index)
{
	struct ktpool_timer *timer = bench_handle(item);

	ktpool_timer_init(timer, task_run, NULL);
	ktpool_timer_set_slack(timer, bench.spec.deferrable ? KTPOOL_FOREVER :
							      ktpool_us(bench.spec.slack_us));
}

static int timer_submit(struct bench_item *item)
{
	return ktpool_schedule(bench_pool, bench_handle(item), ktpool_us(item->us));
}

/* A timer's handle also serves as its task. */
static_assert(offsetof(struct ktpool_timer, task) == 0);

static const struct bench_calls timer_calls = {
	.size = sizeof(struct ktpool_timer),
	.init = timer_init,
	.submit = timer_submit,
	.cancel = task_cancel,
};

const struct bench_peer bench_ktpool = {
	.name = "ktpool",
	.create = pool_create,
	.flush = pool_flush,
	.destroy = pool_destroy,
	.calls = { &task_calls, &future_calls, &timer_calls, &bound_calls },
};
