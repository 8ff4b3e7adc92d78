// SPDX-License-Identifier: GPL-2.0
/* Moves with tasks and timers. */
#include <linux/device.h>
#include <linux/slab.h>

#include "torture.h"

#define BATCH		6
#define FAR_AWAY	ktpool_secs(3600)

static struct item *any_task(void)
{
	return item_shared(one_in(2) ? ITEM_TASK : roll(ITEM_TIMER + 1));
}

/* ktpool_queue() is only for pools that are never full, and hides why it refused. */
static int queue(struct ktpool *pool, struct item *item)
{
	return ktpool_queue(pool, task_of(item)) ? 0 : -ENODATA;
}

void move_execute(void)
{
	struct item *item = any_task();

	if (item->kind == ITEM_SILENT && item->home->config.queue_capacity == KTPOOL_UNBOUNDED)
		ledger_submit(item, queue(item->home->pool, item));
	else
		item_execute(item, item_pool(item), GFP_ATOMIC);
}

void move_execute_sleeping(void)
{
	struct item *item = any_task();

	item_execute(item, item_pool(item), one_in(8) ? GFP_NOIO : GFP_KERNEL);
}

/* The answer does not tell which tasks were pending, so these must be new. */
void move_execute_many(void)
{
	struct subject *subject = any_subject();
	struct ktpool_task *tasks[BATCH];
	struct entry entries[BATCH];
	int i, n, taken;

	for (n = 0; n < BATCH; n++) {
		struct item *item = item_new(ITEM_LOOSE, subject, GFP_ATOMIC);

		if (!item)
			break;
		tasks[n] = task_of(item);
		entries[n] = ledger_open(item);
	}
	if (!n)
		return;
	taken = ktpool_execute_many(subject->pool, tasks, n,
				    in_task() && one_in(2) ? GFP_KERNEL : GFP_ATOMIC);
	verify(taken && taken <= n);
	for (i = 0; i < n; i++)
		ledger_close(entries[i], i < taken ? 0 : taken < 0 ? taken : -ENODATA);
}

void move_schedule(void)
{
	struct item *item = item_shared(ITEM_TIMER);
	struct ktpool *pool = item->home->pool;
	struct ktpool_duration delay = READ_ONCE(last_burst) && one_in(2) ? FAR_AWAY : soon();

	if (one_in(2))
		ledger_submit(item, ktpool_schedule(pool, &item->timer, delay));
	else if (ledger_submit(item, ktpool_reschedule(pool, &item->timer, delay)) > 0)
		reach(timer_moved, 1);
}

/* A series is one entry of the ledger, which a cancel or a drop ends. */
void move_series(void)
{
	struct item *item = item_shared(ITEM_SERIES);
	struct ktpool_duration period = ktpool_us(1 + roll(500));
	typeof(ktpool_schedule_at_fixed_rate) *start =
		one_in(2) ? ktpool_schedule_at_fixed_rate : ktpool_schedule_with_fixed_delay;

	ledger_submit(item, start(item->home->pool, &item->timer, soon(), period));
}

void move_cancel(void)
{
	struct item *item = item_shared(roll(NR_SHARED_KINDS));

	item_cancelled(item, ktpool_cancel(any_name(), task_of(item)));
}

/* It outlives every pool, and shares a roamer's page of the ledger. */
static void static_run(struct ktpool_task *task)
{
	reach(static_timer_ran, 1);
	item_run(task_of(item_first(ITEM_ROAMER)));
}

static void static_drop(struct ktpool_task *task, int reason)
{
	item_drop(task_of(item_first(ITEM_ROAMER)), reason);
}

void move_static(void)
{
	static DEFINE_KTPOOL_TIMER(timer, static_run, static_drop);
	struct item *page = item_first(ITEM_ROAMER);

	if (one_in(4))
		ktpool_timer_set_slack(&timer, any_slack());
	if (one_in(4))
		item_cancelled(page, ktpool_cancel(any_name(), &timer.task));
	else
		ledger_submit(page, ktpool_reschedule(any_subject()->pool, &timer, soon()));
}

static void schedule_checked(struct item *item)
{
	struct ktpool_duration delay = soon();

	item->not_before = ktime_get() + delay.ns;
	ledger_submit(item, ktpool_schedule(item->home->pool, &item->timer, delay));
}

void move_loose(void)
{
	struct item *item = item_new(ITEM_LOOSE, any_subject(), GFP_ATOMIC);

	if (!item)
		return;
	if (one_in(4)) {
		schedule_checked(item);
	} else {
		atomic_set(&item->encores, roll(1 << roll(5)));
		item_execute(item, item->home->pool, GFP_ATOMIC);
	}
}

void move_disable(void)
{
	struct item *item = item_shared(roll(NR_SHARED_KINDS));
	struct ktpool *pool = item_pool(item);

	if (item->kind == ITEM_ROAMER) {
		item_cancelled(item, ktpool_cancel_sync(any_name(), task_of(item)));
		return;
	}
	item_cancelled(item, ktpool_disable_sync(any_name(), task_of(item)));
	linger();
	verify(item_execute(item, pool, GFP_KERNEL) < 0);
	verify(!atomic_read(&item->busy));
	verify(!ktpool_task_pending(task_of(item)));
	ktpool_enable(any_name(), task_of(item));
}

static void free_probe(struct item *probe)
{
	if (verify(!atomic_read(&probe->owed) && !ktpool_task_pending(task_of(probe))))
		kfree(probe);
}

/* A probe that submits itself for ever, or NULL. */
static struct item *start_chain(void)
{
	struct item *probe = item_new(ITEM_PROBE, any_subject(), GFP_KERNEL);

	if (!probe)
		return NULL;
	atomic_set(&probe->encores, INT_MAX);
	if (one_in(2))
		schedule_checked(probe);
	else
		item_execute(probe, probe->home->pool, GFP_KERNEL);
	linger();
	linger();
	return probe;
}

void move_cancel_and_free(void)
{
	struct item *probe = start_chain();

	if (!probe)
		return;
	reach(cancel_met_run, atomic_read(&probe->busy));
	item_cancelled(probe, ktpool_cancel_sync(any_name(), task_of(probe)));
	free_probe(probe);
}

static void free_device(struct device *dev)
{
	kfree(dev);
}

/* Devres does not tell whether it removed a run, so the ledger's balance must. */
void move_unbind(void)
{
	struct device *dev = kzalloc(sizeof(*dev), GFP_KERNEL | __GFP_NOWARN);
	struct item *probe;

	if (!dev)
		return;
	device_initialize(dev);
	dev->release = free_device;
	probe = start_chain();
	if (probe)
		verify(devm_ktpool_autocancel(dev, task_of(probe)) != -EINVAL);
	put_device(dev);
	if (!probe)
		return;
	verify(item_execute(probe, probe->home->pool, GFP_KERNEL) < 0);
	reach(cancelled_at_unbind, atomic_read(&probe->owed));
	item_cancelled(probe, atomic_read(&probe->owed));
	free_probe(probe);
}

void move_flush_task(void)
{
	struct item *probe = item_new(ITEM_PROBE, any_subject(), GFP_KERNEL);
	bool timer = one_in(3);
	struct ktpool *pool;

	if (!probe)
		return;
	pool = probe->home->pool;
	if (timer)
		ledger_submit(probe, ktpool_schedule(pool, &probe->timer, FAR_AWAY));
	else
		item_execute(probe, pool, GFP_KERNEL);
	linger();
	reach(flush_waited, atomic_read(&probe->owed));
	if (timer)
		ktpool_flush_timer(any_name(), &probe->timer);
	else
		ktpool_flush_task(any_name(), task_of(probe));
	free_probe(probe);
}

void move_flush_pool(void)
{
	struct subject *subject = any_subject();
	bool drain = one_in(4);
	bool in_order = !drain && (subject->config.flags & KTPOOL_ORDERED);
	struct item *probes[BATCH];
	unsigned int i, n, latest = 0;

	for (n = 0; n < BATCH; n++) {
		probes[n] = item_new(ITEM_PROBE, subject, GFP_KERNEL);
		if (!probes[n])
			break;
		atomic_set(&probes[n]->encores, drain ? roll(4) : 0);
		item_execute(probes[n], subject->pool, GFP_KERNEL);
	}
	if (drain)
		ktpool_drain(subject->pool);
	else
		ktpool_flush(subject->pool);
	for (i = 0; i < n; i++) {
		if (in_order && probes[i]->start_number) {
			verify(!latest || (int)(probes[i]->start_number - latest) > 0);
			latest = probes[i]->start_number;
		}
		free_probe(probes[i]);
	}
}
