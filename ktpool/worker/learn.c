// SPDX-License-Identifier: GPL-2.0
/*
 * What placement goes by: what workers are doing, how long tasks compute, what a
 * far wake-up costs, and whether submitters keep their CPU. All of it is hints.
 */

#include <linux/sched/stat.h>

#include "worker/worker.h"

/* An estimate moves by this part of its error... */
#define KTPOOL_LEARNING_RATE	4
/* ...and no sample counts as more than this many times it, since any can meet an interrupt. */
#define KTPOOL_OUTLIER		4

/* Submitters in a row that must have kept the CPU. Each mistake doubles that, so often. */
#define KTPOOL_STAYS_NEEDED	2U
#define KTPOOL_MAX_DOUBT	7

/* Submitters read the estimates, so leave one alone while it is about right. */
static void ktpool_estimate(unsigned int *estimate, u64 sample)
{
	s64 old = READ_ONCE(*estimate), error;

	sample = min_t(u64, sample, NSEC_PER_SEC);
	if (!old) {
		WRITE_ONCE(*estimate, sample);
		return;
	}
	error = min_t(s64, sample, KTPOOL_OUTLIER * old) - old;
	if (abs(error) > old / 4)
		WRITE_ONCE(*estimate, old + div_s64(error, KTPOOL_LEARNING_RATE));
}

/* The worker's run has ended. It counts up to where it first left the CPU. */
void ktpool_learn_from_run(struct ktpool_worker *worker)
{
	struct ktpool_lane *lane = worker->lane;
	struct ktpool_run *run = &worker->run;

	if (!(run->state & KTPOOL_TASK_TIMING))
		return;
	ktpool_estimate(&lane->task_ns, worker->left_cpu_at ?
			ktpool_elapsed(run->started, worker->left_cpu_at) : run->took);
	if (READ_ONCE(lane->sleepy) && !worker->blocked)
		WRITE_ONCE(lane->sleepy, false);
}

/* Is a task from this CPU better off on another, because its submitter goes on computing? */
bool ktpool_submitter_stays(struct ktpool_site *site)
{
	return READ_ONCE(site->stays) >= KTPOOL_STAYS_NEEDED << READ_ONCE(site->doubt);
}

/*
 * On its caller's CPU a worker has only a suspicion: it had to wait, or it took the
 * CPU from a caller that may have been about to sleep. From an idle CPU, it sees.
 */
static void ktpool_learn_habit(struct ktpool_worker *worker, bool on_idle_cpu, u64 waited)
{
	struct ktpool_site *site = per_cpu_ptr(worker->pool->crew->sites, worker->caller_cpu);
	unsigned int stays = READ_ONCE(site->stays), doubt = READ_ONCE(site->doubt);
	bool running = task_is_running(worker->caller);

	if (worker->called_here) {
		running |= waited > 2 * (u64)READ_ONCE(worker->lane->wake_ns);
		stays = running ? min(stays + 1, KTPOOL_STAYS_NEEDED << KTPOOL_MAX_DOUBT) : 0;
	} else if (on_idle_cpu && running) {
		doubt -= !!doubt;
	} else {
		stays = 0;
		doubt += doubt < KTPOOL_MAX_DOUBT;
	}
	if (stays != READ_ONCE(site->stays) || doubt != READ_ONCE(site->doubt)) {
		WRITE_ONCE(site->stays, stays);
		WRITE_ONCE(site->doubt, doubt);
	}
}

/* The worker has woken from a call that was timed. */
void ktpool_learn_from_call(struct ktpool_worker *worker)
{
	bool on_idle_cpu = raw_smp_processor_id() != worker->caller_cpu && single_task_running();
	u64 waited = ktpool_elapsed(worker->called_at, ktpool_clock());

	worker->called_at = 0;
	/* An estimate so high that it stopped all far wake-ups could never be corrected. */
	if (on_idle_cpu && !worker->called_here)
		ktpool_estimate(&worker->lane->wake_ns, min_t(u64, waited, TICK_NSEC / 16));
	if (worker->caller) {
		ktpool_learn_habit(worker, on_idle_cpu, waited);
		put_task_struct(worker->caller);
		worker->caller = NULL;
	}
}

/* The calling worker is the one that this CPU has now. */
void ktpool_worker_seen_here(struct ktpool_worker *worker)
{
	int cpu = raw_smp_processor_id();
	struct ktpool_site *site = per_cpu_ptr(worker->pool->crew->sites, cpu);
	struct ktpool_worker **near = &site->near[worker->lane->cpu != KTPOOL_ANY_CPU];

	WRITE_ONCE(worker->cpu, cpu);
	if (READ_ONCE(*near) != worker)
		WRITE_ONCE(*near, worker);
}

/* The time for which @thread has been runnable but not running. */
static u64 ktpool_run_delay(struct task_struct *thread)
{
#ifdef CONFIG_SCHED_INFO
	return data_race(thread->sched_info.run_delay);
#else
	return 0;
#endif
}

void ktpool_add_usage(struct ktpool_usage *usage, struct ktpool_worker *worker)
{
	struct task_struct *thread = worker->run.thread;

	usage->cpu += data_race(thread->se.sum_exec_runtime);
	usage->runnable += ktpool_run_delay(thread);
	usage->blocked += READ_ONCE(worker->blocked_ns);
	if (READ_ONCE(worker->presence) == KTPOOL_BLOCKED && !task_is_running(thread))
		usage->blocked += ktpool_elapsed(READ_ONCE(worker->blocked_since), ktpool_clock());
}

#ifdef CONFIG_PREEMPT_NOTIFIERS
/* This runs under the run queue's lock. */
static void ktpool_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct ktpool_worker *worker = container_of(notifier, struct ktpool_worker, notifier);
	struct ktpool_lane *lane;

	if (READ_ONCE(worker->duty) != KTPOOL_WORKER_BUSY)
		return;
	if (worker->run.state & KTPOOL_TASK_TIMING && !worker->left_cpu_at)
		worker->left_cpu_at = ktpool_clock();
	if (task_is_running(current)) {
		WRITE_ONCE(worker->presence, KTPOOL_PREEMPTED);
		return;
	}

	lane = worker->lane;
	worker->blocked = true;
	worker->delay_before = ktpool_run_delay(current);
	WRITE_ONCE(worker->blocked_since, ktpool_clock());
	WRITE_ONCE(worker->presence, KTPOOL_BLOCKED);
	if (!READ_ONCE(lane->sleepy))
		WRITE_ONCE(lane->sleepy, true);
	/* A submit that this misses, and that missed the block, is left to the backstop. */
	atomic_dec_return(&lane->runnable);
	if (ktpool_backlog(lane) && !atomic_read(&lane->called) && !READ_ONCE(lane->need))
		irq_work_queue(&lane->blocked);
}

static void ktpool_sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct ktpool_worker *worker = container_of(notifier, struct ktpool_worker, notifier);
	enum ktpool_presence presence = worker->presence;
	u64 away;

	if (presence == KTPOOL_ON_CPU)
		return;
	WRITE_ONCE(worker->presence, KTPOOL_ON_CPU);
	if (presence == KTPOOL_PREEMPTED) {
		ktpool_worker_seen_here(worker);
		return;
	}
	/* It may be about to block again, so it does not displace the worker that is relied on. */
	WRITE_ONCE(worker->cpu, cpu);
	atomic_inc(&worker->lane->runnable);
	away = ktpool_elapsed(worker->blocked_since, ktpool_clock());
	WRITE_ONCE(worker->blocked_ns, worker->blocked_ns +
		   ktpool_elapsed(ktpool_run_delay(current) - worker->delay_before, away));
}

static struct preempt_ops ktpool_preempt_ops = {
	.sched_in = ktpool_sched_in,
	.sched_out = ktpool_sched_out,
};

/* Have the scheduler tell what it does with the calling worker, or cease to. */
void ktpool_follow_scheduler(struct ktpool_worker *worker, bool follow)
{
	preempt_disable();
	if (follow) {
		preempt_notifier_init(&worker->notifier, &ktpool_preempt_ops);
		preempt_notifier_register(&worker->notifier);
	} else {
		preempt_notifier_unregister(&worker->notifier);
	}
	preempt_enable();
}

int ktpool_learning_init(void)
{
	preempt_notifier_inc();
	return 0;
}

void ktpool_learning_exit(void)
{
	preempt_notifier_dec();
}
#else
void ktpool_follow_scheduler(struct ktpool_worker *worker, bool follow) { }
int ktpool_learning_init(void) { return 0; }
void ktpool_learning_exit(void) { }
#endif
