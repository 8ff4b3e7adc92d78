// SPDX-License-Identifier: GPL-2.0
/* Running a set of functions and waiting for them, as futures that the caller never sees. */

#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "future/future.h"
#include "worker/worker.h"

/* How soon ktpool_invoke_any() notices a winner while it waits for room. */
#define KTPOOL_ROOM_RECHECK_NS (10 * NSEC_PER_MSEC)

struct ktpool_member {
	struct ktpool_batch *batch;
	struct ktpool_call *call;
	bool called_here;		/* so that its future does not have the result */
};

/* It is not on the stack, since a call that the owner makes itself may kill the owner. */
struct ktpool_batch {
	struct ktpool *pool;
	ktime_t deadline;
	bool race;			/* the first success ends it */
	bool won;			/* follows @winner */
	bool any_called_here;
	int winner;			/* set once, by cmpxchg, from -1 */
	unsigned int started;		/* members that are set up; only the owner writes */
	spinlock_t lock;		/* guards @caller */
	struct task_struct *caller;	/* the owner, while it makes a call itself as a worker */
	struct timer_list timeout;	/* of that call */
	struct ktpool_future **futures;	/* of each member; NULL if it was never submitted */
	struct ktpool_member members[];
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
		future = batch->futures[i];
		if (future && i != READ_ONCE(batch->winner) &&
		    !ktpool_future_withdraw(future, reason))
			ktpool_future_cancel(future, true);
		cond_resched();
	}
}

/* End the interruptible sleeps of a call that the owner is making, as a stop request would. */
static void ktpool_interrupt_owner(struct timer_list *timeout)
{
	struct ktpool_batch *batch = container_of(timeout, struct ktpool_batch, timeout);

	spin_lock_bh(&batch->lock);
	if (batch->caller)
		send_sig(SIGINT, batch->caller, 1);
	spin_unlock_bh(&batch->lock);
}

static void ktpool_allow_interrupt(struct ktpool_batch *batch)
{
	s64 left = batch->deadline - ktime_get();

	spin_lock_bh(&batch->lock);
	batch->caller = get_task_struct(current);
	spin_unlock_bh(&batch->lock);
	if (left <= 0 || READ_ONCE(batch->won))
		ktpool_interrupt_owner(&batch->timeout);
	else if (left < (s64)INT_MAX / 2 * TICK_NSEC)
		mod_timer(&batch->timeout, jiffies + nsecs_to_jiffies(left) + 2);
}

static void ktpool_forbid_interrupt(struct ktpool_batch *batch, struct ktpool_worker *worker)
{
	timer_delete_sync(&batch->timeout);
	spin_lock_bh(&batch->lock);
	batch->caller = NULL;
	spin_unlock_bh(&batch->lock);
	put_task_struct(current);
	ktpool_forget_signal(worker);
}

static long ktpool_member_call(void *arg)
{
	struct ktpool_member *member = arg;
	struct ktpool_batch *batch = member->batch;
	long result = member->call->fn(member->call->arg);

	if (batch->race && !IS_ERR_VALUE(result) &&
	    cmpxchg(&batch->winner, -1, member - batch->members) == -1) {
		WRITE_ONCE(batch->won, true);
		ktpool_cancel_members(batch, -ECANCELED);
		ktpool_interrupt_owner(&batch->timeout);
	}
	return result;
}

/* The pool's own worker makes a call that no other can, unless that would break an order. */
static void ktpool_call_here(struct ktpool_member *member)
{
	struct ktpool_worker *worker = ktpool_this_worker();
	struct ktpool_batch *batch = member->batch;
	struct ktpool_frame spare, *frame;

	member->called_here = true;
	batch->any_called_here = true;
	member->call->result = -EDEADLK;
	if (batch->pool->flags & KTPOOL_ORDERED)
		return;
	frame = ktpool_frame_enter(batch->pool, KTPOOL_BATCH_CALL, &spare);
	frame->over = &batch->won;
	frame->deadline = batch->deadline;
	if (worker)
		ktpool_allow_interrupt(batch);
	member->call->result = ktpool_member_call(member);
	ktpool_frame_leave(frame);
	if (worker)
		ktpool_forbid_interrupt(batch, worker);
}

/* Why no further call is to start; or 0. */
static int ktpool_batch_error(struct ktpool_batch *batch)
{
	if (ktpool_should_stop())
		return -EINTR;
	return batch->deadline != KTIME_MAX && ktime_get() >= batch->deadline ? -ETIMEDOUT : 0;
}

/* Returns 0 once member @i is under way, or is not needed any more. */
static int ktpool_start_member(struct ktpool_batch *batch, unsigned int i)
{
	struct ktpool_member *member = &batch->members[i];
	int error = ktpool_should_stop() ? -EINTR : 0;
	struct ktpool *pool = batch->pool;
	struct ktpool_future *future;
	ktime_t until;

	while (error != -EINTR && !ktpool_is_won(batch)) {
		/* A frozen pool makes no room for a caller that its thaw waits for. */
		future = ktpool_try_submit(pool, ktpool_member_call, member, member->call->fn,
					   error == -EAGAIN);
		if (!IS_ERR(future))
			batch->futures[i] = future;
		if (future != ERR_PTR(-EAGAIN))
			return PTR_ERR_OR_ZERO(future);

		error = ktpool_batch_error(batch);
		if (error)
			return error;
		/* Room might never come while one of the pool's own workers waits for it. */
		if (ktpool_current() == pool) {
			ktpool_call_here(member);
			return 0;
		}
		until = batch->race ? ktime_get() + KTPOOL_ROOM_RECHECK_NS : KTIME_MAX;
		error = ktpool_await_room(pool, min(until, batch->deadline), true);
	}
	return error == -EINTR ? error : 0;
}

static int ktpool_start_members(struct ktpool_batch *batch, struct ktpool_call *calls,
				unsigned int n)
{
	unsigned int i;
	int error = 0;

	for (i = 0; i < n && !error && !ktpool_is_won(batch); i++) {
		batch->members[i] = (struct ktpool_member){ .batch = batch, .call = &calls[i] };
		batch->futures[i] = NULL;
		error = ktpool_start_member(batch, i);
		/* Publishes the member; pairs with ktpool_cancel_members(). */
		smp_store_release(&batch->started, i + 1);
		cond_resched();
	}
	if (error == -ESHUTDOWN)
		for (i--; i < n; i++)
			calls[i].result = error;
	ktpool_pass_on_room(batch->pool);
	/* Pairs with the winner's cmpxchg: one of us cancels the last member. */
	smp_mb();
	return error;
}

/* Make the call of the member, from @i on, that has just been found unable to start. */
static int ktpool_call_unstartable(struct ktpool_batch *batch, unsigned int i)
{
	for (; i < batch->started; i++) {
		struct ktpool_future *future = batch->futures[i];

		if (future && !batch->members[i].called_here &&
		    ktpool_future_state(future) == KTPOOL_FUTURE_CANCELLED &&
		    future->result == -EDEADLK) {
			ktpool_call_here(&batch->members[i]);
			break;
		}
	}
	return ktpool_batch_error(batch);
}

static int ktpool_await_members(struct ktpool_batch *batch)
{
	unsigned int i = 0;
	int error = 0;

	while (!error && i < batch->started && !ktpool_is_won(batch)) {
		if (batch->futures[i])
			error = ktpool_await_member(batch->futures + i, batch->started - i,
						    batch->deadline);
		if (error == -EDEADLK)
			error = ktpool_call_unstartable(batch, i);
		else
			i++;
		cond_resched();
	}
	return error;
}

/* The winner uses the others' futures until it is done, so none is put before that. */
static void ktpool_collect_members(struct ktpool_batch *batch)
{
	for (unsigned int i = 0; i < batch->started; i++) {
		if (batch->futures[i] && !batch->members[i].called_here)
			batch->members[i].call->result = ktpool_future_join(batch->futures[i]);
		cond_resched();
	}
	for (unsigned int i = 0; i < batch->started; i++) {
		ktpool_future_put(batch->futures[i]);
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
	struct ktpool_batch *batch;
	int ret;

	might_sleep();
	if (ktpool_check_calls(pool, calls, n, race))
		return -EINVAL;
	for (unsigned int i = 0; i < n; i++)
		calls[i].result = -ECANCELED;
	batch = kvmalloc(size_add(struct_size(batch, members, n), size_mul(n, sizeof(void *))),
			 GFP_KERNEL | __GFP_NOWARN);
	if (!batch)
		return -ENOMEM;
	*batch = (struct ktpool_batch){
		.pool = ktpool_get(pool),
		.deadline = ktpool_deadline(ktime_get(), timeout),
		.race = race,
		.winner = -1,
		.futures = (void *)(batch->members + n),
	};
	spin_lock_init(&batch->lock);
	timer_setup(&batch->timeout, ktpool_interrupt_owner, 0);

	ret = ktpool_start_members(batch, calls, n) ?: ktpool_await_members(batch);
	/* A call that the owner made itself may have been cut short. */
	if (!ret && batch->any_called_here)
		ret = ktpool_batch_error(batch);
	if (ret || ktpool_is_won(batch))
		ktpool_cancel_members(batch, ret == -ESHUTDOWN ? ret : -ECANCELED);
	ktpool_collect_members(batch);
	if (ktpool_is_won(batch))
		ret = batch->winner;
	else if (!ret && race)
		ret = calls[0].result;
	ktpool_put(pool);
	kvfree(batch);
	return ret;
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
