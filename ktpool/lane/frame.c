// SPDX-License-Identifier: GPL-2.0
/*
 * Running a pool's client code on a thread that is not in that pool's worker loop.
 *
 * Each such call has a frame. By that the thread gets what the pool's flags promise and
 * finds out whose code it is inside, and the pool recovers if that code kills it. For
 * that last, a frame must outlive its stack, and yet a submit allocates nothing.
 * So each bucket has one record, which serves all but nested and colliding frames.
 */

#include <linux/hash.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <uapi/linux/sched/types.h>

#include "lane/run.h"
#include "worker/worker.h"

#define KTPOOL_FRAME_HASH_BITS 7

/* Frames by thread, innermost first. */
static struct ktpool_frame_bucket {
	raw_spinlock_t lock;		/* G */
	struct hlist_head frames;	/* G */
	unsigned long taken;		/* A: a bit lock for @record */
	struct ktpool_frame record;
} ktpool_frames[1 << KTPOOL_FRAME_HASH_BITS] = {
	[0 ... (1 << KTPOOL_FRAME_HASH_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(ktpool_frames),
};

static struct ktpool_frame_bucket *ktpool_frame_bucket(struct task_struct *thread)
{
	return &ktpool_frames[hash_ptr(thread, KTPOOL_FRAME_HASH_BITS)];
}

/* The innermost frame on this thread that @match accepts, or NULL. */
struct ktpool_frame *ktpool_frame_find(bool (*match)(struct ktpool_frame *frame, void *arg),
				       void *arg)
{
	struct ktpool_frame_bucket *bucket = ktpool_frame_bucket(current);
	struct ktpool_frame *frame;
	unsigned long flags;

	/* Only this thread adds its own frames, so it cannot miss one here. */
	if (!in_task() || hlist_empty(&bucket->frames))
		return NULL;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(frame, &bucket->frames, by_thread)
		if (frame->run.thread == current && match(frame, arg))
			break;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return frame;
}

struct ktpool_frame_query {
	struct ktpool *pool;
	unsigned int kinds;
};

static bool ktpool_frame_matches(struct ktpool_frame *frame, void *arg)
{
	struct ktpool_frame_query *query = arg;

	return (!query->pool || frame->pool == query->pool) && query->kinds & BIT(frame->kind);
}

/* The innermost frame on this thread that is of one of @kinds, in @pool unless that is NULL. */
struct ktpool_frame *ktpool_frame_of(struct ktpool *pool, unsigned int kinds)
{
	return ktpool_frame_find(ktpool_frame_matches, &(struct ktpool_frame_query){ pool, kinds });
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

/* Enter a frame of @pool. @spare is used only if there is no memory either. It may sleep. */
struct ktpool_frame *ktpool_frame_enter(struct ktpool *pool, enum ktpool_frame_kind kind,
					struct ktpool_frame *spare)
{
	struct ktpool_frame_bucket *bucket = ktpool_frame_bucket(current);
	unsigned int rt_priority = READ_ONCE(pool->tuning.rt_priority);
	struct ktpool_frame *frame = &bucket->record;

	if (test_and_set_bit_lock(0, &bucket->taken))
		frame = kmalloc(sizeof(*frame), GFP_NOWAIT | __GFP_NOWARN) ?: spare;
	*frame = (struct ktpool_frame){
		.run = { .thread = get_task_struct(current), .is_drop = kind == KTPOOL_DROP },
		.pool = ktpool_get(pool),
		.kind = kind,
		.on_stack = frame == spare,
		.policy = -1,
	};
	if (pool->flags & KTPOOL_MEM_RECLAIM)
		frame->noio = memalloc_noio_save();
	if (rt_priority > current->rt_priority && current->policy != SCHED_DEADLINE) {
		frame->policy = current->policy;
		frame->rt_priority = current->rt_priority;
		ktpool_set_scheduling(SCHED_FIFO, rt_priority);
	}

	raw_spin_lock_irq(&bucket->lock);
	hlist_add_head(&frame->by_thread, &bucket->frames);
	raw_spin_unlock_irq(&bucket->lock);
	spin_lock(&pool->frames_lock);
	list_add(&frame->link, &pool->frames);
	spin_unlock(&pool->frames_lock);
	ktpool_keep_watch(pool);
	return frame;
}

/* Free a record that is off pool->frames. */
static void ktpool_frame_free(struct ktpool_frame *frame)
{
	struct task_struct *thread = frame->run.thread;
	struct ktpool_frame_bucket *bucket = ktpool_frame_bucket(thread);
	struct ktpool *pool = frame->pool;

	raw_spin_lock_irq(&bucket->lock);
	hlist_del(&frame->by_thread);
	raw_spin_unlock_irq(&bucket->lock);
	if (frame == &bucket->record)
		clear_bit_unlock(0, &bucket->taken);
	else if (!frame->on_stack)
		kfree(frame);
	put_task_struct(thread);
	ktpool_put(pool);
}

void ktpool_frame_leave(struct ktpool_frame *frame)
{
	int policy = frame->policy, rt_priority = frame->rt_priority;
	struct ktpool *pool = frame->pool;

	spin_lock(&pool->frames_lock);
	list_del(&frame->link);
	spin_unlock(&pool->frames_lock);
	if (pool->flags & KTPOOL_MEM_RECLAIM)
		memalloc_noio_restore(frame->noio);
	ktpool_frame_free(frame);
	if (policy >= 0)
		ktpool_set_scheduling(policy, rt_priority);
}

/* Call the run or drop of @task, which has a ticket, is in no list and is not running. */
void ktpool_frame_call(struct ktpool_frame *frame, struct ktpool_lane *lane,
		       struct ktpool_task *task, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	void (*drop)(struct ktpool_task *, int) = task->drop;
	bool stands_in = frame->kind == KTPOOL_STAND_IN;
	struct ktpool_run *run = &frame->run;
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

static struct ktpool_frame *ktpool_take_dead_frame(struct ktpool *pool)
{
	struct ktpool_frame *frame, *dead = NULL;

	spin_lock(&pool->frames_lock);
	list_for_each_entry(frame, &pool->frames, link) {
		if (READ_ONCE(frame->run.thread->exit_state)) {
			dead = frame;
			list_del(&dead->link);
			break;
		}
	}
	spin_unlock(&pool->frames_lock);
	/* Its stores precede exit_state; pairs with the barrier in do_exit(). */
	smp_rmb();
	return dead;
}

/* Undo what the frames of dead threads were counted for. Returns whether there were any. */
bool ktpool_bury_frames(struct ktpool *pool, bool *was_ending)
{
	struct ktpool_frame *frame;
	bool buried = false;

	while ((frame = ktpool_take_dead_frame(pool))) {
		struct ktpool_lane *lane = frame->policy_lane;

		pr_err("ktpool: %s: %ps killed the thread that called it, pid %d\n", pool->name,
		       frame->run.function, frame->run.thread->pid);
		ktpool_run_end_fatal(&frame->run);
		if (lane) {
			raw_spin_lock_irq(&lane->tail_lock);
			ktpool_leave_policy(lane);
			raw_spin_unlock_irq(&lane->tail_lock);
		}
		*was_ending |= frame->kind == KTPOOL_LAST_HOOK;
		ktpool_frame_free(frame);
		buried = true;
	}
	return buried;
}
