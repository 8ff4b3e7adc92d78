// SPDX-License-Identifier: GPL-2.0
/* Snapshots of a pool, for its owner and for the operator's files. */

#include "observe/observe.h"

static void ktpool_add_lane_stats(struct ktpool_stats *stats, struct ktpool_lane *lane)
{
	stats->active += lane->active;
	stats->queued += lane->queue.count + lane->parked;
	stats->scheduled += lane->deadlines.count;
	stats->accepted += lane->accepted;
	stats->completed += lane->completed;
	stats->cancelled += lane->cancelled;
	stats->dropped += lane->dropped;
	stats->rejected += lane->rejected;
	stats->caller_ran += lane->caller_ran;
	stats->late += lane->late;
	stats->missed += lane->missed;
}

void ktpool_get_stats(struct ktpool *pool, struct ktpool_stats *stats)
{
	struct ktpool_lane *lane;

	memset(stats, 0, sizeof(*stats));
	if (ktpool_check_pool(pool))
		return;

	ktpool_for_each_lane(lane, pool) {
		unsigned long flags = ktpool_lane_lock(lane);

		ktpool_add_lane_stats(stats, lane);
		stats->pool_size = ktpool_size(pool);
		ktpool_lane_unlock(lane, flags);
	}
	/* A worker that has changed lanes meanwhile was counted in both. */
	stats->active = min(stats->active, stats->pool_size);
	stats->queued -= min(stats->queued, stats->pool_size - stats->active);
	stats->largest_pool_size = max(stats->pool_size, READ_ONCE(pool->crew->largest));

	mutex_lock(&pool->mutex);
	stats->spawn_failures = pool->crew->spawn_failures;
	stats->workers_died = pool->crew->workers_died;
	mutex_unlock(&pool->mutex);
}
EXPORT_SYMBOL_GPL(ktpool_get_stats);

const char *ktpool_limited_by(struct ktpool *pool)
{
	unsigned int load = ktpool_load(pool);
	const char *size = ktpool_size_limit(pool, load);

	if (load && READ_ONCE(pool->frozen))
		return "frozen";
	if (ktpool_is_growing(pool) && load > READ_ONCE(pool->crew->live) &&
	    READ_ONCE(pool->crew->backoff))
		return "thread_creation";
	if (!size)
		return "none";
	if (pool->flags & KTPOOL_ORDERED)
		return "ordered";
	return pool->flags & KTPOOL_NO_TUNE ? "owner" : size;
}

/* The caller keeps the worker or frame of @run from being freed. */
struct ktpool_age ktpool_age_of_run(struct ktpool_run *run, struct ktpool *pool)
{
	/* Between two runs the field is NULL, but with one lane only under its lock. */
	struct ktpool_lane *lane = READ_ONCE(run->lane) ?: pool->lanes[0];
	struct ktpool_age age = {};

	raw_spin_lock_irq(&lane->head_lock);
	if (READ_ONCE(run->lane) == lane) {
		age.function = run->function;
		age.ms = jiffies64_to_msecs(jiffies - run->since);
	}
	raw_spin_unlock_irq(&lane->head_lock);
	return age;
}

struct ktpool_age ktpool_age_of_oldest(struct ktpool *pool)
{
	struct ktpool_lane *lane = ktpool_oldest_lane(pool, KTPOOL_NEEDED);
	unsigned long flags = ktpool_lane_lock(lane);
	struct ktpool_task *task = ktpool_queue_oldest(&lane->queue, KTPOOL_NEEDED);
	struct ktpool_age age = {};

	if (task) {
		age.function = ktpool_task_function(task);
		age.ms = div_u64(ktpool_elapsed(task->ticket, ktpool_clock()), NSEC_PER_MSEC);
	}
	ktpool_lane_unlock(lane, flags);
	return age;
}

void ktpool_reset_latency(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	ktpool_for_each_lane(lane, pool) {
		if (ktpool_is_bound(lane))
			continue;
		raw_spin_lock_irq(&lane->times->lock);
		memset(&lane->times->wait, 0, sizeof(lane->times->wait));
		memset(&lane->times->run, 0, sizeof(lane->times->run));
		raw_spin_unlock_irq(&lane->times->lock);
	}
}
