// SPDX-License-Identifier: GPL-2.0
/* The loads that every peer can run. Each times its operations, and leaves no task pending. */
#include "bench.h"

#include <linux/irq_work.h>
#include <linux/ktpool.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/wait.h>

static const struct bench_spec *const spec = &bench.spec;
static DECLARE_COMPLETION(finished);

/* Futures, and what stands in for them, are waited for one by one. */
static void wait_for_all(void)
{
	if (spec->kind != BENCH_FUTURE) {
		bench.peer->flush();
		return;
	}
	for (unsigned int i = 0; i < spec->depth; i++)
		bench.calls->wait(bench_item(i));
}

/* Submit depth tasks and wait for them, over and over. */
static int flood(void)
{
	unsigned int done;

	bench_clock_start();
	for (done = 0; done < spec->count; done += spec->depth) {
		bench_submit_range(0, spec->depth);
		wait_for_all();
	}
	bench_clock_stop(done);
	return 0;
}

static void submit_share(unsigned int index)
{
	unsigned int share = spec->depth / spec->submitters;

	bench_submit_range(index * share, share);
}

static unsigned int flush_shares(void)
{
	bench.peer->flush();
	return rounddown(spec->depth, spec->submitters);
}

/* Several submitters share depth tasks. */
static int contend(void)
{
	return bench_race(submit_share, flush_shares);
}

static void chain_work(struct bench_item *item)
{
	if (item->ended == spec->count || bench_submit(item))
		complete(&finished);
}

/* One task submits itself again. */
static int chain(void)
{
	struct bench_item *item = bench_item(0);

	item->work = chain_work;
	bench_clock_start();
	if (!bench_submit(item))
		wait_for_completion(&finished);
	bench_clock_stop(spec->count);
	bench.peer->flush();
	return 0;
}

static void round_trips(unsigned int n)
{
	struct bench_item *item = bench_item(0);

	while (n--) {
		bench_submit(item);
		bench.calls->wait(item);
	}
}

/* Submit one task and wait for that task. */
static int round_trip(void)
{
	bench_clock_start();
	round_trips(spec->count);
	bench_clock_stop(spec->count);
	return 0;
}

/* A batch of round trips and then a pause: the load that most invites polling. */
static int bursts(void)
{
	unsigned int done;

	bench_clock_start();
	for (done = 0; done < spec->count; done += spec->batch) {
		round_trips(spec->batch);
		bench_sleep(spec->period_us);
	}
	bench_clock_stop(done);
	return 0;
}

/*
 * The run time of every thread. It is exact while the machine is at rest, which
 * idle time is not on the kernels that sample short idle spells by the tick.
 */
static u64 threads_cpu_ns(void)
{
	struct task_struct *process, *thread;
	u64 ns = 0;

	bench_sleep(spec->period_us);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		ns += thread->se.sum_exec_runtime;
	rcu_read_unlock();
	return ns;
}

/* One task each period, with nobody waiting for it. */
static int trickle(void)
{
	u64 before = threads_cpu_ns();

	bench_clock_start();
	for (unsigned int i = 0; i < spec->depth; i++) {
		bench_submit(bench_item(i));
		bench_sleep(spec->period_us);
	}
	bench_clock_stop(spec->depth);
	/* A thread that exits takes its time with it. */
	bench.result.own = div_u64(max_t(s64, threads_cpu_ns() - before, 0), spec->depth);
	bench.peer->flush();
	return 0;
}

static u64 task_started_ns;

static void stamp_work(struct bench_item *item)
{
	task_started_ns = ktime_get_ns();
	complete(&finished);
}

/*
 * From a submit to an idle pool, or from a timer's deadline, to the start of the
 * task. The pauses vary, so that they do not fall into step with the tick.
 */
static int latency(void)
{
	u64 *late = kvmalloc_array(spec->count, sizeof(*late), GFP_KERNEL);
	struct bench_item *item = bench_item(0);

	if (!late)
		return -ENOMEM;
	item->work = stamp_work;
	bench_clock_start();
	for (unsigned int i = 0; i < spec->count; i++) {
		u64 deadline;

		bench_sleep(spec->period_us / 2 + bench_random(i, spec->period_us));
		deadline = ktime_get_ns() + (u64)item->us * NSEC_PER_USEC;
		if (!bench_submit(item))
			wait_for_completion(&finished);
		late[i] = abs((s64)(task_started_ns - deadline));
	}
	bench_clock_stop(spec->count);
	bench.peer->flush();

	bench_record_percentile(late, spec->count);
	kvfree(late);
	return 0;
}

static unsigned int irq_next;

static void irq_submit(struct irq_work *work)
{
	unsigned int end = min(irq_next + spec->batch, spec->depth);

	while (irq_next < end)
		bench_submit(bench_item(irq_next++));
}

/* Each hard interrupt submits a batch, one task at a time. */
static int interrupt(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(irq_submit);

	bench.gfp = GFP_ATOMIC;
	irq_next = 0;
	bench_clock_start();
	while (irq_next < spec->depth) {
		irq_work_queue(&work);
		irq_work_sync(&work);
	}
	bench.peer->flush();
	bench_clock_stop(spec->depth);
	return 0;
}

/* Queue depth tasks behind a busy worker, and then run them all. */
static int backlog(void)
{
	for (unsigned int done = 0; done < spec->count; done += spec->depth) {
		int err = bench_hold();

		if (err)
			return err;
		bench_clock_start();
		bench_submit_range(0, spec->depth);
		bench_release();
		bench_clock_stop(spec->depth);
	}
	return 0;
}

/*
 * With depth tasks queued or timers armed, cancel one at random and submit it again.
 * Nothing can have started, so a cancel that fails stays on the ledger as a lost task.
 */
static int cancel(void)
{
	bool timers = spec->kind == BENCH_TIMER;
	int err = timers ? 0 : bench_hold();

	if (err)
		return err;
	for (unsigned int i = 0; i < spec->depth; i++) {
		bench_item(i)->us += bench_random(i, spec->us);
		bench_submit(bench_item(i));
		cond_resched();
	}

	bench_clock_start();
	for (unsigned int i = 0; i < spec->count; i++) {
		struct bench_item *item = bench_item(bench_random(~i, spec->depth));

		bench_cancel(item);
		bench_submit(item);
	}
	bench_clock_stop(spec->count);

	for (unsigned int i = 0; i < spec->depth; i++) {
		bench_cancel(bench_item(i));
		cond_resched();
	}
	if (!timers)
		bench_release();
	return 0;
}

/*
 * Only ktpool has a bound, so the others get the one that their users would
 * write: a count of unfinished tasks, and a submitter that is woken at half.
 */
static atomic_t unfinished;
static unsigned int bound;
static DECLARE_WAIT_QUEUE_HEAD(room);

static void counted_work(struct bench_item *item)
{
	if (item->us)
		bench_spin(item->us);
	if (atomic_dec_return(&unfinished) == bound / 2)
		wake_up(&room);
}

static void submit_counted(struct bench_item *item)
{
	if (atomic_read(&unfinished) >= bound) {
		if (spec->policy == KTPOOL_CALLER_RUNS) {
			item->due++;
			bench_run(item);
			return;
		}
		wait_event(room, atomic_read(&unfinished) <= bound / 2);
	}
	atomic_inc(&unfinished);
	item->work = counted_work;
	bench_submit(item);
}

/* Submit faster than the pool works, under a policy that still runs every task. */
static int throttle(void)
{
	bound = spec->capacity + (spec->workers ?: num_online_cpus());
	bench_clock_start();
	for (unsigned int i = 0; i < spec->depth; i++) {
		if (bench.peer == &bench_ktpool)
			bench_submit(bench_item(i));
		else
			submit_counted(bench_item(i));
	}
	bench.peer->flush();
	bench_clock_stop(spec->depth);
	return 0;
}

static int create_and_submit(void)
{
	int err = bench.peer->create();

	if (!err)
		bench_submit_range(0, spec->depth);
	return err;
}

/* Create a pool, run depth tasks on it and destroy it. */
static int lifetime(void)
{
	for (unsigned int i = 0; i < spec->count; i++) {
		int err;

		bench_clock_start();
		err = create_and_submit();
		if (err)
			return err;
		bench.peer->destroy();
		bench_clock_stop(1);

		/* A kthread_work remembers its worker, so the next pool needs fresh tasks. */
		err = bench_items_check() ?: bench_items_init();
		if (err)
			return err;
	}
	return 0;
}

/* From no pool at all to the end of its first depth tasks. */
static int cold(void)
{
	int err;

	bench_clock_start();
	err = create_and_submit();
	if (err)
		return err;
	bench.peer->flush();
	bench_clock_stop(spec->depth);
	bench.peer->destroy();
	return 0;
}

const struct bench_load bench_loads[] = {
	{ "flood",	flood,		.kinds = BIT(BENCH_FUTURE) },
	{ "contend",	contend },
	{ "chain",	chain },
	{ "round_trip",	round_trip,	.kinds = BIT(BENCH_FUTURE) },
	{ "bursts",	bursts },
	{ "trickle",	trickle },
	{ "latency",	latency,	.kinds = BIT(BENCH_TIMER) },
	{ "interrupt",	interrupt },
	{ "backlog",	backlog },
	{ "cancel",	cancel,		.kinds = BIT(BENCH_TIMER) },
	{ "throttle",	throttle },
	{ "lifetime",	lifetime,	.flags = BENCH_NO_POOL },
	{ "cold",	cold,		.flags = BENCH_NO_POOL },
	{}
};
