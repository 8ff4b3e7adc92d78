// SPDX-License-Identifier: GPL-2.0
/*
 * What placement goes by: what workers are doing, how long tasks compute, what a
 * far wake-up costs, and whether submitters keep their CPU. All of it is hints.
 */

#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/sched/stat.h>
#include <linux/tick.h>

#include "worker/worker.h"

/* An estimate moves by this part of its error... */
#define KTPOOL_LEARNING_RATE	4
/* ...and no sample counts as more than this many times it, since any can meet an interrupt. */
#define KTPOOL_OUTLIER		4

/* Far wake-ups' worth of time that must seem lost before one is tried. */
#define KTPOOL_STAYS_NEEDED	8U

/* A submitter that keeps its CPU for this many far wake-ups gains by one. */
#define KTPOOL_STAY_WAKE_UPS	3

/* The other CPUs count as busy after so many far wake-ups in a row have found them so... */
#define KTPOOL_MISSES_BELIEVED	2
/* ...and until their idle time adds up to this part of one CPU's time. */
#define KTPOOL_IDLE_PART	2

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

	/* Nothing else tells that it has moved, or that another worker has come and gone. */
	if (!IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS))
		ktpool_worker_seen_here(worker);
	if (!(run->state & KTPOOL_TASK_TIMING))
		return;
	ktpool_estimate(&lane->task_ns, worker->left_cpu_at ?
			ktpool_elapsed(run->started, worker->left_cpu_at) : run->took);
	if (READ_ONCE(lane->sleepy) && !worker->blocked)
		WRITE_ONCE(lane->sleepy, false);
}

/* The idle time of a few CPUs besides this one, in microseconds; or 0 if that is not kept. */
static u64 ktpool_idle_time_nearby(struct ktpool_crew *crew)
{
	int cpu, here = raw_smp_processor_id(), probes = 0;
	u64 sum = 0;

	for_each_cpu_wrap(cpu, crew->online_cpus, here) {
		u64 idle = cpu == here ? 0 : get_cpu_idle_time_us(cpu, NULL);

		if (idle == U64_MAX)
			return 0;
		sum += idle;
		if (++probes > KTPOOL_CPUS_PROBED)
			break;
	}
	return sum;
}

/*
 * Have far wake-ups from this CPU been finding no idle one? Then that is believed until
 * the others' idle time says otherwise, which is read once a tick and disturbs none.
 */
bool ktpool_others_are_busy(struct ktpool *pool, struct ktpool_site *site)
{
	unsigned long ticks = jiffies - READ_ONCE(site->idle_read_at);
	u64 before = READ_ONCE(site->idle_us), idle;

	if (likely(READ_ONCE(site->misses) < KTPOOL_MISSES_BELIEVED))
		return false;
	if (!ticks)
		return true;
	idle = ktpool_idle_time_nearby(pool->crew);
	WRITE_ONCE(site->idle_us, idle);
	WRITE_ONCE(site->idle_read_at, jiffies);
	if (idle &&
	    (!before || idle - before < (u64)ticks * jiffies_to_usecs(1) / KTPOOL_IDLE_PART))
		return true;
	WRITE_ONCE(site->misses, 0);
	return false;
}

/* Is a task from this CPU better off on another, because its submitter goes on computing? */
bool ktpool_submitter_stays(struct ktpool *pool, struct ktpool_site *site)
{
	return READ_ONCE(site->stays) >= KTPOOL_STAYS_NEEDED && !ktpool_others_are_busy(pool, site);
}

/*
 * On its caller's CPU a worker has only a suspicion: it had to wait, or it took the
 * CPU from a caller that may have been about to sleep. From an idle CPU, it sees.
 */
static void ktpool_learn_habit(struct ktpool_worker *worker, struct ktpool_site *site, u64 waited)
{
	unsigned int stays = READ_ONCE(site->stays);
	bool running = task_is_running(worker->caller);
	struct ktpool_lane *lane = worker->lane;

	if (worker->called_here) {
		/* What another CPU might have saved, in far wake-ups. */
		u64 lost = div_u64(running ? waited + READ_ONCE(lane->task_ns) : waited,
				   READ_ONCE(lane->wake_ns) ?: 1);

		stays = lost < KTPOOL_STAY_WAKE_UPS ? 0 : min_t(u64, stays + lost, U16_MAX);
	} else if (!running) {
		stays = 0;
	}
	if (stays != READ_ONCE(site->stays))
		WRITE_ONCE(site->stays, stays);
}

/* The worker has woken from a call that was timed. */
void ktpool_learn_from_call(struct ktpool_worker *worker)
{
	struct ktpool_site *site = per_cpu_ptr(worker->pool->crew->sites, worker->caller_cpu);
	bool on_idle_cpu = raw_smp_processor_id() != worker->caller_cpu && single_task_running();
	u64 waited = ktpool_elapsed(worker->called_at, ktpool_clock());

	worker->called_at = 0;
	if (!worker->called_here && !on_idle_cpu) {
		WRITE_ONCE(site->misses, min(READ_ONCE(site->misses) + 1, KTPOOL_MISSES_BELIEVED));
		WRITE_ONCE(site->idle_us, 0);
	} else if (!worker->called_here) {
		if (READ_ONCE(site->misses))
			WRITE_ONCE(site->misses, 0);
		/* An estimate so high that it stopped all far wake-ups could never be corrected. */
		ktpool_estimate(&worker->lane->wake_ns, min_t(u64, waited, TICK_NSEC / 16));
	}
	if (!worker->caller)
		return;
	if (worker->called_here || on_idle_cpu)
		ktpool_learn_habit(worker, site, waited);
	put_task_struct(worker->caller);
	worker->caller = NULL;
}

/* The calling worker is the one that this CPU has now. */
void ktpool_worker_seen_here(struct ktpool_worker *worker)
{
	int cpu = raw_smp_processor_id();
	struct ktpool_site *site = per_cpu_ptr(worker->pool->crew->sites, cpu);
	struct ktpool_worker **near = &site->near[ktpool_is_bound(worker->lane)];

	WRITE_ONCE(worker->cpu, cpu);
	if (READ_ONCE(*near) != worker)
		WRITE_ONCE(*near, worker);
}

/* The time for which @thread has been runnable but not running. */
static u64 ktpool_run_delay(struct task_struct *thread)
{
#ifdef CONFIG_SCHED_INFO
	/* The scheduler adds to it meanwhile. */
	return data_race(thread->sched_info.run_delay);
#else
	return 0;
#endif
}

void ktpool_add_usage(struct ktpool_usage *usage, struct ktpool_worker *worker)
{
	struct task_struct *thread = worker->run.thread;

	/* The scheduler adds to it meanwhile. */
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
		worker->preempted_at = jiffies;
		worker->yielded_to_peer = kthread_func(next) == kthread_func(current);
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
		if (ktpool_ticked_since(worker->preempted_at) && !worker->yielded_to_peer)
			WRITE_ONCE(worker->lane->crowded, true);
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
