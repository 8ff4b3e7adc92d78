// SPDX-License-Identifier: GPL-2.0
/*
 * Whom to wake, and where. This is the one rule, for every order and every pool.
 *
 * Waking a thread on another CPU costs far more than a short task, and the same
 * again to wake whoever waits for that task. So, for a lane with a backlog:
 *
 * 1. If a worker is about to look at the queue, wake nobody.
 * 2. This CPU needs one worker that it can rely on: one that it has called, or that
 *    is computing here, even if preempted. If it has none, call one. Wake that on
 *    this CPU, unless submitters here have been keeping the CPU for themselves.
 * 3. If the backlog would take longer than a few far wake-ups, and a CPU has no
 *    runnable worker of this pool, call a helper and steer it there.
 * 4. A worker that blocks stops counting at once, and the rule is applied again.
 *
 * All that is guesswork, and none of it is needed for progress. That comes from
 * the backstop, which runs once a tick while there is a backlog: if no task has
 * started since, the lane gets another worker. A real-time pool does not guess, and
 * calls a worker whenever none is on its way. Where the kernel does not tell when a
 * worker blocks, none that is inside a task is relied on.
 */

#include <linux/sched/rt.h>

#include "compat.h"
#include "worker/worker.h"

/* A helper is called for a backlog of this many far wake-ups for each worker. */
#define KTPOOL_WAKE_UPS_WORTH	3
/* The most runnable workers that a lane takes beside other threads. */
#define KTPOOL_MAX_CROWD	32
/* A lane that goes idle more often in a tick leaves its backstop to expire unused. */
#define KTPOOL_FEW_RESTS	4
/* Waits in one tick that make a poller worth calling. */
#define KTPOOL_MANY_WAITS	8
/* Until it has been measured: an interrupt and the exit from a shallow idle state. */
#define KTPOOL_FIRST_WAKE_NS	(10 * NSEC_PER_USEC)

enum ktpool_call_flags {
	KTPOOL_CALL_HERE	= BIT(0),	/* wake it on this CPU */
	KTPOOL_CALL_HELPER	= BIT(1),	/* beside the one that this CPU relies on */
	KTPOOL_CALL_LESSON	= BIT(2),	/* see whether the calling thread keeps its CPU */
	KTPOOL_CALL_IF_IDLE	= BIT(3),	/* do without, if no worker is idle */
	KTPOOL_CALL_OVERDUE	= BIT(4),	/* those on their way may be stuck */
};

/* The CPU on whose behalf the rule is applied. */
static int ktpool_site_cpu(struct ktpool_lane *lane)
{
	return ktpool_is_bound(lane) ? lane->cpu : smp_processor_id();
}

static struct ktpool_site *ktpool_site(struct ktpool *pool, int cpu)
{
	return per_cpu_ptr(pool->crew->sites, cpu);
}

static bool ktpool_is_runnable_on(struct ktpool_worker *worker, int cpu)
{
	return worker && READ_ONCE(worker->cpu) == cpu &&
	       READ_ONCE(worker->duty) != KTPOOL_WORKER_IDLE &&
	       READ_ONCE(worker->presence) != KTPOOL_BLOCKED;
}

/* A CPU besides @cpu for one more worker of @lane, or -1. */
static int ktpool_spare_cpu(struct ktpool_lane *lane, int cpu)
{
	unsigned int runnable = atomic_read(&lane->runnable), probes = 0;
	struct ktpool_crew *crew = lane->pool->crew;
	int other;

	if (runnable >= READ_ONCE(crew->nr_cpus))
		return -1;
	for_each_cpu_wrap(other, crew->online_cpus, (cpu + runnable) % nr_cpu_ids) {
		struct ktpool_site *site = ktpool_site(lane->pool, other);

		if (other != cpu && !ktpool_is_runnable_on(READ_ONCE(site->near[0]), other))
			return other;
		if (++probes == KTPOOL_CPUS_PROBED)
			break;
	}
	return -1;
}

/*
 * The scheduler looks for an idle CPU where a thread last ran, and on a machine that is
 * more than half busy nowhere else. So, as the workqueue does, give it another to start from.
 */
static void ktpool_steer_away(struct ktpool_worker *worker, struct ktpool_lane *lane, int cpu)
{
#ifdef CONFIG_SMP
	struct task_struct *thread = worker->run.thread;
	int other = READ_ONCE(thread->wake_cpu) == cpu ? ktpool_spare_cpu(lane, cpu) : -1;

	if (other >= 0)
		WRITE_ONCE(thread->wake_cpu, other);
#endif
}

/* Call a worker to a lane whose tail is locked: an idle one, or else the next to be free or new. */
static void ktpool_call(struct ktpool_lane *lane, enum ktpool_call_flags flags)
{
	bool is_short = !(flags & KTPOOL_CALL_IF_IDLE) && ktpool_is_short(lane);
	bool away = !(flags & KTPOOL_CALL_HERE || ktpool_is_bound(lane) ||
		      ktpool_is_realtime(lane->pool));
	int cpu = ktpool_site_cpu(lane);
	struct ktpool_site *site = ktpool_site(lane->pool, cpu);
	struct ktpool_worker *worker;

	worker = ktpool_find_idle(lane, cpu, away, is_short || flags & KTPOOL_CALL_OVERDUE);
	if (!worker) {
		if (is_short)
			ktpool_grow(lane->pool, false);
		return;
	}
	if (unlikely(READ_ONCE(worker->bound_cpu) != lane->cpu)) {
		lane->called_bound |= READ_ONCE(worker->bound_cpu) != KTPOOL_ANY_CPU;
		/* Or lanes would hand one worker to and fro, and each time bind it anew. */
		if (worker->home->cpu != lane->cpu)
			ktpool_add_spare_worker(lane->pool);
	}

	if (away)
		ktpool_steer_away(worker, lane, cpu);
	ktpool_lend(worker, lane);
	WRITE_ONCE(worker->cpu, flags & KTPOOL_CALL_HELPER ? -1 : cpu);
	worker->caller = flags & KTPOOL_CALL_LESSON ? get_task_struct(current) : NULL;
	worker->called_at = flags & (KTPOOL_CALL_LESSON | KTPOOL_CALL_HELPER) ? ktpool_clock() : 0;
	worker->called_here = flags & KTPOOL_CALL_HERE;
	if (flags & KTPOOL_CALL_HELPER)
		WRITE_ONCE(site->helper, worker);
	else
		WRITE_ONCE(site->near[ktpool_is_bound(lane)], worker);
	ktpool_set_duty(worker, KTPOOL_WORKER_CALLED);
	ktpool_wake(worker, flags & KTPOOL_CALL_HERE ? KTPOOL_WAKE_HERE : 0);
}

/* Will @worker, which @cpu has called or last had, come to @lane's next task by itself? */
static __always_inline bool ktpool_is_reliable(struct ktpool_worker *worker,
					       struct ktpool_lane *lane, int cpu)
{
	bool here;

	if (!worker || READ_ONCE(worker->lane) != lane)
		return false;
	here = READ_ONCE(worker->cpu) == cpu || ktpool_is_bound(lane);
	switch (READ_ONCE(worker->duty)) {
	case KTPOOL_WORKER_CALLED:
		return here;
	case KTPOOL_WORKER_BUSY:
		if (!IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) || READ_ONCE(lane->sleepy))
			return false;
		if (here)
			return READ_ONCE(worker->presence) != KTPOOL_BLOCKED;
		return READ_ONCE(worker->presence) == KTPOOL_ON_CPU &&
		       READ_ONCE(worker->caller_cpu) == cpu;
	default:
		return false;
	}
}

/* On a busy CPU, a helper may have to wait for about a tick. */
static bool ktpool_is_worth_a_helper(struct ktpool_lane *lane, struct ktpool_site *site,
				     unsigned int backlog)
{
	u64 work = (u64)backlog * READ_ONCE(lane->task_ns);

	if (work <= (u64)KTPOOL_WAKE_UPS_WORTH * READ_ONCE(lane->wake_ns) *
		    max(atomic_read(&lane->runnable), 1))
		return false;
	return work > TICK_NSEC || !ktpool_others_are_busy(lane->pool, site);
}

/*
 * Do other threads take the CPUs from long tasks? The scheduler shares by thread, so
 * then one worker for each CPU gets only a part of what a thread for each task would.
 */
static bool ktpool_is_crowded_out(struct ktpool_lane *lane)
{
	return READ_ONCE(lane->crowded) && atomic_read(&lane->runnable) < KTPOOL_MAX_CROWD &&
	       READ_ONCE(lane->task_ns) > KTPOOL_WAKE_UPS_WORTH * READ_ONCE(lane->wake_ns);
}

/* Rule 2: how to call the worker that this CPU is to rely on. */
static enum ktpool_call_flags ktpool_how_to_call(struct ktpool_lane *lane, struct ktpool_site *site,
						 bool for_submit)
{
	if (ktpool_is_bound(lane))
		return lane->cpu == smp_processor_id() ? KTPOOL_CALL_HERE : 0;
	if (rt_task(current))
		return 0;
	/* An interrupt has no habits, but a long task should not displace what it interrupted. */
	if (!in_task())
		return is_idle_task(current) || !ktpool_is_worth_a_helper(lane, site, 1) ?
		       KTPOOL_CALL_HERE : 0;
	if (!for_submit)
		return KTPOOL_CALL_HERE;
	if (ktpool_submitter_stays(lane->pool, site))
		return KTPOOL_CALL_LESSON;
	return KTPOOL_CALL_HERE | (lane->stamped < KTPOOL_TIMING_BURST ? KTPOOL_CALL_LESSON : 0);
}

/* Rules 2 and 3. A submit knows only of the @backlog in the inbox; a worker has seen the rest. */
static __always_inline void ktpool_apply_rule(struct ktpool_lane *lane, unsigned int backlog,
					      bool for_submit)
{
	int cpu = ktpool_site_cpu(lane);
	struct ktpool_site *site = ktpool_site(lane->pool, cpu);
	struct ktpool_worker *near = READ_ONCE(site->near[ktpool_is_bound(lane)]);
	bool has_near;

	if (unlikely(ktpool_is_realtime(lane->pool))) {
		if (!atomic_read(&lane->called))
			ktpool_call(lane, 0);
		return;
	}
	has_near = ktpool_is_reliable(near, lane, cpu);
	if (!has_near && !ktpool_is_reliable(READ_ONCE(site->helper), lane, cpu)) {
		ktpool_call(lane, ktpool_how_to_call(lane, site, for_submit));
		return;
	}

	/* A new task is the reliable worker's, and one helper at a time is on its way. */
	if (!ktpool_is_worth_a_helper(lane, site, backlog - for_submit) || ktpool_is_bound(lane) ||
	    atomic_read(&lane->called) >
	    (has_near && READ_ONCE(near->duty) == KTPOOL_WORKER_CALLED))
		return;
	if (!has_near && !ktpool_submitter_stays(lane->pool, site))
		ktpool_call(lane, ktpool_how_to_call(lane, site, for_submit));
	else if (ktpool_spare_cpu(lane, cpu) >= 0 || ktpool_is_crowded_out(lane))
		ktpool_call(lane, KTPOOL_CALL_HELPER);
}

/* The range lets it share the tick's interrupt. */
static void ktpool_set_backstop(struct ktpool_lane *lane)
{
	lane->ticking = true;
	lane->started_before = READ_ONCE(lane->started);
	hrtimer_start_range_ns(&lane->backstop, ktpool_clock() + TICK_NSEC * 3 / 4, TICK_NSEC / 4,
			       HRTIMER_MODE_ABS_HARD);
}

/* Is the caller @task itself, running in @lane? Then no other worker could start it. */
static bool ktpool_submits_itself(struct ktpool_lane *lane, struct ktpool_task *task)
{
	struct ktpool_site *site = this_cpu_ptr(lane->pool->crew->sites);
	struct ktpool_worker *worker = READ_ONCE(site->near[ktpool_is_bound(lane)]);

	return worker && READ_ONCE(worker->cpu) == smp_processor_id() &&
	       worker->run.thread == current && in_task() && worker->run.lane == lane &&
	       worker->run.task == task;
}

/* Apply the rule for a task that has just entered the inbox. It needs only the tail's lock. */
void ktpool_dispatch_arrival(struct ktpool_lane *lane, struct ktpool_task *task, bool is_new)
{
	lockdep_assert_held(&lane->tail_lock);

	lane->asked_on = smp_processor_id();
	if (unlikely(!lane->ticking))
		ktpool_set_backstop(lane);
	if (lane->searching || unlikely(READ_ONCE(lane->pool->frozen)) ||
	    (!is_new && ktpool_submits_itself(lane, task)))
		return;
	if (READ_ONCE(lane->need))
		ktpool_grow(lane->pool, false);
	else
		ktpool_apply_rule(lane, lane->arrivals, true);
	/* A lane that has no worker at all, and none to come, need not first stand still. */
	if (unlikely(READ_ONCE(lane->need) == KTPOOL_SHORT) && lane->arrivals == 1 &&
	    !atomic_read(&lane->runnable) && !READ_ONCE(lane->queue.count) &&
	    !ktpool_is_growing(lane->pool))
		ktpool_set_need(lane, KTPOOL_STARVED);
}

/* Apply the rule after any other change, under both locks. */
void ktpool_dispatch(struct ktpool_lane *lane)
{
	unsigned int backlog = ktpool_backlog(lane);
	enum ktpool_need need = READ_ONCE(lane->need);

	lockdep_assert_held(&lane->tail_lock);
	lockdep_assert_held(&lane->head_lock);

	if (!backlog) {
		if (need)
			ktpool_set_need(lane, KTPOOL_CONTENT);
		return;
	}
	if (!lane->ticking && need != KTPOOL_STARVED)
		ktpool_set_backstop(lane);
	if (!need && !lane->searching)
		ktpool_apply_rule(lane, backlog, false);
	else if (need && ktpool_is_short(lane))
		ktpool_grow(lane->pool, false);
}

/*
 * After a change to the limits or the freezer. Each lane's lock orders this against
 * its submitters: they see the change, or this sees their tasks.
 */
void ktpool_dispatch_all(struct ktpool *pool)
{
	struct ktpool_lane *lane;

	ktpool_for_each_lane(lane, pool)
		ktpool_dispatch_and_unlock(lane, ktpool_lane_lock(lane));
}

/* A worker waits for a task of @lane, so the pool may grow even if it is not eager. */
void ktpool_demand_worker(struct ktpool_lane *lane)
{
	if (!READ_ONCE(lane->need) && ktpool_is_short(lane))
		ktpool_call(lane, KTPOOL_CALL_HERE);
	if (READ_ONCE(lane->need) && ktpool_is_short(lane))
		ktpool_grow(lane->pool, true);
}

/* The submitter will compute beside its tasks, so none of them is to wait for its CPU. */
void ktpool_call_for_all(struct ktpool_lane *lane)
{
	unsigned long flags = ktpool_lane_lock(lane);
	unsigned int n = min(ktpool_backlog(lane), READ_ONCE(lane->pool->crew->nr_cpus) - 1);

	while (n-- && !READ_ONCE(lane->need))
		ktpool_call(lane, KTPOOL_CALL_HELPER);
	ktpool_lane_unlock(lane, flags);
}

/*
 * The caller is about to sleep for a task of @lane. If it keeps doing that for tasks
 * that are shorter than a poll, a worker that polls on another CPU spares both
 * sides their sleeps. The tries thin out, in case there is no CPU for it.
 */
void ktpool_call_poller(struct ktpool_lane *lane)
{
	struct ktpool_site *site = raw_cpu_ptr(lane->pool->crew->sites);
	unsigned int waits = READ_ONCE(site->waits);
	unsigned long flags;

	if (ktpool_ticked_since(READ_ONCE(site->tick)))
		waits = 0;
	WRITE_ONCE(site->tick, jiffies);
	WRITE_ONCE(site->waits, ++waits);
	if (waits < KTPOOL_MANY_WAITS || !is_power_of_2(waits) || ktpool_is_bound(lane) ||
	    ktpool_others_are_busy(lane->pool, site) ||
	    READ_ONCE(lane->task_ns) >= READ_ONCE(lane->pool->poll_ns))
		return;

	raw_spin_lock_irqsave(&lane->tail_lock, flags);
	WRITE_ONCE(lane->worker_poller.misses, 0);
	WRITE_ONCE(lane->waiter_poller.misses, 0);
	if (!lane->searching && ktpool_spare_cpu(lane, smp_processor_id()) >= 0)
		ktpool_call(lane, KTPOOL_CALL_HELPER | KTPOOL_CALL_IF_IDLE);
	raw_spin_unlock_irqrestore(&lane->tail_lock, flags);
}

/*
 * The scheduler may keep a thread that sleeps on its run queue. That makes the next wake-up
 * here cheap, but one elsewhere impossible, and it keeps a waiter on this CPU from polling.
 */
bool ktpool_should_leave_cpu(struct ktpool *pool)
{
	struct ktpool_site *site = raw_cpu_ptr(pool->crew->sites);

	return ktpool_submitter_stays(pool, site) ||
	       (READ_ONCE(site->waits) >= KTPOOL_MANY_WAITS &&
		!ktpool_ticked_since(READ_ONCE(site->tick)) && !ktpool_others_are_busy(pool, site));
}

/* No task has started for a tick. Calling more workers than CPUs would not help. */
static void ktpool_rescue(struct ktpool_lane *lane)
{
	unsigned int cpus = ktpool_is_bound(lane) ? 1 : READ_ONCE(lane->pool->crew->nr_cpus);

	if (lane->called_bound && atomic_read(&lane->called)) {
		set_bit(KTPOOL_UNBIND, &lane->pool->notices);
		ktpool_defer(&lane->pool->manager, 0);
	}
	lane->called_bound = false;

	if (!READ_ONCE(lane->need) && atomic_read(&lane->called) < cpus)
		ktpool_call(lane, KTPOOL_CALL_HELPER | KTPOOL_CALL_OVERDUE);
	if (READ_ONCE(lane->need))
		ktpool_set_need(lane, KTPOOL_STARVED);
}

/* It also starts the watch, so that a pool of short tasks has no timer but this. */
static enum hrtimer_restart ktpool_backstop(struct hrtimer *hrtimer)
{
	struct ktpool_lane *lane = container_of(hrtimer, struct ktpool_lane, backstop);
	unsigned long flags = ktpool_lane_lock(lane);

	lane->ticking = false;
	if (lane->open)
		ktpool_keep_watch(lane->pool);
	if (ktpool_backlog(lane) && lane->started == lane->started_before) {
		ktpool_rescue(lane);
		if (!READ_ONCE(lane->need))
			ktpool_set_backstop(lane);
	}
	ktpool_dispatch_and_unlock(lane, flags);
	return HRTIMER_NORESTART;
}

/* A worker is going idle. Do not let the backstop wake a CPU for a lane that is seldom used. */
void ktpool_spare_backstop(struct ktpool_lane *lane)
{
	if (lane->rests == KTPOOL_FEW_RESTS || lane->open)
		return;
	lane->rests++;
	if (lane->ticking && hrtimer_try_to_cancel(&lane->backstop) > 0)
		lane->ticking = false;
}

/* Rule 4. The scheduler's own locks are held where it tells, so this follows in an interrupt. */
static void ktpool_worker_blocked(struct irq_work *work)
{
	struct ktpool_lane *lane = container_of(work, struct ktpool_lane, blocked);

	ktpool_dispatch_and_unlock(lane, ktpool_lane_lock(lane));
}

void ktpool_placement_init(struct ktpool_lane *lane)
{
	raw_spin_lock_init(&lane->idle_lock);
	INIT_LIST_HEAD(&lane->idle);
	hrtimer_setup(&lane->backstop, ktpool_backstop, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	lane->blocked = IRQ_WORK_INIT_HARD(ktpool_worker_blocked);
	lane->wake_ns = KTPOOL_FIRST_WAKE_NS;
}

/* For a pool that has terminated. */
void ktpool_placement_stop(struct ktpool_lane *lane)
{
	irq_work_sync(&lane->blocked);
	hrtimer_cancel(&lane->backstop);
	ktpool_assert(!lane->searching && !atomic_read(&lane->called) &&
		      !atomic_read(&lane->runnable) && list_empty(&lane->idle));
	ktpool_assert(!lane->active && !lane->parked && !lane->queue.count);
}
