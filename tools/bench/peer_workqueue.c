// SPDX-License-Identifier: GPL-2.0
/* The per-CPU and the unbound workqueue. A work item stands in for a future. */
#include "bench.h"

#include <linux/workqueue.h>

static struct workqueue_struct *wq __read_mostly;

static int wq_create(unsigned int flags, unsigned int max_active)
{
	wq = alloc_workqueue("bench", flags, min_t(unsigned int, max_active, WQ_MAX_ACTIVE));
	return wq ? 0 : -ENOMEM;
}

/* Here max_active holds for each CPU. */
static int percpu_create(void)
{
	unsigned int cpus = bench.spec.spread ? num_online_cpus() : 1;

	return wq_create(WQ_PERCPU, DIV_ROUND_UP(bench.spec.workers, cpus));
}

static int unbound_create(void)
{
	return wq_create(WQ_UNBOUND, bench.spec.workers);
}

static void wq_flush(void)
{
	flush_workqueue(wq);
}

static void wq_destroy(void)
{
	destroy_workqueue(wq);
}

static void work_run(struct work_struct *work)
{
	bench_run(bench_item_of(work));
}

static void work_init(struct bench_item *item, unsigned int index)
{
	struct work_struct *work = bench_handle(item);

	INIT_WORK(work, work_run);
	item->lane = bench.spec.spread ? bench_cpu(index) : WORK_CPU_UNBOUND;
}

/* With WORK_CPU_UNBOUND, this is what queue_work() expands to. */
static int work_submit(struct bench_item *item)
{
	return !queue_work_on(item->lane, wq, bench_handle(item));
}

static void work_wait(struct bench_item *item)
{
	flush_work(bench_handle(item));
}

static bool work_cancel(struct bench_item *item)
{
	return cancel_work(bench_handle(item));
}

static const struct bench_calls work_calls = {
	.size = sizeof(struct work_struct),
	.init = work_init,
	.submit = work_submit,
	.wait = work_wait,
	.cancel = work_cancel,
};

static int bound_submit(struct bench_item *item)
{
	return !queue_work_on(bench.cpu, wq, bench_handle(item));
}

static const struct bench_calls bound_calls = {
	.size = sizeof(struct work_struct),
	.init = work_init,
	.submit = bound_submit,
};

static_assert(offsetof(struct delayed_work, work) == 0);

static void delayed_init(struct bench_item *item, unsigned int index)
{
	struct delayed_work *work = bench_handle(item);

	if (bench.spec.deferrable)
		INIT_DEFERRABLE_WORK(work, work_run);
	else
		INIT_DELAYED_WORK(work, work_run);
}

static int delayed_submit(struct bench_item *item)
{
	return !queue_delayed_work(wq, bench_handle(item), usecs_to_jiffies(item->us));
}

static bool delayed_cancel(struct bench_item *item)
{
	return cancel_delayed_work(bench_handle(item));
}

static const struct bench_calls delayed_calls = {
	.size = sizeof(struct delayed_work),
	.init = delayed_init,
	.submit = delayed_submit,
	.cancel = delayed_cancel,
};

const struct bench_peer bench_percpu = {
	.name = "percpu",
	.create = percpu_create,
	.flush = wq_flush,
	.destroy = wq_destroy,
	.calls = { &work_calls, &work_calls, &delayed_calls, &bound_calls },
};

const struct bench_peer bench_unbound = {
	.name = "unbound",
	.create = unbound_create,
	.flush = wq_flush,
	.destroy = wq_destroy,
	.calls = { &work_calls, &work_calls, &delayed_calls },
};
