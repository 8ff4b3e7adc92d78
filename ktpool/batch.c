// SPDX-License-Identifier: GPL-2.0
/* Running a set of functions and waiting for them, as futures that the caller never sees. */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "future.h"
#include "reject.h"

/* How soon ktpool_invoke_any() notices a winner while it waits for room. */
#define KTPOOL_ROOM_RECHECK_NS (10 * NSEC_PER_MSEC)

struct ktpool_member {
	struct ktpool_batch *batch;
	struct ktpool_call *call;
	struct ktpool_future *future;	/* NULL if it was never submitted */
	bool called_here;		/* so that its future does not have the result */
};

struct ktpool_batch {
	struct ktpool *pool;
	struct ktpool_member *members;
	ktime_t deadline;
	bool race;			/* the first success ends it */
	unsigned int started;		/* members that are set up; only the caller writes */
	int winner;			/* set once, by cmpxchg, from -1 */
};

static bool ktpool_is_won(struct ktpool_batch *batch)
{
	return READ_ONCE(batch->winner) >= 0;
}

/* From the back, so that a worker freed by one cancel does not start the next. */
static void ktpool_cancel_members(struct ktpool_batch *batch, int reason)
{
	/* Pairs with the release in ktpool_start_members(). */
	unsigned int i = smp_load_acquire(&batch->started);
	struct ktpool_future *future;

	while (i--) {
		future = batch->members[i].future;
		if (future && i != READ_ONCE(batch->winner) &&
		    !ktpool_future_withdraw(future, reason))
			ktpool_future_cancel(future, true);
		cond_resched();
	}
}

static long ktpool_member_call(void *arg)
{
	struct ktpool_member *member = arg;
	struct ktpool_batch *batch = member->batch;
	long result = member->call->fn(member->call->arg);

	if (batch->race && !IS_ERR_VALUE(result) &&
	    cmpxchg(&batch->winner, -1, member - batch->members) == -1)
		ktpool_cancel_members(batch, -ECANCELED);
	return result;
}

/* The pool's own worker makes a call that no other can, unless that would break an order. */
static void ktpool_call_here(struct ktpool_member *member)
{
	bool ordered = member->batch->pool->flags & KTPOOL_ORDERED;

	member->called_here = true;
	member->call->result = ordered ? -EDEADLK : ktpool_member_call(member);
}

/* Returns 0 once the member is under way, or is not needed any more. */
static int ktpool_start_member(struct ktpool_batch *batch, struct ktpool_member *member)
{
	struct ktpool *pool = batch->pool;
	struct ktpool_future *future;
	ktime_t now, until;
	int error;

	while (!ktpool_is_won(batch)) {
		future = ktpool_try_submit(pool, ktpool_member_call, member, member->call->fn);
		if (!IS_ERR(future))
			member->future = future;
		if (future != ERR_PTR(-EAGAIN))
			return PTR_ERR_OR_ZERO(future);

		now = ktime_get();
		if (now >= batch->deadline)
			return -ETIMEDOUT;
		/* Room might never come while one of the pool's own workers waits for it. */
		if (ktpool_current() == pool) {
			ktpool_call_here(member);
			break;
		}
		until = batch->race ? now + KTPOOL_ROOM_RECHECK_NS : KTIME_MAX;
		error = ktpool_await_room(pool, min(until, batch->deadline));
		if (error == -EINTR)
			return error;
	}
	return 0;
}

static int ktpool_start_members(struct ktpool_batch *batch, struct ktpool_call *calls,
				unsigned int n)
{
	unsigned int i;
	int error = 0;

	for (i = 0; i < n && !error && !ktpool_is_won(batch); i++) {
		batch->members[i] = (struct ktpool_member){ .batch = batch, .call = &calls[i] };
		error = ktpool_start_member(batch, &batch->members[i]);
		/* Publishes the member; pairs with ktpool_cancel_members(). */
		smp_store_release(&batch->started, i + 1);
		cond_resched();
	}
	if (error == -ESHUTDOWN)
		for (i--; i < n; i++)
			calls[i].result = error;
	/*
	 * Its barrier also puts that store before our next look at the winner,
	 * and pairs with the winner's cmpxchg: one of us cancels the last member.
	 */
	ktpool_pass_on_room(batch->pool);
	return error;
}

static int ktpool_await_members(struct ktpool_batch *batch)
{
	struct ktpool_member *member, *end = batch->members + batch->started;
	struct ktpool_future *future;
	int error;

	for (member = batch->members; member < end && !ktpool_is_won(batch); member++) {
		future = member->future;
		if (!future)
			continue;
		error = ktpool_future_await(future, batch->deadline, TASK_KILLABLE);
		if (error)
			return error;
		if (future->state == KTPOOL_FUTURE_CANCELLED && future->result == -EDEADLK)
			ktpool_call_here(member);
		cond_resched();
	}
	return 0;
}

/* The winner uses the others' futures until it is done, so none is put before that. */
static void ktpool_collect_members(struct ktpool_batch *batch)
{
	struct ktpool_member *member, *end = batch->members + batch->started;

	for (member = batch->members; member < end; member++) {
		if (member->future && !member->called_here)
			member->call->result = ktpool_future_join(member->future);
		cond_resched();
	}
	for (member = batch->members; member < end; member++) {
		ktpool_future_put(member->future);
		cond_resched();
	}
}

static int ktpool_check_calls(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
			      bool race)
{
	unsigned int i;

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (n > INT_MAX || (n ? !calls : race))
		return ktpool_bad_input(pool, "the array of calls is NULL, empty or too long");
	for (i = 0; i < n; i++)
		if (!calls[i].fn)
			return ktpool_bad_input(pool, "the function of a call is NULL");
	return 0;
}

static int ktpool_invoke(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
			 struct ktpool_duration timeout, bool race)
{
	struct ktpool_batch batch = {
		.pool = pool,
		.deadline = ktpool_deadline(ktime_get(), timeout),
		.race = race,
		.winner = -1,
	};
	unsigned int i;
	int error;

	might_sleep();
	if (ktpool_check_calls(pool, calls, n, race))
		return -EINVAL;
	for (i = 0; i < n; i++)
		calls[i].result = -ECANCELED;
	batch.members = kvmalloc_array(n, sizeof(*batch.members), GFP_KERNEL | __GFP_NOWARN);
	if (!batch.members)
		return -ENOMEM;

	ktpool_get(pool);
	error = ktpool_start_members(&batch, calls, n) ?: ktpool_await_members(&batch);
	if (error || ktpool_is_won(&batch))
		ktpool_cancel_members(&batch, error == -ESHUTDOWN ? error : -ECANCELED);
	ktpool_collect_members(&batch);
	ktpool_put(pool);
	kvfree(batch.members);

	if (ktpool_is_won(&batch))
		return batch.winner;
	return error ?: race ? calls[0].result : 0;
}

int ktpool_invoke_all(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
		      struct ktpool_duration timeout)
{
	return ktpool_invoke(pool, calls, n, timeout, false);
}
EXPORT_SYMBOL_GPL(ktpool_invoke_all);

int ktpool_invoke_any(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
		      struct ktpool_duration timeout)
{
	return ktpool_invoke(pool, calls, n, timeout, true);
}
EXPORT_SYMBOL_GPL(ktpool_invoke_any);
