// SPDX-License-Identifier: GPL-2.0
/* A client's mistakes. The scripts check what the kernel log says about each. */
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "duties.h"

static DEFINE_MUTEX(client_lock);
static struct ktpool_task locker;

static void take_client_lock(struct ktpool_task *task)
{
	mutex_lock(&client_lock);
	count_run(task);
	mutex_unlock(&client_lock);
}

/* The task is over before the lock is taken, so no deadlock really happens. */
static void run_locker(void)
{
	hold(ktpool_fixed(2));
	ktpool_task_init(&locker, take_client_lock, NULL);
	verify(ktpool_queue(held, &locker));
	ktpool_flush(held);
}

static void step_lock_and_flush(unsigned int unused)
{
	run_locker();
	mutex_lock(&client_lock);
	ktpool_flush(held);
	mutex_unlock(&client_lock);
}

static void step_lock_and_cancel(unsigned int unused)
{
	run_locker();
	mutex_lock(&client_lock);
	ktpool_cancel_sync(held, &locker);
	mutex_unlock(&client_lock);
}

static void step_lock_and_destroy(unsigned int unused)
{
	run_locker();
	mutex_lock(&client_lock);
	step_release(0);
	mutex_unlock(&client_lock);
}

/* No mistake: neither this task nor any of the other pool takes the lock. */
static void step_lock_harmlessly(unsigned int unused)
{
	struct ktpool_config config = ktpool_fixed(1);
	static struct ktpool_task innocent;
	struct ktpool *other = ktpool_create(&config, "other");

	if (!verify(!IS_ERR(other)))
		return;
	run_locker();
	ktpool_task_init(&innocent, count_run, NULL);
	mutex_lock(&client_lock);
	ktpool_cancel_sync(held, &innocent);
	verify(ktpool_queue(other, &innocent));
	ktpool_flush(other);
	ktpool_destroy(other);
	mutex_unlock(&client_lock);
}

static struct ktpool_task *new_pending_task(void)
{
	struct ktpool_task *task = kmalloc(sizeof(*task), GFP_KERNEL | __GFP_NOFAIL);

	hold(ktpool_fixed(1));
	occupy_workers(1);
	ktpool_task_init(task, count_run, NULL);
	verify(ktpool_queue(held, task));
	return task;
}

static void step_free_pending(unsigned int unused)
{
	kfree(new_pending_task());
	step_release(0);
	verify(!atomic_read(&runs));
}

static void step_init_pending(unsigned int unused)
{
	struct ktpool_task *task = new_pending_task();

	ktpool_task_init(task, count_run, NULL);
	step_release(0);
	kfree(task);
}

enum leak { LEAK_MUTEX, LEAK_PREEMPTION, LEAK_RCU, LEAK_IRQS, LEAK_BH };

static enum leak leak;

static void leak_rcu(void)
{
	rcu_read_lock();
	/* The worker ends it, out of sparse's sight. */
	__release(RCU);
}

static void leaky_task(struct ktpool_task *task)
{
	if (leak == LEAK_MUTEX)
		mutex_lock(&client_lock);
	else if (leak == LEAK_PREEMPTION)
		preempt_disable();
	else if (leak == LEAK_RCU)
		leak_rcu();
	else if (leak == LEAK_IRQS)
		local_irq_disable();
	else
		local_bh_disable();
}

static bool is_migration_off(void)
{
#ifdef CONFIG_SMP
	return current->migration_disabled;
#else
	return false;
#endif
}

/* The worker goes on, and may sleep again. */
static void tidy_task(struct ktpool_task *task)
{
	if (leak == LEAK_MUTEX)
		mutex_unlock(&client_lock);
	verify(!preempt_count() && !irqs_disabled() && !rcu_preempt_depth());
	verify(!softirq_count() && !is_migration_off());
	count_run(task);
}

static void step_leak(unsigned int what)
{
	static struct ktpool_task leaky, tidy;

	leak = what;
	hold(ktpool_single());
	ktpool_task_init(&leaky, leaky_task, NULL);
	ktpool_task_init(&tidy, tidy_task, NULL);
	verify(ktpool_queue(held, &leaky) && ktpool_queue(held, &tidy));
	step_release(0);
	verify(atomic_read(&runs) == 1);
}

static void called_when_gone(struct ktpool *pool)
{
	WARN(1, "a forgotten pool called its module\n");
}

static void stopped_when_gone(struct ktpool *pool, void *worker_data)
{
	called_when_gone(pool);
}

/* Leaves a pool with idle workers, hooks, and a timer that is due in @ms. */
static void step_forget(unsigned int ms)
{
	static const struct ktpool_ops ops = {
		.worker_stop = stopped_when_gone,
		.terminated = called_when_gone,
	};
	struct ktpool_config config = ktpool_scheduled(2);
	static struct ktpool_timer timer;
	struct ktpool *pool;

	config.ops = &ops;
	pool = ktpool_create(&config, "forgotten");
	ktpool_timer_init(&timer, count_run, count_drop);
	verify(!ktpool_schedule_at_fixed_rate(pool, &timer, ktpool_ms(ms), ktpool_ms(ms)));
}

STEP(lock_and_flush);
STEP(lock_and_cancel);
STEP(lock_and_destroy);
STEP(lock_harmlessly);
STEP(free_pending);
STEP(init_pending);
STEP(leak);
STEP(forget);
