// SPDX-License-Identifier: GPL-2.0
/* Snapshots of a pool, for its owner and for the operator's files. */

#include "stats.h"

static void ktpool_add_lane_stats(struct ktpool_stats *stats, struct ktpool_lane *lane)
{
	stats->active += lane->load - lane->queue.count - lane->parked;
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
	unsigned int load;
	unsigned long flags;

	memset(stats, 0, sizeof(*stats));
	if (ktpool_check_pool(pool))
		return;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		flags = ktpool_lane_lock(lane);
		ktpool_add_lane_stats(stats, lane);
		if (lane == pool->lanes)
			stats->scheduled = pool->deadlines.count;
		/* By now every intake has been emptied into the load. */
		if (!ktpool_lane_after(lane)) {
			load = ktpool_load(pool);
			stats->pool_size = ktpool_size(pool);
			stats->queued = load - min(load, stats->pool_size);
		}
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	}
	stats->largest_pool_size = max(stats->pool_size, READ_ONCE(pool->largest));

	mutex_lock(&pool->mutex);
	stats->spawn_failures = pool->spawn_failures;
	stats->workers_died = pool->workers_died;
	mutex_unlock(&pool->mutex);
}
EXPORT_SYMBOL_GPL(ktpool_get_stats);

const char *ktpool_limited_by(struct ktpool *pool)
{
	unsigned int size, load;
	bool at_max, full;

	ktpool_kick_all(pool);
	size = ktpool_size(pool);
	load = ktpool_load(pool);
	at_max = size >= READ_ONCE(pool->tuning.max_size);
	/* Without a queue, nothing waits: it is turned away. */
	full = at_max && load >= size + READ_ONCE(pool->capacity);

	if (load && READ_ONCE(pool->frozen))
		return "frozen";
	if (ktpool_is_growing(pool) && load > READ_ONCE(pool->live) && READ_ONCE(pool->backoff))
		return "thread_creation";
	if (load <= size && !full)
		return "none";
	/* Then it is growing. */
	if (!at_max && (size < READ_ONCE(pool->tuning.core_size) || READ_ONCE(pool->tuning.eager)))
		return "none";
	if (pool->flags & KTPOOL_ORDERED)
		return "ordered";
	if (pool->flags & KTPOOL_NO_TUNE)
		return "owner";
	return at_max ? "max_size" : "core_size";
}

struct ktpool_sighting ktpool_sight_run(struct ktpool_worker *worker)
{
	/* Between two runs the field is NULL, but with one lane only under its lock. */
	struct ktpool_lane *lane = READ_ONCE(worker->run.lane) ?: worker->home;
	struct ktpool_sighting seen = {};

	lockdep_assert_held(&worker->pool->mutex);

	raw_spin_lock_irq(&lane->lock);
	if (READ_ONCE(worker->run.lane) == lane) {
		seen.function = worker->run.function;
		seen.ms = jiffies64_to_msecs(jiffies - worker->run.since);
	}
	raw_spin_unlock_irq(&lane->lock);
	return seen;
}

struct ktpool_sighting ktpool_sight_oldest(struct ktpool *pool)
{
	struct ktpool_lane *lane = ktpool_oldest_lane(pool, false);
	struct ktpool_sighting seen = {};
	struct ktpool_task *task;
	unsigned long flags;

	flags = ktpool_lane_lock(lane);
	task = ktpool_queue_oldest(&lane->queue, false);
	if (task) {
		seen.function = ktpool_task_function(task);
		seen.ms = div_u64(ktpool_elapsed(task->ticket, ktpool_clock()), NSEC_PER_MSEC);
	}
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	return seen;
}
