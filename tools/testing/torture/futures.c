// SPDX-License-Identifier: GPL-2.0
/* Moves with futures, stages and batches. */
#include <linux/sched.h>

#include "torture.h"

#define BATCH	5

/* A function's page of the ledger. It lives on the stack of whoever waits. */
struct call {
	long result;
	bool naps;
	atomic_t started;
	atomic_t returned;
};

/* A promise that the next move_complete(), in whatever context, will keep. */
static struct ktpool_future *mailbox;

static long any_result(void)
{
	return one_in(4) ? -EIO : (long)roll(1000);
}

static struct call new_call(void)
{
	return (struct call){ .result = any_result(), .naps = one_in(8) };
}

static long call_fn(void *arg)
{
	struct call *call = arg;
	long result = call->result;

	atomic_inc(&call->started);
	if (call->naps)
		schedule_timeout_interruptible(1);
	linger();
	reach(stop_seen, ktpool_should_stop());
	reach(tasks_ended, 1);
	atomic_inc(&call->returned);
	return result;
}

static long stage_fn(long input, void *arg)
{
	return call_fn(arg);
}

static bool refused(long err)
{
	reach(out_of_memory, err == -ENOMEM);
	return err == -ENOMEM || err == -EAGAIN || (err == -ESHUTDOWN && READ_ONCE(last_burst));
}

static bool made(struct ktpool_future *future)
{
	verify(!IS_ERR(future) || refused(PTR_ERR(future)));
	return !IS_ERR(future);
}

/* Returns whether the function ran, which it did once and to its end or not at all. */
static bool audit_call(struct call *call, long result)
{
	int started = atomic_read(&call->started);

	verify(started <= 1 && atomic_read(&call->returned) == started);
	verify(!started || result == call->result);
	return started;
}

static long join_and_put(struct ktpool_future *future, struct call *call)
{
	long result = ktpool_future_join(future);
	enum ktpool_future_state state = ktpool_future_state(future);

	if (audit_call(call, result)) {
		verify(state == (result < 0 ? KTPOOL_FUTURE_FAILED : KTPOOL_FUTURE_SUCCEEDED));
	} else {
		verify(state == KTPOOL_FUTURE_CANCELLED);
		verify(result == -ECANCELED || result == -EDEADLK || refused(result));
	}
	ktpool_future_put(future);
	return result;
}

void move_future(void)
{
	struct ktpool *pool = any_subject()->pool;
	struct call call = new_call();
	struct ktpool_future *future;
	bool cancelled = false;
	int err;

	if (one_in(4))
		future = ktpool_submit_delayed(pool, call_fn, &call, soon(), GFP_KERNEL);
	else
		future = ktpool_submit(pool, call_fn, &call, GFP_KERNEL);
	if (!made(future))
		return;
	linger();
	if (one_in(2)) {
		err = ktpool_future_wait(future, soon());
		verify(err == -ETIMEDOUT ||
		       (!err && ktpool_future_state(future) != KTPOOL_FUTURE_PENDING));
	}
	if (one_in(2))
		cancelled = ktpool_future_cancel(future, !one_in(4));
	reach(future_cancelled, cancelled);
	verify((join_and_put(future, &call) == -ECANCELED) == cancelled);
}

static long forgotten_fn(void *unused)
{
	linger();
	return 0;
}

/* The pool's own counters and the leak detector account for these. */
void move_forget(void)
{
	struct ktpool_future *future;

	future = ktpool_submit(any_subject()->pool, forgotten_fn, NULL, GFP_ATOMIC | __GFP_NOWARN);
	if (made(future))
		ktpool_future_put(future);
}

static long pass_on(long value, void *unused)
{
	return value;
}

/* Waits for @inner by a stage, an "all" or an "any". */
static void join_indirectly(struct ktpool_future *inner, struct ktpool *pool)
{
	struct ktpool_future *outer;

	if (one_in(2))
		outer = ktpool_future_handle(inner, pool, pass_on, NULL, GFP_KERNEL);
	else
		outer = (one_in(2) ? ktpool_future_all : ktpool_future_any)(&inner, 1, GFP_KERNEL);
	if (made(outer) && ktpool_future_join(outer) != -EDEADLK)
		verify(ktpool_future_state(inner) != KTPOOL_FUTURE_PENDING);
	ktpool_future_put(outer);
}

/* The classic deadlock: wait for a future that is queued behind the waiter. */
static long nested_fn(void *pool)
{
	struct call call = new_call();
	struct ktpool_future *inner = ktpool_submit(pool, call_fn, &call, GFP_KERNEL);

	if (!made(inner))
		return 0;
	if (one_in(2))
		join_indirectly(inner, pool);
	reach(deadlock_broken, join_and_put(inner, &call) == -EDEADLK);
	return 0;
}

void move_nested(void)
{
	struct ktpool *pool = any_subject()->pool;
	struct ktpool_future *outer;
	long result;

	outer = ktpool_submit(pool, nested_fn, pool, GFP_KERNEL);
	result = ktpool_future_join(outer);
	verify(!result || refused(result));
	ktpool_future_put(outer);
}

static void swap_mailbox(struct ktpool_future *next)
{
	struct ktpool_future *promise = xchg(&mailbox, next);

	if (!promise)
		return;
	if (ktpool_future_complete(promise, any_result()))
		reach(promise_from_irq, !in_task());
	ktpool_future_put(promise);
}

void move_complete(void)
{
	swap_mailbox(NULL);
}

static void check_all_and_any(struct ktpool_future **futures, unsigned int n)
{
	struct ktpool_future *all = ktpool_future_all(futures, n, GFP_KERNEL);
	struct ktpool_future *any = ktpool_future_any(futures, n, GFP_KERNEL);
	long first, result, failure = 0;

	if (one_in(2))
		ktpool_future_wait(futures[0], soon());
	move_complete();
	first = ktpool_future_join(any);
	if (made(any) && verify(first >= 0 && first < n))
		verify(ktpool_future_state(futures[first]) != KTPOOL_FUTURE_PENDING);
	result = ktpool_future_join(all);
	if (made(all)) {
		while (n--) {
			verify(ktpool_future_state(futures[n]) != KTPOOL_FUTURE_PENDING);
			if (ktpool_future_state(futures[n]) != KTPOOL_FUTURE_SUCCEEDED)
				failure = ktpool_future_join(futures[n]);
		}
		verify(result == failure);
	}
	ktpool_future_put(any);
	ktpool_future_put(all);
}

/* A promise, and a chain of stages across both pools; odd ones skip failures. */
void move_stages(void)
{
	struct ktpool_future *chain[BATCH];
	struct call calls[BATCH];
	unsigned int i, n;
	long input;

	chain[0] = ktpool_promise(GFP_KERNEL);
	if (!made(chain[0]))
		return;
	swap_mailbox(ktpool_future_get(chain[0]));
	for (n = 1; n < BATCH; n++) {
		typeof(ktpool_future_then) *add = n % 2 ? ktpool_future_then : ktpool_future_handle;

		calls[n] = new_call();
		chain[n] = add(chain[n - 1], any_subject()->pool, stage_fn, &calls[n], GFP_KERNEL);
		if (!made(chain[n]))
			break;
	}
	if (n > 1 && one_in(4))
		ktpool_future_cancel(chain[1 + roll(n - 1)], true);
	check_all_and_any(chain, n);

	input = ktpool_future_join(chain[0]);
	ktpool_future_put(chain[0]);
	for (i = 1; i < n; i++) {
		long result;

		if (i % 2 && input < 0) {
			result = ktpool_future_join(chain[i]);
			verify(!audit_call(&calls[i], result));
			verify(result == input || result == -ECANCELED || refused(result));
			reach(stage_skipped, 1);
			ktpool_future_put(chain[i]);
		} else {
			result = join_and_put(chain[i], &calls[i]);
		}
		input = result;
	}
}

/* An ordered pool refuses the calls of its own task's batch. */
static bool call_refused(long result)
{
	return refused(result) || (result == -EDEADLK && ktpool_current());
}

static long invoke(void *pool)
{
	struct ktpool_duration timeout = one_in(2) ? soon() : KTPOOL_FOREVER;
	struct ktpool_call batch[BATCH];
	struct call calls[BATCH];
	bool all = one_in(2);
	int i, ran = 0, answer;

	for (i = 0; i < BATCH; i++) {
		calls[i] = new_call();
		batch[i] = (struct ktpool_call){ .fn = call_fn, .arg = &calls[i] };
	}
	answer = (all ? ktpool_invoke_all : ktpool_invoke_any)(pool, batch, BATCH, timeout);
	for (i = 0; i < BATCH; i++)
		ran += audit_call(&calls[i], batch[i].result);
	reach(batch_timed_out, answer == -ETIMEDOUT);
	reach(batch_stopped, answer == -EINTR);
	if (answer == -EINTR)
		verify(ktpool_should_stop());
	else if (answer < 0)
		verify(answer == -ETIMEDOUT || (!all && answer == -EIO) || call_refused(answer));
	else if (!all)
		verify(answer < BATCH && atomic_read(&calls[answer].returned) &&
		       batch[answer].result >= 0);
	else if (ran < BATCH)
		for (i = 0; i < BATCH; i++)
			verify(atomic_read(&calls[i].started) || call_refused(batch[i].result));
	return 0;
}

void move_invoke(void)
{
	invoke(any_subject()->pool);
}

/* A task makes a batch on its own pool or on the last one, and may be stopped meanwhile. */
void move_nested_invoke(void)
{
	struct ktpool *pool = any_subject()->pool;
	struct ktpool *target = one_in(2) ? pool : subjects[NR_SUBJECTS - 1].pool;
	struct ktpool_future *outer = ktpool_submit(pool, invoke, target, GFP_KERNEL);
	long result;

	if (one_in(2) && ktpool_future_wait(outer, soon()))
		ktpool_future_cancel(outer, true);
	result = ktpool_future_join(outer);
	verify(!result || result == -ECANCELED || refused(result));
	ktpool_future_put(outer);
}

static long mark_range(unsigned long from, unsigned long to, void *marks)
{
	linger();
	while (from < to)
		verify(!test_and_set_bit(from++, marks));
	return 0;
}

void move_parallel_for(void)
{
	unsigned long marks = 0, end = 1 + roll(BITS_PER_LONG - 1);
	struct subject *subject = any_subject();
	long err;

	if (subject->config.flags & KTPOOL_ORDERED)
		return;
	err = ktpool_parallel_for(subject->pool, 0, end, 1 + roll(8), mark_range, &marks);
	verify(err ? refused(err) : marks == BIT(end) - 1);
}
