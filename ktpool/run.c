// SPDX-License-Identifier: GPL-2.0
/* Timing a run, and running a task or its drop on a thread that is not its worker. */

#include <linux/hash.h>

#include "run.h"
#include "wake.h"

#define KTPOOL_GUEST_HASH_BITS 7

/* A run outside a worker's loop: a caller-run task, or a drop. It lives on the stack. */
struct ktpool_guest {
	struct ktpool_run run;
	struct hlist_node node;		/* G */
};

/* Guests by thread, innermost first. */
static struct ktpool_guest_bucket {
	raw_spinlock_t lock;		/* G */
	struct hlist_head guests;
} ktpool_guests[1 << KTPOOL_GUEST_HASH_BITS] = {
	[0 ... (1 << KTPOOL_GUEST_HASH_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(ktpool_guests),
};

static enum ktpool_timing ktpool_run_timing(struct ktpool_run *run)
{
	return FIELD_GET(KTPOOL_TASK_TIMING, (u64)run->state);
}

/* After a slow run the clock is cheap, so the next task is timed whether it was picked or not. */
void ktpool_run_time_start(struct ktpool_run *run)
{
	if (run->follows_slow) {
		run->follows_slow = false;
		run->state &= ~KTPOOL_TASK_TIMING;
		if (!READ_ONCE(ktpool_sampling))
			return;
		run->state |= FIELD_PREP(KTPOOL_TASK_TIMING, KTPOOL_TIMED);
	}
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

	if (!READ_ONCE(ktpool_sampling))
		return;
	run->follows_slow = ticks > 1;
	if (!run->is_drop)
		ktpool_histogram_add(&run->lane->run_time, ns, ticks > 1 ? KTPOOL_TIMED : timing);
}

static struct ktpool_guest_bucket *ktpool_guest_bucket(void)
{
	return &ktpool_guests[hash_ptr(current, KTPOOL_GUEST_HASH_BITS)];
}

/* The innermost guest run on this thread that @match accepts, or NULL. */
struct ktpool_run *ktpool_guest_find(bool (*match)(struct ktpool_run *run, void *arg), void *arg)
{
	struct ktpool_guest_bucket *bucket = ktpool_guest_bucket();
	struct ktpool_run *found = NULL;
	struct ktpool_guest *guest;
	unsigned long flags;

	/* Only this thread adds its own guests, so it cannot miss one here. */
	if (!in_task() || hlist_empty(&bucket->guests))
		return NULL;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(guest, &bucket->guests, node) {
		if (guest->run.thread == current && match(&guest->run, arg)) {
			found = &guest->run;
			break;
		}
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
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
	struct ktpool_guest_bucket *bucket = ktpool_guest_bucket();
	ktpool_run_fn function = task->run;
	struct ktpool_run *run = &guest.run;
	int reason = task->drop_reason;
	struct ktpool *pool = lane->pool;

	if (is_drop)
		ktpool_run_begin(run, lane, task, 0, drop);
	else
		ktpool_run_begin(run, lane, task, ktpool_task_state(task),
				 ktpool_task_function(task));
	raw_spin_lock(&bucket->lock);
	hlist_add_head(&guest.node, &bucket->guests);
	raw_spin_unlock(&bucket->lock);
	raw_spin_unlock_irqrestore(&lane->lock, flags);

	ktpool_run_enter(run, pool);
	if (is_drop) {
		drop(task, reason);
	} else {
		trace_ktpool_start(pool->name, task, run->function);
		function(task);
		trace_ktpool_end(pool->name, task, run->function);
	}
	ktpool_run_leave(run, pool);

	raw_spin_lock_irqsave(&lane->lock, flags);
	raw_spin_lock(&bucket->lock);
	hlist_del(&guest.node);
	raw_spin_unlock(&bucket->lock);
	ktpool_run_end(run);
	ktpool_lane_unlock(lane, flags);
}
