/* SPDX-License-Identifier: GPL-2.0 */
/* A lane's books: slots, tickets, the runs in progress, and who waits for them. */
#ifndef KTPOOL_LANE_H
#define KTPOOL_LANE_H

#include <linux/completion.h>

#include "intake.h"

/* A call of a task's run or drop. It holds copies, since the task may be freed. */
struct ktpool_run {
	struct ktpool_lane *lane;	/* L+: NULL unless it is in progress */
	struct hlist_node node;		/* L: in lane->runs */
	struct ktpool_task *task;	/* L: an address to compare, no more */
	struct ktpool_task *next;	/* L: the same task, if it waits for this to end */
	const void *function;		/* L */
	struct task_struct *thread;	/* I */
	u64 ticket;			/* L */
	u64 started;			/* L: ktpool_clock(), if it is timed */
	unsigned long since;		/* L: jiffies */
	u32 identity;			/* L */
	u8 state;			/* L: the low bits of the task's */
	bool holds_slot;		/* L */
	bool is_drop;			/* I */
	bool follows_slow;		/* L: the last run here took two ticks or more */
	bool stop;			/* ML+: it was asked to */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;	/* W: the task's */
#endif
};

/* Someone who waits for the tickets from @first to @last. */
struct ktpool_waiter {
	struct list_head link;		/* L */
	struct ktpool_task *task;	/* I: only this task's tickets, or NULL for all */
	u64 first, last;		/* I */
	unsigned int left;		/* L+ */
	struct completion *done;	/* L: set once it has stopped polling */
};

void ktpool_lane_init(struct ktpool *pool, unsigned int index);
u64 ktpool_lane_stamp_timed(struct ktpool_lane *lane);
void ktpool_lane_notify(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket);
void ktpool_waiter_release(struct ktpool_waiter *waiter);
bool ktpool_lane_is_empty(struct ktpool_lane *lane);
unsigned int ktpool_load(struct ktpool *pool);
struct ktpool_lane *ktpool_lane_of(struct ktpool *pool, struct ktpool_task *task, u64 state);
struct ktpool_lane *ktpool_oldest_lane(struct ktpool *pool, bool evictable);

static inline bool ktpool_ticked_since(unsigned long tick)
{
	return READ_ONCE(jiffies) - tick;
}

/* Take a slot, if the load is below @limit. */
static inline bool ktpool_lane_take_slot(struct ktpool_lane *lane, unsigned int limit)
{
	lockdep_assert_held(&lane->lock);

	if (unlikely(lane->shared_load)) {
		int load = atomic_read(lane->shared_load);

		do {
			if (load >= limit)
				return false;
		} while (!atomic_try_cmpxchg(lane->shared_load, &load, load + 1));
	} else if (lane->load >= limit) {
		return false;
	}
	WRITE_ONCE(lane->load, lane->load + 1);
	return true;
}

static inline void ktpool_lane_force_slot(struct ktpool_lane *lane)
{
	ktpool_lane_take_slot(lane, UINT_MAX);
}

static inline void ktpool_lane_free_slot(struct ktpool_lane *lane)
{
	lockdep_assert_held(&lane->lock);

	WRITE_ONCE(lane->load, lane->load - 1);
	if (unlikely(lane->shared_load)) {
		atomic_dec(lane->shared_load);
		/* The free slot comes before the look at room; pairs with ktpool_await_room(). */
		smp_mb__after_atomic();
	}
	/* A waiter that this misses has yet to look at the load. */
	if (unlikely(data_race(swait_active(&lane->pool->room))))
		swake_up_one(&lane->pool->room);
}

/*
 * Advance lane->ticket for a task that becomes ready, and return that task's
 * KTPOOL_TASK_TIMING bits.
 *
 * Tickets rise strictly, which orders tasks for flushes. A ticket is also a
 * time: it jumps to the clock for each timed task, and at least once a tick. So
 * it is the moment of arrival, exactly if the task is timed and to within a tick
 * if not, and most tasks cost no clock reading.
 */
static inline u64 ktpool_lane_stamp(struct ktpool_lane *lane)
{
	lockdep_assert_held(&lane->lock);

	lane->ticket++;
	if (likely(!ktpool_ticked_since(lane->tick) && !lane->burst && --lane->countdown))
		return 0;
	return ktpool_lane_stamp_timed(lane);
}

/* Have the next ticket start a new tick, which also starts the watch. */
static inline void ktpool_lane_end_tick(struct ktpool_lane *lane)
{
	lane->tick = jiffies - 1;
}

/* Make a task that was idle in @state this lane's. The caller holds its lock or its intake's. */
static inline bool ktpool_lane_claim(struct ktpool_lane *lane, struct ktpool_task *task, u64 state,
				     u64 bits, u64 ticket)
{
	if (!ktpool_task_claim(task, state, lane->tag | bits))
		return false;
	task->ticket = ticket;
	/* Tells this task from an earlier one at its address, which may still be running. */
	if (!(state & KTPOOL_TASK_POOL))
		WRITE_ONCE(task->identity, ticket);
	trace_ktpool_accept(lane->pool->name, task, ktpool_task_function(task));
	return true;
}

/* Claim a task with the latest ticket, and count it. */
static inline bool ktpool_lane_accept(struct ktpool_lane *lane, struct ktpool_task *task,
				      u64 state, u64 bits)
{
	lockdep_assert_held(&lane->lock);

	if (!ktpool_lane_claim(lane, task, state, bits, lane->ticket))
		return false;
	lane->accepted++;
	return true;
}

/* @ticket of @task is over. A timer that never became due passes 0. */
static inline void ktpool_lane_ended(struct ktpool_lane *lane, struct ktpool_task *task,
				     u64 ticket)
{
	if (unlikely(!list_empty(&lane->waiters) || ktpool_run_state(lane->pool) != KTPOOL_RUNNING))
		ktpool_lane_notify(lane, task, ticket);
}

static inline struct hlist_head *ktpool_lane_bucket(struct ktpool_lane *lane,
						    struct ktpool_task *task)
{
	return &lane->runs[hash_ptr(task, KTPOOL_RUN_HASH_BITS)];
}

static inline void ktpool_lane_unhash(struct ktpool_run *run)
{
	struct hlist_node *next = run->node.next, **pprev = run->node.pprev;

	/* The run's accesses come before this; pairs with ktpool_search_lanes(). */
	smp_store_release(pprev, next);
	if (next)
		next->pprev = pprev;
}

/* The run or drop of @task that is in progress here, or NULL. */
static inline struct ktpool_run *ktpool_lane_find_run(struct ktpool_lane *lane,
						      struct ktpool_task *task)
{
	struct ktpool_run *run;

	lockdep_assert_held(&lane->lock);

	hlist_for_each_entry(run, ktpool_lane_bucket(lane, task), node)
		if (run->task == task && run->identity == READ_ONCE(task->identity))
			return run;
	return NULL;
}

/* Lock the lane where @task is waiting or running, or any lane if it is neither. */
static inline struct ktpool_lane *ktpool_lock_task(struct ktpool *pool, struct ktpool_task *task,
						   unsigned long *flags)
{
	struct ktpool_lane *lane = pool->lanes;
	u64 state;

	for (;;) {
		state = ktpool_task_state(task);
		if (ktpool_has_lanes(pool))
			lane = ktpool_lane_of(pool, task, state) ?: pool->lanes;
		*flags = ktpool_lane_lock(lane);
		if (likely(!((ktpool_task_state(task) ^ state) & KTPOOL_TASK_TAG)))
			return lane;
		raw_spin_unlock_irqrestore(&lane->lock, *flags);
	}
}

/* Where @task waits in this lane; KTPOOL_NOWHERE if it waits in another, or not at all. */
static inline enum ktpool_place ktpool_lane_place(struct ktpool_lane *lane,
						  struct ktpool_task *task)
{
	u64 state = ktpool_task_state(task);

	lockdep_assert_held(&lane->lock);

	return (state & KTPOOL_TASK_TAG) == lane->tag ? ktpool_place(state) : KTPOOL_NOWHERE;
}

#endif /* KTPOOL_LANE_H */
