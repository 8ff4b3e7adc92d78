// SPDX-License-Identifier: GPL-2.0
/*
 * The bound of a queue, and waiting for room under it.
 *
 * A pool has a slot for each worker and for each place in its queue. A task holds
 * one while it is ready and while it occupies a worker, so a free worker is always
 * used before the pool is found full, and no task is bound to a thread. A parked
 * task holds none: it takes over that of its own run. An unbounded pool counts none.
 *
 * Slots taken and slots freed are counted apart, so that submitters read the
 * workers' cache line only when the pool looks full.
 */

#include <linux/slab.h>

#include "worker/worker.h"

/* The counts wrap. */
struct ktpool_slots {
	atomic_t taken;			/* A */
	atomic_t freed_seen;		/* A: an earlier value of @freed */

	atomic_t freed ____cacheline_aligned_in_smp;	/* A */
	struct swait_queue_head room;	/* A: submitters that wait for a slot */
};

int ktpool_slots_create(struct ktpool *pool)
{
	if (pool->tuning.queue_capacity == KTPOOL_UNBOUNDED)
		return 0;
	pool->slots = kzalloc(sizeof(*pool->slots), GFP_KERNEL);
	if (!pool->slots)
		return -ENOMEM;
	init_swait_queue_head(&pool->slots->room);
	return 0;
}

static unsigned int ktpool_capacity(struct ktpool *pool)
{
	unsigned int capacity = READ_ONCE(pool->tuning.queue_capacity);

	return capacity == KTPOOL_HANDOFF ? 0 : capacity;
}

/* Take a slot, if a bounded pool of @size workers has one. */
bool ktpool_slot_take(struct ktpool *pool, unsigned int size)
{
	unsigned int limit = ktpool_capacity(pool) + size, freed;
	struct ktpool_slots *slots = pool->slots;

	for (;;) {
		unsigned int taken = atomic_read_acquire(&slots->taken);

		if (unlikely(taken - atomic_read(&slots->freed_seen) >= limit)) {
			freed = atomic_read(&slots->freed);
			atomic_set(&slots->freed_seen, freed);
			/* It is negative only if @taken is stale, and then the exchange fails. */
			if ((int)(taken - freed) >= (int)limit)
				return false;
		}
		if (likely(atomic_cmpxchg(&slots->taken, taken, taken + 1) == taken))
			return true;
	}
}

/* Take a slot even if there is none. */
void ktpool_slot_force(struct ktpool *pool)
{
	struct ktpool_slots *slots = pool->slots;

	if (!slots)
		return;
	atomic_inc(&slots->taken);
	/* Or a pool of timers alone would leave it so far behind that it wraps. */
	atomic_set(&slots->freed_seen, atomic_read(&slots->freed));
}

/* At least as many as the caller holds. */
static int ktpool_slots_held(struct ktpool_slots *slots)
{
	unsigned int freed = atomic_read_acquire(&slots->freed);

	return atomic_read(&slots->taken) - freed;
}

void __ktpool_slots_free(struct ktpool_slots *slots, unsigned int n)
{
	ktpool_assert(ktpool_slots_held(slots) >= (int)n);

	atomic_add(n, &slots->freed);
	/* The free slot comes before the look at room; pairs with ktpool_room_prepare(). */
	smp_mb__after_atomic();
	/* A waiter that this misses has yet to look at the counts. */
	if (unlikely(data_race(swait_active(&slots->room))))
		swake_up_one(&slots->room);
}

/* At most as many as are in use now. */
unsigned int ktpool_slots_used(struct ktpool *pool)
{
	unsigned int taken = atomic_read_acquire(&pool->slots->taken);

	return max_t(int, taken - atomic_read(&pool->slots->freed), 0);
}

/* What a pool of @size workers would have free. Timers and stages can make that negative. */
long ktpool_slots_left(struct ktpool *pool, unsigned int size)
{
	if (!pool->slots)
		return LONG_MAX;
	return (long)(ktpool_capacity(pool) + size) - (long)ktpool_slots_used(pool);
}

/* The bound or the pool's state has changed. */
void ktpool_slots_changed(struct ktpool *pool)
{
	if (pool->slots)
		swake_up_all(&pool->slots->room);
}

struct ktpool_room_wait {
	struct ktpool_wait wait;
	struct ktpool *pool;
	struct swait_queue entry;
};

static bool ktpool_room_prepare(struct ktpool_wait *wait, unsigned int state)
{
	struct ktpool_room_wait *room = container_of(wait, struct ktpool_room_wait, wait);

	/* Setting the state is a full barrier; pairs with __ktpool_slots_free(). */
	prepare_to_swait_exclusive(&room->pool->slots->room, &room->entry, state);
	return ktpool_has_room(room->pool);
}

static int ktpool_room_survey(struct ktpool_wait *wait)
{
	wait->held = ktpool_is_suspended(container_of(wait, struct ktpool_room_wait, wait)->pool);
	return wait->held && wait->urgent ? -EAGAIN : KTPOOL_FREE;
}

/*
 * Wait until a submit might find room. Returns 0, -ETIMEDOUT or -EINTR; or -EAGAIN
 * if the pool is frozen and its thaw would have to wait for the caller.
 */
int ktpool_await_room(struct ktpool *pool, ktime_t deadline, bool for_batch)
{
	struct ktpool_room_wait room = {
		.wait = {
			ktpool_room_prepare, ktpool_room_survey, deadline, TASK_KILLABLE, for_batch
		},
		.pool = pool,
		.entry = __SWAITQUEUE_INITIALIZER(room.entry),
	};
	int ret;

	ret = ktpool_wait(&room.wait);
	finish_swait(&pool->slots->room, &room.entry);
	return ret;
}

/* One wake-up comes for each slot, and a waiter that leaves may not have used its own. */
void ktpool_pass_on_room(struct ktpool *pool)
{
	/* A full barrier; pairs with ktpool_room_prepare(). */
	if (pool->slots && swq_has_sleeper(&pool->slots->room) && ktpool_has_room(pool))
		swake_up_one(&pool->slots->room);
}
