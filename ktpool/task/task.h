/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state word of a task.
 *
 * A submitter claims an idle task with one cmpxchg, under a lock of the lane that
 * the new tag names. From then until the task is idle again, its place and
 * all its other fields belong to that lane. Only the disable count changes
 * without it, which is why every update of the word is atomic.
 */
#ifndef KTPOOL_TASK_H
#define KTPOOL_TASK_H

#include <linux/bitfield.h>
#include <linux/ktpool.h>

enum ktpool_place {
	KTPOOL_NOWHERE,		/* idle, or running with nothing pending */
	/* Ready: a worker could take it now. */
	KTPOOL_QUEUED,		/* in the queue proper, where a policy may evict it */
	KTPOOL_DUE,		/* in order with those, never evicted: a timer, stage or batch */
	KTPOOL_AHEAD,		/* before those: it started a worker, or was parked */
	KTPOOL_NEEDED,		/* before all, and it may start in a frozen pool */
	/* Not ready. */
	KTPOOL_PARKED,		/* waiting for its own run to end */
	KTPOOL_ARMED,		/* waiting for its deadline */
	KTPOOL_REPEATING,	/* a series, to be armed when its run ends */
	KTPOOL_DROPPING,	/* waiting for its drop to be called */
};

#define KTPOOL_TASK_PLACE	GENMASK_ULL(3, 0)
#define KTPOOL_TASK_SERIES	BIT_ULL(4)
#define KTPOOL_TASK_BOUND	BIT_ULL(5)		/* to task->cpu */
#define KTPOOL_TASK_TIMER	__KTPOOL_TIMER		/* part of a struct ktpool_timer */
#define KTPOOL_TASK_PROXY	BIT_ULL(7)		/* part of a struct ktpool_proxy */
#define KTPOOL_TASK_TIMING	GENMASK_ULL(9, 8)	/* enum ktpool_timing */
#define KTPOOL_TASK_DISABLED	GENMASK_ULL(19, 10)	/* a count */
#define KTPOOL_TASK_LANE	GENMASK_ULL(34, 20)
#define KTPOOL_TASK_POOL	GENMASK_ULL(50, 35)	/* 0: never submitted */
#define KTPOOL_TASK_VERSION	GENMASK_ULL(63, 51)	/* counts claims, against ABA */

/* In place of a CPU's number. */
#define KTPOOL_ANY_CPU		(-1)

/* The lane that holds the task, or last did. A number, since that pool may be gone. */
#define KTPOOL_TASK_TAG		(KTPOOL_TASK_POOL | KTPOOL_TASK_LANE)
/* What is zero in an idle task. */
#define KTPOOL_TASK_PENDING	(KTPOOL_TASK_PLACE | KTPOOL_TASK_SERIES | KTPOOL_TASK_BOUND | \
				 KTPOOL_TASK_TIMING)

/*
 * A task that ktpool runs on behalf of a client's function, which diagnostics
 * name in its place. It outlives its run, and gets drop(-EOWNERDEAD) if that
 * run kills its thread.
 */
struct ktpool_proxy {
	const void *function;
	struct ktpool_task task;
};

static inline u64 ktpool_task_state(const struct ktpool_task *task)
{
	return atomic64_read(&task->state);
}

static inline enum ktpool_place ktpool_place(u64 state)
{
	return state & KTPOOL_TASK_PLACE;
}

static inline bool ktpool_is_ready(enum ktpool_place place)
{
	return place >= KTPOOL_QUEUED && place <= KTPOOL_NEEDED;
}

/* Does a flush wait for it? */
static inline bool ktpool_has_ticket(enum ktpool_place place)
{
	return ktpool_is_ready(place) || place == KTPOOL_PARKED || place == KTPOOL_DROPPING;
}

static inline bool ktpool_is_pending(u64 state)
{
	return ktpool_place(state) != KTPOOL_NOWHERE && ktpool_place(state) != KTPOOL_DROPPING;
}

static inline const void *ktpool_task_function(struct ktpool_task *task)
{
	if (ktpool_task_state(task) & KTPOOL_TASK_PROXY)
		return container_of(task, struct ktpool_proxy, task)->function;
	return task->run;
}

/* Replace the bits in @mask, which the caller's lane lock keeps still. */
static inline void ktpool_task_update(struct ktpool_task *task, u64 mask, u64 bits)
{
	atomic64_add(bits - (ktpool_task_state(task) & mask), &task->state);
}

static inline void ktpool_task_move(struct ktpool_task *task, enum ktpool_place place)
{
	ktpool_task_update(task, KTPOOL_TASK_PLACE, place);
}

/* Say where a pending task is to run. Only a KTPOOL_LOCAL pool's tasks are bound. */
static inline void ktpool_task_bind(struct ktpool_task *task, int cpu)
{
	if (cpu != KTPOOL_ANY_CPU)
		task->cpu = cpu;
	ktpool_task_update(task, KTPOOL_TASK_BOUND, cpu != KTPOOL_ANY_CPU ? KTPOOL_TASK_BOUND : 0);
}

#ifdef CONFIG_DEBUG_OBJECTS
void ktpool_task_track(struct ktpool_task *task);
void ktpool_task_untrack(struct ktpool_task *task);
void ktpool_task_forget(struct ktpool_task *task);
#else
static inline void ktpool_task_track(struct ktpool_task *task) { }
static inline void ktpool_task_untrack(struct ktpool_task *task) { }
static inline void ktpool_task_forget(struct ktpool_task *task) { }
#endif

/* A static task gets its class as lockdep would give it one, but before a run copies the map. */
static inline void ktpool_task_set_class(struct ktpool_task *task)
{
#ifdef CONFIG_LOCKDEP
	if (!task->lockdep_map.key)
		task->lockdep_map.key = (void *)&task->lockdep_map;
#endif
}

/* Take a task that was idle in @state. Fails if anything has happened to it since. */
static inline bool ktpool_task_claim(struct ktpool_task *task, u64 state, u64 bits)
{
	u64 claimed = (state & ~KTPOOL_TASK_TAG) + FIELD_PREP(KTPOOL_TASK_VERSION, 1) + bits;

	if (unlikely(atomic64_cmpxchg(&task->state, state, claimed) != state))
		return false;
	ktpool_task_track(task);
	ktpool_task_set_class(task);
	return true;
}

/* Give the task back to its owner. The pool may not touch it after this. */
static inline void ktpool_task_release(struct ktpool_task *task)
{
	ktpool_task_untrack(task);
	/* Our last accesses come before the next claim; pairs with its cmpxchg. */
	smp_mb__before_atomic();
	atomic64_andnot(KTPOOL_TASK_PENDING, &task->state);
	/* This store comes before the run's loads; pairs with ktpool_task_refusal(). */
	smp_mb__after_atomic();
}

/* Mark a task that has just been initialised, and that nobody else can see. */
static inline void ktpool_task_set_kind(struct ktpool_task *task, u64 kind)
{
	atomic64_set(&task->state, ktpool_task_state(task) | kind);
}

int ktpool_task_refusal(struct ktpool_task *task);
bool ktpool_task_disable(struct ktpool_task *task);
bool ktpool_task_enable(struct ktpool_task *task);

#endif /* KTPOOL_TASK_H */
