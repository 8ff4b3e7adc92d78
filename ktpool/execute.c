// SPDX-License-Identifier: GPL-2.0
/* The calls that submit tasks. */

#include "reject.h"

/* Is a task in @state idle, and free to use @lane without a look at any other? */
static __always_inline bool ktpool_fits_lane(struct ktpool_lane *lane, u64 state)
{
	u64 tag = state & KTPOOL_TASK_TAG;

	if (state & (KTPOOL_TASK_PLACE | KTPOOL_TASK_DISABLED))
		return false;
	return !ktpool_has_lanes(lane->pool) ||
	       (!(state & KTPOOL_TASK_TIMER) && (!tag || tag == lane->tag));
}

/* Put leading tasks in the intake, as far as they fit and its credit goes. Returns how many. */
static __always_inline unsigned int ktpool_stream(struct ktpool *pool, struct ktpool_task **tasks,
						  unsigned int n)
{
	struct ktpool_lane *lane = ktpool_local_lane(pool);
	struct ktpool_intake *intake = &lane->intake;
	unsigned long flags;
	unsigned int i;
	u64 state;

	if (!READ_ONCE(intake->credit))
		return 0;

	raw_spin_lock_irqsave(&intake->lock, flags);
	if (intake->ctl != ktpool_ctl(pool) || ktpool_ticked_since(intake->tick))
		n = 0;
	for (i = 0; i < n && i < intake->credit && tasks[i] && tasks[i]->run; i++) {
		state = ktpool_task_state(tasks[i]);
		if (!ktpool_fits_lane(lane, state) ||
		    !ktpool_lane_claim(lane, tasks[i], state, KTPOOL_QUEUED, intake->ticket + 1))
			break;
		intake->ticket++;
		list_add_tail(&tasks[i]->link, &intake->tasks);
	}
	WRITE_ONCE(intake->credit, intake->credit - i);
	WRITE_ONCE(intake->count, intake->count + i);

	if (i && unlikely(ktpool_intake_needs_kick(lane)))
		ktpool_intake_kick(lane, flags);
	else
		raw_spin_unlock_irqrestore(&intake->lock, flags);
	return i;
}

/* Unlike ktpool_offer(), this hands a full lane to the policy while it is still locked. */
static noinline int ktpool_execute_one(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	struct ktpool_offer offer = { .task = task };
	int ret;

	if (ktpool_intake_await(ktpool_local_lane(pool)) && ktpool_stream(pool, &task, 1))
		return 0;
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

int ktpool_execute(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	might_sleep_if(IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) && gfpflags_allow_blocking(gfp));
	if (ktpool_check_task(pool, task))
		return -EINVAL;
	return ktpool_stream(pool, &task, 1) ? 0 : ktpool_execute_one(pool, task, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_execute);

int ktpool_execute_many(struct ktpool *pool, struct ktpool_task **tasks, unsigned int n, gfp_t gfp)
{
	unsigned int done = 0;
	int ret = 0;

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (n > INT_MAX || (n && !tasks))
		return ktpool_bad_input(pool, "the array of tasks is NULL or too long");

	while (done < n) {
		done += ktpool_stream(pool, tasks + done, n - done);
		if (done == n)
			break;
		ret = ktpool_execute(pool, tasks[done], gfp);
		if (ret < 0)
			break;
		done++;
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
