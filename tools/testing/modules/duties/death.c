// SPDX-License-Identifier: GPL-2.0
/* Tasks that kill their thread. The argument of a kill_ step picks an oops over an exit. */
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "duties.h"

#define NOTICED_WITHIN	ktpool_secs(5)

static bool by_oops;
static atomic_t workers;
static struct ktpool_task killer, next;

static long kill_worker(void *unused)
{
	if (by_oops)
		__builtin_trap();
	kthread_complete_and_exit(NULL, 0);
}

static void killer_run(struct ktpool_task *task)
{
	wait_at_gate(task);
	kill_worker(NULL);
}

static int count_start(struct ktpool *pool, void **worker_data)
{
	atomic_inc(&workers);
	return 0;
}

static void count_stop(struct ktpool *pool, void *worker_data)
{
	atomic_dec(&workers);
}

static bool hold_victim(bool oops)
{
	static const struct ktpool_ops ops = {
		.worker_start = count_start,
		.worker_stop = count_stop,
	};
	struct ktpool_config config = ktpool_fixed(1);

	by_oops = oops;
	config.ops = &ops;
	ktpool_task_init(&killer, killer_run, NULL);
	ktpool_task_init(&next, count_run, NULL);
	return hold(config);
}

static void check_replaced(void)
{
	struct ktpool_stats stats;

	eventually(atomic_read(&runs) == 1);
	ktpool_flush(held);
	stats = held_stats();
	verify(stats.workers_died == 1 && stats.pool_size == 1 && !stats.active);
	verify(stats.accepted == stats.completed + stats.cancelled + stats.dropped);
	step_release(0);
	verify(!atomic_read(&workers));
}

static void step_kill_future(unsigned int oops)
{
	struct ktpool_future *future;

	if (!hold_victim(oops))
		return;
	future = ktpool_submit(held, kill_worker, NULL, GFP_KERNEL);
	verify(ktpool_queue(held, &next));
	if (verify(!ktpool_future_wait(future, NOTICED_WITHIN))) {
		verify(ktpool_future_join(future) == -EOWNERDEAD);
		verify(ktpool_future_state(future) == KTPOOL_FUTURE_FAILED);
	}
	ktpool_future_put(future);
	check_replaced();
}

/* Whoever waits for the task is let go. */
static void step_kill_task(unsigned int oops)
{
	if (!hold_victim(oops))
		return;
	verify(ktpool_queue(held, &killer) && ktpool_queue(held, &next));
	eventually(atomic_read(&at_gate));
	step_open_gate(0);
	verify(!ktpool_cancel_sync(held, &killer));
	check_replaced();
}

/* The last worker dies after the shutdown, with a task still queued. */
static void step_kill_in_destroy(unsigned int oops)
{
	if (!hold_victim(oops))
		return;
	verify(ktpool_queue(held, &killer) && ktpool_queue(held, &next));
	ktpool_shutdown(held);
	step_release(0);
	verify(atomic_read(&runs) == 1 && !atomic_read(&workers));
}

/* One of them is likely to share whatever the dead thread's address is hashed to. */
#define NR_BYSTANDERS 100

static int look_for_a_stop(void *looked)
{
	verify(!ktpool_should_stop());
	complete(looked);
	while (!kthread_should_stop())
		schedule_timeout_idle(PATIENCE);
	return 0;
}

static void check_bystanders(void)
{
	static struct task_struct *threads[NR_BYSTANDERS];
	DECLARE_COMPLETION_ONSTACK(looked);
	unsigned int n;

	for (n = 0; n < NR_BYSTANDERS; n++) {
		threads[n] = kthread_run(look_for_a_stop, &looked, "bystander");
		if (!verify(!IS_ERR(threads[n])))
			break;
		wait_for_completion(&looked);
	}
	while (n--)
		kthread_stop(threads[n]);
}

static void exit_in_run(struct ktpool_task *task)
{
	kthread_complete_and_exit(NULL, 0);
}

static void exit_in_drop(struct ktpool_task *task, int reason)
{
	exit_in_run(task);
}

static int submit_and_stop(void *unused)
{
	verify(!ktpool_execute(held, &killer, GFP_KERNEL));
	ktpool_shutdown_now(held);
	verify(!"the thread exited");
	return 0;
}

/* A full pool makes the thread run the task. One with room makes it call the drop. */
static void exit_as_a_caller(unsigned int capacity)
{
	struct ktpool_config config = ktpool_fixed(1);
	struct task_struct *thread;

	config.queue_capacity = capacity;
	config.policy = KTPOOL_CALLER_RUNS;
	if (!hold(config))
		return;
	occupy_workers(1);
	ktpool_task_init(&killer, exit_in_run, exit_in_drop);
	thread = kthread_create(submit_and_stop, NULL, "caller");
	if (!verify(!IS_ERR(thread)))
		return;
	get_task_struct(thread);
	wake_up_process(thread);
	eventually(READ_ONCE(thread->__state) == TASK_DEAD);
	put_task_struct(thread);
	rcu_barrier();

	check_bystanders();
	step_open_gate(0);
	ktpool_shutdown(held);
	if (verify(!ktpool_await_termination(held, NOTICED_WITHIN)))
		verify(!ktpool_cancel_sync(held, &killer));
	else
		held = NULL;
}

static void step_exit_in_caller(unsigned int unused)
{
	exit_as_a_caller(KTPOOL_HANDOFF);
}

static void step_exit_in_drop(unsigned int unused)
{
	exit_as_a_caller(1);
}

STEP(exit_in_caller);
STEP(exit_in_drop);
STEP(kill_future);
STEP(kill_task);
STEP(kill_in_destroy);
