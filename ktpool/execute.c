// SPDX-License-Identifier: GPL-2.0
/* The calls that submit tasks. */

#include "reject.h"

/* Tasks admitted in one hold of the lock. */
#define KTPOOL_SUBMIT_BATCH 64

int ktpool_execute(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	struct ktpool_offer offer = { .task = task };
	int ret;

	might_sleep_if(IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) && gfpflags_allow_blocking(gfp));
	if (ktpool_check_task(pool, task))
		return -EINVAL;

	do {
		ret = ktpool_offer_lock(pool, &offer);
		if (unlikely(ret))
			break;
		ret = ktpool_admit(&offer);
		if (unlikely(ret == -EAGAIN))
			return ktpool_reject(&offer, gfp);
		ktpool_lane_unlock(offer.lane, offer.flags);
	} while (unlikely(ret == KTPOOL_RETRY));
	return ret;
}
EXPORT_SYMBOL_GPL(ktpool_execute);

/* Is a task in @state idle, and free to use @lane without a look at any other? */
static bool ktpool_fits_lane(struct ktpool_lane *lane, u64 state)
{
	u64 tag = state & KTPOOL_TASK_TAG;

	if (state & (KTPOOL_TASK_PLACE | KTPOOL_TASK_DISABLED))
		return false;
	return !ktpool_has_lanes(lane->pool) ||
	       (!(state & KTPOOL_TASK_TIMER) && (!tag || tag == lane->tag));
}

/* Admit leading tasks under one hold of the lock, up to one that needs more care. */
static unsigned int ktpool_admit_batch(struct ktpool *pool, struct ktpool_task **tasks,
				       unsigned int n)
{
	struct ktpool_offer offer = { .lane = ktpool_local_lane(pool) };
	unsigned int i;

	raw_spin_lock_irqsave(&offer.lane->lock, offer.flags);
	for (i = 0; i < n && ktpool_run_state(pool) == KTPOOL_RUNNING; i++) {
		offer.task = tasks[i];
		if (!offer.task || !offer.task->run)
			break;
		offer.state = ktpool_task_state(offer.task);
		if (!ktpool_fits_lane(offer.lane, offer.state) || ktpool_admit(&offer))
			break;
	}
	ktpool_lane_unlock(offer.lane, offer.flags);
	return i;
}

int ktpool_execute_many(struct ktpool *pool, struct ktpool_task **tasks, unsigned int n, gfp_t gfp)
{
	unsigned int done = 0, batch, admitted;
	int ret = 0;

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (n > INT_MAX || (n && !tasks))
		return ktpool_bad_input(pool, "the array of tasks is NULL or too long");

	while (done < n) {
		batch = min_t(unsigned int, n - done, KTPOOL_SUBMIT_BATCH);
		admitted = ktpool_admit_batch(pool, tasks + done, batch);
		done += admitted;
		if (admitted < batch) {
			ret = ktpool_execute(pool, tasks[done], gfp);
			if (ret < 0)
				break;
			done++;
		}
		if (done < n && gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return done ? done : ret;
}
EXPORT_SYMBOL_GPL(ktpool_execute_many);

bool ktpool_queue(struct ktpool *pool, struct ktpool_task *task)
{
	int ret = ktpool_execute(pool, task, GFP_NOWAIT);

	if (unlikely(ret == -EAGAIN) && !test_and_set_bit(KTPOOL_QUEUE_WARNED, &pool->notices))
		WARN(1, "ktpool: %s: %s() lost %ps to -EAGAIN; use ktpool_execute()\n",
		     pool->name, __func__, task->run);
	return !ret;
}
EXPORT_SYMBOL_GPL(ktpool_queue);
