// SPDX-License-Identifier: GPL-2.0
/*
 * The one loop in which every call of ktpool sleeps.
 *
 * Most waiters can simply sleep until they are woken. But a waiter can itself be
 * what stands in the way: a worker whose pool has no other to spare, a drop that
 * holds up the next, or a thread that the suspend waits for while the pool waits
 * for the thaw. Such a waiter surveys what it needs, clears the way where it can,
 * and does so again at intervals, which covers whatever changes meanwhile.
 */

#include <linux/async.h>
#include <linux/freezer.h>
#include <linux/sched/signal.h>

#include "worker/worker.h"

/* The interval between surveys doubles from one to the other. */
#define KTPOOL_SURVEY_MIN_NS	NSEC_PER_MSEC
#define KTPOOL_SURVEY_MAX_NS	(128 * NSEC_PER_MSEC)
/* Its start for a waiter that needs nothing of its own pool. */
#define KTPOOL_SURVEY_CALM_NS	(16 * NSEC_PER_MSEC)
/* The freezer does not wake a user's thread from these sleeps, so that looks for itself. */
#define KTPOOL_SURVEY_FREEZER_NS NSEC_PER_SEC

static bool ktpool_run_holds_up_suspend(struct ktpool_run *run)
{
	struct ktpool_lane *lane = run->lane;

	return lane && (lane->pool->flags & KTPOOL_FREEZABLE || READ_ONCE(run->urgent));
}

static bool ktpool_frame_holds_up_suspend(struct ktpool_frame *frame, void *unused)
{
	return ktpool_run_holds_up_suspend(&frame->run);
}

/* Is this thread suspending the system, or inside a run that the suspend waits for? */
bool ktpool_suspend_waits_for_me(void)
{
	struct ktpool_worker *worker = ktpool_this_worker();

	if (!ktpool_is_suspending())
		return false;
	/* Devices may be suspended by asynchronous calls. */
	if (current->flags & PF_SUSPEND_TASK || current_is_async())
		return true;
	if (worker && (ktpool_run_holds_up_suspend(&worker->run) ||
		       (worker->pool->flags & KTPOOL_FREEZABLE && !worker->run.lane)))
		return true;
	return ktpool_frame_find(ktpool_frame_holds_up_suspend, NULL);
}

/* Promote one ready task with a ticket up to @last, in queue order. Returns whether one was. */
static bool ktpool_promote_one(struct ktpool_lane *lane, u64 last)
{
	struct ktpool_task *task = ktpool_queue_first_held(&lane->queue);

	if (task && task->ticket > last)
		task = ktpool_queue_oldest(&lane->queue, KTPOOL_AHEAD);
	if (!task || task->ticket > last)
		return false;
	ktpool_promote(lane, task);
	return true;
}

static void ktpool_promote_up_to(struct ktpool_lane *lane, u64 last)
{
	bool more;

	do {
		unsigned long flags = ktpool_lane_lock(lane);

		more = ktpool_promote_one(lane, last);
		ktpool_dispatch_and_unlock(lane, flags);
		cond_resched();
	} while (more);
}

/* For a survey: the wait needs every task of @lane with a ticket up to @last. */
void ktpool_wait_needs_lane(struct ktpool_wait *wait, struct ktpool_lane *lane, u64 last)
{
	struct ktpool_run *run;

	if (!ktpool_is_suspending())
		return;
	for (int i = 0; i < HASH_SIZE(lane->runs); i++) {
		raw_spin_lock_irq(&lane->head_lock);
		hlist_for_each_entry(run, &lane->runs[i], node) {
			WRITE_ONCE(run->urgent, run->urgent || wait->urgent);
			wait->held |= READ_ONCE(run->held);
		}
		raw_spin_unlock_irq(&lane->head_lock);
	}
	if (!READ_ONCE(lane->pool->frozen))
		return;
	wait->held = true;
	if (wait->urgent) {
		ktpool_promote_up_to(lane, last);
		ktpool_call_lane_drops(lane);
	}
}

/* For a survey: the wait needs the run of @task that is in progress, and the one to come. */
enum ktpool_outlook ktpool_wait_needs(struct ktpool_wait *wait, struct ktpool *pool,
				      struct ktpool_task *task)
{
	bool frozen = READ_ONCE(pool->frozen), own = pool == wait->own, hasten;
	enum ktpool_outlook outlook = KTPOOL_FREE;
	struct ktpool_lane *lane;
	enum ktpool_place place;
	struct ktpool_run *run;
	unsigned long flags;
	u64 ordered_up_to = 0;

	lane = ktpool_lock_task(pool, task, &flags);
	place = ktpool_lane_place(lane, task);
	run = ktpool_lane_find_run(lane, task);
	if (run) {
		WRITE_ONCE(run->urgent, run->urgent || wait->urgent);
		wait->held |= READ_ONCE(run->held);
		if (own && run->on_worker)
			outlook = KTPOOL_ON_SIBLING;
	} else if (own && ktpool_is_pending(place) && ktpool_run_state(pool) < KTPOOL_STOP) {
		outlook = KTPOOL_UNSTARTED;
	}
	wait->held |= place == KTPOOL_ARMED || (place && frozen);

	if (frozen && wait->urgent && ktpool_is_ready(place) && place != KTPOOL_NEEDED) {
		if (pool->flags & KTPOOL_ORDERED)
			ordered_up_to = task->ticket;
		else
			ktpool_promote(lane, task);
		ktpool_dispatch(lane);
	}
	if (outlook == KTPOOL_UNSTARTED && ktpool_is_ready(place))
		ktpool_demand_worker(lane);
	/* A shutdown that this thread is in the middle of has yet to drop it. */
	hasten = !run && (place == KTPOOL_DROPPING ||
			  (place && ktpool_run_state(pool) == KTPOOL_STOP));
	ktpool_lane_unlock(lane, flags);

	if (ordered_up_to)
		ktpool_promote_up_to(lane, ordered_up_to);
	if (hasten && ((frozen && wait->urgent) || ktpool_frame_of(pool, BIT(KTPOOL_DROP))))
		ktpool_hasten_drop(pool, task);
	return outlook;
}

static void ktpool_count_waiter(struct ktpool *pool, int change)
{
	raw_spin_lock_irq(&pool->lock);
	pool->crew->waiting += change;
	ktpool_restart_rounds(pool->crew, 0);
	raw_spin_unlock_irq(&pool->lock);
}

/*
 * Is it up to this worker to give up a task that can never start? Its survey began
 * in @round and gave @outlook.
 *
 * A round is complete once every worker has found itself stuck in it. They look at
 * different moments, so one round proves nothing. Two in a row do: between them,
 * all were stuck at once. A batch needs no proof, since it loses nothing by making
 * a call itself; for that reason it does not count as stuck while it could.
 */
static bool ktpool_is_deadlocked(struct ktpool_wait *wait, enum ktpool_outlook outlook,
				 unsigned long round)
{
	bool victim = outlook == KTPOOL_UNSTARTED && !ktpool_can_grow(wait->own, !wait->for_batch);
	bool stuck = outlook != KTPOOL_FREE && wait->deadline == KTIME_MAX;
	struct ktpool_crew *crew = wait->own->crew;
	bool deadlocked = false;

	raw_spin_lock_irq(&wait->own->lock);
	if (wait->for_batch && outlook == KTPOOL_UNSTARTED) {
		deadlocked = victim && crew->waiting >= crew->live;
	} else if (!stuck) {
		if (wait->round)
			ktpool_restart_rounds(crew, 0);
		wait->round = 0;
	} else if (round == crew->round && victim && crew->rounds_stuck >= 2) {
		ktpool_restart_rounds(crew, 0);
		deadlocked = true;
	} else if (round == crew->round) {
		crew->stuck += wait->round != round;
		wait->round = round;
		if (crew->stuck >= crew->live)
			ktpool_restart_rounds(crew, min(crew->rounds_stuck + 1, 3U));
	}
	raw_spin_unlock_irq(&wait->own->lock);
	return deadlocked;
}

/* Is the pool growing for this wait, or in the middle of proving a deadlock? */
static bool ktpool_is_in_flux(struct ktpool_wait *wait, enum ktpool_outlook outlook,
			      unsigned long round)
{
	struct ktpool_crew *crew = wait->own->crew;
	bool proving;

	if (outlook == KTPOOL_UNSTARTED && !wait->held && ktpool_can_grow(wait->own, false))
		return true;
	raw_spin_lock_irq(&wait->own->lock);
	proving = crew->waiting >= crew->live && crew->rounds_stuck <= 2;
	raw_spin_unlock_irq(&wait->own->lock);
	return outlook && proving && round != wait->surveyed_in;
}

/* Survey, and lengthen @interval. Returns 0, or an error that ends the wait. */
static int ktpool_survey(struct ktpool_wait *wait, s64 *interval)
{
	struct ktpool_crew *crew = wait->own ? wait->own->crew : NULL;
	unsigned long round = crew ? READ_ONCE(crew->round) : 0;
	struct ktpool_worker *worker = ktpool_this_worker();
	ktime_t began = ktime_get();
	int outlook;

	wait->urgent = ktpool_suspend_waits_for_me();
	wait->held = false;
	outlook = wait->survey(wait);
	if (outlook < 0)
		return outlook;
	if (worker)
		WRITE_ONCE(worker->run.held, wait->held);
	if (crew && ktpool_is_deadlocked(wait, outlook, round))
		return -EDEADLK;

	if (!*interval || (crew && ktpool_is_in_flux(wait, outlook, round)))
		*interval = outlook || wait->urgent ? KTPOOL_SURVEY_MIN_NS : KTPOOL_SURVEY_CALM_NS;
	else
		*interval = min_t(s64, 2 * *interval, KTPOOL_SURVEY_MAX_NS);
	/* A survey of a great many futures is to take no more than a ninth of the time. */
	*interval = max_t(s64, *interval, 8 * (ktime_get() - began));
	wait->surveyed_in = round;
	return 0;
}

/* When to wake at the latest. */
static ktime_t ktpool_next_look(struct ktpool_wait *wait, s64 interval)
{
	if (!interval && current->flags & (PF_KTHREAD | PF_NOFREEZE))
		return wait->deadline;
	return min(wait->deadline, ktime_get() + (interval ?: KTPOOL_SURVEY_FREEZER_NS));
}

static int ktpool_wait_loop(struct ktpool_wait *wait, bool in_client_code)
{
	s64 interval = 0;

	for (;;) {
		unsigned int state = wait->state;
		bool surveys = in_client_code || freezing(current) || ktpool_suspend_waits_for_me();
		int ret = surveys ? ktpool_survey(wait, &interval) : 0;
		ktime_t until = ktpool_next_look(wait, surveys ? interval : 0);

		/* Only then: frozen in place, it may hold a lock that the suspend would take. */
		if (surveys && wait->held && !wait->urgent && freezing(current))
			state |= TASK_FREEZABLE_UNSAFE;
		if (wait->for_batch && ktpool_should_stop())
			ret = -EINTR;
		if (wait->prepare(wait, state))
			return 0;
		if (ret)
			return ret;
		if (signal_pending_state(state, current))
			return -EINTR;
		if (wait->deadline != KTIME_MAX && ktime_get() >= wait->deadline)
			return -ETIMEDOUT;
		schedule_hrtimeout(until == KTIME_MAX ? NULL : &until, HRTIMER_MODE_ABS);
	}
}

/*
 * Returns 0 once wait->prepare() says so; -ETIMEDOUT; -EINTR for a signal that ends
 * wait->state, or in a batch for a stop request; -EDEADLK if the caller is to give
 * up a task that it found KTPOOL_UNSTARTED; or an error of wait->survey().
 */
int ktpool_wait(struct ktpool_wait *wait)
{
	struct ktpool_worker *worker = ktpool_this_worker();
	int ret;

	might_sleep();
	if (!worker || READ_ONCE(worker->phase) == KTPOOL_WORKER_LIVE)
		wait->own = ktpool_current();
	/* The only signal that a worker gets is a stop request. */
	if (worker && wait->for_batch)
		wait->state = TASK_INTERRUPTIBLE;
	wait->round = 0;
	if (wait->own)
		ktpool_count_waiter(wait->own, 1);
	ret = ktpool_wait_loop(wait, worker || ktpool_frame_of(NULL, ~0U));
	__set_current_state(TASK_RUNNING);
	if (wait->own)
		ktpool_count_waiter(wait->own, -1);
	if (worker)
		WRITE_ONCE(worker->run.held, false);
	return ret;
}
