/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Futures. The tags on fields are explained in pool.h.
 *
 * A future's memory is held by each of its users, by the pool while its task is
 * in there, and by each input that it still has a link on. An input is not held
 * by its dependents, so that an abandoned promise can be told from a live one.
 */
#ifndef KTPOOL_FUTURE_H
#define KTPOOL_FUTURE_H

#include <linux/llist.h>

#include "pool.h"

enum ktpool_future_kind {
	KTPOOL_CALL,
	KTPOOL_THEN,
	KTPOOL_HANDLE,
	KTPOOL_PROMISE,
	KTPOOL_ALL,
	KTPOOL_ANY,
};

/* One input of a stage, an "all" or an "any". */
struct ktpool_link {
	struct list_head node;		/* F of the input: in its dependents */
	struct ktpool_future *future;	/* I: that depends on it */
	struct ktpool_future *input;	/* I: held, and set only for an "any" */
};

struct ktpool_future {
	union {
		struct ktpool_proxy proxy;
		struct rcu_head rcu;
	};
	struct swait_queue_head waiters;	/* its lock is F */
	refcount_t holds;		/* A */
	refcount_t users;		/* A: counted only for a promise */
	u8 kind;			/* I */
	u8 state;			/* F+ */
	u8 input_state;			/* F: of the latest input to arrive */
	bool doomed;			/* F: cancelled while it awaited an input */
	unsigned int awaited;		/* F: arrivals still to come */
	long result;			/* F: until it is done, what its inputs gave */
	struct list_head dependents;	/* F */
	struct llist_node agenda;	/* in one agenda, once it is done */

	struct ktpool *pool;		/* I: held. NULL if it has no function */
	union {				/* I */
		long (*call)(void *arg);
		long (*stage)(long value, void *arg);
	};
	void *arg;			/* I */
	unsigned int input_index;	/* F: which input @result came from */
	unsigned int nr_links;		/* I, but an "any" counts down as it lets go */
	struct ktpool_link links[];
};

static inline struct ktpool_task *ktpool_future_task(struct ktpool_future *future)
{
	return &future->proxy.timer.task;
}

static inline enum ktpool_future_state ktpool_outcome(long result)
{
	return IS_ERR_VALUE(result) ? KTPOOL_FUTURE_FAILED : KTPOOL_FUTURE_SUCCEEDED;
}

static inline bool ktpool_future_is_done(const struct ktpool_future *future)
{
	/* Pairs with the release in ktpool_future_settle(). */
	return smp_load_acquire(&future->state) != KTPOOL_FUTURE_PENDING;
}

/* The error that stands in for @future, or 0 if it is one. */
static inline long ktpool_future_error(const struct ktpool_future *future)
{
	return future ? PTR_ERR_OR_ZERO(future) : -EINVAL;
}

/* future.c */
struct ktpool_future *ktpool_future_alloc(enum ktpool_future_kind kind, unsigned int nr_links,
					  gfp_t gfp);
void ktpool_future_release(struct ktpool_future *future);
bool ktpool_future_finish(struct ktpool_future *future, enum ktpool_future_state state,
			  long result, bool may_sleep);
void ktpool_future_link(struct ktpool_future *future, struct ktpool_future **inputs, gfp_t gfp);

/* submit.c */
struct ktpool_future *ktpool_future_for_stage(struct ktpool *pool, enum ktpool_future_kind kind,
					      long (*fn)(long value, void *arg), void *arg,
					      gfp_t gfp);
struct ktpool_future *ktpool_try_submit(struct ktpool *pool, long (*fn)(void *arg), void *arg,
					const void *shown);
bool ktpool_future_withdraw(struct ktpool_future *future, int reason);

/* join.c */
int ktpool_future_await(struct ktpool_future *future, ktime_t deadline, unsigned int sleep_state);

#endif /* KTPOOL_FUTURE_H */
