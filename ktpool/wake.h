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
 * With one lane its lock orders all of this. With several, a worker may go idle
 * on one while a task arrives on another. Each side then stores, issues a full
 * barrier and looks at the other: see ktpool_needs_kick() and ktpool_sleep().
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
	unsigned long tick;		/* W: jiffies when it last chose a lane */
	struct list_head idle;		/* L */
	struct swait_queue_head wait;	/* A */
	void *data;			/* W */
	int id;				/* I */
	struct list_head link;		/* M: in pool->workers or pool->exited */
	struct rcu_head rcu;
};

void ktpool_kick_and_unlock(struct ktpool_lane *lane, unsigned long flags);
void ktpool_kick_all(struct ktpool *pool);
bool ktpool_grow(struct ktpool *pool);
void ktpool_nudge_workers(struct ktpool *pool);
void ktpool_unlist_idle(struct ktpool_worker *worker);

static inline bool ktpool_lacks_searcher(struct ktpool_lane *lane)
{
	/* A lane's own worker may not get the CPU from a busy submitter: call a second. */
	unsigned int enough = ktpool_has_lanes(lane->pool) ? 2 : 1;

	return lane->searching < min(lane->queue.count, enough);
}

static inline bool ktpool_needs_kick(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;

	if (!ktpool_lacks_searcher(lane))
		return false;
	if (ktpool_has_lanes(pool)) {
		/* queue.count is stored before nr_idle is loaded; pairs with ktpool_sleep(). */
		smp_mb();
	}
	return atomic_read(&pool->nr_idle) || ktpool_size(pool) < READ_ONCE(pool->tuning.max_size);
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
		worker->lane->searching++;
	}
}

static inline void ktpool_stop_searching(struct ktpool_worker *worker)
{
	lockdep_assert_held(&worker->lane->lock);

	if (worker->searching) {
		worker->searching = false;
		worker->lane->searching--;
		if (worker->polling) {
			worker->polling = false;
			worker->lane->polling = false;
		}
	}
}

#endif /* KTPOOL_WAKE_H */
