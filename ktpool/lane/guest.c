// SPDX-License-Identifier: GPL-2.0
/*
 * Running a pool's client code on a thread that is not in that pool's worker loop.
 *
 * Such a thread is a guest. It gets what the pool's flags promise, it can find
 * out whose code it is inside, and if that code kills it, the pool recovers. For
 * that last, its record must outlive its stack, and yet a submit allocates nothing.
 * So each bucket has one record, which serves all but nested and colliding guests.
 */

#include <linux/hash.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <uapi/linux/sched/types.h>

#include "lane/run.h"
#include "worker/worker.h"

#define KTPOOL_GUEST_HASH_BITS 7

/* Guests by thread, innermost first. */
static struct ktpool_guest_bucket {
	raw_spinlock_t lock;		/* G */
	struct hlist_head guests;	/* G */
	unsigned long taken;		/* A: a bit lock for @record */
	struct ktpool_guest record;
} ktpool_guests[1 << KTPOOL_GUEST_HASH_BITS] = {
	[0 ... (1 << KTPOOL_GUEST_HASH_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(ktpool_guests),
};

static struct ktpool_guest_bucket *ktpool_guest_bucket(struct task_struct *thread)
{
	return &ktpool_guests[hash_ptr(thread, KTPOOL_GUEST_HASH_BITS)];
}

/* The innermost guest on this thread that @match accepts, or NULL. */
struct ktpool_guest *ktpool_guest_find(bool (*match)(struct ktpool_guest *guest, void *arg),
				       void *arg)
{
	struct ktpool_guest_bucket *bucket = ktpool_guest_bucket(current);
	struct ktpool_guest *guest;
	unsigned long flags;

	/* Only this thread adds its own guests, so it cannot miss one here. */
	if (!in_task() || hlist_empty(&bucket->guests))
		return NULL;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(guest, &bucket->guests, by_thread)
		if (guest->run.thread == current && match(guest, arg))
			break;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return guest;
}

struct ktpool_guest_query {
	struct ktpool *pool;
	unsigned int kinds;
};

static bool ktpool_guest_matches(struct ktpool_guest *guest, void *arg)
{
	struct ktpool_guest_query *query = arg;

	return (!query->pool || guest->pool == query->pool) && query->kinds & BIT(guest->kind);
}

/* The innermost guest on this thread that is of one of @kinds, in @pool unless that is NULL. */
struct ktpool_guest *ktpool_guest_of(struct ktpool *pool, unsigned int kinds)
{
	return ktpool_guest_find(ktpool_guest_matches, &(struct ktpool_guest_query){ pool, kinds });
}

static void ktpool_set_scheduling(int policy, int rt_priority)
{
	struct sched_attr attr = {
		.sched_policy = policy,
		.sched_priority = rt_priority,
		.sched_nice = task_nice(current),
		.sched_flags = current->sched_reset_on_fork ? SCHED_FLAG_RESET_ON_FORK : 0,
	};

	sched_setattr_nocheck(current, &attr);
}

/* Become a guest of @pool. @spare is used only if there is no memory either. It may sleep. */
struct ktpool_guest *ktpool_guest_enter(struct ktpool *pool, enum ktpool_guest_kind kind,
					struct ktpool_guest *spare)
{
	struct ktpool_guest_bucket *bucket = ktpool_guest_bucket(current);
	unsigned int rt_priority = READ_ONCE(pool->tuning.rt_priority);
	struct ktpool_guest *guest = &bucket->record;

	if (test_and_set_bit_lock(0, &bucket->taken))
		guest = kmalloc(sizeof(*guest), GFP_NOWAIT | __GFP_NOWARN) ?: spare;
	*guest = (struct ktpool_guest){
		.run = { .thread = get_task_struct(current), .is_drop = kind == KTPOOL_DROP },
		.pool = ktpool_get(pool),
		.kind = kind,
		.on_stack = guest == spare,
		.policy = -1,
	};
	if (pool->flags & KTPOOL_MEM_RECLAIM)
		guest->noio = memalloc_noio_save();
	if (rt_priority > current->rt_priority && current->policy != SCHED_DEADLINE) {
		guest->policy = current->policy;
		guest->rt_priority = current->rt_priority;
		ktpool_set_scheduling(SCHED_FIFO, rt_priority);
	}

	raw_spin_lock_irq(&bucket->lock);
	hlist_add_head(&guest->by_thread, &bucket->guests);
	raw_spin_unlock_irq(&bucket->lock);
	spin_lock(&pool->guests_lock);
	list_add(&guest->link, &pool->guests);
	spin_unlock(&pool->guests_lock);
	ktpool_keep_watch(pool);
	return guest;
}

/* Free a record that is off pool->guests. */
static void ktpool_guest_free(struct ktpool_guest *guest)
{
	struct task_struct *thread = guest->run.thread;
	struct ktpool_guest_bucket *bucket = ktpool_guest_bucket(thread);
	struct ktpool *pool = guest->pool;

	raw_spin_lock_irq(&bucket->lock);
	hlist_del(&guest->by_thread);
	raw_spin_unlock_irq(&bucket->lock);
	if (guest == &bucket->record)
		clear_bit_unlock(0, &bucket->taken);
	else if (!guest->on_stack)
		kfree(guest);
	put_task_struct(thread);
	ktpool_put(pool);
}

void ktpool_guest_leave(struct ktpool_guest *guest)
{
	int policy = guest->policy, rt_priority = guest->rt_priority;
	struct ktpool *pool = guest->pool;

	spin_lock(&pool->guests_lock);
	list_del(&guest->link);
	spin_unlock(&pool->guests_lock);
	if (pool->flags & KTPOOL_MEM_RECLAIM)
		memalloc_noio_restore(guest->noio);
	ktpool_guest_free(guest);
	if (policy >= 0)
		ktpool_set_scheduling(policy, rt_priority);
}

/* Call the run or drop of @task, which has a ticket, is in no list and is not running. */
void ktpool_guest_call(struct ktpool_guest *guest, struct ktpool_lane *lane,
		       struct ktpool_task *task, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	void (*drop)(struct ktpool_task *, int) = task->drop;
	bool stands_in = guest->kind == KTPOOL_STAND_IN;
	struct ktpool_run *run = &guest->run;
	ktpool_run_fn function = task->run;
	struct ktpool *pool = lane->pool;
	int reason = task->drop_reason;

	WRITE_ONCE(run->stop, false);
	if (run->is_drop)
		ktpool_run_begin(run, lane, task, 0, drop, false);
	else
		ktpool_run_begin(run, lane, task, ktpool_task_state(task),
				 ktpool_task_function(task), stands_in);
	ktpool_lane_unlock(lane, flags);

	ktpool_run_enter(run, pool);
	if (run->is_drop) {
		drop(task, reason);
	} else {
		if (stands_in)
			ktpool_call_hook(pool, &pool->ops.before_task);
		trace_ktpool_start(pool->name, task, run->function);
		function(task);
		trace_ktpool_end(pool->name, task, run->function);
		if (stands_in)
			ktpool_call_hook(pool, &pool->ops.after_task);
	}
	ktpool_run_leave(run, pool);

	flags = ktpool_lane_lock(lane);
	ktpool_run_end(run);
	ktpool_dispatch_and_unlock(lane, flags);
}

static struct ktpool_guest *ktpool_take_dead_guest(struct ktpool *pool)
{
	struct ktpool_guest *guest, *dead = NULL;

	spin_lock(&pool->guests_lock);
	list_for_each_entry(guest, &pool->guests, link) {
		if (READ_ONCE(guest->run.thread->exit_state)) {
			dead = guest;
			list_del(&dead->link);
			break;
		}
	}
	spin_unlock(&pool->guests_lock);
	/* Its stores precede exit_state; pairs with the barrier in do_exit(). */
	smp_rmb();
	return dead;
}

/* Undo what guests that have died were counted for. Returns whether there were any. */
bool ktpool_bury_guests(struct ktpool *pool, bool *was_ending)
{
	struct ktpool_guest *guest;
	bool buried = false;

	while ((guest = ktpool_take_dead_guest(pool))) {
		struct ktpool_lane *lane = guest->policy_lane;

		pr_err("ktpool: %s: %ps killed the thread that called it, pid %d\n", pool->name,
		       guest->run.function, guest->run.thread->pid);
		ktpool_run_end_fatal(&guest->run);
		if (lane) {
			raw_spin_lock_irq(&lane->tail_lock);
			ktpool_leave_policy(lane);
			raw_spin_unlock_irq(&lane->tail_lock);
		}
		*was_ending |= guest->kind == KTPOOL_LAST_HOOK;
		ktpool_guest_free(guest);
		buried = true;
	}
	return buried;
}
