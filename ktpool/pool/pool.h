/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool: its state, its settings, and pointers to the parts that other folders own.
 *
 * Locks, outermost first. No path holds the locks of two lanes, but for I.
 *
 * R: the registry's mutex
 * V: view->mutex
 * M: pool->mutex. Nothing allocates under it, and no task's start waits for it.
 * C: worker->cpu_mutex
 * U: pool->frames_lock
 * S: a fanout's lock (raw, as are all below)
 * F: a future's lock
 * T: lane->tail_lock
 * H: lane->head_lock
 * P: pool->lock
 * I: lane->idle_lock
 * G: the lock of a bucket of frames
 * L: lane->times->lock
 *
 * Each shared field is tagged with its lock. Two letters mean both to write and
 * either to read. The other tags are:
 *
 * K: set before others can see the structure, and then constant
 * A: atomic, or with a lock of its own
 * W: only the worker's own thread, or whoever buries it
 * ~: a hint with no lock, where a stale value costs time and no more
 * +: may also be read without the lock, with READ_ONCE()
 */
#ifndef KTPOOL_POOL_H
#define KTPOOL_POOL_H

#include <linux/cache.h>
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/ratelimit.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <trace/events/ktpool.h>

#include "task/task.h"

#define KTPOOL_BASE_NAME_SIZE	32
#define KTPOOL_CAUSE_SIZE	128

/* For debug kernels: something that holds unless ktpool itself has a fault. */
#define ktpool_assert(condition) WARN_ON_ONCE(IS_ENABLED(CONFIG_LOCKDEP) && !(condition))

/* Work that must not happen in a submitter's context. It holds the pool while it is to come. */
struct ktpool_service {
	struct delayed_work work;
	struct workqueue_struct *wq;
	struct ktpool *pool;
	void (*fn)(struct ktpool *pool);
};

/* Bits of pool->notices. */
enum {
	KTPOOL_WATCHING,	/* the watch will run again */
	KTPOOL_REJECTING,	/* it knows that there are rejections to report */
	KTPOOL_QUEUE_WARNED,	/* ktpool_queue() has warned of a full pool */
	KTPOOL_UNBIND,		/* a worker that was called may be stuck on its CPU */
	KTPOOL_DROPS_WAITING,	/* for the real-time dropper */
};

struct ktpool {
	/* What the fast paths read. */
	atomic_t ctl;			/* P+: see below */
	unsigned int nr_lanes;		/* K */
	struct ktpool_slots *slots;	/* K: NULL if the queue is unbounded */
	struct ktpool_crew *crew;	/* K */
	struct ktpool_tuning tuning;	/* MP+: its cpus points to @cpus */
	unsigned int poll_ns;		/* MP+ */
	bool frozen;			/* R+: only a task that is KTPOOL_NEEDED may start */
	bool destroying;		/* A: it arms no timer */
	bool drained;			/* A: shut down, and no task is left */
	unsigned int flags;		/* K */
	struct ktpool_ops ops;		/* K: but cleared if the owner goes */
	void *data;			/* K */

	refcount_t refs ____cacheline_aligned_in_smp;	/* A: the owner, futures and services */
	atomic_t stages;		/* A: stages that still await their input */
	struct rcu_head rcu;

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct mutex mutex;		/* M */
	wait_queue_head_t changed;	/* A: the workers changed, or the pool may have ended */
	unsigned long notices;		/* A */
	spinlock_t frames_lock;		/* U */
	struct list_head frames;	/* U */
	struct ktpool_service manager;	/* starts and reaps threads, and ends the pool */
	struct ktpool_service watch;	/* while tasks take long: dead threads and alarms */
	struct ktpool_service dropper;	/* calls drop functions */
	struct task_struct *rt_dropper;	/* P+: does that once the pool has been real-time */

	/* Identity and settings. */
	char name[KTPOOL_NAME_SIZE];	/* K */
	char base_name[KTPOOL_BASE_NAME_SIZE];	/* K */
	unsigned int id;		/* K */
	struct module *owner;		/* K */
	struct hlist_node by_name;	/* R */
	unsigned long names_freed;	/* R: until the registry's count moves on from this... */
	u16 last_suffix;		/* R: ...no suffix of @name up to this is free */
	bool exempt;			/* R: from the freezer */
	bool default_cpus;		/* M+: @cpus follows the housekeeping CPUs */
	cpumask_var_t cpus;		/* M+ */
	enum ktpool_order order;	/* K */
	unsigned int allowed_policies;	/* K */
	struct ktpool_tuning created;	/* K */
	cpumask_var_t created_cpus;	/* K */
	char refusal[KTPOOL_CAUSE_SIZE];	/* M */
	struct ratelimit_state refusal_limit;	/* A */
	struct ktpool_view *view;	/* K */
	struct lock_class_key lockdep_key;	/* K */
	struct lockdep_map lockdep_map;	/* K: held by every run and drop */

	struct ktpool_lane *lanes[] ____cacheline_aligned_in_smp;	/* K */
};

/*
 * ctl holds the state in its top 3 bits and the number of workers in the rest.
 * A worker counts from the moment it is decided on until it decides to exit.
 * RUNNING is 0, so one comparison tells "running, and within this size".
 *
 * RUNNING             -> SHUTDOWN    ktpool_shutdown()
 * RUNNING or SHUTDOWN -> STOP        ktpool_shutdown_now()
 * SHUTDOWN or STOP    -> TIDYING     no worker, task, drop or submitter is left
 * TIDYING             -> TERMINATED  the terminated hook has returned
 *
 * A submit reads the state under its lane's tail lock. So whoever advances the
 * state and then takes that lock sees every task that the lane will ever accept.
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

static inline bool ktpool_is_realtime(const struct ktpool *pool)
{
	return READ_ONCE(pool->tuning.rt_priority);
}

/* pool.c */
bool ktpool_is_shared(const struct ktpool *pool);
struct ktpool *ktpool_get(struct ktpool *pool);
void ktpool_put(struct ktpool *pool);
__cold int ktpool_bad_input(struct ktpool *pool, const char *cause);
__cold void ktpool_warn_endless(struct ktpool *pool, const char *call, const char *why);
int ktpool_check_cpu(struct ktpool *pool, int cpu);

static inline int ktpool_check_pool(struct ktpool *pool)
{
	return IS_ERR_OR_NULL(pool) ? ktpool_bad_input(NULL, "the pool is NULL or an error") : 0;
}

/* For the calls that take NULL for the pool. */
static inline int ktpool_check_any_task(struct ktpool *pool, struct ktpool_task *task)
{
	if (pool && ktpool_check_pool(pool))
		return -EINVAL;
	if (unlikely(!task))
		return ktpool_bad_input(pool, "the task is NULL");
	if (unlikely(!task->run))
		return ktpool_bad_input(pool, "the task has no run function; initialise it first");
	return 0;
}

static inline int ktpool_check_task(struct ktpool *pool, struct ktpool_task *task)
{
	return ktpool_check_pool(pool) ?: ktpool_check_any_task(pool, task);
}

/* service.c */
void ktpool_service_init(struct ktpool_service *service, struct ktpool *pool,
			 void (*fn)(struct ktpool *pool), bool for_reclaim);
void ktpool_service_cancel(struct ktpool_service *service);
void ktpool_defer(struct ktpool_service *service, unsigned long delay);
void ktpool_defer_locked(struct ktpool_service *service, unsigned long delay);
void ktpool_keep_watch(struct ktpool *pool);
int ktpool_services_init(void);
void ktpool_services_exit(void);

/* create.c */
void ktpool_free(struct ktpool *pool);
void ktpool_dismantle(struct ktpool *pool, bool abandoned);

/* shutdown.c */
bool ktpool_may_wait_for(struct ktpool *pool, const char *call);
void ktpool_bury(struct ktpool *pool);
void ktpool_manage(struct ktpool *pool);
void ktpool_terminate(struct ktpool *pool);
void ktpool_abandon(struct ktpool *pool);

/* registry.c */
extern struct mutex ktpool_registry_lock;	/* R */
extern struct xarray ktpool_pools;		/* R, and RCU to read */

#define ktpool_for_each_pool(id, pool) xa_for_each(&ktpool_pools, id, pool)

int ktpool_reserve_name(struct ktpool *pool);
void ktpool_register(struct ktpool *pool);
void ktpool_unregister(struct ktpool *pool, bool keep_id);
struct ktpool *ktpool_get_last(struct ktpool_task *task);

/* freeze.c */
extern struct task_struct *ktpool_freezer_thread;

bool ktpool_is_suspending(void);
void ktpool_exempt_from_freezer(struct ktpool *pool, bool exempt);
int ktpool_freezer_init(void);
void ktpool_freezer_exit(void);

/* Frozen, and not just about to be thawed: pool->frozen clears a moment after the resume. */
static inline bool ktpool_is_suspended(struct ktpool *pool)
{
	return READ_ONCE(pool->frozen) && ktpool_is_suspending();
}

/* hotplug.c */
int ktpool_hotplug_init(void);
void ktpool_hotplug_exit(void);

/* orphan.c */
int ktpool_orphans_init(void);
void ktpool_orphans_exit(void);

#endif /* KTPOOL_POOL_H */
