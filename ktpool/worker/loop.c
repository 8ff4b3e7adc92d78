// SPDX-License-Identifier: GPL-2.0
/* A worker's loop: end a run, start the next, and call it. */

#include <linux/sched/debug.h>

#include "lane/run.h"
#include "worker/worker.h"

static noinline void ktpool_report_leak(struct ktpool_worker *worker, int locks)
{
	WARN(1, "ktpool: %s: %ps returned with %d locks held, preempt count %#x, RCU depth %d, irqs %s\n",
	     worker->pool->name, worker->run.function, locks, preempt_count(),
	     rcu_preempt_depth(), irqs_disabled() ? "off" : "on");
	debug_show_held_locks(current);

	/* Undo what can be undone, so that the worker is fit for its next task. */
	if (irqs_disabled())
		local_irq_enable();
	/* On PREEMPT_RT this ends an RCU section of its own, so it comes before the others. */
	if (softirq_count())
		__local_bh_enable_ip(_THIS_IP_, softirq_count());
	/*
	 * Without preemptible RCU, only lockdep can tell a reader from any other
	 * preempt count. Once off it always says "held", so check that afterwards.
	 */
	while (rcu_preempt_depth() > 0 ||
	       (IS_ENABLED(CONFIG_PROVE_RCU) && rcu_read_lock_held() && debug_locks)) {
		__acquire(RCU);
		rcu_read_unlock();
	}
	while (preempt_count() & PREEMPT_MASK)
		preempt_enable();
}

static __always_inline void ktpool_call_task(struct ktpool_worker *worker)
{
	struct ktpool_run *run = &worker->run;
	struct ktpool *pool = worker->pool;
	int locks = lockdep_depth(current);

	if (unlikely(worker->wanted_cpu != READ_ONCE(worker->bound_cpu)))
		ktpool_bind(worker, worker->wanted_cpu);
	if (unlikely(ktpool_ticked_since(worker->mask_checked)))
		ktpool_check_mask(worker);

	ktpool_run_enter(run, pool);
	ktpool_call_hook(pool, &pool->ops.before_task);
	trace_ktpool_start(pool->name, run->task, run->function);
	worker->function(run->task);
	trace_ktpool_end(pool->name, run->task, run->function);
	if (likely(run->holds_slot))
		ktpool_call_hook(pool, &pool->ops.after_task);
	ktpool_run_leave(run, pool);

	locks = lockdep_depth(current) - locks;
	if (unlikely(locks > 0 || preempt_count() || rcu_preempt_depth() || irqs_disabled()))
		ktpool_report_leak(worker, locks);
	/* Without preemption, cond_resched() also reports the quiescent states of RCU. */
	if (need_resched() || ktpool_ticked_since(run->since))
		cond_resched();
}

/* Start the next task of a lane that has a backlog. False if that one could not. */
static __always_inline bool ktpool_start_next(struct ktpool_worker *worker,
					      struct ktpool_lane *lane, bool has_tail)
{
	struct ktpool_task *task = ktpool_lane_take(lane, has_tail);
	u64 state;

	if (unlikely(!task))
		return false;
	state = ktpool_task_state(task);
	worker->function = task->run;
	worker->wanted_cpu = unlikely(state & KTPOOL_TASK_BOUND) ? task->cpu : KTPOOL_ANY_CPU;
	worker->left_cpu_at = 0;
	worker->blocked = false;
	ktpool_run_begin(&worker->run, lane, task, state, ktpool_task_function(task), true);
	return true;
}

/*
 * The usual step, from one plain run to the next in a running pool. It changes
 * nothing that decides whom to wake, so the head's lock is enough, unless the
 * next task is still in the inbox. Returns false to have ktpool_step() go on.
 */
static __always_inline bool ktpool_step_quickly(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool_run *run = &worker->run;
	struct ktpool *pool = worker->pool;
	bool collects, started = false;
	unsigned long flags;

	if (run->state & KTPOOL_TASK_TIMING || !run->holds_slot ||
	    READ_ONCE(pool->crew->nr_starved))
		return false;
	collects = !READ_ONCE(lane->queue.count);
	if (collects) {
		if (!READ_ONCE(lane->arrivals))
			return false;
		flags = ktpool_lane_lock(lane);
		raw_spin_unlock(&lane->tail_lock);
	} else {
		raw_spin_lock_irqsave(&lane->head_lock, flags);
	}
	if (likely(lane->queue.count && !lane->parked && !run->next && !run->stop &&
		   !READ_ONCE(pool->frozen) &&
		   ktpool_ctl(pool) <= READ_ONCE(pool->tuning.max_size))) {
		ktpool_run_finish(run);
		started = ktpool_start_next(worker, lane, false);
	}
	raw_spin_unlock_irqrestore(&lane->head_lock, flags);
	return started;
}

/* What a worker that has been called sees to before it looks at the lane. */
static void ktpool_arrive(struct ktpool_worker *worker)
{
	ktpool_worker_seen_here(worker);
	if (worker->called_at)
		ktpool_learn_from_call(worker);
	/* Before it takes a task, so that a CPU that is hogged holds up one worker and no more. */
	if (unlikely(worker->lane->cpu != READ_ONCE(worker->bound_cpu)))
		ktpool_bind(worker, worker->lane->cpu);
	worker->polled = false;
}

/* Only the manager frees a worker from a hogged CPU, and a real-time pool cannot wait for that. */
static void ktpool_unbind_realtime(struct ktpool_worker *worker)
{
	if (ktpool_is_realtime(worker->pool) && !ktpool_backlog(worker->lane))
		ktpool_bind(worker, KTPOOL_ANY_CPU);
}

/* Any step from the end of a run, if there is one, to the next start. False if it retired. */
static noinline bool ktpool_step(struct ktpool_worker *worker)
{
	struct ktpool_run *run = &worker->run;

	for (;;) {
		struct ktpool_lane *lane = worker->lane;
		bool ended = run->lane;
		unsigned long flags;

		if (worker->duty == KTPOOL_WORKER_CALLED)
			ktpool_arrive(worker);
		else if (unlikely(READ_ONCE(worker->bound_cpu) != KTPOOL_ANY_CPU))
			ktpool_unbind_realtime(worker);
		flags = ktpool_lane_lock(lane);
		if (ended) {
			ktpool_run_end(run);
			ktpool_learn_from_run(worker);
			worker->polled = false;
		}

		if (unlikely(run->stop)) {
			ktpool_set_duty(worker, KTPOOL_WORKER_SEARCHING);
			ktpool_lane_unlock(lane, flags);
			ktpool_forget_stop(worker);
		} else if (unlikely(ktpool_retire_surplus(worker->pool))) {
			ktpool_set_duty(worker, KTPOOL_WORKER_IDLE);
			ktpool_dispatch_and_unlock(lane, flags);
			return false;
		} else if (ended && unlikely(ktpool_turn_to_starved(worker))) {
			ktpool_dispatch_and_unlock(lane, flags);
		} else if (!ktpool_backlog(lane)) {
			if (!ktpool_idle(worker, flags))
				return false;
		} else if (!ktpool_start_next(worker, lane, true)) {
			ktpool_set_duty(worker, KTPOOL_WORKER_SEARCHING);
			ktpool_lane_unlock(lane, flags);
		} else {
			ktpool_set_duty(worker, KTPOOL_WORKER_BUSY);
			ktpool_dispatch_and_unlock(lane, flags);
			return true;
		}
	}
}

/* Returns when the worker has retired. */
void ktpool_work(struct ktpool_worker *worker)
{
	while (ktpool_step(worker)) {
		do
			ktpool_call_task(worker);
		while (ktpool_step_quickly(worker));
	}
}

/*
 * The calling task has done its work, and is about to say so without sleeping.
 * Its worker counts as free from here, so that whoever reacts by submitting is
 * neither rejected nor made to wake another.
 */
void ktpool_worker_free_early(struct ktpool *pool, struct ktpool_task *task)
{
	struct ktpool_worker *worker;
	unsigned long flags;

	/* With a backlog and no bound, being free a moment sooner changes nothing. */
	if (!pool->slots && !READ_ONCE(pool->ops.after_task) &&
	    ktpool_backlog(ktpool_local_lane(pool)))
		return;

	worker = ktpool_this_worker();
	/* Only a proxy that still holds its slot is sure to be the one task at its address. */
	if (!worker || !worker->run.holds_slot || worker->run.task != task ||
	    !(worker->run.state & KTPOOL_TASK_PROXY))
		return;
	ktpool_call_hook(pool, &pool->ops.after_task);

	flags = ktpool_lane_lock(worker->lane);
	ktpool_run_free_slot(&worker->run);
	ktpool_set_duty(worker, KTPOOL_WORKER_SEARCHING);
	ktpool_lane_unlock(worker->lane, flags);
}

/* Run the next task of @lane in @frame. Returns whether there was a backlog. */
static bool ktpool_stand_in_once(struct ktpool_frame *frame, struct ktpool_lane *lane, int *cpu)
{
	unsigned long flags = ktpool_lane_lock(lane);
	bool backlog = ktpool_backlog(lane);
	struct ktpool_task *task = backlog ? ktpool_queue_first(&lane->queue) : NULL;

	if (task && ktpool_task_state(task) & KTPOOL_TASK_BOUND && task->cpu != *cpu) {
		*cpu = task->cpu;
		ktpool_lane_unlock(lane, flags);
		set_cpus_allowed_ptr(current, cpumask_of(*cpu));
	} else if (task && ktpool_lane_take(lane, true)) {
		ktpool_frame_call(frame, lane, task, flags);
	} else {
		ktpool_dispatch_and_unlock(lane, flags);
	}
	cond_resched();
	return backlog;
}

/* For the destroyer of a pool that can get no thread: be the worker that has none. */
void ktpool_stand_in(struct ktpool *pool)
{
	struct ktpool_frame spare, *frame;
	int cpu = KTPOOL_ANY_CPU;
	struct ktpool_lane *lane;

	if (!ktpool_count_workers(pool, -1, 1, 0))
		return;
	frame = ktpool_frame_enter(pool, KTPOOL_STAND_IN, &spare);
	cpumask_copy(pool->crew->stand_in_cpus, &current->cpus_mask);
	ktpool_for_each_lane(lane, pool)
		while (ktpool_stand_in_once(frame, lane, &cpu))
			;
	if (cpu != KTPOOL_ANY_CPU)
		set_cpus_allowed_ptr(current, pool->crew->stand_in_cpus);
	ktpool_frame_leave(frame);
	ktpool_count_workers(pool, 0, -1, -1);
	ktpool_dispatch_all(pool);
}
