// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for tasks to end.
 *
 * A flush notes a range of tickets and how many of them are open. Each that ends
 * counts it down, so it is woken once, and only by its own.
 */

#include <linux/slab.h>

#include "worker/poll.h"

/* Lanes that a flush can wait for at once without allocating. */
#define KTPOOL_FLUSHES_ON_STACK 4U

/* The flush lives on its owner's stack, and may be gone as soon as it is told. */
void ktpool_flush_release(struct ktpool_flush *flush)
{
	struct task_struct *sleeper = flush->sleeper;

	list_del(&flush->link);
	/* The task's effects come before this; pairs with ktpool_flush_is_done(). */
	smp_store_release(&flush->left, 0);
	/* With interrupts off, RCU keeps even a thread that has exited since. */
	if (sleeper)
		wake_up_process(sleeper);
}

static bool ktpool_flush_is_done(void *arg)
{
	struct ktpool_flush *flush = arg;

	/* Pairs with the release in ktpool_flush_release(). */
	return !smp_load_acquire(&flush->left);
}

struct ktpool_flush_wait {
	struct ktpool_wait wait;
	struct ktpool_lane *lane;
	struct ktpool_flush *flush;
};

static bool ktpool_flush_prepare(struct ktpool_wait *wait, unsigned int state)
{
	struct ktpool_flush_wait *me = container_of(wait, struct ktpool_flush_wait, wait);

	if (ktpool_flush_is_done(me->flush))
		return true;
	raw_spin_lock_irq(&me->lane->head_lock);
	me->flush->sleeper = current;
	set_current_state(state);
	raw_spin_unlock_irq(&me->lane->head_lock);
	return ktpool_flush_is_done(me->flush);
}

static int ktpool_flush_survey(struct ktpool_wait *wait)
{
	struct ktpool_flush_wait *me = container_of(wait, struct ktpool_flush_wait, wait);

	if (ktpool_flush_is_done(me->flush))
		return KTPOOL_FREE;
	if (me->flush->task)
		return ktpool_wait_needs(wait, me->lane->pool, me->flush->task);
	ktpool_wait_needs_lane(wait, me->lane, me->flush->last);
	return KTPOOL_FREE;
}

/* Wait for a flush that is on its lane's list. Returns false if that could never end. */
static bool ktpool_flush_wait(struct ktpool_lane *lane, struct ktpool_flush *flush)
{
	struct ktpool_flush_wait me = {
		{ ktpool_flush_prepare, ktpool_flush_survey, KTIME_MAX, TASK_UNINTERRUPTIBLE },
		lane, flush
	};
	bool done;

	if (ktpool_poll_as_waiter(lane, ktpool_flush_is_done, flush) || !ktpool_wait(&me.wait))
		return true;

	raw_spin_lock_irq(&lane->head_lock);
	done = !flush->left;
	if (!done)
		list_del(&flush->link);
	raw_spin_unlock_irq(&lane->head_lock);
	return done;
}

/* Wait for what @n lanes hold now. Returns the sum of their tickets. */
static u64 ktpool_flush_some(struct ktpool_lane **lanes, struct ktpool_flush *flushes,
			     unsigned int n, bool *waited)
{
	u64 tickets = 0;

	for (unsigned int i = 0; i < n; i++) {
		struct ktpool_lane *lane = lanes[i];
		unsigned long flags = ktpool_lane_lock(lane);

		flushes[i] = (struct ktpool_flush){ .first = 1, .last = lane->ticket,
						    .left = lane->open };
		if (lane->open) {
			list_add_tail(&flushes[i].link, &lane->flushes);
			*waited = true;
		}
		tickets += lane->ticket;
		ktpool_lane_unlock(lane, flags);
	}
	for (unsigned int i = 0; i < n; i++)
		ktpool_flush_wait(lanes[i], &flushes[i]);
	return tickets;
}

/*
 * Wait for every open ticket. Returns the sum of the latest ones, and sets @waited.
 * Short of memory, this takes a few lanes at a time and may wait for later tasks too.
 */
u64 ktpool_flush_lanes(struct ktpool *pool, bool *waited)
{
	struct ktpool_flush few[KTPOOL_FLUSHES_ON_STACK], *all = NULL;
	unsigned int n = pool->nr_lanes, step;
	u64 tickets = 0;

	if (n > KTPOOL_FLUSHES_ON_STACK)
		all = kmalloc_array(n, sizeof(*all), GFP_NOWAIT | __GFP_NOWARN);
	step = all ? n : KTPOOL_FLUSHES_ON_STACK;
	for (unsigned int i = 0; i < n; i += step)
		tickets += ktpool_flush_some(pool->lanes + i, all ?: few, min(step, n - i), waited);
	kfree(all);
	return tickets;
}

/* Wait for the run of @task that is in progress, and for the ticket that it has. */
void ktpool_wait_for_task(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags,
			  const char *call)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	struct ktpool_run *run = ktpool_lane_find_run(lane, task);
	bool waits = ktpool_has_ticket(ktpool_lane_place(lane, task));
	struct ktpool_flush flush = { .task = task, .left = waits + !!run };
	bool is_self = run && run->thread == current;

	if (!flush.left || is_self) {
		ktpool_lane_unlock(lane, flags);
		if (is_self)
			ktpool_warn_endless(lane->pool, call, "from the task itself");
		return;
	}
	flush.first = run ? run->ticket : task->ticket;
	flush.last = waits ? task->ticket : run->ticket;
	list_add_tail(&flush.link, &lane->flushes);
	ktpool_lane_unlock(lane, flags);
	if (!ktpool_flush_wait(lane, &flush))
		ktpool_warn_endless(lane->pool, call, "while every worker waits for another");
}

#ifdef CONFIG_LOCKDEP
static bool ktpool_has_class(struct ktpool_run *run, void *key)
{
	return run->lane && run->lockdep_map.key == key;
}

static bool ktpool_frame_has_class(struct ktpool_frame *frame, void *key)
{
	return ktpool_has_class(&frame->run, key);
}

/* Show lockdep a wait for @task. It would take a task waiting for a sibling for recursion. */
static void ktpool_note_wait_for(struct ktpool_task *task)
{
	struct ktpool_worker *worker = ktpool_this_worker();
	void *key = task->lockdep_map.key;

	if ((worker && ktpool_has_class(&worker->run, key)) ||
	    ktpool_frame_find(ktpool_frame_has_class, key))
		return;
	lock_map_acquire(&task->lockdep_map);
	lock_map_release(&task->lockdep_map);
}
#else
static void ktpool_note_wait_for(struct ktpool_task *task) { }
#endif

/*
 * Call @fn, which waits, for the pool that last accepted @task and for @pool, where
 * those exist and differ. Returns whether either call returned true.
 */
bool ktpool_in_both_pools(struct ktpool *pool, struct ktpool_task *task, const char *call,
			  bool (*fn)(struct ktpool *pool, struct ktpool_task *task,
				     const char *call))
{
	struct ktpool *last = NULL;
	bool ret = false;

	might_sleep();
	ktpool_note_wait_for(task);
	if (!pool || pool->id != FIELD_GET(KTPOOL_TASK_POOL, ktpool_task_state(task)))
		last = ktpool_get_last(task);
	if (last) {
		if (last != pool)
			ret = fn(last, task, call);
		ktpool_put(last);
	}
	if (pool)
		ret |= fn(pool, task, call);
	return ret;
}

static bool ktpool_flush_task_in(struct ktpool *pool, struct ktpool_task *task, const char *call)
{
	struct ktpool_lane *lane;
	unsigned long flags;

	if (ktpool_place(ktpool_task_state(task)) == KTPOOL_ARMED)
		ktpool_expire_all(pool);
	lane = ktpool_lock_task(pool, task, &flags);
	ktpool_wait_for_task(lane, task, flags, call);
	return false;
}

void ktpool_flush_task(struct ktpool *pool, struct ktpool_task *task)
{
	if (!ktpool_check_any_task(pool, task))
		ktpool_in_both_pools(pool, task, __func__, ktpool_flush_task_in);
}
EXPORT_SYMBOL_GPL(ktpool_flush_task);
