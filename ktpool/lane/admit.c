// SPDX-License-Identifier: GPL-2.0
/* The calls that submit tasks: choosing a lane, and the five admission steps. */

#include "worker/worker.h"

/* Tasks of ktpool_execute_many() that are admitted in one hold of the lock. */
#define KTPOOL_MANY_AT_ONCE 64U

/* The lane for a task that is idle in offer->state. */
static __always_inline struct ktpool_lane *ktpool_choose_lane(struct ktpool *pool,
							      struct ktpool_offer *offer)
{
	u64 tag = offer->state & KTPOOL_TASK_TAG;
	struct ktpool_lane *lane;

	if (unlikely(offer->cpu != KTPOOL_ANY_CPU))
		lane = ktpool_bound_lane(pool, offer->cpu);
	else if (unlikely(offer->state & KTPOOL_TASK_TIMER))
		lane = pool->lanes[0];	/* One lane gives the deadlines one order. */
	else
		lane = ktpool_local_lane(pool);

	/* Only an abandoned pool's tags change, and that refuses the task in any lane. */
	if (likely(!tag || tag == data_race(lane->tag) || !ktpool_has_lanes(pool)))
		return lane;
	/* If it starts or ends anywhere after this, its state changes and the claim fails. */
	return ktpool_lane_running(pool, offer->task, offer->state) ?: lane;
}

static __always_inline bool ktpool_looks_idle(struct ktpool_offer *offer)
{
	offer->state = ktpool_task_state(offer->task);
	return likely(!(offer->state & (KTPOOL_TASK_PLACE | KTPOOL_TASK_DISABLED)));
}

static __always_inline int __ktpool_offer_aim(struct ktpool *pool, struct ktpool_offer *offer)
{
	int ret;

	/* Unpreempted until the claim, so that the state's version cannot come round. */
	preempt_disable();
	while (!ktpool_looks_idle(offer)) {
		ret = ktpool_task_refusal(offer->task);
		if (ret) {
			if (ret == -EAGAIN && ktpool_run_state(pool) != KTPOOL_RUNNING)
				ret = -ESHUTDOWN;
			preempt_enable();
			return ret;
		}
	}
	offer->lane = ktpool_choose_lane(pool, offer);
	return 0;
}

/*
 * Choose the lane that @offer->task is to use. Anything but 0 is the submit's answer.
 * After 0, preemption is off until ktpool_offer_lock().
 */
int ktpool_offer_aim(struct ktpool *pool, struct ktpool_offer *offer)
{
	return __ktpool_offer_aim(pool, offer);
}

/* Make the task its lane's, with the latest ticket. Fails if it has changed since it was seen. */
static __always_inline bool ktpool_claim(struct ktpool_offer *offer, u64 bits)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool_task *task = offer->task;

	if (!ktpool_task_claim(task, offer->state, lane->tag | bits))
		return false;
	task->ticket = lane->ticket;
	/* Tells this task from an earlier one at its address, which may still be running. */
	if (!(offer->state & KTPOOL_TASK_POOL))
		WRITE_ONCE(task->identity, lane->ticket);
	if (unlikely(offer->cpu != KTPOOL_ANY_CPU))
		ktpool_task_bind(task, offer->cpu);
	trace_ktpool_accept(lane->pool->name, task, ktpool_task_function(task));
	return true;
}

/* Claim a task that does not go through the inbox, and enter it in the books. */
bool ktpool_accept(struct ktpool_offer *offer, u64 bits)
{
	lockdep_assert_held(&offer->lane->head_lock);

	if (!ktpool_claim(offer, bits))
		return false;
	offer->lane->accepted++;
	offer->lane->open += ktpool_has_ticket(ktpool_place(bits));
	return true;
}

int ktpool_refuse_late(struct ktpool_lane *lane)
{
	lockdep_assert_held(&lane->tail_lock);

	if (ktpool_run_state(lane->pool) == KTPOOL_RUNNING)
		return 0;
	lane->late++;
	return -ESHUTDOWN;
}

/* The slot and the place of a task that has just had a worker started for it. */
static enum ktpool_place ktpool_place_of_starter(struct ktpool *pool)
{
	ktpool_slot_force(pool);
	if (pool->flags & KTPOOL_ORDERED || pool->order == KTPOOL_PRIORITY)
		return KTPOOL_QUEUED;
	return KTPOOL_AHEAD;
}

/* Takes a slot and returns the place that goes with it, or else an error. */
static __always_inline int ktpool_admission_steps(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;
	unsigned int size;

	do {
		size = ktpool_ctl(pool);
		/* 1. The pool is shut down. */
		if (unlikely(size > KTPOOL_CTL_WORKERS))
			return ktpool_refuse_late(lane);
		/* 2. It is below its core size. */
		if (unlikely(size < READ_ONCE(pool->tuning.core_size)) &&
		    ktpool_add_core_worker(pool))
			return ktpool_place_of_starter(pool);
		/* 3. A worker is free, or the queue has room. */
		if (!pool->slots || ktpool_slot_take(pool, size))
			return KTPOOL_QUEUED;
		/* 4. It is below its maximum. A worker that another added has brought a slot. */
		if (size == ktpool_ctl(pool) && ktpool_add_extra_worker(pool))
			return ktpool_place_of_starter(pool);
	} while (size != ktpool_ctl(pool));
	/* 5. The policy decides. */
	return -EAGAIN;
}

/* Accept a task that has a slot, under both locks. Returns 0 or KTPOOL_RETRY. */
int ktpool_enqueue(struct ktpool_offer *offer, enum ktpool_place place)
{
	struct ktpool_lane *lane = offer->lane;
	struct ktpool *pool = lane->pool;
	struct ktpool_run *run = NULL;

	if (!ktpool_accept(offer, ktpool_lane_stamp(lane) | place)) {
		ktpool_slots_free(pool, 1);
		return KTPOOL_RETRY;
	}
	/* A free worker would only park it. Doing that now keeps the worker's slot free. */
	if (pool->slots && ktpool_slots_used(pool) <= ktpool_size(pool))
		run = ktpool_lane_find_run(lane, offer->task);
	if (run && !(pool->flags & KTPOOL_ORDERED))
		ktpool_park(run, offer->task);
	else
		ktpool_queue_add(&lane->queue, offer->task);
	return 0;
}

/* Steps 1 to 4 under both locks, as a callback for ktpool_offer(). */
int ktpool_admit_locked(struct ktpool_offer *offer)
{
	int place = ktpool_admission_steps(offer->lane);

	return place < 0 ? place : ktpool_enqueue(offer, place);
}

/* The same under the tail lock, which is all that the usual task needs. */
static __always_inline int ktpool_admit(struct ktpool_offer *offer)
{
	bool is_new = !(offer->state & KTPOOL_TASK_POOL);
	struct ktpool_lane *lane = offer->lane;
	struct ktpool_task *task = offer->task;
	int ret = ktpool_admission_steps(lane);

	if (unlikely(ret < 0))
		return ret;
	if (unlikely(ret != KTPOOL_QUEUED || !lane->fifo ||
		     (lane->pool->slots && !is_new && ktpool_may_be_running(lane, task)))) {
		ktpool_lane_lock_head(lane);
		ret = ktpool_enqueue(offer, ret);
		ktpool_dispatch(lane);
		raw_spin_unlock(&lane->head_lock);
		return ret;
	}

	if (unlikely(!ktpool_claim(offer, ktpool_lane_stamp(lane) | KTPOOL_QUEUED))) {
		ktpool_slots_free(lane->pool, 1);
		return KTPOOL_RETRY;
	}
	list_add_tail(&task->link, &lane->inbox);
	WRITE_ONCE(lane->arrivals, lane->arrivals + 1);
	/* What held for the last arrival from this CPU still does, until the inbox has doubled. */
	if (is_power_of_2(lane->arrivals) || lane->asked_on != smp_processor_id())
		ktpool_dispatch_arrival(lane, task, is_new);
	return 0;
}

static __always_inline int __ktpool_execute(struct ktpool *pool, int cpu, struct ktpool_task *task,
					    gfp_t gfp)
{
	struct ktpool_offer offer = { .task = task, .cpu = cpu };
	int ret;

	might_sleep_if(IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) && gfpflags_allow_blocking(gfp));
	do {
		ret = __ktpool_offer_aim(pool, &offer);
		if (unlikely(ret))
			break;
		ktpool_offer_lock(&offer);
		ret = ktpool_admit(&offer);
		if (unlikely(ret == -EAGAIN))
			return ktpool_reject(&offer, gfp);
		raw_spin_unlock_irqrestore(&offer.lane->tail_lock, offer.flags);
	} while (unlikely(ret == KTPOOL_RETRY));
	return ret;
}

int ktpool_execute(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	return ktpool_check_task(pool, task) ?: __ktpool_execute(pool, KTPOOL_ANY_CPU, task, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_execute);

int ktpool_execute_on(struct ktpool *pool, int cpu, struct ktpool_task *task, gfp_t gfp)
{
	return ktpool_check_task(pool, task) ?: ktpool_check_cpu(pool, cpu) ?:
	       __ktpool_execute(pool, cpu, task, gfp);
}
EXPORT_SYMBOL_GPL(ktpool_execute_on);

/* Admit leading tasks in one hold of the lock, as far as none needs more. Returns how many. */
static unsigned int ktpool_admit_many(struct ktpool *pool, struct ktpool_task **tasks,
				      unsigned int n)
{
	struct ktpool_offer offer = { .cpu = KTPOOL_ANY_CPU, .lane = ktpool_local_lane(pool) };
	unsigned int i;

	raw_spin_lock_irqsave(&offer.lane->tail_lock, offer.flags);
	for (i = 0; i < min(n, KTPOOL_MANY_AT_ONCE) && tasks[i] && tasks[i]->run; i++) {
		u64 foreign;

		offer.task = tasks[i];
		if (!ktpool_looks_idle(&offer) || ktpool_run_state(pool) != KTPOOL_RUNNING)
			break;
		foreign = offer.state & (KTPOOL_TASK_TAG | KTPOOL_TASK_TIMER);
		if ((foreign && foreign != offer.lane->tag) || ktpool_admit(&offer))
			break;
	}
	raw_spin_unlock_irqrestore(&offer.lane->tail_lock, offer.flags);
	return i;
}

int ktpool_execute_many(struct ktpool *pool, struct ktpool_task **tasks, unsigned int n, gfp_t gfp)
{
	unsigned int done = 0;
	int ret = 0;

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (n > INT_MAX || (n && !tasks))
		return ktpool_bad_input(pool, "the array of tasks is NULL or too long");

	while (done < n) {
		ret = ktpool_execute(pool, tasks[done], gfp);
		if (ret < 0)
			break;
		if (++done < n)
			done += ktpool_admit_many(pool, tasks + done, n - done);
		if (done < n && gfpflags_allow_blocking(gfp))
			cond_resched();
	}
	return done ? done : ret;
}
EXPORT_SYMBOL_GPL(ktpool_execute_many);

static bool ktpool_queued(struct ktpool *pool, struct ktpool_task *task, int ret)
{
	if (unlikely(ret == -EAGAIN) && !test_and_set_bit(KTPOOL_QUEUE_WARNED, &pool->notices))
		WARN(1, "ktpool: %s: ktpool_queue() lost %ps to -EAGAIN; use ktpool_execute()\n",
		     pool->name, task->run);
	return !ret;
}

bool ktpool_queue(struct ktpool *pool, struct ktpool_task *task)
{
	return ktpool_queued(pool, task, ktpool_execute(pool, task, GFP_NOWAIT));
}
EXPORT_SYMBOL_GPL(ktpool_queue);

bool ktpool_queue_on(struct ktpool *pool, int cpu, struct ktpool_task *task)
{
	return ktpool_queued(pool, task, ktpool_execute_on(pool, cpu, task, GFP_NOWAIT));
}
EXPORT_SYMBOL_GPL(ktpool_queue_on);

/* Submit @offer->task with @admit, which gets both locks, in place of all five steps. */
int ktpool_offer(struct ktpool *pool, struct ktpool_offer *offer,
		 int (*admit)(struct ktpool_offer *offer))
{
	int ret;

	do {
		ret = ktpool_offer_aim(pool, offer);
		if (ret)
			break;
		ktpool_offer_lock(offer);
		ktpool_lane_lock_head(offer->lane);
		ret = admit(offer);
		ktpool_dispatch_and_unlock(offer->lane, offer->flags);
	} while (ret == KTPOOL_RETRY);
	return ret;
}

/* A full pool gives -EAGAIN, which does not count as a rejection. */
int ktpool_try_execute(struct ktpool *pool, struct ktpool_task *task, int cpu)
{
	struct ktpool_offer offer = { .task = task, .cpu = cpu };

	return ktpool_offer(pool, &offer, ktpool_admit_locked);
}

static int ktpool_admit_to_stay(struct ktpool_offer *offer)
{
	int place = ktpool_admission_steps(offer->lane);

	if (place == KTPOOL_QUEUED &&
	    offer->lane->pool->allowed_policies & BIT(KTPOOL_DISCARD_OLDEST))
		place = KTPOOL_DUE;
	return place < 0 ? place : ktpool_enqueue(offer, place);
}

/* The same for a task that is not to be evicted. */
int ktpool_try_execute_to_stay(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_offer offer = { .task = task, .cpu = KTPOOL_ANY_CPU };

	return ktpool_offer(pool, &offer, ktpool_admit_to_stay);
}

static int ktpool_admit_regardless(struct ktpool_offer *offer)
{
	if (ktpool_refuse_late(offer->lane))
		return -ESHUTDOWN;
	ktpool_slot_force(offer->lane->pool);
	return ktpool_enqueue(offer, KTPOOL_DUE);
}

/* A full pool takes the task all the same, and never evicts it. */
int ktpool_force_execute(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_offer offer = { .task = task, .cpu = KTPOOL_ANY_CPU };

	return ktpool_offer(pool, &offer, ktpool_admit_regardless);
}
