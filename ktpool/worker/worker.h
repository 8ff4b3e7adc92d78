/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool's workers. None is tied to a lane or to a CPU: each serves the lane that
 * called it for as long as that has tasks, and then sleeps on its home's idle list.
 */
#ifndef KTPOOL_WORKER_H
#define KTPOOL_WORKER_H

#include <linux/idr.h>
#include <linux/preempt.h>

#include "lane/lane.h"

/* The pause after a worker fails to start doubles from one to the other. */
#define KTPOOL_BACKOFF_MIN	((unsigned long)HZ / 100)
#define KTPOOL_BACKOFF_MAX	((unsigned long)HZ)

/* CPUs that are looked at for a spare one, so that the cost is the same on any machine. */
#define KTPOOL_CPUS_PROBED	8

enum ktpool_phase {
	KTPOOL_WORKER_STARTING,
	KTPOOL_WORKER_LIVE,
	KTPOOL_WORKER_EXITING,		/* no longer counted in ctl */
	KTPOOL_WORKER_DEAD,		/* a task killed it, and someone is burying it */
};

/* What a live worker is to worker->lane. */
enum ktpool_duty {
	KTPOOL_WORKER_IDLE,		/* nothing */
	KTPOOL_WORKER_CALLED,		/* on its way there, but it may be waiting for a CPU */
	KTPOOL_WORKER_SEARCHING,	/* about to look at the queue */
	KTPOOL_WORKER_BUSY,		/* inside a task */
};

/* What the scheduler last did with a busy worker, as far as this kernel tells. */
enum ktpool_presence { KTPOOL_ON_CPU, KTPOOL_PREEMPTED, KTPOOL_BLOCKED };

struct ktpool_worker {
	/* What submitters read. While the worker is on an idle list, whoever takes it writes. */
	struct ktpool_lane *lane;	/* W+ */
	struct ktpool_lane *home;	/* W: on whose idle list it sleeps */
	u8 duty;			/* W+ */
	u8 presence;			/* W+ */
	bool called_here;		/* W: to be woken on @caller_cpu */
	int cpu;			/* W+: where it last ran, or is expected */
	int caller_cpu;			/* W+: where it was called from */
	u64 called_at;			/* W: ktpool_clock(), if that call is to be learnt from */
	struct task_struct *caller;	/* W: held, if the lesson is about that thread */
	struct list_head idle;		/* I */
	unsigned long idle_since;	/* W, and I to read while it is on a list: jiffies */

	struct ktpool_run run ____cacheline_aligned_in_smp;
	void (*function)(struct ktpool_task *task);	/* W: of @run */
	struct ktpool *pool;		/* K */
	int wanted_cpu;			/* W: that @run is bound to, or KTPOOL_ANY_CPU */
	int bound_cpu;			/* C+: that the thread is bound to, likewise */
	bool polled;			/* W: in vain, since its last task */
	bool blocked;			/* W: in the run that is being timed */
	u64 left_cpu_at;		/* W: when that run first did, or 0 */
	unsigned long preempted_at;	/* W: jiffies */
	bool yielded_to_peer;		/* W: it was by another worker */
	unsigned long mask_checked;	/* W: jiffies */

	u64 blocked_ns;			/* W+: asleep inside tasks... */
	u64 blocked_since;		/* W+: ...and this sleep, if it is KTPOOL_BLOCKED */
	u64 delay_before;		/* W: its time on run queues until then */
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;
#endif
	struct timer_list keep_alive;
	struct mutex cpu_mutex;		/* C */
	bool mask_changed;		/* C: since the worker last read what it should be */
	spinlock_t signal_lock;		/* see stop.c */
	enum ktpool_phase phase;	/* M+ */
	void *data;			/* W */
	int id;				/* K */
	struct list_head link;		/* M: in crew->workers or crew->exited */
	struct rcu_head rcu;
};

/* What a pool knows of one CPU. All of it is hints, and workers are freed by RCU. */
struct ktpool_site {
	struct ktpool_worker *near[2];	/* ~: that it relies on; the second for bound tasks */
	struct ktpool_worker *helper;	/* ~: that it called on another CPU */
	u16 stays;			/* ~: time lost to submitters that kept the CPU */
	u8 misses;			/* ~: far wake-ups in a row that found no idle CPU */
	u64 idle_us;			/* ~: of the other CPUs, since then; or 0 */
	unsigned long idle_read_at;	/* ~: jiffies */
	unsigned int waits;		/* ~: in ktpool's own calls, during @tick */
	unsigned long tick;		/* ~ */
};

/* Time that workers have spent, in nanoseconds. */
struct ktpool_usage {
	u64 cpu, runnable, blocked;
};

/* Lanes of one NUMA node. The last of these has the starved lanes of all nodes. */
struct ktpool_node {
	struct list_head offering;	/* P: lanes that may have idle workers */
	struct list_head needing;	/* P: lanes that found none, oldest first */
};

struct ktpool_crew {
	/* What the fast paths read. */
	struct ktpool_site __percpu *sites;	/* K */
	unsigned int nr_starved;	/* P+: lanes */
	unsigned int nr_cpus;		/* M+: of @online_cpus */
	u32 housekeeping;		/* M+: a hash of the default CPUs when @cpus was set */

	unsigned int nr_needing ____cacheline_aligned_in_smp;	/* P+: lanes, starved or not */
	unsigned int wanted;		/* P+: counted in ctl, but with no thread yet */
	unsigned int live;		/* P+: counted in ctl, and up */
	unsigned int largest;		/* P+ */

	/* Workers that are inside a wait; see lane/wait.c. */
	unsigned int waiting;		/* P */
	unsigned int stuck;		/* P: of those, in this round */
	unsigned int rounds_stuck;	/* P: in a row, in which all were */
	unsigned long round;		/* P+ */

	struct list_head workers;	/* M: every thread that may still run client code */
	struct list_head exited;	/* M: the others, until they are reaped */
	unsigned int threads;		/* M: on either list, or being reaped */
	struct ida ids;			/* A */
	cpumask_var_t online_cpus;	/* M+: where workers can run now */
	cpumask_var_t stand_in_cpus;	/* the destroyer's own, while it runs a bound task */
	int spawn_error;		/* M+: of the latest attempt that failed */
	unsigned long backoff;		/* M+: in jiffies; 0 after a success */
	unsigned long retry_at;		/* M+ */
	unsigned long workerless_since;	/* M: or since the shutdown, if that is later */
	u64 spawn_failures;		/* M */
	u64 workers_died;		/* M */
	struct ktpool_usage past;	/* M: of the workers that have exited */

	struct ktpool_node nodes[];
};

/* Is a worker on its way? It considers the next one when it is up. */
static inline bool ktpool_is_growing(const struct ktpool *pool)
{
	return ktpool_size(pool) != READ_ONCE(pool->crew->live);
}

/* Begin a round of looking for a deadlock. Those before count only if the workers are the same. */
static inline void ktpool_restart_rounds(struct ktpool_crew *crew, unsigned int rounds_stuck)
{
	WRITE_ONCE(crew->round, crew->round + 1);
	crew->stuck = 0;
	crew->rounds_stuck = rounds_stuck;
}

/* Are there more tasks than workers on their way? Only then may the pool grow for them. */
static inline bool ktpool_is_short(struct ktpool_lane *lane)
{
	return ktpool_backlog(lane) > atomic_read(&lane->called) + READ_ONCE(lane->searching);
}

/* loop.c */
void ktpool_work(struct ktpool_worker *worker);
void ktpool_worker_free_early(struct ktpool *pool, struct ktpool_task *task);
void ktpool_stand_in(struct ktpool *pool);

/* idle.c */
void ktpool_set_home(struct ktpool_worker *worker, struct ktpool_lane *lane);
void ktpool_lend(struct ktpool_worker *worker, struct ktpool_lane *lane);
void ktpool_set_duty(struct ktpool_worker *worker, enum ktpool_duty duty);
struct ktpool_worker *ktpool_find_idle(struct ktpool_lane *lane, int cpu, bool away, bool or_wait);
void ktpool_set_need(struct ktpool_lane *lane, enum ktpool_need need);
bool ktpool_any_lane_is_short(struct ktpool *pool);
bool ktpool_turn_to_starved(struct ktpool_worker *worker);
void ktpool_worker_join(struct ktpool_worker *worker);
bool ktpool_idle(struct ktpool_worker *worker, unsigned long flags)
	__releases(&worker->lane->tail_lock) __releases(&worker->lane->head_lock);
void ktpool_wake(struct ktpool_worker *worker, int wake_flags);
void ktpool_keep_alive_over(struct timer_list *timer);
void ktpool_nudge_workers(struct ktpool *pool);

/* place.c */
void ktpool_placement_init(struct ktpool_lane *lane);
void ktpool_placement_stop(struct ktpool_lane *lane);
void ktpool_dispatch_arrival(struct ktpool_lane *lane, struct ktpool_task *task, bool is_new);
void ktpool_dispatch(struct ktpool_lane *lane);
void ktpool_dispatch_all(struct ktpool *pool);
void ktpool_demand_worker(struct ktpool_lane *lane);
void ktpool_call_for_all(struct ktpool_lane *lane);
void ktpool_call_poller(struct ktpool_lane *lane);
bool ktpool_should_leave_cpu(struct ktpool *pool);
void ktpool_spare_backstop(struct ktpool_lane *lane);

/* How to unlock a lane where a task may have become ready. */
static inline void ktpool_dispatch_and_unlock(struct ktpool_lane *lane, unsigned long flags)
	__releases(&lane->tail_lock) __releases(&lane->head_lock)
{
	ktpool_dispatch(lane);
	ktpool_lane_unlock(lane, flags);
}

/* learn.c */
bool ktpool_others_are_busy(struct ktpool *pool, struct ktpool_site *site);
bool ktpool_submitter_stays(struct ktpool *pool, struct ktpool_site *site);
void ktpool_learn_from_call(struct ktpool_worker *worker);
void ktpool_learn_from_run(struct ktpool_worker *worker);
void ktpool_worker_seen_here(struct ktpool_worker *worker);
void ktpool_follow_scheduler(struct ktpool_worker *worker, bool follow);
void ktpool_add_usage(struct ktpool_usage *usage, struct ktpool_worker *worker);
int ktpool_learning_init(void);
void ktpool_learning_exit(void);

/* size.c */
bool ktpool_add_core_worker(struct ktpool *pool);
bool ktpool_add_extra_worker(struct ktpool *pool);
void ktpool_add_spare_worker(struct ktpool *pool);
void ktpool_grow(struct ktpool *pool, bool demanded);
void ktpool_grow_for_backlog(struct ktpool *pool);
int ktpool_prestart(struct ktpool *pool);
bool ktpool_can_grow(struct ktpool *pool, bool patient);
unsigned int ktpool_parallelism(struct ktpool *pool);
bool ktpool_has_room(struct ktpool *pool);
long ktpool_time_to_live(struct ktpool *pool, unsigned long idle_since);
bool ktpool_retire_locked(struct ktpool *pool, unsigned long idle_since);
bool ktpool_retire_surplus(struct ktpool *pool);
void ktpool_replace_worker(struct ktpool *pool);
bool ktpool_cancel_wanted(struct ktpool *pool);
bool ktpool_count_workers(struct ktpool *pool, int wanted, int live, int size);
const char *ktpool_size_limit(struct ktpool *pool, unsigned int load);

/* thread.c */
int ktpool_crew_create(struct ktpool *pool);
void ktpool_crew_free(struct ktpool *pool);
struct ktpool_worker *ktpool_this_worker(void);
bool ktpool_lacks_threads(struct ktpool *pool);
void ktpool_spawn(struct ktpool *pool);
void ktpool_reap(struct ktpool *pool);
void ktpool_bury_workers(struct ktpool *pool);

/* sched.c */
void ktpool_set_cpus(struct ktpool *pool, const struct cpumask *cpus);
void ktpool_sched_worker(struct ktpool_worker *worker);
void ktpool_sched_pool(struct ktpool *pool);
void ktpool_follow_housekeeping(struct ktpool *pool);
void ktpool_bind(struct ktpool_worker *worker, int cpu);
void ktpool_check_mask(struct ktpool_worker *worker);
void ktpool_unbind_called(struct ktpool *pool);

/* stop.c */
void ktpool_stop_task(struct ktpool *pool, struct ktpool_task *task);
void ktpool_stop_workers(struct ktpool *pool);
void ktpool_forget_signal(struct ktpool_worker *worker);
void ktpool_forget_stop(struct ktpool_worker *worker);

#endif /* KTPOOL_WORKER_H */
