// SPDX-License-Identifier: GPL-2.0
/*
 * Every call that claims any context, from a hard interrupt under a raw lock.
 * Lockdep, and PREEMPT_RT itself, report whatever may not be done there.
 */
#include <linux/irq_work.h>
#include <linux/spinlock.h>

#include "duties.h"

#define FAR_AWAY	ktpool_secs(3600)

static struct ktpool_task tasks[5];
static struct ktpool_timer timers[4];
static struct ktpool_future *promise, *abandoned, *finished;
static void (*handler)(void);

static void interrupt(struct irq_work *work)
{
	static DEFINE_RAW_SPINLOCK(lock);

	verify(in_hardirq());
	raw_spin_lock(&lock);
	handler();
	raw_spin_unlock(&lock);
}

static void interrupt_me(void (*calls)(void))
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(interrupt);

	handler = calls;
	irq_work_queue(&work);
	irq_work_sync(&work);
}

static void pool_calls(void)
{
	verify(ktpool_state(held) == KTPOOL_RUNNING);
	verify(!strcmp(ktpool_name(held), "duty"));
	verify(ktpool_data(held) == tasks);
	verify(!ktpool_current());
	verify(!ktpool_worker_data());
}

/* On a pool that has no worker yet. Five tasks run. */
static void task_calls(void)
{
	struct ktpool_task *pair[] = { &tasks[1], &tasks[2] };
	unsigned int i;

	for (i = 0; i < 4; i++) {
		ktpool_task_init(&tasks[i], count_run, NULL);
		ktpool_task_set_priority(&tasks[i], i);
	}
	verify(!ktpool_execute(held, &tasks[0], GFP_ATOMIC));
	verify(ktpool_execute_many(held, pair, 2, GFP_ATOMIC) == 2);
	verify(ktpool_queue(held, &tasks[3]));
	verify(ktpool_execute(held, &tasks[4], GFP_ATOMIC) == -ECANCELED);
	ktpool_enable(held, &tasks[4]);
	verify(!ktpool_execute(held, &tasks[4], GFP_ATOMIC));
}

/* Two timers run. */
static void timer_calls(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(timers); i++)
		ktpool_timer_init(&timers[i], count_run, NULL);
	verify(!ktpool_schedule_at_fixed_rate(held, &timers[2], FAR_AWAY, FAR_AWAY));
	verify(!ktpool_schedule_with_fixed_delay(held, &timers[3], FAR_AWAY, FAR_AWAY));
	verify(!ktpool_schedule(held, &timers[0], ktpool_ns(0)));
	verify(!ktpool_schedule(held, &timers[1], FAR_AWAY));
	verify(ktpool_reschedule(held, &timers[1], ktpool_ms(1)) == KTPOOL_ALREADY_PENDING);
	for (i = 2; i < ARRAY_SIZE(timers); i++) {
		verify(ktpool_task_pending(&timers[i].task));
		verify(ktpool_cancel(held, &timers[i].task));
	}
}

/* Each put is of the last reference. */
static void future_calls(void)
{
	verify(ktpool_future_get(promise) == promise);
	verify(ktpool_future_complete(promise, 41));
	verify(!ktpool_future_complete(promise, 0));
	verify(ktpool_future_state(promise) == KTPOOL_FUTURE_SUCCEEDED);
	ktpool_future_put(promise);
	ktpool_future_put(promise);
	ktpool_future_put(abandoned);
	ktpool_future_put(finished);
}

static long interrupt_worker(void *unused)
{
	verify(ktpool_current() == held);
	interrupt_me(pool_calls);
	return 0;
}

static long increment(long value, void *unused)
{
	return value + 1;
}

static void check_futures(void)
{
	struct ktpool_future *stage, *orphan;

	finished = ktpool_submit(held, interrupt_worker, NULL, GFP_KERNEL);
	verify(!ktpool_future_join(finished));
	promise = ktpool_promise(GFP_KERNEL);
	abandoned = ktpool_promise(GFP_KERNEL);
	stage = ktpool_future_then(promise, held, increment, NULL, GFP_KERNEL);
	orphan = ktpool_future_then(abandoned, held, increment, NULL, GFP_KERNEL);
	interrupt_me(future_calls);
	verify(ktpool_future_join(stage) == 42);
	verify(ktpool_future_join(orphan) == -ECANCELED);
	ktpool_future_put(stage);
	ktpool_future_put(orphan);
}

static void step_hardirq_calls(unsigned int order)
{
	struct ktpool_config config = ktpool_fixed(2);

	config.order = order;
	config.data = tasks;
	if (!hold(config))
		return;
	ktpool_task_init(&tasks[4], count_run, NULL);
	ktpool_disable_sync(held, &tasks[4]);
	interrupt_me(task_calls);
	eventually(atomic_read(&runs) == 5);
	interrupt_me(timer_calls);
	eventually(atomic_read(&runs) == 7);
	check_futures();
}

static int overflow_answer;

static void overflow(void)
{
	verify(!ktpool_execute(held, &tasks[0], GFP_ATOMIC));
	verify(ktpool_cancel(held, &tasks[0]));
	verify(!ktpool_execute(held, &tasks[0], GFP_ATOMIC));
	overflow_answer = ktpool_execute(held, &tasks[1], GFP_ATOMIC);
}

static void drop_in_thread(struct ktpool_task *task, int reason)
{
	verify(in_task() && !irqs_disabled() && reason == -EAGAIN);
	count_drop(task, reason);
}

static int refuse(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	return in_hardirq() && gfp == GFP_ATOMIC ? -EBUSY : -EINVAL;
}

static void step_hardirq_policy(unsigned int policy)
{
	static const struct ktpool_ops ops = { .rejected = refuse };
	bool discards = policy == KTPOOL_DISCARD || policy == KTPOOL_DISCARD_OLDEST;
	struct ktpool_config config = ktpool_fixed(1);

	config.queue_capacity = 1;
	config.policy = policy;
	config.ops = &ops;
	if (!hold(config))
		return;
	occupy_workers(1);
	ktpool_task_init(&tasks[0], count_run, drop_in_thread);
	ktpool_task_init(&tasks[1], count_run, drop_in_thread);
	interrupt_me(overflow);
	verify(overflow_answer == (discards ? 0 : policy == KTPOOL_CUSTOM ? -EBUSY : -EAGAIN));
	step_release(0);
	verify(atomic_read(&runs) == 1 && atomic_read(&drops) == discards);
}

STEP(hardirq_calls);
STEP(hardirq_policy);
