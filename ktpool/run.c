// SPDX-License-Identifier: GPL-2.0
/* Timing a run, and running a task or its drop on a thread that is not its worker. */

#include <linux/hash.h>

#include "run.h"
#include "wake.h"

#define KTPOOL_GUEST_HASH_BITS 7

/* Guests by thread, innermost first. */
static struct hlist_bl_head ktpool_guests[1 << KTPOOL_GUEST_HASH_BITS];

static enum ktpool_timing ktpool_run_timing(struct ktpool_run *run)
{
	return FIELD_GET(KTPOOL_TASK_TIMING, (u64)run->state);
}

void ktpool_run_time_start(struct ktpool_run *run)
{
	run->started = ktpool_clock();
	ktpool_histogram_add(&run->lane->wait_time, ktpool_elapsed(run->ticket, run->started),
			     ktpool_run_timing(run));
}

/* A slow run is recorded whether it was timed or not, so it stands only for itself. */
void ktpool_run_time_end(struct ktpool_run *run)
{
	enum ktpool_timing timing = ktpool_run_timing(run);
	unsigned long ticks = jiffies - run->since;
	u64 ns = timing ? ktpool_elapsed(run->started, ktpool_clock()) : (u64)ticks * TICK_NSEC;

	if (!run->is_drop)
		ktpool_histogram_add(&run->lane->run_time, ns, ticks > 1 ? KTPOOL_TIMED : timing);
}

static struct hlist_bl_head *ktpool_guest_bucket(void)
{
	return &ktpool_guests[hash_ptr(current, KTPOOL_GUEST_HASH_BITS)];
}

/* The innermost guest run on this thread that @match accepts, or NULL. */
struct ktpool_run *ktpool_guest_find(bool (*match)(struct ktpool_run *run, void *arg), void *arg)
{
	struct hlist_bl_head *bucket = ktpool_guest_bucket();
	struct ktpool_run *found = NULL;
	struct ktpool_guest *guest;
	struct hlist_bl_node *pos;

	/* Only this thread adds its own guests, so it cannot miss one here. */
	if (!in_task() || hlist_bl_empty(bucket))
		return NULL;

	hlist_bl_lock(bucket);
	hlist_bl_for_each_entry(guest, pos, bucket, node) {
		if (guest->run.thread == current && match(&guest->run, arg)) {
			found = &guest->run;
			break;
		}
	}
	hlist_bl_unlock(bucket);
	return found;
}

/*
 * Call the run or drop of @task here. It is claimed, in no place, not running
 * and counted in lane->lingering. Unlocks the lane, and the pool may be gone by
 * the time that this returns.
 */
void ktpool_guest_run(struct ktpool_lane *lane, struct ktpool_task *task, bool is_drop,
		      unsigned long flags)
{
	struct ktpool_guest guest = { .run = { .thread = current, .is_drop = is_drop } };
	void (*drop)(struct ktpool_task *, int) = task->drop;
	struct hlist_bl_head *bucket = ktpool_guest_bucket();
	ktpool_run_fn function = task->run;
	struct ktpool_run *run = &guest.run;
	int reason = task->drop_reason;
	struct ktpool *pool = lane->pool;

	ktpool_run_begin(run, lane, task, is_drop ? 0 : ktpool_task_state(task));
	raw_spin_unlock_irqrestore(&lane->lock, flags);

	hlist_bl_lock(bucket);
	hlist_bl_add_head(&guest.node, bucket);
	hlist_bl_unlock(bucket);

	ktpool_run_enter(run, pool);
	if (is_drop) {
		drop(task, reason);
	} else {
		trace_ktpool_start(pool->name, task, run->function);
		function(task);
		trace_ktpool_end(pool->name, task, run->function);
	}
	ktpool_run_leave(run, pool);

	hlist_bl_lock(bucket);
	hlist_bl_del(&guest.node);
	hlist_bl_unlock(bucket);

	raw_spin_lock_irqsave(&lane->lock, flags);
	ktpool_run_end(run);
	ktpool_lane_unlock(lane, flags);
}
