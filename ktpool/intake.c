// SPDX-License-Identifier: GPL-2.0
/* Opening and emptying an intake. ktpool_execute() is what fills it. */

#include "intake.h"

void ktpool_intake_init(struct ktpool_lane *lane)
{
	INIT_LIST_HEAD(&lane->intake.tasks);
	WRITE_ONCE(lane->intake.credit, 0);
	WRITE_ONCE(lane->intake.count, 0);
	lane->intake_open = false;
}

/* A task has just been queued here. Let those that follow it skip the lane's lock. */
void ktpool_intake_open(struct ktpool_lane *lane)
{
	struct ktpool_intake *intake = &lane->intake;
	struct ktpool *pool = lane->pool;
	unsigned int ctl = ktpool_ctl(pool), limit = READ_ONCE(pool->capacity) + ctl;

	lockdep_assert_held(&lane->lock);

	/* With no backlog, the workers are not at the lock but waiting for each task. */
	if (lane->queue.count == 1)
		return;
	/* One lane cannot promise slots of a bound that all of them share. */
	if (lane->shared_load)
		return;
	if (lane->streak < KTPOOL_STREAK) {
		lane->streak++;
		return;
	}
	/* They must all come to step 3 of admission, and none be timed. */
	if (!ctl || ctl > KTPOOL_CTL_WORKERS || ctl < READ_ONCE(pool->tuning.core_size) ||
	    lane->load + KTPOOL_STREAK > limit || lane->burst)
		return;

	raw_spin_lock(&intake->lock);
	WRITE_ONCE(intake->credit, min_t(unsigned int, limit - lane->load, lane->countdown - 1));
	intake->ctl = ctl;
	intake->tick = lane->tick;
	intake->ticket = lane->ticket;
	raw_spin_unlock(&intake->lock);
	lane->intake_open = true;
}

/* Move its tasks to the queue, and enter them in the lane's books. */
void ktpool_intake_empty(struct ktpool_lane *lane, bool close)
{
	struct ktpool_intake *intake = &lane->intake;
	unsigned int n;

	lockdep_assert_held(&lane->lock);

	raw_spin_lock(&intake->lock);
	n = intake->count;
	ktpool_queue_append(&lane->queue, &intake->tasks, n);
	WRITE_ONCE(lane->load, lane->load + n);
	/* One count rises before the other falls; pairs with ktpool_lane_has_work(). */
	smp_store_release(&intake->count, 0);
	if (close)
		WRITE_ONCE(intake->credit, 0);
	raw_spin_unlock(&intake->lock);

	lane->accepted += n;
	lane->ticket += n;
	lane->countdown -= n;
	lane->intake_open = !close;
}
