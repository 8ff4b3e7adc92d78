// SPDX-License-Identifier: GPL-2.0
/* Legitimate use draws no report from the kernel's checkers. */
#include <linux/debug_locks.h>
#include <linux/workqueue.h>

#include "machine.h"
#include "sweep.h"

#define ROUNDS 8

static void count_run(struct ktpool_task *task)
{
	atomic_inc(&fx->count);
}

static void task_and_timer_may_live_on_the_stack(struct kunit *test)
{
	long warnings = kernel_warnings(test);
	struct ktpool_timer timer;
	struct ktpool_task task;

	start(test, ktpool_fixed(1));
	ktpool_task_init(&task, count_run, NULL);
	ktpool_timer_init(&timer, count_run, NULL);
	ktpool_queue(fx->pool, &task);
	ktpool_schedule(fx->pool, &timer, AN_HOUR);
	ktpool_flush_task(fx->pool, &task);
	ktpool_flush_timer(fx->pool, &timer);
	KUNIT_EXPECT_EQ(test, atomic_read(&fx->count), 2);
	KUNIT_EXPECT_EQ(test, kernel_warnings(test), warnings);
}

/* The workqueue and lockdep only judge a wait for a work item that has not yet ended. */
static void outrun_work_items(op_t step)
{
	sched_set_fifo_low(current);
	step(job(2));
	sched_set_normal(current, 0);
}

static void take_reclaim_step(struct work_struct *work)
{
	const struct step_param *param = fx->test->param_value;

	outrun_work_items(param->step);
}

static const struct step_param reclaim_waits[] = {
	{ "destroy", op_destroy },
	{ "flush", op_flush },
	{ "drain", op_drain },
	{ "flush_task", op_flush_task },
	{ "cancel_sync", op_cancel_sync },
	{ "shutdown_now", op_shutdown_now },
};

KUNIT_ARRAY_PARAM_DESC(reclaim_wait, reclaim_waits, name);

static void reclaim_work_may_wait_for_a_reclaim_pool(struct kunit *test)
{
	static DECLARE_WORK(work, take_reclaim_step);
	long warnings = kernel_warnings(test);
	struct workqueue_struct *queue;

	for (int round = 0; round < scaled(ROUNDS); round++) {
		start_with(test, ktpool_fixed(1), KTPOOL_MEM_RECLAIM);
		enqueue(test, 1, 2);
		queue = alloc_ordered_workqueue("ktpool_kunit", WQ_MEM_RECLAIM);
		KUNIT_ASSERT_NOT_NULL(test, queue);
		queue_work(queue, &work);
		destroy_workqueue(queue);
	}
	KUNIT_EXPECT_EQ(test, kernel_warnings(test), warnings);
}

static long destroy_other(struct job *unused)
{
	ktpool_destroy(xchg(&fx->other, NULL));
	return 0;
}

static void destroy_other_when_terminated(struct ktpool *pool)
{
	outrun_work_items(destroy_other);
}

static void destroy_other_when_stopped(struct ktpool *pool, void *worker_data)
{
	outrun_work_items(destroy_other);
}

/* Lockdep switches itself off with its first report. */
static void expect_chained_destroy(struct kunit *test, const struct ktpool_ops *ops, int workers)
{
	struct ktpool_config config = ktpool_scheduled(1);
	int checking = debug_locks;

	start_other(test, config);
	KUNIT_ASSERT_TRUE(test, ktpool_queue(fx->other, task(1)));
	config.core_size = workers;
	config.ops = ops;
	start(test, config);
	KUNIT_ASSERT_EQ(test, ktpool_schedule(fx->pool, timer(2), AN_HOUR), 0);
	op_destroy(NULL);
	KUNIT_EXPECT_NULL(test, fx->other);
	KUNIT_EXPECT_EQ(test, debug_locks, checking);
}

static void terminated_hook_may_destroy_another_pool(struct kunit *test)
{
	static const struct ktpool_ops ops = { .terminated = destroy_other_when_terminated };

	for (int round = 0; round < scaled(ROUNDS); round++)
		expect_chained_destroy(test, &ops, round % 2);
}

static void worker_stop_hook_may_destroy_another_pool(struct kunit *test)
{
	static const struct ktpool_ops ops = { .worker_stop = destroy_other_when_stopped };

	expect_chained_destroy(test, &ops, 1);
}

static void drop_may_destroy_another_pool(struct kunit *test)
{
	job(2)->on_drop = destroy_other;
	expect_chained_destroy(test, NULL, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(task_and_timer_may_live_on_the_stack),
	KUNIT_CASE_PARAM(reclaim_work_may_wait_for_a_reclaim_pool, reclaim_wait_gen_params),
	KUNIT_CASE(terminated_hook_may_destroy_another_pool),
	KUNIT_CASE(worker_stop_hook_may_destroy_another_pool),
	KUNIT_CASE(drop_may_destroy_another_pool),
	{}
};

KTPOOL_SUITE(checker, cases);
