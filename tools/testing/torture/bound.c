// SPDX-License-Identifier: GPL-2.0
/* Moves that name a CPU, which may be offline. */
#include <linux/cpumask.h>

#include "torture.h"

static bool has_lanes(struct subject *subject)
{
	return subject->config.order == KTPOOL_LOCAL;
}

static int call_on(struct item *item, int cpu, bool as_timer)
{
	struct ktpool *pool = item->home->pool;

	if (as_timer && one_in(2))
		return ktpool_schedule_on(pool, cpu, &item->timer, soon());
	if (as_timer)
		return ktpool_reschedule_on(pool, cpu, &item->timer, soon());
	if (item->kind == ITEM_LOOSE && item->home->config.queue_capacity == KTPOOL_UNBOUNDED)
		return ktpool_queue_on(pool, cpu, task_of(item)) ? 0 : -ENODATA;
	return ktpool_execute_on(pool, cpu, task_of(item), GFP_ATOMIC);
}

/* Tuning may have taken the CPU out of the mask. */
static void submit_on(struct item *item, int cpu, bool as_timer)
{
	struct entry entry = ledger_open(item);
	int answer = call_on(item, cpu, as_timer);

	ledger_close(entry, answer == -EINVAL ? -ENODATA : answer);
}

/* The same items are submitted with no CPU too, so where these run is not checked. */
void move_shared_on(void)
{
	struct item *item = item_shared(one_in(2) ? ITEM_TASK : ITEM_TIMER);

	if (has_lanes(item->home))
		submit_on(item, roll(num_present_cpus()), item->kind == ITEM_TIMER && !one_in(4));
}

void move_loose_on(void)
{
	struct subject *subject = any_subject();
	int cpu = roll(num_present_cpus());
	struct item *item;

	item = has_lanes(subject) ? item_new(ITEM_LOOSE, subject, GFP_ATOMIC) : NULL;
	if (!item)
		return;
	item->epoch = READ_ONCE(epoch);
	/* The CPU is looked at in that epoch or later; pairs with the script's system calls. */
	smp_rmb();
	if (sealed(subject) && item->epoch % 2 == 0 && cpu_online(cpu))
		item->cpu = cpu;
	submit_on(item, cpu, one_in(4));
}
