// SPDX-License-Identifier: GPL-2.0
/* A lane's life, the slow half of its books, and finding the lane of a task. */

#include <linux/slab.h>

#include "worker/worker.h"

static struct kmem_cache *ktpool_lane_cache;

static struct ktpool_times *ktpool_times_create(int node)
{
	struct ktpool_times *times = kzalloc_node(sizeof(*times), GFP_KERNEL, node);

	if (times)
		raw_spin_lock_init(&times->lock);
	return times;
}

static struct ktpool_lane *ktpool_lane_create(struct ktpool *pool, unsigned int index)
{
	unsigned int cpu = index % nr_cpu_ids;
	int node = ktpool_has_lanes(pool) && cpu_possible(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;
	struct ktpool_lane *lane;

	lane = kmem_cache_alloc_node(ktpool_lane_cache, GFP_KERNEL | __GFP_ZERO, node);
	if (!lane)
		return NULL;
	lane->pool = pool;
	lane->tag = FIELD_PREP(KTPOOL_TASK_POOL, pool->id) | FIELD_PREP(KTPOOL_TASK_LANE, index);
	lane->cpu = index == cpu ? KTPOOL_ANY_CPU : cpu;
	lane->times = ktpool_is_bound(lane) ? pool->lanes[cpu]->times : ktpool_times_create(node);
	if (!lane->times) {
		kmem_cache_free(ktpool_lane_cache, lane);
		return NULL;
	}
	lane->node = node == NUMA_NO_NODE ? first_online_node : node;
	raw_spin_lock_init(&lane->tail_lock);
	raw_spin_lock_init(&lane->head_lock);
	ktpool_queue_init(&lane->queue, pool->order);
	lane->fifo = lane->queue.order == KTPOOL_FIFO;
	INIT_LIST_HEAD(&lane->inbox);
	INIT_LIST_HEAD(&lane->flushes);
	INIT_LIST_HEAD(&lane->drops);
	lane->countdown = KTPOOL_TIMING_ONE_IN;
	ktpool_deadlines_init(lane);
	ktpool_placement_init(lane);
	return lane;
}

/* For a pool that has its id. After a failure too, ktpool_lanes_free() cleans up. */
int ktpool_lanes_create(struct ktpool *pool)
{
	for (unsigned int i = 0; i < pool->nr_lanes; i++) {
		pool->lanes[i] = ktpool_lane_create(pool, i);
		if (!pool->lanes[i])
			return -ENOMEM;
	}
	return ktpool_slots_create(pool);
}

void ktpool_lanes_free(struct ktpool *pool)
{
	for (unsigned int i = 0; i < pool->nr_lanes && pool->lanes[i]; i++) {
		if (!ktpool_is_bound(pool->lanes[i]))
			kfree(pool->lanes[i]->times);
		kmem_cache_free(ktpool_lane_cache, pool->lanes[i]);
	}
	ktpool_assert(!pool->slots || !ktpool_slots_used(pool));
	kfree(pool->slots);
}

/* Strike every task that is not running off the books, without a look at any. */
void ktpool_lane_forget(struct ktpool_lane *lane)
{
	struct ktpool_flush *flush, *next;
	struct ktpool_run *run;
	unsigned long flags;
	unsigned int i;

	raw_spin_lock_irqsave(&lane->tail_lock, flags);
	raw_spin_lock(&lane->head_lock);
	ktpool_slots_free(lane->pool, lane->arrivals + lane->queue.count);
	INIT_LIST_HEAD(&lane->inbox);
	WRITE_ONCE(lane->arrivals, 0);
	ktpool_queue_init(&lane->queue, lane->pool->order);
	INIT_LIST_HEAD(&lane->drops);
	ktpool_deadlines_forget(lane);
	WRITE_ONCE(lane->parked, 0);
	/* So that a cancel finds none of them here. */
	lane->tag = 0;
	lane->open = 0;
	hash_for_each(lane->runs, i, run, node) {
		run->next = NULL;
		lane->open++;
	}
	list_for_each_entry_safe(flush, next, &lane->flushes, link)
		ktpool_flush_release(flush);
	ktpool_lane_unlock(lane, flags);
}

/* With sampling off, the first task of each tick is still timed, for placement to go by. */
u64 ktpool_lane_stamp_timed(struct ktpool_lane *lane)
{
	enum ktpool_timing timing = KTPOOL_TIMED;

	if (!lane->countdown) {
		lane->countdown = KTPOOL_TIMING_ONE_IN;
		timing = KTPOOL_SAMPLED;
	} else if (!ktpool_ticked_since(lane->tick) && lane->stamped < KTPOOL_TIMING_BURST) {
		lane->stamped++;
	} else {
		lane->tick = jiffies;
		lane->stamped = 1;
		lane->rests = 0;
	}
	if (lane->stamped > 1 && !READ_ONCE(ktpool_sampling))
		return 0;
	lane->ticket = max(lane->ticket, ktpool_clock());
	return FIELD_PREP(KTPOOL_TASK_TIMING, timing);
}

void ktpool_lane_notify(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket)
{
	struct ktpool_flush *flush, *next;

	list_for_each_entry_safe(flush, next, &lane->flushes, link) {
		if (ticket < flush->first || ticket > flush->last ||
		    (flush->task && flush->task != task))
			continue;
		if (flush->left == 1)
			ktpool_flush_release(flush);
		else
			WRITE_ONCE(flush->left, flush->left - 1);
	}
	if (ktpool_run_state(lane->pool) != KTPOOL_RUNNING && !lane->open && !lane->deadlines.count)
		ktpool_defer(&lane->pool->manager, 0);
}

/* Once a pool is shut down, a lane that is empty stays so. */
bool ktpool_is_empty(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	bool empty = true;

	ktpool_for_each_lane(lane, pool) {
		unsigned long flags = ktpool_lane_lock(lane);

		empty &= !lane->open && !lane->deadlines.count && !lane->in_policy;
		ktpool_lane_unlock(lane, flags);
	}
	return empty;
}

/* The tasks that were ready or on a worker a moment ago. */
unsigned int ktpool_load(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	unsigned int load = 0;

	ktpool_for_each_lane(lane, pool) {
		unsigned long flags = ktpool_lane_lock(lane);

		load += lane->queue.count + lane->active;
		ktpool_lane_unlock(lane, flags);
	}
	return load;
}

/* The lane of @pool that the tag in @state names, or NULL. */
static struct ktpool_lane *ktpool_tagged_lane(struct ktpool *pool, u64 state)
{
	unsigned int index = FIELD_GET(KTPOOL_TASK_LANE, state);

	/* The index can be too large if the id was an earlier pool's. */
	if (FIELD_GET(KTPOOL_TASK_POOL, state) != pool->id || index >= pool->nr_lanes)
		return NULL;
	return pool->lanes[index];
}

static bool ktpool_is_running_in(struct ktpool_lane *lane, struct ktpool_task *task)
{
	unsigned long flags;
	bool running;

	if (!ktpool_may_be_running(lane, task))
		return false;
	raw_spin_lock_irqsave(&lane->head_lock, flags);
	running = ktpool_lane_find_run(lane, task);
	raw_spin_unlock_irqrestore(&lane->head_lock, flags);
	return running;
}

/* The lane of @pool where a task that was seen in @state is running, or NULL. */
struct ktpool_lane *ktpool_lane_running(struct ktpool *pool, struct ktpool_task *task, u64 state)
{
	struct ktpool_lane *lane = ktpool_tagged_lane(pool, state);

	if (lane)
		return ktpool_is_running_in(lane, task) ? lane : NULL;
	if (!(state & KTPOOL_TASK_POOL))
		return NULL;
	/* It has been to another pool since, so it could be anywhere in this one. */
	ktpool_for_each_lane(lane, pool)
		if (ktpool_is_running_in(lane, task))
			return lane;
	return NULL;
}

/* Lock the lane where @task is waiting or running, or any lane if it is neither. */
struct ktpool_lane *ktpool_lock_task(struct ktpool *pool, struct ktpool_task *task,
				     unsigned long *flags)
	__acquires(&lane->tail_lock) __acquires(&lane->head_lock)
{
	for (;;) {
		struct ktpool_lane *lane = pool->lanes[0];
		u64 state = ktpool_task_state(task);

		if (ktpool_has_lanes(pool))
			lane = ktpool_tagged_lane(pool, state) ?:
			       ktpool_lane_running(pool, task, state) ?: lane;
		*flags = ktpool_lane_lock(lane);
		if (likely(!((ktpool_task_state(task) ^ state) & KTPOOL_TASK_TAG)))
			return lane;
		ktpool_lane_unlock(lane, *flags);
	}
}

/* The lane that a moment ago held the pool's ktpool_queue_oldest(), or any if none did. */
struct ktpool_lane *ktpool_oldest_lane(struct ktpool *pool, enum ktpool_place last)
{
	struct ktpool_lane *lane, *oldest = pool->lanes[0];
	u64 ticket = U64_MAX;

	ktpool_for_each_lane(lane, pool) {
		unsigned long flags = ktpool_lane_lock(lane);
		struct ktpool_task *task = ktpool_queue_oldest(&lane->queue, last);

		if (task && task->ticket < ticket) {
			ticket = task->ticket;
			oldest = lane;
		}
		ktpool_lane_unlock(lane, flags);
	}
	return oldest;
}

int ktpool_lanes_init(void)
{
	ktpool_lane_cache = KMEM_CACHE(ktpool_lane, SLAB_HWCACHE_ALIGN);
	return ktpool_lane_cache ? 0 : -ENOMEM;
}

void ktpool_lanes_exit(void)
{
	kmem_cache_destroy(ktpool_lane_cache);
}
