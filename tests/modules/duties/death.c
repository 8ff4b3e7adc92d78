// SPDX-License-Identifier: GPL-2.0
/* Tasks that kill their worker. Each step's argument picks an oops over an exit. */
#include <linux/kthread.h>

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

STEP(kill_future);
STEP(kill_task);
STEP(kill_in_destroy);
