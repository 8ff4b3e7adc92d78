// SPDX-License-Identifier: GPL-2.0
/*
 * How many workers a pool has. Every change of that number is decided here.
 *
 * A worker counts from the moment it is decided on. It is wanted until the manager
 * has made it a thread, and live once its worker_start hook has succeeded.
 * Admission adds a worker for one task. All other growth is for a lane that needs
 * one, and goes one worker at a time: each considers the next when it is up.
 */

#include "worker/worker.h"

static unsigned int ktpool_max_size(struct ktpool *pool)
{
	return READ_ONCE(pool->tuning.max_size);
}

static unsigned int ktpool_core_size(struct ktpool *pool)
{
	return READ_ONCE(pool->tuning.core_size);
}

/* Making a thread takes memory and normal threads, which these pools must not wait for. */
static unsigned int ktpool_reserve(struct ktpool *pool)
{
	return pool->flags & KTPOOL_MEM_RECLAIM || ktpool_is_realtime(pool);
}

static bool ktpool_count_locked(struct ktpool *pool, int wanted, int live, int size)
{
	struct ktpool_crew *crew = pool->crew;

	lockdep_assert_held(&pool->lock);

	if (wanted < 0 && !crew->wanted)
		return false;
	WRITE_ONCE(crew->wanted, crew->wanted + wanted);
	WRITE_ONCE(crew->live, crew->live + live);
	atomic_add(size, &pool->ctl);
	WRITE_ONCE(crew->largest, max(crew->largest, ktpool_size(pool)));
	ktpool_assert(crew->wanted + crew->live <= ktpool_size(pool));
	if (live)
		ktpool_restart_rounds(crew, 0);
	if (wanted > 0)
		ktpool_defer_locked(&pool->manager, 0);
	return true;
}

/* Add to the three counts. False, with nothing changed, if that takes a wanted one too many. */
bool ktpool_count_workers(struct ktpool *pool, int wanted, int live, int size)
{
	unsigned long flags;
	bool counted;

	raw_spin_lock_irqsave(&pool->lock, flags);
	counted = ktpool_count_locked(pool, wanted, live, size);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return counted;
}

/* Decide on one more worker, if there are fewer than @limit. */
static bool ktpool_add_worker_locked(struct ktpool *pool, unsigned int limit)
{
	return ktpool_run_state(pool) <= KTPOOL_SHUTDOWN &&
	       ktpool_size(pool) < min(limit, ktpool_max_size(pool)) &&
	       ktpool_count_locked(pool, 1, 0, 1);
}

static bool ktpool_add_worker(struct ktpool *pool, unsigned int limit)
{
	unsigned long flags;
	bool adds;

	if (ktpool_size(pool) >= min(limit, ktpool_max_size(pool)))
		return false;
	raw_spin_lock_irqsave(&pool->lock, flags);
	adds = ktpool_add_worker_locked(pool, limit);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return adds;
}

/* Admission step 2. */
bool ktpool_add_core_worker(struct ktpool *pool)
{
	return ktpool_add_worker(pool, ktpool_core_size(pool));
}

/* Admission step 4. */
bool ktpool_add_extra_worker(struct ktpool *pool)
{
	return ktpool_add_worker(pool, KTPOOL_MAX_WORKERS);
}

/* Would admission find a slot, if need be by growing? Or else refuse as late? */
bool ktpool_has_room(struct ktpool *pool)
{
	return ktpool_run_state(pool) != KTPOOL_RUNNING ||
	       ktpool_slots_left(pool, max(ktpool_size(pool), ktpool_max_size(pool))) > 0;
}

/* Is a task that has no worker owed a new one, without the queue having to fill first? */
static bool ktpool_owes_worker(struct ktpool *pool, unsigned int size)
{
	return READ_ONCE(pool->tuning.eager) || size < max(ktpool_core_size(pool), 1U);
}

/* Add a worker if a lane needs one, and is owed it or has it @demanded by a waiting worker. */
void ktpool_grow(struct ktpool *pool, bool demanded)
{
	unsigned int size = ktpool_size(pool);
	unsigned long flags;

	if (size >= ktpool_max_size(pool) || ktpool_is_growing(pool))
		return;
	/* Timers, stages and a worker's exit can leave the queue over-full. */
	if (!demanded && !ktpool_owes_worker(pool, size) && ktpool_slots_left(pool, size) >= 0)
		return;
	raw_spin_lock_irqsave(&pool->lock, flags);
	if (ktpool_any_lane_is_short(pool))
		ktpool_add_worker_locked(pool, min(size, pool->crew->live) + 1);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

/* In an eager pool, let each lane come to have a worker of its own. */
void ktpool_add_spare_worker(struct ktpool *pool)
{
	if (READ_ONCE(pool->tuning.eager))
		ktpool_add_worker(pool, min(READ_ONCE(pool->crew->live) + 1, pool->nr_lanes));
}

/* After a change of settings. */
void ktpool_grow_for_backlog(struct ktpool *pool)
{
	unsigned int size = min(ktpool_load(pool), ktpool_core_size(pool));

	if (ktpool_run_state(pool) == KTPOOL_RUNNING)
		size = max(size, ktpool_reserve(pool));
	while (ktpool_add_worker(pool, size))
		cond_resched();
	ktpool_dispatch_all(pool);
}

/* Bring up the workers that must exist when creation returns. */
int ktpool_prestart(struct ktpool *pool)
{
	bool core = pool->flags & KTPOOL_PRESTART || ktpool_is_realtime(pool);
	unsigned int size = max(core ? pool->created.core_size : 0, ktpool_reserve(pool));

	while (ktpool_add_worker(pool, size))
		cond_resched();
	wait_event(pool->changed, READ_ONCE(pool->crew->spawn_error) || !ktpool_is_growing(pool));
	return READ_ONCE(pool->crew->spawn_error);
}

/*
 * Could a waiting worker still get another? If @patient, failures to start one count
 * only once they have gone on, and only where the retries may depend on the waiter.
 */
bool ktpool_can_grow(struct ktpool *pool, bool patient)
{
	unsigned long backoff = READ_ONCE(pool->crew->backoff);
	bool must_end = pool->flags & KTPOOL_MEM_RECLAIM || READ_ONCE(pool->destroying);

	/* Once the retries have stopped, the failures say nothing of the next attempt. */
	if (time_after(jiffies, READ_ONCE(pool->crew->retry_at) + KTPOOL_BACKOFF_MAX))
		backoff = 0;
	if (patient ? must_end && backoff == KTPOOL_BACKOFF_MAX : backoff)
		return false;
	return READ_ONCE(pool->crew->live) < ktpool_max_size(pool);
}

/* How many workers a computation is worth splitting between. */
unsigned int ktpool_parallelism(struct ktpool *pool)
{
	return min(max(num_online_cpus(), ktpool_core_size(pool)), ktpool_max_size(pool));
}

/* The setting that keeps some of @load tasks from having a worker, or NULL. */
const char *ktpool_size_limit(struct ktpool *pool, unsigned int load)
{
	unsigned int size = ktpool_size(pool);

	/* Without a queue, nothing waits: it is turned away. */
	if (size >= ktpool_max_size(pool))
		return load > size || ktpool_slots_left(pool, size) <= 0 ? "max_size" : NULL;
	return load > size && !ktpool_owes_worker(pool, size) ? "core_size" : NULL;
}

/* How many live workers stay when idle. */
static unsigned int ktpool_floor(struct ktpool *pool)
{
	switch (ktpool_run_state(pool)) {
	case KTPOOL_RUNNING:
		return max(READ_ONCE(pool->tuning.core_timeout) ? 0 : ktpool_core_size(pool),
			   ktpool_reserve(pool));
	case KTPOOL_SHUTDOWN:
		/* One stays for the timers, and for whatever the running tasks release. */
		return !READ_ONCE(pool->drained);
	default:
		return 0;
	}
}

/* The jiffies for which an idle worker stays yet. In a frozen pool it does, to run no hook. */
long ktpool_time_to_live(struct ktpool *pool, unsigned long idle_since)
{
	unsigned int live = READ_ONCE(pool->crew->live);
	unsigned long keep_alive;

	if (live <= ktpool_floor(pool) || READ_ONCE(pool->frozen))
		return MAX_SCHEDULE_TIMEOUT;
	if (live > ktpool_max_size(pool) || ktpool_run_state(pool) != KTPOOL_RUNNING)
		return 0;
	/* One more, since part of the first tick has gone. */
	keep_alive = msecs_to_jiffies(READ_ONCE(pool->tuning.keep_alive_ms)) + 1;
	return keep_alive - min(keep_alive, jiffies - idle_since);
}

/* Count out an idle worker, if its time is still up. */
bool ktpool_retire_locked(struct ktpool *pool, unsigned long idle_since)
{
	return !ktpool_time_to_live(pool, idle_since) && ktpool_count_locked(pool, 0, -1, -1);
}

/* Count out the calling worker if the maximum has been lowered. Interrupts are off. */
bool ktpool_retire_surplus(struct ktpool *pool)
{
	bool retires;

	if (likely(ktpool_size(pool) <= ktpool_max_size(pool)))
		return false;
	raw_spin_lock(&pool->lock);
	retires = pool->crew->live > ktpool_max_size(pool) && !READ_ONCE(pool->frozen) &&
		  ktpool_count_locked(pool, 0, -1, -1);
	raw_spin_unlock(&pool->lock);
	return retires;
}

/* A task has killed a live worker. */
void ktpool_replace_worker(struct ktpool *pool)
{
	ktpool_count_workers(pool, 0, -1, -1);
	ktpool_add_worker(pool, KTPOOL_MAX_WORKERS);
}

/* The size above which a worker that has no thread yet is not worth one. */
static unsigned int ktpool_size_worth_threads(struct ktpool *pool)
{
	struct ktpool_crew *crew = pool->crew;

	switch (ktpool_run_state(pool)) {
	case KTPOOL_RUNNING:
		/* Only a backlog is worth retrying for ever: an idle pool takes no wake-ups. */
		if (crew->backoff == KTPOOL_BACKOFF_MAX && time_before(jiffies, crew->retry_at))
			return clamp(ktpool_load(pool), ktpool_reserve(pool),
				     ktpool_max_size(pool));
		return ktpool_max_size(pool);
	case KTPOOL_SHUTDOWN:
		return min(ktpool_load(pool), ktpool_max_size(pool));
	default:
		return 0;
	}
}

/* Do without one such worker. A lane may just have relied on it, so it is asked again. */
bool ktpool_cancel_wanted(struct ktpool *pool)
{
	unsigned int worth;
	bool cancels;

	if (!READ_ONCE(pool->crew->wanted))
		return false;
	mutex_lock(&pool->mutex);
	worth = ktpool_size_worth_threads(pool);
	raw_spin_lock_irq(&pool->lock);
	cancels = ktpool_size(pool) > worth && ktpool_count_locked(pool, -1, 0, -1);
	raw_spin_unlock_irq(&pool->lock);
	mutex_unlock(&pool->mutex);
	if (cancels) {
		wake_up_all(&pool->changed);
		ktpool_dispatch_all(pool);
	}
	return cancels;
}
