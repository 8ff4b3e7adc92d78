/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who wakes whom.
 *
 * A searcher is a worker that will look at a lane before it does anything else.
 * The rule: whoever unlocks a lane that has a ready task and no searcher turns an
 * idle worker into one, or failing that considers growth. So a submit wakes
 * nobody while a searcher exists, and a searcher that takes a task and leaves
 * others behind wakes the next.
 *
 * A lane's lock orders most of this. But a worker may go idle while a task
 * arrives under another lock: on another lane, or in an intake. Each side then
 * stores, issues a full barrier and looks at the other: see ktpool_needs_kick(),
 * ktpool_intake_needs_kick() and ktpool_sleep().
 */
#ifndef KTPOOL_WAKE_H
#define KTPOOL_WAKE_H

#include "lane.h"

enum ktpool_phase {
	KTPOOL_WORKER_STARTING,
	KTPOOL_WORKER_LIVE,
	KTPOOL_WORKER_EXITING,		/* no longer counted in ctl */
};

struct ktpool_worker {
	struct ktpool_run run;
	struct ktpool *pool;		/* I */
	struct ktpool_lane *lane;	/* W: where it looks next. L of @idle while asleep */
	struct ktpool_lane *home;	/* M+: the lane of the CPU that it is kept on */
	bool searching;			/* as @lane: counted in lane->searching */
	bool polling;			/* W: it set lane->polling */
	bool asleep;			/* L+: on a lane's idle list */
	enum ktpool_phase phase;	/* M+, and only it or its burier writes */
	unsigned int crowding;		/* W: rises when others of its kind hold the lock */
	u64 completed;			/* W: lane->completed as it left it */
	unsigned long tick;		/* W: jiffies when it last chose a lane */
	struct list_head idle;		/* L */
	struct swait_queue_head wait;	/* A */
	void *data;			/* W */
	int id;				/* I */
	struct list_head link;		/* M: in pool->workers or pool->exited */
	struct rcu_head rcu;
};

void ktpool_kick_and_unlock(struct ktpool_lane *lane, unsigned long flags);
void ktpool_intake_kick(struct ktpool_lane *lane, unsigned long flags);
void ktpool_kick_all(struct ktpool *pool);
bool ktpool_grow(struct ktpool *pool);
void ktpool_nudge_workers(struct ktpool *pool);
void ktpool_unlist_idle(struct ktpool_worker *worker);

/* A lane's own worker may not get the CPU from a busy submitter, so a backlog calls a second. */
static inline unsigned int ktpool_searchers_wanted(struct ktpool *pool)
{
	return ktpool_has_lanes(pool) ? 2 : 1;
}

static inline bool ktpool_needs_kick(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;

	if (lane->searching >= lane->queue.count ||
	    (lane->searching && lane->searching >= ktpool_searchers_wanted(pool)))
		return false;
	if (ktpool_has_lanes(pool)) {
		/*
		 * The lane's counts are stored before nr_idle and the other lanes'
		 * are loaded; pairs with ktpool_sleep() and ktpool_end_search().
		 */
		smp_mb();
	}
	return atomic_read(&pool->nr_idle) || ktpool_size(pool) < READ_ONCE(pool->tuning.max_size);
}

/* The same for a submitter in the intake, where only an eager pool has reason to grow. */
static inline bool ktpool_intake_needs_kick(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;

	/* intake.count is stored before nr_idle is loaded; pairs with ktpool_sleep(). */
	smp_mb();
	return (atomic_read(&pool->nr_idle) ||
		(READ_ONCE(pool->tuning.eager) && !ktpool_is_growing(pool) &&
		 ktpool_size(pool) < READ_ONCE(pool->tuning.max_size))) &&
	       READ_ONCE(lane->searching) < ktpool_searchers_wanted(pool);
}

/* How to unlock a lane after making a task ready, or after ceasing to search it. */
static __always_inline void ktpool_lane_unlock(struct ktpool_lane *lane, unsigned long flags)
{
	if (unlikely(ktpool_needs_kick(lane)))
		ktpool_kick_and_unlock(lane, flags);
	else
		raw_spin_unlock_irqrestore(&lane->lock, flags);
}

static inline void ktpool_start_searching(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->lane->lock);

	if (!worker->searching) {
		worker->searching = true;
		WRITE_ONCE(worker->lane->searching, worker->lane->searching + 1);
	}
}

/* The intake's lock orders this: its submitters see one searcher less, or we see their tasks. */
static inline void ktpool_lose_searcher(struct ktpool_lane *lane)
{
	WRITE_ONCE(lane->searching, lane->searching - 1);
	ktpool_intake_collect(lane);
}

static inline void ktpool_stop_searching(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->lane->lock);

	if (worker->searching) {
		worker->searching = false;
		ktpool_lose_searcher(worker->lane);
		if (worker->polling) {
			worker->polling = false;
			worker->lane->polling = false;
		}
	}
}

#endif /* KTPOOL_WAKE_H */
