/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool, its lanes, and its control word.
 *
 * A lane is a queue with its lock, its counters and its idle workers. A
 * KTPOOL_LOCAL pool has one for each CPU, and any other pool has just one. All
 * that happens to a task between a submit and the end of that run happens under
 * the lock of one lane. Timers always use the first.
 *
 * Locks, outermost first. No path holds two lanes' locks.
 *
 * R: the registry's mutex
 * M: pool->mutex. Nothing allocates under it, since workers take it.
 * F: a future's lock (raw)
 * L: lane->lock (raw)
 * N: intake->lock (raw)
 * P: pool->lock (raw)
 * G: the lock of a bucket of guests (raw); see run.c
 *
 * Other tags on fields:
 *
 * I: set before others can see the structure, and then constant
 * A: atomic, or with a lock of its own
 * W: only the worker's own thread, or whoever buries it
 * X: only the work item named
 * +: may also be read without the lock, with READ_ONCE()
 */
#ifndef KTPOOL_POOL_H
#define KTPOOL_POOL_H

#include <linux/cache.h>
#include <linux/cpumask.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/refcount.h>
#include <linux/swait.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <trace/events/ktpool.h>

#include "deadline.h"
#include "latency.h"
#include "poll.h"
#include "queue.h"

#define KTPOOL_BASE_NAME_SIZE	32
#define KTPOOL_CAUSE_SIZE	128
#define KTPOOL_RUN_HASH_BITS	5

/* See intake.h. */
struct ktpool_intake {
	raw_spinlock_t lock;
	unsigned int credit;		/* N+: tasks that it may still take */
	unsigned int count;		/* N+: tasks that it has */
	unsigned int ctl;		/* N: the credit holds while pool->ctl is this... */
	unsigned long tick;		/* N: ...and until the next tick */
	u64 ticket;			/* N: the latest given */
	struct list_head tasks;		/* N */
};

struct ktpool_lane {
	/* What every submit and every take writes, in one cache line. */
	raw_spinlock_t lock;
	unsigned int load;		/* L+: tasks that are ready, parked or on a worker */
	unsigned int searching;		/* L+: workers that will look here before they sleep */
	u8 burst;			/* L: tasks still to be timed in this tick */
	u8 countdown;			/* L: tasks until the next sample */
	u8 streak;			/* L: submits in a row; also read unlocked, as a hint */
	bool intake_open;		/* L */
	u64 ticket;			/* L: the latest given; see ktpool_lane_stamp() */
	u64 accepted;			/* L */
	u64 completed;			/* L */
	struct ktpool_queue queue;	/* L */

	struct ktpool *pool;		/* I */
	u64 tag;			/* I: KTPOOL_TASK_TAG of its tasks; 0 if abandoned */
	atomic_t *shared_load;		/* I: &pool->load if the lanes share a bound */
	unsigned long tick;		/* L: jiffies at the latest ticket */
	struct list_head waiters;	/* L: flushes in progress */

	struct ktpool_intake intake ____cacheline_aligned_in_smp;

	/* What only workers write. */
	DECLARE_HASHTABLE(runs, KTPOOL_RUN_HASH_BITS) ____cacheline_aligned_in_smp;	/* L */
	unsigned long served;		/* L+: jiffies at the latest start */
	unsigned int lingering;		/* L: unfinished runs and drops that hold no slot */
	unsigned int parked;		/* L+ */
	bool polling;			/* L: a searcher may be spinning */
	struct ktpool_poller searcher;	/* A */

	struct list_head idle ____cacheline_aligned_in_smp;	/* L: latest first */
	struct ktpool_poller waiter;	/* A */
	unsigned int last_woken;	/* A: the lane that last sent a worker here */
	unsigned int visitors;		/* L: submitters inside a policy */
	unsigned int stopped;		/* L: drops for ktpool_shutdown_now() to report */
	struct list_head drops;		/* L: KTPOOL_DROPPING, oldest first */
	const void *last_rejected;	/* L: a function */
	u64 cancelled;			/* L */
	u64 dropped;			/* L */
	u64 rejected;			/* L */
	u64 caller_ran;			/* L */
	u64 late;			/* L */
	u64 missed;			/* L */
	struct ktpool_histogram wait_time;	/* L */
	struct ktpool_histogram run_time;	/* L */
} ____cacheline_aligned_in_smp;

/* Bits of pool->notices. */
enum {
	KTPOOL_WATCHING,	/* the watch will run again */
	KTPOOL_REJECTING,	/* it knows that there are rejections to report */
	KTPOOL_QUEUE_WARNED,	/* ktpool_queue() has warned of a full pool */
};

enum ktpool_alarm { KTPOOL_SATURATED, KTPOOL_STALLED, KTPOOL_OVERDUE, KTPOOL_NR_ALARMS };

/* What the operator has been told. */
struct ktpool_alarms {
	u64 quiet_until[KTPOOL_NR_ALARMS];	/* in jiffies */
	u64 rejections_logged;
	u64 rejections_notified;
	enum ktpool_state state_notified;
};

struct ktpool {
	/* What the fast path reads. */
	atomic_t ctl;			/* P+: see below */
	unsigned int nr_lanes;		/* I */
	unsigned int capacity;		/* MP+: tuning.queue_capacity, as a plain number */
	unsigned int poll_ns;		/* MP+ */
	struct ktpool_tuning tuning;	/* MP+: its cpus points to @cpus */
	bool frozen;			/* R+: no task may start */
	bool doomed;			/* A: being destroyed, so it arms no timer */
	bool drained;			/* X+: manager. Shut down, and nothing is left */
	unsigned int flags;		/* I */
	struct ktpool_ops ops;		/* I: but cleared if the owner goes */
	void *data;			/* I */

	atomic_t nr_idle ____cacheline_aligned_in_smp;	/* A: on all lanes' idle lists */
	struct swait_queue_head room;	/* A: submitters that wait for a slot */
	unsigned long notices;	/* A */

	atomic_t load ____cacheline_aligned_in_smp;	/* A: see lane->shared_load */
	refcount_t refs;		/* A: the owner's, and one for each future */
	struct rcu_head rcu;

	/* Workers. */
	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	unsigned int unborn;		/* P+: counted in ctl, but with no thread yet */
	unsigned int live;		/* P+: counted in ctl, and up */
	unsigned int largest;		/* P+ */
	struct mutex mutex;		/* see M above */
	struct list_head workers;	/* M: every thread that may still run client code */
	struct list_head exited;	/* M: the others, until they are reaped */
	struct ida worker_ids;		/* A */
	cpumask_var_t cpus;		/* M: as tuned */
	cpumask_var_t online_cpus;	/* M: where workers can run now */
	int spawn_error;		/* M+: of the latest attempt that failed */
	unsigned long backoff;		/* M+: in jiffies; 0 after a success */
	unsigned long retry_at;		/* M */
	unsigned long workerless_since;	/* M: or since the shutdown, if that is later */
	u64 spawn_failures;		/* M */
	u64 workers_died;		/* M */
	struct list_head joiners;	/* M: workers that wait for a future of this pool */
	unsigned int nr_joiners;	/* M */
	wait_queue_head_t changed;	/* A: the workers changed, or the pool ended */

	struct ktpool_deadlines deadlines;	/* L of the first lane */

	/* What must not happen in a submitter's context. See ktpool_defer(). */
	struct delayed_work manager;	/* starts and reaps threads, ends the pool */
	struct delayed_work watch;	/* while busy: dead workers and alarms */
	struct delayed_work dropper;	/* calls drop functions */
	struct delayed_work expirer;	/* when too many timers are due at once */

	/* Identity, and what an operator sees. */
	char name[KTPOOL_NAME_SIZE];	/* I */
	char base_name[KTPOOL_BASE_NAME_SIZE];	/* I */
	unsigned int id;		/* I */
	struct module *owner;		/* I */
	struct hlist_node by_name;	/* R */
	unsigned long names_freed;	/* R: until the registry's count moves on from this... */
	u16 last_suffix;		/* R: ...no suffix of @name up to this is free */
	bool leaving;			/* R: being destroyed, so never frozen */
	enum ktpool_order order;	/* I */
	unsigned int allowed_policies;	/* I */
	struct ktpool_tuning created;	/* I */
	cpumask_var_t created_cpus;	/* I */
	char refusal[KTPOOL_CAUSE_SIZE];	/* M */
	struct ratelimit_state refusal_limit;	/* A */
	struct kobject *sysfs;		/* I */
	struct dentry *debugfs;		/* I */
	struct ktpool_alarms alarms;	/* X: watch */
	struct lock_class_key lockdep_key;	/* I */
	struct lockdep_map lockdep_map;	/* I: held by every run and drop */

	struct ktpool_lane lanes[];
};

/* The lane after @lane, or NULL. */
static inline struct ktpool_lane *ktpool_lane_after(struct ktpool_lane *lane)
{
	return lane + 1 < lane->pool->lanes + lane->pool->nr_lanes ? lane + 1 : NULL;
}

/*
 * ctl holds the state in its top 3 bits and the number of workers in the rest.
 * A worker counts from the moment it is decided on until it decides to exit.
 * RUNNING is 0, so one comparison tells "running, and within this size".
 *
 * RUNNING             -> SHUTDOWN    ktpool_shutdown()
 * RUNNING or SHUTDOWN -> STOP        ktpool_shutdown_now()
 * SHUTDOWN or STOP    -> TIDYING     no worker, task, drop or visitor is left
 * TIDYING             -> TERMINATED  the terminated hook has returned
 *
 * A submit reads the state under its lane's lock. So whoever advances the state
 * and then takes that lock sees every task that the lane will ever accept.
 */
#define KTPOOL_CTL_STATE	GENMASK(31, 29)
#define KTPOOL_CTL_WORKERS	GENMASK(28, 0)

static inline unsigned int ktpool_ctl(const struct ktpool *pool)
{
	return atomic_read(&pool->ctl);
}

static inline enum ktpool_state ktpool_run_state(const struct ktpool *pool)
{
	return FIELD_GET(KTPOOL_CTL_STATE, ktpool_ctl(pool));
}

static inline unsigned int ktpool_size(const struct ktpool *pool)
{
	return FIELD_GET(KTPOOL_CTL_WORKERS, ktpool_ctl(pool));
}

/* Is a worker on its way? Whoever ends that then looks at the backlog. */
static inline bool ktpool_is_growing(const struct ktpool *pool)
{
	return ktpool_size(pool) != READ_ONCE(pool->live);
}

static inline bool ktpool_has_lanes(const struct ktpool *pool)
{
	return pool->nr_lanes > 1;
}

/* The lane of the calling CPU. A caller that migrates only loses some locality. */
static inline struct ktpool_lane *ktpool_local_lane(struct ktpool *pool)
{
	return pool->lanes + (ktpool_has_lanes(pool) ? raw_smp_processor_id() : 0);
}

/* defer.c */
extern struct workqueue_struct *ktpool_wq;
extern struct workqueue_struct *ktpool_reclaim_wq;

void ktpool_defer(struct ktpool *pool, struct delayed_work *work);
void ktpool_defer_for(struct ktpool *pool, struct delayed_work *work, unsigned long delay);
void ktpool_defer_locked(struct ktpool *pool, struct delayed_work *work, unsigned long delay);
void ktpool_keep_watch(struct ktpool *pool);

/* ctl.c */
bool ktpool_advance(struct ktpool *pool, enum ktpool_state state);
bool ktpool_add_worker(struct ktpool *pool, unsigned int limit);
bool ktpool_cancel_worker(struct ktpool *pool, unsigned int floor);
bool ktpool_remove_worker(struct ktpool *pool, unsigned int floor);
void ktpool_count(struct ktpool *pool, unsigned int *counter, int change);

/* pool.c */
extern struct task_struct *ktpool_freezer_thread;

bool ktpool_is_suspended(struct ktpool *pool);
struct ktpool *ktpool_get(struct ktpool *pool);
void ktpool_put(struct ktpool *pool);
__cold int ktpool_bad_input(struct ktpool *pool, const char *cause);
__cold void ktpool_warn_endless(struct ktpool *pool, const char *call, const char *why);

static inline int ktpool_check_pool(struct ktpool *pool)
{
	return IS_ERR_OR_NULL(pool) ? ktpool_bad_input(NULL, "the pool is NULL or an error") : 0;
}

static inline int ktpool_check_task(struct ktpool *pool, struct ktpool_task *task)
{
	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (unlikely(!task))
		return ktpool_bad_input(pool, "the task is NULL");
	if (unlikely(!task->run))
		return ktpool_bad_input(pool, "the task has no run function; initialise it first");
	return 0;
}

#endif /* KTPOOL_POOL_H */
