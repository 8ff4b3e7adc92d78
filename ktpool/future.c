// SPDX-License-Identifier: GPL-2.0
/*
 * A future's memory and its result, and passing that result on.
 *
 * Results spread through an agenda and not by recursion, so a chain of any
 * length takes constant stack. Every step of that is safe in a hard interrupt. A
 * caller that may not sleep takes a few, and leaves the rest to a work item.
 */

#include <linux/slab.h>

#include "admit.h"
#include "future.h"

#define KTPOOL_ATOMIC_STEPS 32

/* A stage, the largest with a fixed size. Debugging options inflate the lock and the task. */
static_assert(IS_ENABLED(CONFIG_DEBUG_SPINLOCK) ||
	      sizeof(struct ktpool_future) + sizeof(struct ktpool_link) <= 256);

/* Done futures whose dependents are still to hear of it. Each is held. */
struct ktpool_agenda {
	struct llist_node *first;
};

/* One hold is the caller's. */
struct ktpool_future *ktpool_future_alloc(enum ktpool_future_kind kind, unsigned int nr_links,
					  gfp_t gfp)
{
	struct ktpool_future *future;
	size_t size = struct_size(future, links, nr_links);

	future = size > PAGE_SIZE && gfpflags_allow_blocking(gfp) ?
		 kvmalloc(size, gfp | __GFP_NOWARN) : kmalloc(size, gfp | __GFP_NOWARN);
	if (!future)
		return ERR_PTR(-ENOMEM);
	init_swait_queue_head(&future->waiters);
	INIT_LIST_HEAD(&future->dependents);
	refcount_set(&future->holds, 1);
	refcount_set(&future->users, 1);
	future->kind = kind;
	future->state = KTPOOL_FUTURE_PENDING;
	future->doomed = false;
	future->awaited = 0;
	future->pool = NULL;
	future->nr_links = nr_links;
	return future;
}

void ktpool_future_release(struct ktpool_future *future)
{
	bool atomic = IS_ENABLED(CONFIG_PREEMPT_COUNT) ? !preemptible() : irqs_disabled();

	if (!refcount_dec_and_test(&future->holds))
		return;
	if (future->pool)
		ktpool_put(future->pool);
	/* On PREEMPT_RT the allocator takes sleeping locks; vfree() can sleep anywhere. */
	if (atomic || future->kind >= KTPOOL_ALL)
		kvfree_rcu(future, rcu);
	else
		kfree(future);
}

/* Give @future its result, unless it has one. The caller holds it. */
static bool ktpool_future_settle(struct ktpool_future *future, enum ktpool_future_state state,
				 long result, struct ktpool_agenda *agenda)
{
	bool first, sleepers, news;
	unsigned long flags;

	raw_spin_lock_irqsave(&future->waiters.lock, flags);
	first = future->state == KTPOOL_FUTURE_PENDING;
	if (first) {
		future->result = result;
		/* Publishes the result; pairs with ktpool_future_is_done(). */
		smp_store_release(&future->state, state);
	}
	sleepers = swait_active(&future->waiters);
	news = !list_empty(&future->dependents) || future->kind == KTPOOL_ANY;
	raw_spin_unlock_irqrestore(&future->waiters.lock, flags);
	if (!first)
		return false;

	/* Each waiter wakes the next, which bounds the work done here. */
	if (sleepers)
		swake_up_one(&future->waiters);
	if (news) {
		refcount_inc(&future->holds);
		future->agenda.next = agenda->first;
		agenda->first = &future->agenda;
	}
	return true;
}

/* Weigh the result of the input at @index. Returns whether that was an awaited arrival. */
static bool ktpool_future_weigh(struct ktpool_future *future, unsigned int index, long result)
{
	bool first = future->input_index == UINT_MAX;

	if (future->kind == KTPOOL_ANY ? first :
	    future->kind != KTPOOL_ALL || (IS_ERR_VALUE(result) && index < future->input_index)) {
		future->result = future->kind == KTPOOL_ANY ? index : result;
		future->input_index = index;
	}
	return future->kind != KTPOOL_ANY || first;
}

/*
 * All that @future awaited has arrived. Start its function, or else return the
 * state to end in, with the result in future->result. Its lock is held, so that a
 * cancel finds it either still awaiting or already in its pool.
 */
static enum ktpool_future_state ktpool_future_proceed(struct ktpool_future *future)
{
	int error = -ECANCELED;

	if (!future->doomed) {
		if (!future->pool)
			return ktpool_outcome(future->result);
		if (future->kind == KTPOOL_THEN && future->input_state != KTPOOL_FUTURE_SUCCEEDED)
			return future->input_state;

		refcount_inc(&future->holds);
		error = ktpool_force_execute(future->pool, ktpool_future_task(future));
		if (!error)
			return KTPOOL_FUTURE_PENDING;
		refcount_dec(&future->holds);
	}
	future->result = error;
	return KTPOOL_FUTURE_CANCELLED;
}

/* The input of @link is done. With no @link, the constructor is. */
static void ktpool_future_arrive(struct ktpool_future *future, struct ktpool_link *link,
				 struct ktpool_future *input, struct ktpool_agenda *agenda)
{
	enum ktpool_future_state state = KTPOOL_FUTURE_PENDING;
	unsigned long flags;

	raw_spin_lock_irqsave(&future->waiters.lock, flags);
	if (link)
		future->input_state = input->state;
	if ((!link || ktpool_future_weigh(future, link - future->links, input->result)) &&
	    !--future->awaited)
		state = ktpool_future_proceed(future);
	raw_spin_unlock_irqrestore(&future->waiters.lock, flags);

	if (state != KTPOOL_FUTURE_PENDING)
		ktpool_future_settle(future, state, future->result, agenda);
}

/* Take @link, or else the first, off the dependents of @input. Returns it, if it was there. */
static struct ktpool_link *ktpool_future_unlink(struct ktpool_future *input,
						struct ktpool_link *link)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&input->waiters.lock, flags);
	if (!link)
		link = list_first_entry_or_null(&input->dependents, struct ktpool_link, node);
	else if (list_empty(&link->node))
		link = NULL;
	if (link)
		list_del_init(&link->node);
	raw_spin_unlock_irqrestore(&input->waiters.lock, flags);
	return link;
}

/* One bounded step for the first future on @agenda. */
static void ktpool_agenda_step(struct ktpool_agenda *agenda)
{
	struct ktpool_future *done = llist_entry(agenda->first, struct ktpool_future, agenda);
	struct ktpool_link *link = ktpool_future_unlink(done, NULL);

	if (link) {
		ktpool_future_arrive(link->future, link, done, agenda);
		ktpool_future_release(link->future);
	} else if (done->kind == KTPOOL_ANY && done->nr_links) {
		/* Or an input that lives for long would collect every "any" that it lost. */
		link = &done->links[--done->nr_links];
		if (ktpool_future_unlink(link->input, link))
			refcount_dec(&done->holds);
		ktpool_future_release(link->input);
	} else {
		agenda->first = done->agenda.next;
		ktpool_future_release(done);
	}
}

static void ktpool_agenda_finish(struct ktpool_agenda *agenda)
{
	while (agenda->first) {
		ktpool_agenda_step(agenda);
		cond_resched();
	}
}

static LLIST_HEAD(ktpool_backlog);

static void ktpool_work_off_backlog(struct work_struct *work)
{
	struct ktpool_agenda agenda = { llist_reverse_order(llist_del_all(&ktpool_backlog)) };

	ktpool_agenda_finish(&agenda);
}

static DECLARE_WORK(ktpool_backlog_work, ktpool_work_off_backlog);

static void ktpool_agenda_start(struct ktpool_agenda *agenda)
{
	struct llist_node *node, *next;
	int steps;

	for (steps = 0; agenda->first && steps < KTPOOL_ATOMIC_STEPS; steps++)
		ktpool_agenda_step(agenda);
	if (!agenda->first)
		return;
	/* A step adds at most one entry, so this is short too. */
	llist_for_each_safe(node, next, agenda->first)
		llist_add(node, &ktpool_backlog);
	queue_work(ktpool_reclaim_wq, &ktpool_backlog_work);
}

/* Give @future its result, unless it has one, and tell its dependents. */
bool ktpool_future_finish(struct ktpool_future *future, enum ktpool_future_state state,
			  long result, bool may_sleep)
{
	struct ktpool_agenda agenda = {};
	bool first = ktpool_future_settle(future, state, result, &agenda);

	if (!agenda.first)
		return first;
	if (may_sleep)
		ktpool_agenda_finish(&agenda);
	else
		ktpool_agenda_start(&agenda);
	return first;
}

/* Make a new future depend on @inputs, one for each of its links. */
void ktpool_future_link(struct ktpool_future *future, struct ktpool_future **inputs, gfp_t gfp)
{
	struct ktpool_agenda agenda = {};
	unsigned long flags;
	unsigned int i;
	bool done;

	/* The constructor's own arrival keeps it from finishing half-built. */
	future->awaited = 1 + (future->kind == KTPOOL_ANY ? 1 : future->nr_links);
	future->result = 0;
	future->input_index = UINT_MAX;

	for (i = 0; i < future->nr_links; i++) {
		struct ktpool_link *link = &future->links[i];
		struct ktpool_future *input = inputs[i];

		INIT_LIST_HEAD(&link->node);
		link->future = future;
		if (future->kind == KTPOOL_ANY) {
			refcount_inc(&input->holds);
			link->input = input;
		}

		raw_spin_lock_irqsave(&input->waiters.lock, flags);
		done = input->state != KTPOOL_FUTURE_PENDING;
		if (!done) {
			refcount_inc(&future->holds);
			list_add_tail(&link->node, &input->dependents);
		}
		raw_spin_unlock_irqrestore(&input->waiters.lock, flags);

		if (done)
			ktpool_future_arrive(future, link, input, &agenda);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	ktpool_future_arrive(future, NULL, NULL, &agenda);
	ktpool_agenda_start(&agenda);
}

enum ktpool_future_state ktpool_future_state(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return KTPOOL_FUTURE_FAILED;
	return ktpool_future_is_done(future) ? future->state : KTPOOL_FUTURE_PENDING;
}
EXPORT_SYMBOL_GPL(ktpool_future_state);

struct ktpool_future *ktpool_future_get(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return future;
	if (future->kind == KTPOOL_PROMISE)
		refcount_inc(&future->users);
	refcount_inc(&future->holds);
	return future;
}
EXPORT_SYMBOL_GPL(ktpool_future_get);

void ktpool_future_put(struct ktpool_future *future)
{
	if (ktpool_future_error(future))
		return;
	if (future->kind == KTPOOL_PROMISE && refcount_dec_and_test(&future->users))
		ktpool_future_finish(future, KTPOOL_FUTURE_CANCELLED, -ECANCELED, false);
	ktpool_future_release(future);
}
EXPORT_SYMBOL_GPL(ktpool_future_put);
