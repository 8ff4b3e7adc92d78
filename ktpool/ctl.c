// SPDX-License-Identifier: GPL-2.0
/* Every change to the control word, and the lifetime of a pool's memory and work items. */

#include <linux/freezer.h>
#include <linux/slab.h>

#include "pool.h"

/* A dead worker must be noticed within 5 s, and an alarm soon after stall_ms. */
#define KTPOOL_WATCH_MIN_MS	10
#define KTPOOL_WATCH_MAX_MS	1000

struct task_struct *ktpool_freezer_thread;
struct workqueue_struct *ktpool_wq;
struct workqueue_struct *ktpool_reclaim_wq;

/* Creating threads and sending uevents allocate, so they must not tie up the rescuer. */
static struct workqueue_struct *ktpool_wq_for(struct ktpool *pool, struct delayed_work *work)
{
	bool allocates = work == &pool->manager || work == &pool->watch;

	return pool->flags & KTPOOL_MEM_RECLAIM && !allocates ? ktpool_reclaim_wq : ktpool_wq;
}

static void ktpool_defer_locked(struct ktpool *pool, struct delayed_work *work,
				unsigned long delay)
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

/* Move on to @state, unless the pool is there already or cannot be yet. */
bool ktpool_advance(struct ktpool *pool, enum ktpool_state state)
{
	unsigned int size;
	bool advances;

	raw_spin_lock_irq(&pool->lock);
	size = ktpool_size(pool);
	advances = ktpool_run_state(pool) < state && (state < KTPOOL_TIDYING || !size);
	if (advances) {
		ktpool_defer_locked(pool, &pool->watch, 0);
		/* Whoever sees TERMINATED sees what the hook did; pairs with ktpool_state(). */
		atomic_set_release(&pool->ctl, FIELD_PREP(KTPOOL_CTL_STATE, state) | size);
		trace_ktpool_state(pool->name, state);
	}
	raw_spin_unlock_irq(&pool->lock);
	return advances;
}

/* Decide on one more worker, if there are fewer than @limit. The manager creates it. */
bool ktpool_add_worker(struct ktpool *pool, unsigned int limit)
{
	unsigned long flags;
	bool adds;

	if (ktpool_size(pool) >= limit)
		return false;

	raw_spin_lock_irqsave(&pool->lock, flags);
	adds = ktpool_run_state(pool) <= KTPOOL_SHUTDOWN &&
	       ktpool_size(pool) < min(limit, pool->tuning.max_size);
	if (adds) {
		atomic_inc(&pool->ctl);
		WRITE_ONCE(pool->unborn, pool->unborn + 1);
		WRITE_ONCE(pool->largest, max(pool->largest, ktpool_size(pool)));
		ktpool_defer_locked(pool, &pool->manager, 0);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return adds;
}

/*
 * Count one worker out, of ctl and of @counter. A submit may just have relied on
 * it, so the caller goes on to ktpool_kick_all().
 */
static bool ktpool_count_out(struct ktpool *pool, unsigned int *counter, unsigned int floor)
{
	unsigned long flags;
	bool removes;

	raw_spin_lock_irqsave(&pool->lock, flags);
	removes = (counter == &pool->live ? pool->live : ktpool_size(pool)) > floor;
	if (removes) {
		atomic_dec(&pool->ctl);
		WRITE_ONCE(*counter, *counter - 1);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return removes;
}

/* Do without a worker that has no thread yet, if there are more than @floor in all. */
bool ktpool_cancel_worker(struct ktpool *pool, unsigned int floor)
{
	return ktpool_count_out(pool, &pool->unborn, floor);
}

/* Let a live worker go, if more than @floor are live: one that is starting may never be. */
bool ktpool_remove_worker(struct ktpool *pool, unsigned int floor)
{
	return ktpool_count_out(pool, &pool->live, floor);
}

/* Change pool->unborn or pool->live. */
void ktpool_count(struct ktpool *pool, unsigned int *counter, int change)
{
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(*counter, *counter + change);
	raw_spin_unlock_irq(&pool->lock);
}

/* Frozen, and not just about to be thawed: pool->frozen clears a moment after the resume. */
bool ktpool_is_suspended(struct ktpool *pool)
{
	return READ_ONCE(pool->frozen) && freezing(ktpool_freezer_thread);
}

struct ktpool *ktpool_get(struct ktpool *pool)
{
	refcount_inc(&pool->refs);
	return pool;
}

/*
 * A task may run, and its owner destroy the pool, while the submitter is still
 * on its way out with preemption off. The grace period covers that.
 */
void ktpool_put(struct ktpool *pool)
{
	if (refcount_dec_and_test(&pool->refs))
		kvfree_rcu(pool, rcu);
}

int ktpool_bad_input(struct ktpool *pool, const char *cause)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 100);

	if (__ratelimit(&limit))
		pr_err("ktpool: %s: %s\n", pool ? pool->name : "(none)", cause);
	return -EINVAL;
}

void ktpool_warn_endless(struct ktpool *pool, const char *call, const char *why)
{
	WARN(1, "ktpool: %s: %s() %s would never return\n", pool->name, call, why);
}

enum ktpool_state ktpool_state(struct ktpool *pool)
{
	/* Pairs with the release in ktpool_advance(). */
	return FIELD_GET(KTPOOL_CTL_STATE, (unsigned int)atomic_read_acquire(&pool->ctl));
}
EXPORT_SYMBOL_GPL(ktpool_state);

const char *ktpool_name(struct ktpool *pool)
{
	return pool->name;
}
EXPORT_SYMBOL_GPL(ktpool_name);

void *ktpool_data(struct ktpool *pool)
{
	return pool->data;
}
EXPORT_SYMBOL_GPL(ktpool_data);
