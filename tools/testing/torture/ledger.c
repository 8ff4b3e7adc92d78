// SPDX-License-Identifier: GPL-2.0
/*
 * The ledger: each accepted task ends exactly once.
 *
 * A submit is entered before it is made, and struck out if it is not accepted.
 * So a balance below zero is a task that ended twice, and one that stays above
 * zero is a task that was lost.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "torture.h"

#define ITEMS_PER_KIND	8

static struct item shared[NR_SHARED_KINDS * ITEMS_PER_KIND];
static atomic_t total_owed;
static atomic_t starts;

static void raise_to(atomic_t *mark, int value)
{
	int old = atomic_read(mark);

	while (old < value && !atomic_try_cmpxchg(mark, &old, value))
		;
}

/* The last touch of @item, which its owner may now free. */
static void strike_out(struct item *item)
{
	bool loose = item->kind == ITEM_LOOSE;
	int owed = atomic_dec_return(&item->owed);

	verify(owed >= 0);
	if (loose && !owed)
		kfree(item);
	atomic_dec(&total_owed);
}

static void end(struct item *item)
{
	reach(tasks_ended, 1);
	strike_out(item);
}

static void look(struct item *item)
{
	raise_to(&item->seen, atomic_read(&item->written));
}

static void enter(struct item *item)
{
	look(item);
	/* A roamer may run in both pools at once. */
	verify(atomic_inc_return(&item->busy) == 1 || item->kind == ITEM_ROAMER);
	verify(in_task() && !irqs_disabled());
	if (item->kind != ITEM_ROAMER && (item->home->config.flags & KTPOOL_MEM_RECLAIM))
		verify(current->flags & PF_MEMALLOC_NOIO);
}

static void leave(struct item *item)
{
	bool again = item->kind < NR_SHARED_KINDS ? one_in(4) :
						    atomic_dec_if_positive(&item->encores) >= 0;

	if (again && item->kind != ITEM_SERIES)
		item_execute(item, item->home->pool, GFP_NOWAIT);
	atomic_dec(&item->busy);
}

/* Nothing but ktpool_shutdown_now() has a reason to stop an item. */
static void check_stop_request(void)
{
	struct ktpool *pool = ktpool_current();

	if (pool && (ktpool_should_stop() || signal_pending(current)))
		verify(ktpool_state(pool) == KTPOOL_STOP);
}

/* The script may take the CPU away, or out of the pool's mask. */
static void check_cpu(struct item *item)
{
	bool there = raw_smp_processor_id() == item->cpu;

	if (item->cpu >= 0 && verify(there || item->epoch != READ_ONCE(epoch)))
		reach(ran_on_its_cpu, there);
}

void item_run(struct ktpool_task *task)
{
	struct item *item = item_of(task);

	enter(item);
	verify(!item->not_before || ktime_get() >= item->not_before);
	if (item->kind == ITEM_PROBE)
		item->start_number = atomic_inc_return(&starts);
	check_cpu(item);
	linger();
	check_cpu(item);
	check_stop_request();
	leave(item);
	if (item->kind != ITEM_SERIES)
		end(item);
	else if (one_in(3))
		item_cancelled(item, ktpool_cancel(item->home->pool, task));
}

static void count_policy_drop(struct subject *subject)
{
	if (!sealed(subject))
		return;
	reach(discarded, subject->config.policy == KTPOOL_DISCARD);
	reach(evicted, subject->config.policy == KTPOOL_DISCARD_OLDEST);
}

void item_drop(struct ktpool_task *task, int reason)
{
	struct item *item = item_of(task);

	enter(item);
	verify(reason == -ESHUTDOWN || (reason == -EAGAIN && item->kind != ITEM_SERIES));
	if (reason == -ESHUTDOWN)
		reach(dropped_by_shutdown, 1);
	else if (item->kind != ITEM_ROAMER)
		count_policy_drop(item->home);
	linger();
	leave(item);
	end(item);
}

static void item_init(struct item *item, enum item_kind kind, struct subject *home)
{
	*item = (struct item){ .kind = kind, .home = home, .cpu = -1 };
	if (kind == ITEM_TASK || kind == ITEM_ROAMER) {
		ktpool_task_init(task_of(item), item_run, item_drop);
	} else {
		ktpool_timer_init(&item->timer, item_run, kind == ITEM_SILENT ? NULL : item_drop);
		if (one_in(3))
			ktpool_timer_set_slack(&item->timer, any_slack());
	}
	ktpool_task_set_priority(task_of(item), (int)roll(5) - 2);
}

struct item *item_first(enum item_kind kind)
{
	return &shared[kind * ITEMS_PER_KIND];
}

struct item *item_shared(enum item_kind kind)
{
	return item_first(kind) + roll(ITEMS_PER_KIND);
}

struct item *item_new(enum item_kind kind, struct subject *home, gfp_t gfp)
{
	struct item *item = kmalloc(sizeof(*item), gfp | __GFP_NOWARN);

	if (item)
		item_init(item, kind, home);
	return item;
}

struct ktpool *item_pool(struct item *item)
{
	return item->kind == ITEM_ROAMER ? any_subject()->pool : item->home->pool;
}

int item_execute(struct item *item, struct ktpool *pool, gfp_t gfp)
{
	return ledger_submit(item, ktpool_execute(pool, task_of(item), gfp));
}

void item_cancelled(struct item *item, bool removed)
{
	if (!removed) {
		reach(cancel_lost, 1);
		return;
	}
	reach(cancel_won, 1);
	look(item);
	end(item);
}

struct entry ledger_open(struct item *item)
{
	atomic_inc(&total_owed);
	atomic_inc(&item->owed);
	return (struct entry){
		.item = item,
		.written = atomic_inc_return(&item->written),
		.loose = item->kind == ITEM_LOOSE,
	};
}

int ledger_close(struct entry entry, int answer)
{
	/* A loose item that was accepted may be gone by now. */
	if (answer >= 0 && !entry.loose)
		raise_to(&entry.item->promised, entry.written);

	switch (answer) {
	case 0:
		if (in_hardirq())
			reach(from_hardirq, 1);
		else if (in_serving_softirq())
			reach(from_softirq, 1);
		return 0;
	case KTPOOL_ALREADY_PENDING:
		reach(already_pending, 1);
		break;
	case -EAGAIN:
		reach(refused_full, 1);
		break;
	case -ECANCELED:
		reach(refused_disabled, 1);
		break;
	case -ENODATA:		/* the submit was not made after all */
		break;
	default:
		verify(answer == -ESHUTDOWN && READ_ONCE(last_burst));
		reach(refused_late, 1);
	}
	strike_out(entry.item);
	return answer;
}

/* Roamers call the last pool home, since it is destroyed last. */
void ledger_reset(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(shared); i++) {
		enum item_kind kind = i / ITEMS_PER_KIND;

		item_init(&shared[i], kind,
			  &subjects[kind == ITEM_ROAMER ? NR_SUBJECTS - 1 : i % NR_SUBJECTS]);
	}
}

int ledger_owed(void)
{
	return atomic_read(&total_owed);
}

/* ktpool_shutdown_now() has dropped these without a word. */
void ledger_write_off(struct subject *subject)
{
	struct item *item;

	for (item = shared; item < shared + ARRAY_SIZE(shared); item++) {
		if (item->kind == ITEM_SILENT && item->home == subject && atomic_read(&item->owed))
			item_cancelled(item, true);
	}
}

void ledger_audit(void)
{
	struct item *item;

	verify(!ledger_owed());
	for (item = shared; item < shared + ARRAY_SIZE(shared); item++) {
		verify(!atomic_read(&item->owed));
		verify(!atomic_read(&item->busy));
		verify(!ktpool_task_pending(task_of(item)));
		verify(atomic_read(&item->seen) >= atomic_read(&item->promised));
	}
}
