// SPDX-License-Identifier: GPL-2.0
/*
 * kthread_worker. It has one thread, so a wider pool is several of them: tasks
 * are dealt out in turn, or else each submitter keeps to its own.
 */
#include "bench.h"

#include <linux/kthread.h>
#include <linux/slab.h>

/* Before kthread_run_worker() came, creating a worker also woke it. */
#ifndef kthread_run_worker
#define kthread_run_worker kthread_create_worker
#define kthread_run_worker_on_cpu kthread_create_worker_on_cpu
#endif

static struct kthread_worker **workers __read_mostly;

static unsigned int nr_workers(void)
{
	return bench.spec.workers ?: 1;
}

static void workers_destroy(void)
{
	for (int i = 0; i < nr_workers() && !IS_ERR(workers[i]); i++)
		kthread_destroy_worker(workers[i]);
	kfree(workers);
}

static struct kthread_worker *worker_create(unsigned int index)
{
	if (bench.spec.bind)
		return kthread_run_worker_on_cpu(bench_cpu(index), 0, "bench_worker");
	return kthread_run_worker(0, "bench_worker");
}

static int workers_create(void)
{
	workers = kcalloc(nr_workers(), sizeof(*workers), GFP_KERNEL);
	if (!workers)
		return -ENOMEM;
	for (int i = 0; i < nr_workers(); i++) {
		struct kthread_worker *worker = worker_create(i);

		workers[i] = worker;
		if (IS_ERR(worker)) {
			workers_destroy();
			return PTR_ERR(worker);
		}
	}
	return 0;
}

static bool worker_busy(struct kthread_worker *worker)
{
	bool busy;

	raw_spin_lock_irq(&worker->lock);
	busy = worker->current_work || !list_empty(&worker->work_list);
	raw_spin_unlock_irq(&worker->lock);
	return busy;
}

/* Flushing an idle worker would wake it, which no other peer pays for. */
static void workers_flush(void)
{
	for (int i = 0; i < nr_workers(); i++)
		if (worker_busy(workers[i]))
			kthread_flush_worker(workers[i]);
}

static void work_run(struct kthread_work *work)
{
	bench_run(bench_item_of(work));
}

static void work_init(struct bench_item *item, unsigned int index)
{
	struct kthread_work *work = bench_handle(item);
	unsigned int share = bench.spec.depth / bench.spec.submitters ?: 1;

	kthread_init_work(work, work_run);
	item->lane = (bench.spec.spread ? index : index / share) % nr_workers();
}

static int work_submit(struct bench_item *item)
{
	return !kthread_queue_work(workers[item->lane], bench_handle(item));
}

static void work_wait(struct bench_item *item)
{
	kthread_flush_work(bench_handle(item));
}

static bool work_cancel(struct bench_item *item)
{
	return kthread_cancel_work_sync(bench_handle(item));
}

static const struct bench_calls work_calls = {
	.size = sizeof(struct kthread_work),
	.init = work_init,
	.submit = work_submit,
	.wait = work_wait,
	.cancel = work_cancel,
};

static_assert(offsetof(struct kthread_delayed_work, work) == 0);

static void delayed_init(struct bench_item *item, unsigned int index)
{
	struct kthread_delayed_work *work = bench_handle(item);

	kthread_init_delayed_work(work, work_run);
}

static int delayed_submit(struct bench_item *item)
{
	return !kthread_queue_delayed_work(workers[0], bench_handle(item),
					   usecs_to_jiffies(item->us));
}

static bool delayed_cancel(struct bench_item *item)
{
	return kthread_cancel_delayed_work_sync(bench_handle(item));
}

static const struct bench_calls delayed_calls = {
	.size = sizeof(struct kthread_delayed_work),
	.init = delayed_init,
	.submit = delayed_submit,
	.cancel = delayed_cancel,
};

const struct bench_peer bench_kthread = {
	.name = "kthread",
	.create = workers_create,
	.flush = workers_flush,
	.destroy = workers_destroy,
	.calls = { &work_calls, &work_calls, &delayed_calls },
};
