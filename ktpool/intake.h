/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The intake: the back of a FIFO lane's queue, under a lock of its own, so that a
 * stream of submits and the workers that keep up with it do not take turns.
 *
 * It decides nothing. A submit that was admitted the ordinary way may open it
 * with a credit: a number of slots and tickets for which the same answer holds.
 * Workers collect its tasks when the queue runs dry. Anyone else who locks the
 * lane closes it, and so sees the lane exactly as if it did not exist.
 */
#ifndef KTPOOL_INTAKE_H
#define KTPOOL_INTAKE_H

#include "pool.h"

/* Submits in a row, with nothing else between them, before opening is worth its cost. */
#define KTPOOL_STREAK 4

void ktpool_intake_init(struct ktpool_lane *lane);
void ktpool_intake_open(struct ktpool_lane *lane);
void ktpool_intake_empty(struct ktpool_lane *lane, bool close);

static inline void ktpool_intake_collect(struct ktpool_lane *lane)
{
	if (lane->intake_open)
		ktpool_intake_empty(lane, false);
}

static inline void ktpool_intake_close(struct ktpool_lane *lane)
{
	if (lane->intake_open)
		ktpool_intake_empty(lane, true);
}

/*
 * If another submitter may be renewing the credit, wait for that and return true.
 * Two that each cancelled the other's would never get off the lane's lock.
 */
static inline bool ktpool_intake_await(struct ktpool_lane *lane)
{
	unsigned long flags;

	/* Only a hint: a wrong answer costs time, and no more. */
	if (data_race(lane->streak) < KTPOOL_STREAK || !raw_spin_is_locked(&lane->lock))
		return false;
	raw_spin_lock_irqsave(&lane->lock, flags);
	raw_spin_unlock_irqrestore(&lane->lock, flags);
	return true;
}

/* How to lock a lane for anything that looks at its waiting tasks or its counts. */
static inline unsigned long ktpool_lane_lock(struct ktpool_lane *lane)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lane->lock, flags);
	ktpool_intake_close(lane);
	lane->streak = 0;
	return flags;
}

/* Did a task wait here a moment ago? It needs no lock. */
static inline bool ktpool_lane_has_work(struct ktpool_lane *lane)
{
	/* A task on its way from one to the other is seen; pairs with ktpool_intake_empty(). */
	return smp_load_acquire(&lane->intake.count) || READ_ONCE(lane->queue.count);
}

#endif /* KTPOOL_INTAKE_H */
