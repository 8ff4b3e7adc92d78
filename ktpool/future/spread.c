// SPDX-License-Identifier: GPL-2.0
/*
 * Giving a future its result, and passing that on to its dependents.
 *
 * Results spread through a list, the fanout, and not by recursion, so any chain
 * takes constant stack. Each CPU has one, and works it off in batches under its lock:
 * a caller that may sleep to the end, and any other for one batch, with an hrtimer
 * for the rest. A future goes onto a fanout before anyone can see that it is done.
 * So whoever has seen that, and then empties all fanouts, finds its stages queued.
 */

#include "compat.h"
#include "future/future.h"

/* Done futures that have dependents to tell or inputs to let go of. Each is held. */
struct ktpool_fanout {
	raw_spinlock_t lock;		/* S */
	struct llist_node *first;	/* S */
	struct llist_node *spent;	/* S: futures to free once the lock is released */
	struct hrtimer hrtimer;
};

static DEFINE_PER_CPU(struct ktpool_fanout, ktpool_fanouts);

/* Give up a hold under the fanout's lock, where memory could be freed only much later. */
static void ktpool_fanout_release(struct ktpool_fanout *fanout, struct ktpool_future *future)
{
	if (refcount_dec_not_one(&future->holds))
		return;
	future->fanout.next = fanout->spent;
	fanout->spent = &future->fanout;
}

/* Does a result mean more than waking waiters? */
static bool ktpool_has_news(struct ktpool_future *future)
{
	return !list_empty(&future->dependents) || future->kind == KTPOOL_ANY || future->awaited;
}

/* Give @future its result, unless it has one. The caller holds it. */
static bool ktpool_publish(struct ktpool_future *future, enum ktpool_future_state state,
			   long result, struct ktpool_fanout *fanout, unsigned long flags)
	__releases(&future->waiters.lock)
{
	bool first = future->state == KTPOOL_FUTURE_PENDING, sleepers;

	if (first && ktpool_has_news(future)) {
		lockdep_assert_held(&fanout->lock);
		ktpool_future_hold(future)->fanout.next = fanout->first;
		fanout->first = &future->fanout;
	}
	if (first) {
		WRITE_ONCE(future->awaited, 0);
		future->result = result;
		/* Publishes the result; pairs with ktpool_future_is_done(). */
		smp_store_release(&future->state, state);
	}
	sleepers = swait_active(&future->waiters);
	raw_spin_unlock_irqrestore(&future->waiters.lock, flags);
	/* Each waiter wakes the next, which bounds the work done here. */
	if (first && sleepers)
		swake_up_one(&future->waiters);
	return first;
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

static void ktpool_count_stage_out(struct ktpool_future *future)
{
	/* It is in its pool before it is out of the count; pairs with ktpool_spread_all(). */
	if (future->pool)
		atomic_dec_return_release(&future->pool->stages);
}

/*
 * All that @future awaited has arrived. Start its function, or else return the
 * state to end in, with the result in future->result. Its lock is held, so that a
 * cancel finds it either still awaiting or already in its pool.
 */
static enum ktpool_future_state ktpool_future_proceed(struct ktpool_future *future)
{
	int error = -ECANCELED;

	if (!future->cancelled) {
		if (!future->pool)
			return ktpool_outcome(future->result);
		if (future->kind == KTPOOL_THEN && future->input_state != KTPOOL_FUTURE_SUCCEEDED)
			return future->input_state;

		error = ktpool_force_execute(future->pool,
					     ktpool_future_task(ktpool_future_hold(future)));
		if (!error)
			return KTPOOL_FUTURE_PENDING;
		refcount_dec(&future->holds);
	}
	future->result = error;
	return KTPOOL_FUTURE_CANCELLED;
}

/* The @input of @link is done. With no @link the constructor is, and only it needs @fanout. */
static void ktpool_future_arrive(struct ktpool_future *future, struct ktpool_link *link,
				 struct ktpool_future *input, struct ktpool_fanout *fanout)
{
	enum ktpool_future_state state = KTPOOL_FUTURE_PENDING;
	struct ktpool_future *held = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&future->waiters.lock, flags);
	if (link) {
		swap(held, link->input);
		future->input_state = input->state;
	}
	if (future->awaited &&
	    (!link || ktpool_future_weigh(future, link - future->links, input->result))) {
		WRITE_ONCE(future->awaited, future->awaited - 1);
		if (!future->awaited) {
			if (future->kind != KTPOOL_ANY)
				future->nr_links = 0;
			state = ktpool_future_proceed(future);
			ktpool_count_stage_out(future);
		}
	}
	if (state != KTPOOL_FUTURE_PENDING)
		ktpool_publish(future, state, future->result, fanout, flags);
	else
		raw_spin_unlock_irqrestore(&future->waiters.lock, flags);
	if (held)
		ktpool_future_release(held);
}

/*
 * End a future now if it will run nothing and nobody can see its result. Or an input
 * that lives for long would keep every such future that was ever made from it.
 */
static void ktpool_future_prune(struct ktpool_future *future, struct ktpool_fanout *fanout)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&future->waiters.lock, flags);
	if (future->awaited && (future->cancelled || !future->pool) &&
	    !refcount_read(&future->users) && list_empty(&future->dependents)) {
		ktpool_count_stage_out(future);
		ktpool_publish(future, KTPOOL_FUTURE_CANCELLED, -ECANCELED, fanout, flags);
	} else {
		raw_spin_unlock_irqrestore(&future->waiters.lock, flags);
	}
}

/* A future that is done lets go of the input of @link. */
static void ktpool_link_cut(struct ktpool_link *link, struct ktpool_future *input,
			    struct ktpool_fanout *fanout)
{
	bool linked;

	raw_spin_lock(&input->waiters.lock);
	linked = !list_empty(&link->node);
	list_del_init(&link->node);
	raw_spin_unlock(&input->waiters.lock);
	if (linked) {
		refcount_dec(&link->future->holds);
		ktpool_future_prune(input, fanout);
	}
	ktpool_fanout_release(fanout, input);
}

/* One bounded step for the first future on @fanout. */
static void ktpool_fanout_step(struct ktpool_fanout *fanout)
{
	struct ktpool_future *done = llist_entry(fanout->first, struct ktpool_future, fanout);
	struct ktpool_link *dependent, *link = NULL;
	struct ktpool_future *input = NULL;

	raw_spin_lock(&done->waiters.lock);
	dependent = list_first_entry_or_null(&done->dependents, struct ktpool_link, node);
	if (dependent) {
		list_del_init(&dependent->node);
	} else if (done->nr_links) {
		link = &done->links[--done->nr_links];
		swap(input, link->input);
	}
	/* It leaves with its last step, so that a chain does not pile up here. */
	if (list_empty(&done->dependents) && !done->nr_links)
		fanout->first = done->fanout.next;
	else
		ktpool_future_hold(done);
	raw_spin_unlock(&done->waiters.lock);

	if (dependent) {
		struct ktpool_future *future = dependent->future;

		ktpool_future_arrive(future, dependent, done, fanout);
		ktpool_fanout_release(fanout, future);
	} else if (input) {
		ktpool_link_cut(link, input, fanout);
	}
	ktpool_fanout_release(fanout, done);
}

/* A caller that migrates before it has the lock only uses another CPU's fanout. */
static struct ktpool_fanout *ktpool_fanout_lock(unsigned long *flags)
	__acquires(&fanout->lock)
{
	struct ktpool_fanout *fanout = raw_cpu_ptr(&ktpool_fanouts);

	raw_spin_lock_irqsave(&fanout->lock, *flags);
	return fanout;
}

/* Work off a locked fanout, as far as the caller can, and unlock it. */
static void ktpool_fanout_work(struct ktpool_fanout *fanout, unsigned long flags, bool may_sleep)
	__releases(&fanout->lock)
{
	for (;;) {
		ktime_t began = fanout->first && !may_sleep ? ktime_get() : 0;
		struct ktpool_future *future, *next;
		struct llist_node *spent = NULL;
		bool more;

		for (int steps = 0; fanout->first && steps < KTPOOL_ATOMIC_BATCH; steps++)
			ktpool_fanout_step(fanout);
		more = fanout->first;
		/* Also for a caller that goes on, since that may be kept from its CPU. */
		if (more && !hrtimer_is_queued(&fanout->hrtimer))
			ktpool_continue_soon(&fanout->hrtimer, began ?: ktime_get() - TICK_NSEC);
		swap(spent, fanout->spent);
		raw_spin_unlock_irqrestore(&fanout->lock, flags);
		llist_for_each_entry_safe(future, next, spent, fanout)
			ktpool_future_release(future);
		if (!more || !may_sleep)
			return;
		cond_resched();
		raw_spin_lock_irqsave(&fanout->lock, flags);
	}
}

static enum hrtimer_restart ktpool_fanout_interrupt(struct hrtimer *hrtimer)
{
	struct ktpool_fanout *fanout = container_of(hrtimer, struct ktpool_fanout, hrtimer);
	unsigned long flags;

	raw_spin_lock_irqsave(&fanout->lock, flags);
	ktpool_fanout_work(fanout, flags, false);
	return HRTIMER_NORESTART;
}

/* Have every stage of @pool whose input is done queued by the time that this returns. */
void ktpool_spread_all(struct ktpool *pool)
{
	unsigned long flags;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ktpool_fanout *fanout = per_cpu_ptr(&ktpool_fanouts, cpu);

		/* Pairs with ktpool_count_stage_out(). */
		if (pool && !atomic_read_acquire(&pool->stages))
			return;
		raw_spin_lock_irqsave(&fanout->lock, flags);
		ktpool_fanout_work(fanout, flags, true);
	}
}

/* Give @future its result, unless it has one, and tell its dependents. */
bool ktpool_future_finish(struct ktpool_future *future, enum ktpool_future_state state,
			  long result, bool may_sleep)
{
	struct ktpool_fanout *fanout;
	unsigned long flags, inner;
	bool first;

	raw_spin_lock_irqsave(&future->waiters.lock, flags);
	if (!ktpool_has_news(future))
		return ktpool_publish(future, state, result, NULL, flags);
	raw_spin_unlock_irqrestore(&future->waiters.lock, flags);

	fanout = ktpool_fanout_lock(&flags);
	raw_spin_lock_irqsave(&future->waiters.lock, inner);
	first = ktpool_publish(future, state, result, fanout, inner);
	ktpool_fanout_work(fanout, flags, may_sleep);
	return first;
}

/* The last user of a future that has inputs has gone. */
void ktpool_future_unwanted(struct ktpool_future *future)
{
	unsigned long flags;
	struct ktpool_fanout *fanout = ktpool_fanout_lock(&flags);

	ktpool_future_prune(future, fanout);
	ktpool_fanout_work(fanout, flags, false);
}

/* Make a new future depend on @inputs, one for each of its links. */
void ktpool_future_link(struct ktpool_future *future, struct ktpool_future **inputs, gfp_t gfp)
{
	struct ktpool_fanout *fanout;
	unsigned long flags;

	/* The constructor's own arrival keeps it from finishing half-built. */
	future->awaited = 1 + (future->kind == KTPOOL_ANY ? 1 : future->nr_links);
	future->result = 0;
	future->input_index = UINT_MAX;
	if (future->pool)
		atomic_inc(&future->pool->stages);

	for (unsigned int i = 0; i < future->nr_links; i++) {
		struct ktpool_link *link = &future->links[i];
		struct ktpool_future *input = inputs[i];
		bool done;

		*link = (struct ktpool_link){ LIST_HEAD_INIT(link->node), future };
		raw_spin_lock_irqsave(&input->waiters.lock, flags);
		done = input->state != KTPOOL_FUTURE_PENDING;
		if (!done) {
			ktpool_future_hold(future);
			link->input = ktpool_future_hold(input);
			list_add_tail(&link->node, &input->dependents);
		}
		raw_spin_unlock_irqrestore(&input->waiters.lock, flags);

		if (done)
			ktpool_future_arrive(future, link, input, NULL);
		if (gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	fanout = ktpool_fanout_lock(&flags);
	ktpool_future_arrive(future, NULL, NULL, fanout);
	ktpool_fanout_work(fanout, flags, false);
}

int ktpool_spread_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct ktpool_fanout *fanout = per_cpu_ptr(&ktpool_fanouts, cpu);

		raw_spin_lock_init(&fanout->lock);
		hrtimer_setup(&fanout->hrtimer, ktpool_fanout_interrupt, CLOCK_MONOTONIC,
			      HRTIMER_MODE_ABS_HARD);
	}
	return 0;
}

void ktpool_spread_exit(void)
{
	int cpu;

	ktpool_spread_all(NULL);
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu_ptr(&ktpool_fanouts, cpu)->hrtimer);
}
