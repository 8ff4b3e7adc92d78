// SPDX-License-Identifier: GPL-2.0
/* The unusual starts and ends of a run: timed, repeating, awaited by its own task, or fatal. */

#include "lane/run.h"
#include "worker/worker.h"

/* @run of a series is starting: its next run is pending from now on. */
void ktpool_run_repeat(struct ktpool_run *run, struct ktpool_task *task)
{
	ktpool_timer_of(task)->moved = false;
	ktpool_task_move(task, KTPOOL_REPEATING);
	/* As in ktpool_task_release(); pairs with ktpool_task_refusal(). */
	smp_mb__after_atomic();
	run->next = task;
	run->lane->accepted++;
	trace_ktpool_accept(run->lane->pool->name, task, run->function);
}

static enum ktpool_timing ktpool_run_timing(struct ktpool_run *run)
{
	return FIELD_GET(KTPOOL_TASK_TIMING, (u64)run->state);
}

static void ktpool_record(struct ktpool_times *times, struct ktpool_histogram *histogram, u64 ns,
			  enum ktpool_timing timing)
{
	lockdep_assert_irqs_disabled();

	raw_spin_lock(&times->lock);
	ktpool_histogram_add(histogram, ns, timing);
	raw_spin_unlock(&times->lock);
}

/* After a slow run the clock is cheap, so the next task is timed whether it was picked or not. */
void ktpool_run_time_start(struct ktpool_run *run)
{
	struct ktpool_times *times = run->lane->times;

	if (run->follows_slow) {
		run->follows_slow = false;
		run->state &= ~KTPOOL_TASK_TIMING;
		run->state |= FIELD_PREP(KTPOOL_TASK_TIMING, KTPOOL_TIMED);
	}
	run->started = ktpool_clock();
	if (!run->is_drop && READ_ONCE(ktpool_sampling))
		ktpool_record(times, &times->wait, ktpool_elapsed(run->ticket, run->started),
			      ktpool_run_timing(run));
}

/* A slow run is recorded whether it was timed or not, so it stands only for itself. */
void ktpool_run_time_end(struct ktpool_run *run)
{
	enum ktpool_timing timing = ktpool_run_timing(run);
	struct ktpool_times *times = run->lane->times;
	unsigned long ticks = jiffies - run->since;

	run->took = timing ? ktpool_elapsed(run->started, ktpool_clock()) : (u64)ticks * TICK_NSEC;
	if (run->is_drop || !READ_ONCE(ktpool_sampling))
		return;
	run->follows_slow = ticks > 1;
	ktpool_record(times, &times->run, run->took, ticks > 1 ? KTPOOL_TIMED : timing);
}

/* End any run or drop, under both locks. */
void ktpool_run_end(struct ktpool_run *run)
{
	struct ktpool_lane *lane = run->lane;
	struct ktpool_task *next = run->next;

	/* A parked task has its slot before this run frees one for a submitter. */
	if (next && ktpool_lane_place(lane, next) == KTPOOL_PARKED)
		ktpool_slot_force(lane->pool);
	run->next = NULL;
	ktpool_run_finish(run);
	if (next)
		ktpool_resume(lane, next);
}

/* End, on its behalf, the run of a thread that has died. */
void ktpool_run_end_fatal(struct ktpool_run *run)
{
	struct ktpool_lane *lane = run->lane;
	unsigned long flags;

	if (!lane)
		return;
	/* No client code runs between a proxy's result and the end of its run. */
	if (run->state & KTPOOL_TASK_PROXY)
		run->task->drop(run->task, -EOWNERDEAD);
	flags = ktpool_lane_lock(lane);
	ktpool_run_end(run);
	ktpool_dispatch_and_unlock(lane, flags);
}
