/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a pending task moves between places. The lane is locked throughout, and
 * since a move can make a task ready, it is unlocked with ktpool_lane_unlock().
 */
#ifndef KTPOOL_PENDING_H
#define KTPOOL_PENDING_H

#include "lane.h"

/* Set aside a task that is KTPOOL_PARKED until @run, its own, has ended. */
static inline void ktpool_park(struct ktpool_run *run, struct ktpool_task *task)
{
	run->next = task;
	WRITE_ONCE(run->lane->parked, run->lane->parked + 1);
}

/* In an ordered pool, no task may pass one that is parked. */
static inline bool ktpool_is_held_up(struct ktpool *pool)
{
	return pool->flags & KTPOOL_ORDERED && READ_ONCE(pool->lanes->parked);
}

/* End a task without calling it. Waiters hear last, since they may free it. */
static inline void ktpool_dismiss(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket)
{
	ktpool_task_release(task);
	ktpool_lane_ended(lane, task, ticket);
}

void ktpool_resume(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_repeat(struct ktpool_run *run, struct ktpool_task *task);
void ktpool_arm(struct ktpool_lane *lane, struct ktpool_timer *timer, ktime_t now);
void ktpool_make_due(struct ktpool_lane *lane, struct ktpool_timer *timer);
bool ktpool_expire_some(struct ktpool_lane *lane, ktime_t now);
void ktpool_expire_all(struct ktpool *pool);
u64 ktpool_withdraw(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_drop_detached(struct ktpool_lane *lane, struct ktpool_task *task, int reason);
bool ktpool_drop_quietly(struct ktpool_lane *lane, struct ktpool_task *task, int reason);
void ktpool_drop(struct ktpool_lane *lane, struct ktpool_task *task, int reason);

#endif /* KTPOOL_PENDING_H */
