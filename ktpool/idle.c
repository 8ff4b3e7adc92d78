// SPDX-License-Identifier: GPL-2.0
/* A worker without a task: it searches, polls, sleeps, and in the end retires. */

#include <linux/delay.h>

#include "idle.h"

/* A lane that has started nothing for this many ticks gets help from a busy worker. */
#define KTPOOL_STARVED_TICKS 2

/* The longest that a task waits for a worker that is standing back. */
#define KTPOOL_STAND_BACK_US 250

/* How many live workers stay when idle. */
static unsigned int ktpool_floor(struct ktpool *pool)
{
	unsigned int core = READ_ONCE(pool->tuning.core_timeout) ? 0 :
			    READ_ONCE(pool->tuning.core_size);

	switch (ktpool_run_state(pool)) {
	case KTPOOL_RUNNING:
		return pool->flags & KTPOOL_MEM_RECLAIM ? max(core, 1U) : core;
	case KTPOOL_SHUTDOWN:
		/* One stays for the timers, and for whatever the running tasks release. */
		return !READ_ONCE(pool->drained);
	default:
		return 0;
	}
}

static struct ktpool_lane *ktpool_next_lane(struct ktpool_lane *lane)
{
	return ktpool_lane_after(lane) ?: lane->pool->lanes;
}

/* A lane with a task that the worker may start, by preference its home; or NULL. */
static struct ktpool_lane *ktpool_find_work(struct ktpool_worker *worker)
{
	struct ktpool_lane *home = READ_ONCE(worker->home), *lane = home;

	do {
		if (ktpool_lane_has_work(lane))
			return ktpool_may_start(worker->pool) ? lane : NULL;
		lane = ktpool_next_lane(lane);
	} while (lane != home);
	return NULL;
}

static bool ktpool_sees_work(void *worker)
{
	return ktpool_find_work(worker);
}

/* Turn to @lane, handing on the duty of searching the present one. */
static void ktpool_change_lane(struct ktpool_worker *worker, struct ktpool_lane *lane)
{
	struct ktpool_lane *old = worker->lane;
	unsigned long flags;

	if (lane == old)
		return;
	raw_spin_lock_irqsave(&old->lock, flags);
	ktpool_stop_searching(worker);
	ktpool_lane_unlock(old, flags);
	worker->lane = lane;
}

/*
 * A worker stays with a lane while that has tasks. So that no other starves, it
 * turns once a tick to one that nobody is serving, or else back to its home.
 */
void ktpool_rebalance(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane, *home = READ_ONCE(worker->home);

	worker->tick = jiffies;
	for (lane = ktpool_next_lane(worker->lane); lane != worker->lane;
	     lane = ktpool_next_lane(lane)) {
		if (ktpool_lane_has_work(lane) &&
		    time_after_eq(worker->tick, READ_ONCE(lane->served) + KTPOOL_STARVED_TICKS)) {
			ktpool_change_lane(worker, lane);
			return;
		}
	}
	if (ktpool_lane_has_work(home))
		ktpool_change_lane(worker, home);
}

/* A searcher has started a task. Entered with its lane locked, and leaves it unlocked. */
void ktpool_end_search(struct ktpool_worker *worker, unsigned long flags)
{
	struct ktpool *pool = worker->pool;

	ktpool_stop_searching(worker);
	ktpool_lane_unlock(worker->lane, flags);

	/* A submitter on another lane may have counted on this worker, and not grown the pool. */
	if (!ktpool_has_lanes(pool) || ktpool_size(pool) >= READ_ONCE(pool->tuning.max_size))
		return;
	/* Our lane's load is visible before we read theirs; pairs with ktpool_needs_kick(). */
	smp_mb();
	if (!atomic_read(&pool->nr_idle))
		ktpool_grow(pool);
}

/*
 * Tasks can be so short that one more worker only slows the others down, by
 * fighting them for the lock. It then leaves the lane to them for a moment. As a
 * searcher, so that nobody wakes yet another. Entered with the lane locked.
 */
void ktpool_stand_back(struct ktpool_worker *worker, unsigned long flags)
{
	struct ktpool_lane *lane = worker->lane;
	bool others = lane->load > lane->queue.count + lane->parked;

	raw_spin_unlock_irqrestore(&lane->lock, flags);
	if (others && !READ_ONCE(worker->pool->tuning.rt_priority))
		usleep_range_state(KTPOOL_STAND_BACK_US, KTPOOL_STAND_BACK_US, TASK_IDLE);
}

/* The jiffies that are left of a keep-alive that began at @since. A shutdown ends it. */
static long ktpool_keep_alive_left(struct ktpool *pool, unsigned long since)
{
	/* One more, since part of the first tick has gone. */
	unsigned long keep_alive = msecs_to_jiffies(READ_ONCE(pool->tuning.keep_alive_ms)) + 1;

	if (ktpool_run_state(pool) != KTPOOL_RUNNING)
		return 0;
	return keep_alive - min(keep_alive, jiffies - since);
}

/* How much longer a worker that has been idle from @since sleeps. */
static long ktpool_patience(struct ktpool *pool, unsigned long since)
{
	unsigned int live = READ_ONCE(pool->live);

	if (live <= ktpool_floor(pool))
		return MAX_SCHEDULE_TIMEOUT;
	return live > READ_ONCE(pool->tuning.max_size) ? 0 : ktpool_keep_alive_left(pool, since);
}

/* Sleep on the idle list until called or until there is work. False if it gave up. */
static bool ktpool_sleep(struct ktpool_worker *worker, unsigned long since)
{
	DECLARE_SWAITQUEUE(wait);
	long patience = 1;

	/*
	 * Setting the state is a full barrier between nr_idle's increment and the
	 * look at the other lanes and the intakes. It pairs with those in
	 * ktpool_needs_kick() and ktpool_intake_needs_kick().
	 */
	prepare_to_swait_exclusive(&worker->wait, &wait, TASK_IDLE);
	while (READ_ONCE(worker->asleep) && !ktpool_find_work(worker)) {
		patience = ktpool_patience(worker->pool, since);
		if (!patience)
			break;
		schedule_timeout(patience);
		if (!READ_ONCE(worker->asleep))
			break;
		prepare_to_swait_exclusive(&worker->wait, &wait, TASK_IDLE);
	}
	finish_swait(&worker->wait, &wait);
	return patience;
}

/* The lane is locked, so a submitter to it sees either this worker or the smaller size. */
static bool ktpool_retire(struct ktpool *pool, struct ktpool_lane *lane, unsigned long since)
{
	lockdep_assert_held(&lane->lock);

	if (ktpool_remove_worker(pool, READ_ONCE(pool->tuning.max_size)))
		return true;
	ktpool_intake_close(lane);
	if (ktpool_keep_alive_left(pool, since) || (lane->queue.count && ktpool_may_start(pool)))
		return false;
	return ktpool_remove_worker(pool, ktpool_floor(pool));
}

/* Go onto the idle list of the worker's lane, which is locked. False if it retired. */
static bool ktpool_rest(struct ktpool_worker *worker, unsigned long flags)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool *pool = worker->pool;
	unsigned long since = jiffies;
	bool stays;

	ktpool_stop_searching(worker);
	/* Once it is listed, another lane may claim it before it has looked here again. */
	if (lane->queue.count && ktpool_may_start(pool)) {
		ktpool_start_searching(worker);
		raw_spin_unlock_irqrestore(&lane->lock, flags);
		return true;
	}
	list_add(&worker->idle, &lane->idle);
	WRITE_ONCE(worker->asleep, true);
	atomic_inc(&pool->nr_idle);
	raw_spin_unlock_irqrestore(&lane->lock, flags);

	stays = ktpool_sleep(worker, since);
	worker->tick = jiffies;
	/* The waker set worker->lane first; pairs with ktpool_unlist_idle(). */
	if (!smp_load_acquire(&worker->asleep))
		return true;

	raw_spin_lock_irqsave(&lane->lock, flags);
	if (worker->asleep) {
		ktpool_unlist_idle(worker);
		stays = stays || !ktpool_retire(pool, lane, since);
	} else {
		stays = true;
	}
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	return stays;
}

/*
 * Wait for something to do. Entered with the worker's lane locked, and leaves it
 * unlocked. Returns true to have worker->lane looked at, or false if it retired.
 */
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool *pool = worker->pool;
	unsigned int poll_ns = 0;

	ktpool_start_searching(worker);
	if (!lane->polling) {
		lane->polling = true;
		worker->polling = true;
	}
	if (worker->polling)
		poll_ns = READ_ONCE(pool->poll_ns);
	raw_spin_unlock_irqrestore(&lane->lock, flags);

	cond_resched();

	if (ktpool_poll(&lane->searcher, poll_ns, ktpool_sees_work, worker)) {
		ktpool_change_lane(worker, ktpool_find_work(worker) ?: lane);
		return true;
	}
	ktpool_change_lane(worker, READ_ONCE(worker->home));
	raw_spin_lock_irqsave(&worker->lane->lock, flags);
	return ktpool_rest(worker, flags);
}
