/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Futures. The tags on fields are explained in pool/pool.h.
 *
 * A future's memory is held by each of its users, by the pool while its task is in
 * there, and in both directions by each link that has yet to deliver. Users are also
 * counted by themselves, to tell when nobody can complete a promise or see a result.
 */
#ifndef KTPOOL_FUTURE_H
#define KTPOOL_FUTURE_H

#include <linux/llist.h>

#include "lane/lane.h"

enum ktpool_future_kind {
	KTPOOL_CALL,
	KTPOOL_PROMISE,
	/* These have inputs. */
	KTPOOL_THEN,
	KTPOOL_HANDLE,
	KTPOOL_ALL,
	KTPOOL_ANY,
};

/* One input of a stage, an "all" or an "any". */
struct ktpool_link {
	struct list_head node;		/* F of the input: in its dependents */
	struct ktpool_future *future;	/* K: that depends on it */
	struct ktpool_future *input;	/* F of @future: NULL once it is no longer awaited */
};

/* A survey's notes on a future that has inputs; see needs.c. */
struct ktpool_visit {
	struct ktpool_join *owner;	/* A: taken by cmpxchg, and guards the rest */
	struct ktpool_future *parent;	/* to go back to */
	struct ktpool_future *earlier;	/* that the owner visited before this */
	unsigned int next_link;
	u8 outlook;			/* the worst among the inputs so far */
	bool has_free;			/* one of them was KTPOOL_FREE */
};

struct ktpool_future {
	struct swait_queue_head waiters;	/* its lock is F */
	refcount_t holds;		/* A */
	refcount_t users;		/* A: not counted for a KTPOOL_CALL */
	u8 kind;			/* K */
	u8 state;			/* F+ */
	u8 input_state;			/* F: of the latest input to arrive */
	bool cancelled;			/* F: while it awaited an input */
	unsigned int awaited;		/* F+: arrivals still to come */
	long result;			/* F: until it is done, what its inputs gave */
	struct list_head dependents;	/* F */
	union {
		struct llist_node fanout;	/* S: once it is done */
		struct rcu_head rcu;
	};

	struct ktpool *pool;		/* K: held. NULL if it has no function */
	union {				/* K */
		long (*call)(void *arg);
		long (*stage)(long value, void *arg);
	};
	void *arg;			/* K */
	unsigned int input_index;	/* F: which input @result came from */
	unsigned int nr_links;		/* F: it counts down as a done future lets go of them */

	/* Only a call can be delayed, and a call has no inputs. */
	union {
		struct {
			const void *function;
			struct ktpool_timer timer;
		} delayed;
		struct {
			struct ktpool_proxy proxy;
			struct ktpool_visit visit;
			struct ktpool_link links[];
		};
	};
};

/* A wait for a future. */
struct ktpool_join {
	struct ktpool_wait wait;
	struct ktpool_future *future;
	struct ktpool_future **others;	/* of the same batch, and needed too; may hold NULLs */
	unsigned int nr_others;
	struct ktpool_future *victim;	/* held: one that the latest survey found unstarted */
	struct swait_queue entry;
};

static inline struct ktpool_task *ktpool_future_task(struct ktpool_future *future)
{
	return &future->proxy.task;
}

static inline enum ktpool_future_state ktpool_outcome(long result)
{
	return IS_ERR_VALUE(result) ? KTPOOL_FUTURE_FAILED : KTPOOL_FUTURE_SUCCEEDED;
}

static inline bool ktpool_future_is_done(const struct ktpool_future *future)
{
	/* Pairs with the release in ktpool_publish(). */
	return smp_load_acquire(&future->state) != KTPOOL_FUTURE_PENDING;
}

/* The error that stands in for @future, or 0 if it is one. */
static inline long ktpool_future_error(const struct ktpool_future *future)
{
	return future ? PTR_ERR_OR_ZERO(future) : -EINVAL;
}

static inline struct ktpool_future *ktpool_future_hold(struct ktpool_future *future)
{
	refcount_inc(&future->holds);
	return future;
}

/* future.c */
struct ktpool_future *ktpool_future_alloc(enum ktpool_future_kind kind, unsigned int nr_links,
					  gfp_t gfp);
void ktpool_future_release(struct ktpool_future *future);

/* spread.c */
bool ktpool_future_finish(struct ktpool_future *future, enum ktpool_future_state state,
			  long result, bool may_sleep);
void ktpool_future_link(struct ktpool_future *future, struct ktpool_future **inputs, gfp_t gfp);
void ktpool_future_unwanted(struct ktpool_future *future);
void ktpool_spread_all(struct ktpool *pool);
int ktpool_spread_init(void);
void ktpool_spread_exit(void);

/* submit.c */
struct ktpool_future *ktpool_future_for_stage(struct ktpool *pool, enum ktpool_future_kind kind,
					      long (*fn)(long value, void *arg), void *arg,
					      gfp_t gfp);
struct ktpool_future *ktpool_try_submit(struct ktpool *pool, long (*fn)(void *arg), void *arg,
					const void *shown, bool force);
bool ktpool_future_withdraw(struct ktpool_future *future, int reason);

/* join.c */
int ktpool_await_member(struct ktpool_future **members, unsigned int n, ktime_t deadline);

/* needs.c */
enum ktpool_outlook ktpool_survey_future(struct ktpool_join *join, struct ktpool_future *future);

#endif /* KTPOOL_FUTURE_H */
