// SPDX-License-Identifier: GPL-2.0
/* Queueing a pool's work items, which do what must not happen in a submitter's context. */

#include "pool.h"

/* A dead worker must be noticed within 5 s, and an alarm soon after stall_ms. */
#define KTPOOL_WATCH_MIN_MS	10
#define KTPOOL_WATCH_MAX_MS	1000

struct workqueue_struct *ktpool_wq;
struct workqueue_struct *ktpool_reclaim_wq;

/* Creating threads and sending uevents allocate, so they must not tie up the rescuer. */
static struct workqueue_struct *ktpool_wq_for(struct ktpool *pool, struct delayed_work *work)
{
	bool allocates = work == &pool->manager || work == &pool->watch;

	return pool->flags & KTPOOL_MEM_RECLAIM && !allocates ? ktpool_reclaim_wq : ktpool_wq;
}

void ktpool_defer_locked(struct ktpool *pool, struct delayed_work *work, unsigned long delay)
{
	struct workqueue_struct *wq = ktpool_wq_for(pool, work);

	lockdep_assert_held(&pool->lock);

	if (ktpool_run_state(pool) == KTPOOL_TERMINATED)
		return;
	if (!queue_delayed_work(wq, work, delay) && timer_pending(&work->timer) &&
	    time_after(READ_ONCE(work->timer.expires), jiffies + delay))
		mod_delayed_work(wq, work, delay);
}

/*
 * Have one of the pool's work items run, at the latest after @delay. Nothing is
 * queued once the pool has terminated, so destroy can cancel them for good.
 */
void ktpool_defer_for(struct ktpool *pool, struct delayed_work *work, unsigned long delay)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	ktpool_defer_locked(pool, work, delay);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

void ktpool_defer(struct ktpool *pool, struct delayed_work *work)
{
	ktpool_defer_for(pool, work, 0);
}

/* The pool is busy: have the watch run a little later, unless it will already. */
void ktpool_keep_watch(struct ktpool *pool)
{
	unsigned int ms = READ_ONCE(pool->tuning.stall_ms) ?: UINT_MAX;

	if (test_bit(KTPOOL_WATCHING, &pool->notices) ||
	    test_and_set_bit(KTPOOL_WATCHING, &pool->notices))
		return;
	ms = clamp_t(unsigned int, ms / 4, KTPOOL_WATCH_MIN_MS, KTPOOL_WATCH_MAX_MS);
	ktpool_defer_for(pool, &pool->watch, msecs_to_jiffies(ms));
}
