/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lane is a queue, the runs that came from it, and those who wait for either.
 *
 * A KTPOOL_LOCAL pool has two for each CPU: one for the tasks submitted there, and
 * one for the tasks bound to it. Any other pool has one, on the same code. All
 * that happens to a task from a submit to the end of that run happens in one lane,
 * and a task that is still running is submitted to that lane again. That is what
 * keeps it from running beside itself.
 *
 * There are two locks, so that a stream of submits and the workers that keep up
 * with it do not take turns. The tail admits tasks, puts them in the inbox and
 * decides whom to wake. The head starts and ends runs. All else takes both with
 * ktpool_lane_lock(), which empties the inbox, and so sees one plain queue.
 *
 * A task gets a ticket when it becomes ready, and that ticket is open until the
 * run or the drop has ended or the task is cancelled. Flushes count tickets.
 */
#ifndef KTPOOL_LANE_H
#define KTPOOL_LANE_H

#include <linux/hashtable.h>
#include <linux/irq_work.h>
#include <linux/swait.h>

#include "observe/latency.h"
#include "task/queue.h"
#include "timer/timer.h"

#define KTPOOL_RUN_HASH_BITS	5

/* How often polling has been in vain; see worker/poll.h. */
struct ktpool_poller {
	unsigned int misses;		/* ~ */
};

/* Which of the pool's lists a lane is on; see worker/idle.c. */
enum ktpool_need { KTPOOL_CONTENT, KTPOOL_SHORT, KTPOOL_STARVED };

struct ktpool_lane {
	/* What everyone reads. */
	struct ktpool *pool;		/* K */
	u64 tag;			/* TH: KTPOOL_TASK_TAG of its tasks; 0 if abandoned */
	struct ktpool_times *times;	/* K: a bound lane shares that of its CPU's other lane */
	int cpu;			/* K: that its tasks are bound to, or KTPOOL_ANY_CPU */
	int node;			/* K */
	bool fifo;			/* K: it can use the inbox */
	bool sleepy;			/* ~: its tasks have been blocking */
	bool crowded;			/* ~: other threads keep its workers from their CPUs */
	u8 need;			/* P+: enum ktpool_need */
	unsigned int task_ns;		/* ~: how long its tasks compute */
	unsigned int wake_ns;		/* ~: how long a worker takes to wake on an idle CPU */

	/* What a submit writes. */
	raw_spinlock_t tail_lock ____cacheline_aligned_in_smp;
	unsigned int arrivals;		/* T+: tasks in the inbox */
	struct list_head inbox;		/* T */
	u64 ticket;			/* T: the latest given; see ktpool_lane_stamp() */
	unsigned long tick;		/* T: jiffies at the latest ticket */
	u8 stamped;			/* T: tickets in this tick, up to KTPOOL_TIMING_BURST */
	u8 countdown;			/* T: tickets until the next sample */
	u8 rests;			/* T: workers that went idle in this tick, up to a few */
	bool called_bound;		/* T: it has called a worker that was bound elsewhere */
	bool ticking;			/* T: the backstop is to come */
	int asked_on;			/* T: the CPU of the latest arrival that placement saw */
	unsigned int searching;		/* T+: workers that are KTPOOL_WORKER_SEARCHING */
	atomic_t called;		/* A: workers that are KTPOOL_WORKER_CALLED */
	atomic_t runnable;		/* A: workers of this lane, neither idle nor blocked */

	/* What a worker writes for each task. */
	raw_spinlock_t head_lock ____cacheline_aligned_in_smp;
	unsigned int open;		/* H: tickets, less those in the inbox */
	unsigned int active;		/* H: runs that occupy a worker */
	unsigned int started;		/* H+: runs, modulo 2^32 */
	u64 completed;			/* H */
	struct ktpool_queue queue;	/* H */
	unsigned int parked;		/* H+ */
	u64 accepted;			/* H: less those in the inbox */
	struct list_head flushes;	/* H */
	DECLARE_HASHTABLE(runs, KTPOOL_RUN_HASH_BITS);	/* H */

	/* Its workers; see worker/place.c and worker/idle.c. */
	raw_spinlock_t idle_lock ____cacheline_aligned_in_smp;
	struct list_head idle;		/* I: latest first */
	bool offered;			/* PI: on a list of lanes that have idle workers */
	atomic_t residents;		/* A: workers whose home this is */
	struct list_head offer_link;	/* P */
	struct list_head need_link;	/* P */
	struct hrtimer backstop;
	unsigned int started_before;	/* T: @started when the backstop was set */
	struct irq_work blocked;
	struct ktpool_poller worker_poller, waiter_poller;

	/* The rest. */
	struct ktpool_deadlines deadlines;
	struct list_head drops;		/* H: KTPOOL_DROPPING, oldest first */
	unsigned int in_policy;		/* T: submitters that have unlocked inside a policy */
	unsigned int stopped;		/* H: drops for ktpool_shutdown_now() to report */
	const void *last_rejected;	/* T: a function */
	u64 rejected, late;		/* T */
	u64 cancelled, dropped, caller_ran, missed;	/* H */
};

/* A call of a task's run or drop. It holds copies, since the task may be freed. */
struct ktpool_run {
	struct ktpool_lane *lane;	/* H+: NULL unless it is in progress */
	struct hlist_node node;		/* H: in lane->runs */
	struct ktpool_task *task;	/* H: an address to compare, no more */
	struct ktpool_task *next;	/* H: the same task, if it waits for this to end */
	const void *function;		/* H */
	struct task_struct *thread;	/* K */
	u64 ticket;			/* H */
	u64 started;			/* H: ktpool_clock(), if it is timed */
	u64 took;			/* H: once it has ended, likewise */
	unsigned long since;		/* H: jiffies */
	u32 identity;			/* H */
	u16 state;			/* H: the low bits of the task's */
	bool on_worker;			/* K */
	bool is_drop;			/* K */
	bool holds_slot;		/* H: and is counted in lane->active */
	bool follows_slow;		/* H: the last run here took two ticks or more */
	bool stop;			/* H+: it was asked to */
	bool urgent;			/* H+: the suspend waits for it */
	bool held;			/* ~: it waits for something that the suspend holds up */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;	/* W: the task's */
#endif
};

/* Someone who waits for the tickets from @first to @last. */
struct ktpool_flush {
	struct list_head link;		/* H */
	struct ktpool_task *task;	/* K: only this task's tickets, or NULL for all */
	u64 first, last;		/* K */
	unsigned int left;		/* H+ */
	struct task_struct *sleeper;	/* H: set once it has stopped polling */
};

#define ktpool_for_each_lane(lane, pool)					\
	for (struct ktpool_lane **__at = (pool)->lanes, **__end = ktpool_lanes_end(__at);	\
	     __at < __end && ((lane) = *__at); __at++)

static inline struct ktpool_lane **ktpool_lanes_end(struct ktpool_lane **lanes)
{
	return lanes + lanes[0]->pool->nr_lanes;
}

static inline bool ktpool_is_bound(struct ktpool_lane *lane)
{
	return lane->cpu != KTPOOL_ANY_CPU;
}

static inline bool ktpool_has_lanes(const struct ktpool *pool)
{
	return pool->nr_lanes > 1;
}

/* The lane of the calling CPU. A caller that migrates only loses some locality. */
static inline struct ktpool_lane *ktpool_local_lane(struct ktpool *pool)
{
	return pool->lanes[ktpool_has_lanes(pool) ? raw_smp_processor_id() : 0];
}

static inline struct ktpool_lane *ktpool_bound_lane(struct ktpool *pool, int cpu)
{
	return pool->lanes[nr_cpu_ids + cpu];
}

static inline bool ktpool_ticked_since(unsigned long tick)
{
	return READ_ONCE(jiffies) - tick;
}

/* The second half of ktpool_lane_lock(), for those who hold the tail. */
static inline void ktpool_lane_lock_head(struct ktpool_lane *lane)
	__acquires(&lane->head_lock)
{
	unsigned int n = lane->arrivals;

	lockdep_assert_held(&lane->tail_lock);

	raw_spin_lock(&lane->head_lock);
	if (!n)
		return;
	ktpool_queue_append(&lane->queue, &lane->inbox, n);
	lane->accepted += n;
	lane->open += n;
	/* One count rises before the other falls; pairs with ktpool_backlog(). */
	smp_store_release(&lane->arrivals, 0);
}

static inline unsigned long ktpool_lane_lock(struct ktpool_lane *lane)
	__acquires(&lane->tail_lock) __acquires(&lane->head_lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lane->tail_lock, flags);
	ktpool_lane_lock_head(lane);
	return flags;
}

/* Whoever may have made a task ready calls ktpool_dispatch() first. */
static inline void ktpool_lane_unlock(struct ktpool_lane *lane, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	raw_spin_unlock(&lane->head_lock);
	raw_spin_unlock_irqrestore(&lane->tail_lock, flags);
}

/* How many tasks could start. It is exact only under both locks. */
static inline unsigned int ktpool_backlog(struct ktpool_lane *lane)
{
	struct ktpool *pool = lane->pool;
	unsigned int arrivals;

	/* In an ordered pool, no task may pass one that is parked. */
	if (unlikely(ktpool_run_state(pool) >= KTPOOL_STOP ||
		     (pool->flags & KTPOOL_ORDERED && READ_ONCE(lane->parked))))
		return 0;
	if (unlikely(READ_ONCE(pool->frozen)))
		return READ_ONCE(lane->queue.needed);
	/* A task that is between the two is seen; pairs with ktpool_lane_lock_head(). */
	arrivals = smp_load_acquire(&lane->arrivals);
	return arrivals + READ_ONCE(lane->queue.count);
}

static inline struct hlist_head *ktpool_lane_bucket(struct ktpool_lane *lane,
						    struct ktpool_task *task)
{
	return &lane->runs[hash_ptr(task, KTPOOL_RUN_HASH_BITS)];
}

/* With no lock: false only if a task that the caller saw idle is not running here. */
static inline bool ktpool_may_be_running(struct ktpool_lane *lane, struct ktpool_task *task)
{
	/* A run is hashed before its task is released; pairs with ktpool_task_release(). */
	smp_rmb();
	/* The next run comes after this one; pairs with ktpool_run_finish(). */
	return smp_load_acquire(&ktpool_lane_bucket(lane, task)->first);
}

/* The run or drop of @task that is in progress here, or NULL. */
static inline struct ktpool_run *ktpool_lane_find_run(struct ktpool_lane *lane,
						      struct ktpool_task *task)
{
	struct ktpool_run *run;

	lockdep_assert_held(&lane->head_lock);

	hlist_for_each_entry(run, ktpool_lane_bucket(lane, task), node)
		if (run->task == task && run->identity == READ_ONCE(task->identity))
			return run;
	return NULL;
}

/* Where @task waits in this lane; KTPOOL_NOWHERE if it waits in another, or not at all. */
static inline enum ktpool_place ktpool_lane_place(struct ktpool_lane *lane,
						  struct ktpool_task *task)
{
	u64 state = ktpool_task_state(task);

	lockdep_assert_held(&lane->tail_lock);

	return (state & KTPOOL_TASK_TAG) == lane->tag ? ktpool_place(state) : KTPOOL_NOWHERE;
}

/* lane.c */
int ktpool_lanes_create(struct ktpool *pool);
void ktpool_lanes_free(struct ktpool *pool);
void ktpool_lane_forget(struct ktpool_lane *lane);
u64 ktpool_lane_stamp_timed(struct ktpool_lane *lane);
void ktpool_lane_notify(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket);
struct ktpool_lane *ktpool_lane_running(struct ktpool *pool, struct ktpool_task *task, u64 state);
struct ktpool_lane *ktpool_lock_task(struct ktpool *pool, struct ktpool_task *task,
				     unsigned long *flags)
	__acquires(&lane->tail_lock) __acquires(&lane->head_lock);
struct ktpool_lane *ktpool_oldest_lane(struct ktpool *pool, enum ktpool_place last);
unsigned int ktpool_load(struct ktpool *pool);
bool ktpool_is_empty(struct ktpool *pool);
int ktpool_lanes_init(void);
void ktpool_lanes_exit(void);

/*
 * Advance lane->ticket for a task that becomes ready, and return that task's
 * KTPOOL_TASK_TIMING bits.
 *
 * Tickets rise strictly, which orders tasks for flushes. A ticket is also a
 * time: it jumps to the clock for each timed task, and at least once a tick. So
 * it is the moment of arrival, exactly if the task is timed and to within a tick
 * if not, and most tasks cost no clock reading.
 */
static inline u64 ktpool_lane_stamp(struct ktpool_lane *lane)
{
	lockdep_assert_held(&lane->tail_lock);

	lane->ticket++;
	if (likely(!ktpool_ticked_since(lane->tick) && lane->stamped == KTPOOL_TIMING_BURST &&
		   --lane->countdown))
		return 0;
	return ktpool_lane_stamp_timed(lane);
}

/* @ticket of @task is over. A timer that never became due passes 0. */
static inline void ktpool_lane_ended(struct ktpool_lane *lane, struct ktpool_task *task,
				     u64 ticket)
{
	lockdep_assert_held(&lane->head_lock);
	ktpool_assert(lane->open || !ticket);

	lane->open -= !!ticket;
	if (unlikely(!list_empty(&lane->flushes) || ktpool_run_state(lane->pool) != KTPOOL_RUNNING))
		ktpool_lane_notify(lane, task, ticket);
}

/* slots.c */
int ktpool_slots_create(struct ktpool *pool);
bool ktpool_slot_take(struct ktpool *pool, unsigned int size);
void ktpool_slot_force(struct ktpool *pool);
void __ktpool_slots_free(struct ktpool_slots *slots, unsigned int n);
unsigned int ktpool_slots_used(struct ktpool *pool);
long ktpool_slots_left(struct ktpool *pool, unsigned int size);
void ktpool_slots_changed(struct ktpool *pool);
int ktpool_await_room(struct ktpool *pool, ktime_t deadline, bool for_batch);
void ktpool_pass_on_room(struct ktpool *pool);

static inline void ktpool_slots_free(struct ktpool *pool, unsigned int n)
{
	if (pool->slots)
		__ktpool_slots_free(pool->slots, n);
}

/* admit.c */

/* The task was claimed or disabled while it was being admitted: start again. */
#define KTPOOL_RETRY (-ERESTART)

/* A submit in progress. */
struct ktpool_offer {
	struct ktpool_task *task;
	int cpu;			/* to bind it to, or KTPOOL_ANY_CPU */
	struct ktpool_lane *lane;
	u64 state;			/* in which the task was seen idle */
	unsigned long flags;
};

static __always_inline void ktpool_offer_lock(struct ktpool_offer *offer)
	__acquires(&offer->lane->tail_lock)
{
	raw_spin_lock_irqsave(&offer->lane->tail_lock, offer->flags);
	preempt_enable();
}

int ktpool_offer_aim(struct ktpool *pool, struct ktpool_offer *offer);
int ktpool_offer(struct ktpool *pool, struct ktpool_offer *offer,
		 int (*admit)(struct ktpool_offer *offer));
int ktpool_refuse_late(struct ktpool_lane *lane);
bool ktpool_accept(struct ktpool_offer *offer, u64 bits);
int ktpool_enqueue(struct ktpool_offer *offer, enum ktpool_place place);
int ktpool_admit_locked(struct ktpool_offer *offer);
int ktpool_try_execute(struct ktpool *pool, struct ktpool_task *task, int cpu);
int ktpool_try_execute_to_stay(struct ktpool *pool, struct ktpool_task *task);
int ktpool_force_execute(struct ktpool *pool, struct ktpool_task *task);

/* policy.c */
int ktpool_reject(struct ktpool_offer *offer, gfp_t gfp) __releases(&offer->lane->tail_lock);
void ktpool_leave_policy(struct ktpool_lane *lane);

/* pending.c */
void ktpool_park(struct ktpool_run *run, struct ktpool_task *task);
void ktpool_resume(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_promote(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_give_ticket(struct ktpool_lane *lane, struct ktpool_task *task,
			enum ktpool_place place);
void ktpool_queue_due(struct ktpool_lane *lane, struct ktpool_task *task);
u64 ktpool_withdraw(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_dismiss(struct ktpool_lane *lane, struct ktpool_task *task, u64 ticket);

/* drop.c */
void ktpool_drop_withdrawn(struct ktpool_lane *lane, struct ktpool_task *task, int reason);
void ktpool_drop(struct ktpool_lane *lane, struct ktpool_task *task, int reason);
void ktpool_list_drop(struct ktpool_lane *lane, struct ktpool_task *task);
void ktpool_call_dropper(struct ktpool *pool);
void ktpool_call_drops(struct ktpool *pool);
void ktpool_call_lane_drops(struct ktpool_lane *lane);
void ktpool_hasten_drop(struct ktpool *pool, struct ktpool_task *task);
void ktpool_drop_ready(struct ktpool *pool, int reason);
void ktpool_drop_parked(struct ktpool *pool);
void ktpool_drop_series(struct ktpool *pool);
void ktpool_drop_armed(struct ktpool *pool);
int ktpool_rt_dropper_start(struct ktpool *pool);
void ktpool_rt_dropper_stop(struct ktpool *pool);

/* frame.c */
enum ktpool_frame_kind {
	KTPOOL_CALLER_RUN,
	KTPOOL_STAND_IN,		/* the destroyer, in place of a worker */
	KTPOOL_BATCH_CALL,		/* a batch's function, called by its owner */
	KTPOOL_DROP,
	KTPOOL_HOOK,
	KTPOOL_LAST_HOOK,		/* "terminated" */
};

/* A thread's call into a pool's client code, outside that pool's worker loop. */
struct ktpool_frame {
	struct ktpool_run run;
	struct ktpool *pool;		/* K: held */
	enum ktpool_frame_kind kind;	/* K */
	bool on_stack;			/* K */
	struct hlist_node by_thread;	/* G */
	struct list_head link;		/* U: in pool->frames */
	/* Only the thread itself uses the rest, or whoever buries it. */
	struct ktpool_lane *policy_lane;	/* whose in_policy counts it, or NULL */
	const bool *over;		/* a batch's call is to stop if this is true... */
	ktime_t deadline;		/* ...or this has passed */
	unsigned int noio;		/* to restore */
	int policy, rt_priority;	/* to restore, unless the policy is negative */
};

struct ktpool_frame *ktpool_frame_enter(struct ktpool *pool, enum ktpool_frame_kind kind,
					struct ktpool_frame *spare);
void ktpool_frame_leave(struct ktpool_frame *frame);
void ktpool_frame_call(struct ktpool_frame *frame, struct ktpool_lane *lane,
		       struct ktpool_task *task, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock);
struct ktpool_frame *ktpool_frame_find(bool (*match)(struct ktpool_frame *frame, void *arg),
				       void *arg);
struct ktpool_frame *ktpool_frame_of(struct ktpool *pool, unsigned int kinds);
bool ktpool_bury_frames(struct ktpool *pool, bool *was_ending);

/* wait.c */

/* What stands between a task that a wait needs and its end. */
enum ktpool_outlook {
	KTPOOL_FREE,		/* nothing that the waiter is in the way of */
	KTPOOL_ON_SIBLING,	/* another worker of the waiter's pool */
	KTPOOL_UNSTARTED,	/* a worker of the waiter's pool has yet to take it */
};

/* One wait. Its caller embeds it, and sets the fields down to @for_batch. */
struct ktpool_wait {
	/* Enter @state, having arranged to be woken. Returns true if the wait is over. */
	bool (*prepare)(struct ktpool_wait *wait, unsigned int state);
	/* Tell wait.c what is needed. Returns the worst outlook, or an error to end with. */
	int (*survey)(struct ktpool_wait *wait);
	ktime_t deadline;
	unsigned int state;
	bool for_batch;

	struct ktpool *own;		/* the pool that the waiter is a worker of */
	bool urgent;			/* the suspend waits for the waiter */
	bool held;			/* what it needs may not come during a suspend */
	unsigned long surveyed_in;	/* the round of its last survey */
	unsigned long round;		/* in which it last counted as stuck */
};

int ktpool_wait(struct ktpool_wait *wait);
enum ktpool_outlook ktpool_wait_needs(struct ktpool_wait *wait, struct ktpool *pool,
				      struct ktpool_task *task);
void ktpool_wait_needs_lane(struct ktpool_wait *wait, struct ktpool_lane *lane, u64 last);
bool ktpool_suspend_waits_for_me(void);

/* flush.c */
void ktpool_flush_release(struct ktpool_flush *flush);
u64 ktpool_flush_lanes(struct ktpool *pool, bool *waited);
void ktpool_wait_for_task(struct ktpool_lane *lane, struct ktpool_task *task, unsigned long flags,
			  const char *call)
	__releases(&lane->tail_lock) __releases(&lane->head_lock);
bool ktpool_in_both_pools(struct ktpool *pool, struct ktpool_task *task, const char *call,
			  bool (*fn)(struct ktpool *pool, struct ktpool_task *task,
				     const char *call));

#endif /* KTPOOL_LANE_H */
