/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The benchmark module takes one sample at a time: one load, on one peer.
 * What to sample, in which order, and what it means are left to rows.py.
 */
#ifndef KTPOOL_BENCH_H
#define KTPOOL_BENCH_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cache.h>
#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/printk.h>
#include <linux/types.h>

#define BENCH_MAX_BATCH 64

enum bench_kind { BENCH_TASK, BENCH_FUTURE, BENCH_TIMER, BENCH_BOUND, BENCH_KINDS };
enum bench_work { BENCH_SPIN, BENCH_SLEEP, BENCH_MIXED };
enum bench_preset { BENCH_CUSTOM, BENCH_SYSTEM, BENCH_ELASTIC, BENCH_CACHED, BENCH_FIXED };

/* What to sample. Each field is a key of the request; main.c has the defaults. */
struct bench_spec {
	unsigned int kind;		/* enum bench_kind: which calls to use */
	unsigned int work;		/* enum bench_work: what a task does... */
	unsigned int us;		/* ...and for how long; or a timer's delay */
	unsigned int count;		/* operations to time... */
	unsigned int ms;		/* ...or for how long, in a load that takes a time */
	unsigned int depth;		/* tasks outstanding at once */
	unsigned int batch;		/* tasks to a call, an interrupt or a burst */
	unsigned int period_us;		/* the pause of a paced load */
	unsigned int beside_us;		/* a client's own work after each submit... */
	unsigned int between_us;	/* ...and after each wait */
	unsigned int long_us;		/* the task that now and then interrupts a stream */
	unsigned int cpu;		/* of a bound task; the first submitter is on 0 */
	unsigned int slack_us;		/* of a timer, if the peer has a choice */
	unsigned int deferrable;
	unsigned int percentile;	/* of the latencies */
	unsigned int submitters;
	unsigned int hogs;		/* CPU-bound threads beside the load */
	unsigned int seed;
	unsigned int marks;		/* tell the emulator when to count stores */

	unsigned int preset;		/* enum bench_preset; only BENCH_CUSTOM is adjusted */
	unsigned int workers;		/* 0: a workqueue's default max_active */
	unsigned int lazy;		/* start threads on demand, if the peer can */
	unsigned int spread;		/* deal tasks out to CPUs or threads in turn */
	unsigned int bind;		/* each kthread_worker to a CPU, the submitter's first */
	unsigned int capacity;		/* 0: unbounded */
	unsigned int handoff;
	unsigned int order;		/* enum ktpool_order */
	unsigned int policy;		/* enum ktpool_policy */
	unsigned int poll;		/* 0: KTPOOL_NO_POLL */
	unsigned int alarms;		/* 0: stall_ms is 0 */
};

struct bench_result {
	u64 ops;
	u64 wall_ns;
	u64 cpu_ns;			/* not idle, summed over all CPUs */
	u64 own;			/* a load's own figure: a latency, CPU time or bytes */
	u64 hog_wall_ns;		/* how long the hogs wanted a CPU... */
	u64 hog_cpu_ns;			/* ...and how long they had one */
};

/*
 * One task. It keeps its own ledger, so checking that every task ran costs two
 * plain increments in a cache line that both sides touch anyway.
 */
struct bench_item {
	u32 due;			/* submits, less cancels and refusals */
	u32 ended;			/* runs and drops */
	u32 us;
	u32 lane;			/* the peer's choice of CPU or thread */
	void (*work)(struct bench_item *item);	/* NULL: an empty task */
	struct bench_client *client;	/* who waits for it, in an everyday load */
	u8 handle[] __aligned(8);	/* the peer's work_struct or the like */
};

/* A peer's calls for one kind of task. */
struct bench_calls {
	size_t size;			/* of the handle */
	void (*init)(struct bench_item *item, unsigned int index);
	int (*submit)(struct bench_item *item);
	void (*submit_many)(unsigned int first, unsigned int n);	/* optional */
	void (*wait)(struct bench_item *item);
	bool (*cancel)(struct bench_item *item);
};

struct bench_peer {
	const char *name;
	int (*create)(void);
	void (*flush)(void);
	void (*destroy)(void);
	const struct bench_calls *calls[BENCH_KINDS];
};

enum bench_load_flags {
	BENCH_NO_POOL	= BIT(0),	/* it creates its own, or needs none */
	BENCH_NO_ITEMS	= BIT(1),
	BENCH_COLD	= BIT(2),	/* no warm-up, which would leave spare slabs */
};

struct bench_load {
	const char *name;
	int (*run)(void);
	unsigned int kinds;		/* BIT() of each kind that it takes beside tasks */
	unsigned int flags;
};

/* The sample in progress. Tasks only read it. */
struct bench {
	const struct bench_peer *peer;
	const struct bench_load *load;
	const struct bench_calls *calls;
	struct bench_spec spec;
	gfp_t gfp;
	unsigned int cpu;		/* spec.cpu, as the kernel numbers it */
	void *items;
	size_t stride;
	struct bench_result result ____cacheline_aligned;
};

struct bench_thread {
	void (*fn)(unsigned int index);
	unsigned int index;
	struct task_struct *task;
	struct completion done;
};

extern struct bench bench;
extern struct ktpool *bench_pool;
extern const struct bench_load bench_loads[], bench_client_loads[], bench_poller_loads[],
			       bench_ktpool_loads[];
extern const struct bench_peer bench_ktpool, bench_percpu, bench_unbound, bench_kthread,
			       bench_taskq;

/* measure.c */
int bench_measure(void);
void bench_clock_start(void);
void bench_clock_stop(unsigned int ops);
int bench_thread_start(struct bench_thread *thread, void (*fn)(unsigned int), unsigned int index);
void bench_thread_join(struct bench_thread *thread);
void bench_record_percentile(u64 *values, unsigned int n);

/* race.c */
int bench_race(void (*fn)(unsigned int index), unsigned int (*finish)(void));

/* items.c */
void bench_calibrate(void);
void bench_spin(unsigned int us);
u32 bench_random(u32 n, u32 limit);
int bench_items_init(void);
int bench_items_check(void);
void bench_items_free(void);
void bench_submit_range(unsigned int first, unsigned int n);
int bench_hold(void);
void bench_release(void);

/* With next to no slack, so that every sleep is as long as it says. */
static inline void bench_sleep(unsigned int us)
{
	usleep_range(us, us + 1);
}

static inline unsigned int bench_cpu(unsigned int n)
{
	return cpumask_nth(n % num_online_cpus(), cpu_online_mask);
}

static inline struct bench_item *bench_item(unsigned int index)
{
	return bench.items + index * bench.stride;
}

static inline unsigned int bench_item_index(struct bench_item *item)
{
	return ((void *)item - bench.items) / bench.stride;
}

static inline void *bench_handle(struct bench_item *item)
{
	return item->handle;
}

static inline struct bench_item *bench_item_of(void *handle)
{
	return handle - offsetof(struct bench_item, handle);
}

/* The body of every task, on every peer. */
static inline void bench_run(struct bench_item *item)
{
	item->ended++;
	if (item->work)
		item->work(item);
}

/* A refusal stays on the ledger, and so fails the sample unless the load excuses it. */
static inline int bench_submit(struct bench_item *item)
{
	item->due++;
	return bench.calls->submit(item);
}

static inline void bench_cancel(struct bench_item *item)
{
	item->due -= bench.calls->cancel(item);
}

#endif /* KTPOOL_BENCH_H */
