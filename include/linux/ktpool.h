/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ktpool: thread pools for kernel modules.
 *
 * This header is the API reference. Where a call's context is "Any", it works
 * from a hard interrupt and under a raw spinlock, on PREEMPT_RT too; no call
 * works from an NMI. A gfp_t argument says whether that call may sleep.
 */
#ifndef _LINUX_KTPOOL_H
#define _LINUX_KTPOOL_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/err.h>
#include <linux/gfp.h>
#include <linux/jiffies.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/overflow.h>
#include <linux/timerqueue.h>
#include <linux/types.h>

struct cpumask;
struct device;
struct ktpool;
struct ktpool_future;
struct ktpool_task;

/**
 * DOC: Durations
 *
 * A duration carries its unit, so passing jiffies by mistake does not compile.
 * ``ktpool_ns()``, ``ktpool_us()``, ``ktpool_ms()``, ``ktpool_secs()`` and
 * ``ktpool_jiffies()`` make one from an s64, and saturate. ``KTPOOL_FOREVER``
 * never elapses. A negative duration counts as zero.
 */

/**
 * struct ktpool_duration - a span of the monotonic clock
 * @ns: its length in nanoseconds
 */
struct ktpool_duration {
	s64 ns;
};

static inline struct ktpool_duration __ktpool_duration(s64 count, s64 unit)
{
	struct ktpool_duration duration;

	if (check_mul_overflow(count, unit, &duration.ns))
		duration.ns = count < 0 ? S64_MIN : S64_MAX;
	return duration;
}

#define ktpool_ns(count)	__ktpool_duration(count, 1)
#define ktpool_us(count)	__ktpool_duration(count, NSEC_PER_USEC)
#define ktpool_ms(count)	__ktpool_duration(count, NSEC_PER_MSEC)
#define ktpool_secs(count)	__ktpool_duration(count, NSEC_PER_SEC)
#define ktpool_jiffies(count)	__ktpool_duration(count, TICK_NSEC)
#define KTPOOL_FOREVER		((struct ktpool_duration){ S64_MAX })

/**
 * DOC: Pools
 *
 * A pool owns between ``core_size`` and ``max_size`` kernel threads and a queue.
 * A submit takes the first of these steps that applies:
 *
 * 1. The pool is shut down: -ESHUTDOWN.
 * 2. There are fewer than ``core_size`` workers: start one for this task.
 * 3. A worker is free, or the queue has room: queue the task.
 * 4. There are fewer than ``max_size`` workers: start one for this task.
 * 5. Apply the policy.
 *
 * The limits are ``KTPOOL_MAX_WORKERS`` (4096) workers a pool, a numeric
 * capacity of ``KTPOOL_MAX_CAPACITY`` (2^30), and ``KTPOOL_MAX_POOLS`` (65535)
 * pools.
 *
 * While short tasks are moving, a pool may put off waking or starting a worker
 * that a task is owed. It does so only until that queue has stood still for two
 * ticks, and never if it is a real-time pool.
 *
 * All modules share three ktpool_elastic() pools, which nobody may flush, drain
 * or shut down: ``ktpool_system``, ``ktpool_system_highpri`` at ``MIN_NICE``, and
 * ``ktpool_system_freezable`` with %KTPOOL_FREEZABLE.
 */

#define KTPOOL_MAX_WORKERS	4096U
#define KTPOOL_MAX_CAPACITY	0x40000000U
#define KTPOOL_MAX_POOLS	65535U
#define KTPOOL_HANDOFF		(~0U - 1)
#define KTPOOL_UNBOUNDED	(~0U)

extern struct ktpool *ktpool_system;
extern struct ktpool *ktpool_system_highpri;
extern struct ktpool *ktpool_system_freezable;

/**
 * enum ktpool_state - where a pool is in its life; states only advance
 * @KTPOOL_RUNNING: it accepts tasks
 * @KTPOOL_SHUTDOWN: it refuses new tasks and runs those that it has
 * @KTPOOL_STOP: it drops what waits, and has asked what runs to stop
 * @KTPOOL_TIDYING: nothing is left, and the terminated hook is running
 * @KTPOOL_TERMINATED: that hook has returned
 */
enum ktpool_state {
	KTPOOL_RUNNING,
	KTPOOL_SHUTDOWN,
	KTPOOL_STOP,
	KTPOOL_TIDYING,
	KTPOOL_TERMINATED,
};

/**
 * enum ktpool_order - which waiting task starts next
 * @KTPOOL_FIFO: the oldest
 * @KTPOOL_LIFO: the newest
 * @KTPOOL_PRIORITY: the one of largest priority, and the oldest of those
 * @KTPOOL_LOCAL: the oldest of each submitting CPU
 */
enum ktpool_order {
	KTPOOL_FIFO,
	KTPOOL_LIFO,
	KTPOOL_PRIORITY,
	KTPOOL_LOCAL,
};

/**
 * enum ktpool_policy - what a submit does when workers and queue are both full
 * @KTPOOL_ABORT: return -EAGAIN
 * @KTPOOL_CALLER_RUNS: run the task in the caller and return 0. It needs all of
 *	GFP_KERNEL, a task that is not running, and a caller that is not itself a
 *	caller-run task. A frozen pool runs nothing.
 * @KTPOOL_BLOCK: wait for room, then return 0, -ESHUTDOWN, or -EINTR on a fatal
 *	signal. It needs a caller that may sleep and is not the pool's own worker,
 *	nor one that a frozen pool's thaw would have to wait for.
 * @KTPOOL_DISCARD: return 0 and give the task ``drop(-EAGAIN)``
 * @KTPOOL_DISCARD_OLDEST: give the oldest queued task ``drop(-EAGAIN)`` and
 *	queue the new one. Timers, stages and the calls of a batch are never
 *	evicted. A priority pool looks at the 64 lowest priorities that are waiting.
 * @KTPOOL_CUSTOM: return what &ktpool_ops.rejected does
 *
 * A policy that cannot act returns -EAGAIN. None drops a task that has no drop
 * function.
 */
enum ktpool_policy {
	KTPOOL_ABORT,
	KTPOOL_CALLER_RUNS,
	KTPOOL_BLOCK,
	KTPOOL_DISCARD,
	KTPOOL_DISCARD_OLDEST,
	KTPOOL_CUSTOM,
};

/**
 * enum ktpool_policy_set - policies as ``BIT(policy) | BIT(policy)``
 * @KTPOOL_NO_POLICIES: none
 *
 * It is a type of its own so that the compiler warns of a missing ``BIT()``.
 */
enum ktpool_policy_set {
	KTPOOL_NO_POLICIES,
};

/**
 * enum ktpool_flags - options for &ktpool_config.flags
 * @KTPOOL_CORE_TIMEOUT: core workers exit when idle, as the others do
 * @KTPOOL_EAGER: while a task waits and no worker is free, add workers, one at
 *	a time, without waiting for the queue to fill
 * @KTPOOL_PRESTART: creation returns with the core workers up, or with their
 *	error
 * @KTPOOL_ORDERED: one task at a time in submission order. Whatever would break
 *	that is refused: a second worker, another order, %KTPOOL_CALLER_RUNS,
 *	ktpool_parallel_for().
 * @KTPOOL_MEM_RECLAIM: one worker always exists, and tasks run in NOIO scope
 * @KTPOOL_FREEZABLE: the suspend waits for running tasks, and then none starts
 *	until the thaw, unless a running task or the suspend itself waits for it
 * @KTPOOL_REALTIME: tasks run as SCHED_FIFO, and workers never poll while they
 *	do. One worker always exists, and the core workers are started at once.
 * @KTPOOL_NO_POLL: nobody spins before sleeping; ``poll_us`` starts at 0
 * @KTPOOL_NO_TUNE: sysfs may change only scheduling, polling and ``stall_ms``
 *
 * What a flag promises of tasks also holds for a task that its submitter runs,
 * for drops and for hooks. The lowest bits are left out, so that an order or a
 * policy is refused in place of a flag.
 */
enum ktpool_flags {
	KTPOOL_CORE_TIMEOUT	= BIT(3),
	KTPOOL_EAGER		= BIT(4),
	KTPOOL_PRESTART		= BIT(5),
	KTPOOL_ORDERED		= BIT(6),
	KTPOOL_MEM_RECLAIM	= BIT(7),
	KTPOOL_FREEZABLE	= BIT(8),
	KTPOOL_REALTIME		= BIT(9),
	KTPOOL_NO_POLL		= BIT(10),
	KTPOOL_NO_TUNE		= BIT(11),
};

/**
 * struct ktpool_ops - hooks; each is optional and runs with no pool lock held
 * @worker_start: runs on a new worker before its first task, and may set what
 *	ktpool_worker_data() returns. An error counts as a failed thread creation.
 * @worker_stop: runs on a worker whose @worker_start succeeded, as it exits.
 *	For a worker that a task killed, it runs on another thread.
 * @before_task: runs on a worker before each task
 * @after_task: runs on a worker after each task
 * @rejected: the %KTPOOL_CUSTOM policy, in the submitter's context. 0 means that
 *	the hook took the task over. It is not called for futures.
 * @terminated: runs once, in %KTPOOL_TIDYING
 */
struct ktpool_ops {
	int (*worker_start)(struct ktpool *pool, void **worker_data);
	void (*worker_stop)(struct ktpool *pool, void *worker_data);
	void (*before_task)(struct ktpool *pool);
	void (*after_task)(struct ktpool *pool);
	int (*rejected)(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp);
	void (*terminated)(struct ktpool *pool);
};

/**
 * struct ktpool_config - what to create; all but two fields may be zero
 * @core_size: workers that stay when idle; at most @max_size
 * @max_size: required: from 1 to %KTPOOL_MAX_WORKERS
 * @keep_alive_ms: how long any other worker stays idle; 0 is one minute
 * @queue_capacity: required: a number, %KTPOOL_HANDOFF or %KTPOOL_UNBOUNDED
 * @order: which waiting task starts next
 * @policy: what happens to a task that finds the pool full
 * @allowed_policies: ``BIT(policy)`` for each other policy that tuning may pick
 * @flags: from &enum ktpool_flags
 * @nice: of the workers, from -20 to 19
 * @cpumask: where workers run; copied. NULL means the housekeeping CPUs.
 * @ops: the hooks; copied
 * @data: what ktpool_data() returns
 * @rt_priority: a SCHED_FIFO priority from 1 to 99, which implies
 *	%KTPOOL_REALTIME. With 0, that flag means 50.
 */
struct ktpool_config {
	unsigned int core_size;
	unsigned int max_size;
	unsigned int keep_alive_ms;
	unsigned int queue_capacity;
	enum ktpool_order order;
	enum ktpool_policy policy;
	enum ktpool_policy_set allowed_policies;
	enum ktpool_flags flags;
	int nice;
	const struct cpumask *cpumask;
	const struct ktpool_ops *ops;
	void *data;
	unsigned int rt_priority;
};

/**
 * ktpool_elastic() - preset: the pool to start from
 *
 * It has a queue for each CPU and no thread while it is idle, and takes as many
 * workers as its tasks need.
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_elastic(void)
{
	return (struct ktpool_config){
		.max_size = KTPOOL_MAX_WORKERS,
		.queue_capacity = KTPOOL_UNBOUNDED,
		.order = KTPOOL_LOCAL,
		.flags = KTPOOL_EAGER,
	};
}

/**
 * ktpool_fixed() - preset: a fixed number of workers and an unbounded queue
 * @n: how many workers
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_fixed(unsigned int n)
{
	return (struct ktpool_config){
		.core_size = n,
		.max_size = n,
		.queue_capacity = KTPOOL_UNBOUNDED,
	};
}

/**
 * ktpool_single() - preset: one task at a time, in submission order
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_single(void)
{
	struct ktpool_config config = ktpool_fixed(1);

	config.flags |= KTPOOL_ORDERED;
	return config;
}

/**
 * ktpool_cached() - preset: up to 512 workers on demand, each kept for a minute
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_cached(void)
{
	return (struct ktpool_config){
		.max_size = 512,
		.keep_alive_ms = 60 * MSEC_PER_SEC,
		.queue_capacity = KTPOOL_UNBOUNDED,
		.flags = KTPOOL_EAGER,
	};
}

/**
 * ktpool_scheduled() - preset: ktpool_fixed(), with the workers up for timers
 * @n: how many workers
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_scheduled(unsigned int n)
{
	struct ktpool_config config = ktpool_fixed(n);

	config.flags |= KTPOOL_PRESTART;
	return config;
}

/**
 * ktpool_single_scheduled() - preset: ktpool_single(), with its worker up
 *
 * Return: a configuration, which the caller may adjust.
 */
static inline struct ktpool_config ktpool_single_scheduled(void)
{
	struct ktpool_config config = ktpool_single();

	config.flags |= KTPOOL_PRESTART;
	return config;
}

__printf(4, 5)
struct ktpool *__ktpool_create_for(struct module *owner, struct device *dev,
				   const struct ktpool_config *config, const char *namefmt, ...);

/**
 * ktpool_create() - create a pool
 * @config: what to create
 * @...: a printf format for the name, and its arguments
 *
 * In the name, a leading dot and all but letters, digits and ``_.:-`` become
 * ``_``. It is cut to 31 characters, and a duplicate then gets the lowest free
 * suffix ``.1``, ``.2``. The calling module must destroy the pool before it
 * unloads.
 *
 * Context: May sleep.
 * Return: the pool, or an ERR_PTR: -EINVAL, with its cause in the kernel log,
 * -ENOMEM, -ENOSPC beyond %KTPOOL_MAX_POOLS, or the error of a worker that had
 * to start at once.
 */
#define ktpool_create(config, ...) __ktpool_create_for(THIS_MODULE, NULL, config, __VA_ARGS__)

/**
 * devm_ktpool_create() - create a pool that is destroyed when a device unbinds
 * @dev: the device
 * @config: what to create
 * @...: a printf format for the name, and its arguments
 *
 * Context: May sleep.
 * Return: as ktpool_create().
 */
#define devm_ktpool_create(dev, config, ...) \
	__ktpool_create_for(THIS_MODULE, (dev) ?: ERR_PTR(-EINVAL), config, __VA_ARGS__)

/**
 * DOC: Waits
 *
 * Every call that waits follows these rules:
 *
 * - It returns only when what it waits for has ended, or with a result or a
 *   warning that says otherwise.
 * - On a worker, it lets the pool grow for a task of that pool that it needs,
 *   also through stages, ktpool_future_all() and ktpool_future_any(). If nothing
 *   can ever start that task, a future ends with -EDEADLK, a batch makes the call
 *   itself, and a flush warns and returns.
 * - On a frozen pool, a wait by a task of a freezable pool or by the suspend
 *   itself lets the tasks that it needs run. Any other goes on until the thaw,
 *   and does not make the suspend fail. The exception is an item of a freezable
 *   workqueue, which ktpool cannot tell from any other: it must not wait for a
 *   task of a freezable pool.
 * - A wait for a future is never reported as a hung task.
 */

/**
 * ktpool_flush() - wait for the tasks that were accepted before this call
 * @pool: the pool
 *
 * It waits for drops too, and for stages whose input is done, and ignores timers
 * that are not yet due. From the pool's own task it warns and returns.
 *
 * Context: May sleep.
 */
void ktpool_flush(struct ktpool *pool);

/**
 * ktpool_drain() - wait until a pool is idle, chained tasks included
 * @pool: the pool, which stays usable. As in ktpool_destroy(), which often
 *	follows, NULL and ERR_PTR are ignored.
 *
 * In all else it is like ktpool_flush().
 *
 * Context: May sleep.
 */
void ktpool_drain(struct ktpool *pool);

/**
 * ktpool_shutdown() - refuse new tasks, and let the accepted ones run
 * @pool: the pool
 *
 * One-shot timers still fire; series are dropped. A task can no longer submit
 * its successor, so to finish chains, call ktpool_drain() first.
 *
 * Context: May sleep. It does not wait for tasks.
 */
void ktpool_shutdown(struct ktpool *pool);

/**
 * ktpool_shutdown_now() - ask running tasks to stop, and drop all the others
 * @pool: the pool
 *
 * Waiting tasks get ``drop(-ESHUTDOWN)`` in queue order before this returns,
 * and then the timers do. One that is also running gets it after that run.
 *
 * Context: May sleep.
 * Return: how many tasks it dropped.
 */
unsigned int ktpool_shutdown_now(struct ktpool *pool);

/**
 * ktpool_await_termination() - wait for %KTPOOL_TERMINATED
 * @pool: the pool
 * @timeout: how long to wait
 *
 * Context: May sleep.
 * Return: 0, -ETIMEDOUT, or -EINVAL without a pool. A wait that could never end
 * warns and times out at once.
 */
int ktpool_await_termination(struct ktpool *pool, struct ktpool_duration timeout);

/**
 * ktpool_destroy() - shut a pool down, wait for it and free it
 * @pool: the pool; NULL and ERR_PTR values are ignored
 *
 * Queued tasks run, even on a frozen pool, and timers that are not yet due are
 * dropped. If no thread can be had and there is no &ktpool_ops.worker_start, the
 * caller runs the tasks. On return, no client code is running or will run on this
 * pool. From the pool's own task it warns and does nothing.
 *
 * Context: May sleep.
 */
void ktpool_destroy(struct ktpool *pool);

/**
 * ktpool_state() - where a pool is in its life
 * @pool: the pool
 *
 * Context: Any.
 * Return: its state; %KTPOOL_TERMINATED for NULL or an ERR_PTR.
 */
enum ktpool_state ktpool_state(struct ktpool *pool);

/**
 * ktpool_name() - what a pool is called in sysfs
 * @pool: the pool
 *
 * Context: Any.
 * Return: a string that lives as long as the pool, or "(none)" without one.
 */
const char *ktpool_name(struct ktpool *pool);

/**
 * ktpool_data() - the owner's pointer
 * @pool: the pool
 *
 * Context: Any.
 * Return: &ktpool_config.data, or NULL without a pool.
 */
void *ktpool_data(struct ktpool *pool);

/**
 * struct ktpool_stats - a pool's gauges and counters
 * @pool_size: workers, each counted from the moment it is decided on
 * @largest_pool_size: the most there have been
 * @active: workers that are running a task
 * @queued: waiting tasks, less one for each worker that is free or starting
 * @scheduled: timers that are not yet due
 * @accepted: tasks taken on. At rest it is @completed + @cancelled + @dropped.
 *	Each run of a series counts on its own.
 * @completed: runs that have ended
 * @cancelled: pending runs that a cancel removed
 * @dropped: tasks that a policy or a shutdown dropped
 * @rejected: submits that found the pool full, whatever the policy then did
 * @caller_ran: of @completed, those that ran in their submitter
 * @late: submits that were refused because the pool was shut down
 * @missed: runs that fixed-rate series skipped
 * @spawn_failures: attempts to start a worker that failed
 * @workers_died: workers that a task killed
 */
struct ktpool_stats {
	unsigned int pool_size;
	unsigned int largest_pool_size;
	unsigned int active;
	unsigned int queued;
	unsigned int scheduled;
	u64 accepted;
	u64 completed;
	u64 cancelled;
	u64 dropped;
	u64 rejected;
	u64 caller_ran;
	u64 late;
	u64 missed;
	u64 spawn_failures;
	u64 workers_died;
};

/**
 * ktpool_get_stats() - read a pool's gauges and counters
 * @pool: the pool
 * @stats: where to put them
 *
 * Context: May sleep.
 */
void ktpool_get_stats(struct ktpool *pool, struct ktpool_stats *stats);

/**
 * DOC: Tuning
 *
 * Code can read and set whatever an operator can through sysfs, under the same
 * rules, except that %KTPOOL_NO_TUNE binds only the operator. A change applies
 * as a whole or not at all. Lowering a size never interrupts a task, and
 * shrinking the capacity keeps what is queued.
 */

/**
 * struct ktpool_tuning - the settings that can change while a pool runs
 * @core_size: as in &struct ktpool_config
 * @max_size: as in &struct ktpool_config
 * @keep_alive_ms: as in &struct ktpool_config
 * @queue_capacity: a bounded queue stays bounded; the other kinds are fixed
 * @policy: one that the configuration allowed
 * @core_timeout: %KTPOOL_CORE_TIMEOUT
 * @eager: %KTPOOL_EAGER; it stays on if the pool was created with it
 * @nice: from -20 to 19
 * @rt_priority: a SCHED_FIFO priority from 1 to 99, or 0 for normal scheduling
 * @poll_us: the longest spin before a sleep, up to 1000; 20 by default
 * @stall_ms: a task that runs or waits for longer raises an alarm; 30000 by
 *	default, 0 for never
 * @cpus: where workers run; copied. NULL means the housekeeping CPUs.
 */
struct ktpool_tuning {
	unsigned int core_size;
	unsigned int max_size;
	unsigned int keep_alive_ms;
	unsigned int queue_capacity;
	enum ktpool_policy policy;
	bool core_timeout;
	bool eager;
	int nice;
	unsigned int rt_priority;
	unsigned int poll_us;
	unsigned int stall_ms;
	const struct cpumask *cpus;
};

/**
 * enum ktpool_tunable - which fields of &struct ktpool_tuning to apply
 * @KTPOOL_TUNE_CORE_SIZE: ``core_size``
 * @KTPOOL_TUNE_MAX_SIZE: ``max_size``
 * @KTPOOL_TUNE_KEEP_ALIVE_MS: ``keep_alive_ms``
 * @KTPOOL_TUNE_QUEUE_CAPACITY: ``queue_capacity``
 * @KTPOOL_TUNE_POLICY: ``policy``
 * @KTPOOL_TUNE_CORE_TIMEOUT: ``core_timeout``
 * @KTPOOL_TUNE_EAGER: ``eager``
 * @KTPOOL_TUNE_NICE: ``nice``
 * @KTPOOL_TUNE_RT_PRIORITY: ``rt_priority``
 * @KTPOOL_TUNE_POLL_US: ``poll_us``
 * @KTPOOL_TUNE_STALL_MS: ``stall_ms``
 * @KTPOOL_TUNE_CPUS: ``cpus``
 */
enum ktpool_tunable {
	KTPOOL_TUNE_CORE_SIZE		= BIT(0),
	KTPOOL_TUNE_MAX_SIZE		= BIT(1),
	KTPOOL_TUNE_KEEP_ALIVE_MS	= BIT(2),
	KTPOOL_TUNE_QUEUE_CAPACITY	= BIT(3),
	KTPOOL_TUNE_POLICY		= BIT(4),
	KTPOOL_TUNE_CORE_TIMEOUT	= BIT(5),
	KTPOOL_TUNE_EAGER		= BIT(6),
	KTPOOL_TUNE_NICE		= BIT(7),
	KTPOOL_TUNE_RT_PRIORITY		= BIT(8),
	KTPOOL_TUNE_POLL_US		= BIT(9),
	KTPOOL_TUNE_STALL_MS		= BIT(10),
	KTPOOL_TUNE_CPUS		= BIT(11),
};

/**
 * ktpool_get_tuning() - read the settings in force
 * @pool: the pool
 * @tuning: where to put them; its ``cpus`` is set to @cpus
 * @cpus: where to put the CPU mask, or NULL
 *
 * Without a pool, @tuning is zeroed.
 *
 * Context: May sleep.
 */
void ktpool_get_tuning(struct ktpool *pool, struct ktpool_tuning *tuning, struct cpumask *cpus);

/**
 * ktpool_tune() - change some settings together
 * @pool: the pool
 * @tuning: the new values
 * @which: the fields to take from @tuning, from &enum ktpool_tunable
 *
 * Context: May sleep.
 * Return: 0; or, with the cause in the kernel log and nothing changed, -ERANGE
 * for a value beyond its limits, -EINVAL for one that makes no sense, or -EPERM
 * for a change that the pool's configuration rules out.
 */
int ktpool_tune(struct ktpool *pool, const struct ktpool_tuning *tuning, unsigned int which);

/**
 * ktpool_resize() - change both sizes together
 * @pool: the pool
 * @core_size: the new core size; raising it starts workers for a backlog
 * @max_size: the new maximum
 *
 * Context: May sleep.
 * Return: as ktpool_tune(), except that any impossible size is -EINVAL.
 */
int ktpool_resize(struct ktpool *pool, unsigned int core_size, unsigned int max_size);

/**
 * DOC: Tasks
 *
 * A task is embedded in the caller's object, like a ``work_struct``. It is
 * pending from its acceptance until its run starts, and then ends exactly once:
 * it runs, a cancel returns true for it, or it is dropped. Within one pool it
 * never runs beside itself. The pool does not touch it after calling ``run`` or
 * ``drop``, so either may free it or submit it again.
 *
 * The calls that cancel, disable, enable or flush one task take NULL for the pool
 * that last accepted it, even if that pool has since been destroyed. Those that
 * wait cover both that pool and the one named.
 */

#define KTPOOL_ALREADY_PENDING	1

/**
 * struct ktpool_task - one unit of work; all of it is private to ktpool
 */
struct ktpool_task {
	/* private: ktpool/task/task.h says who may touch what */
	atomic64_t state;
	union {
		struct {
			struct list_head link;
			int drop_reason;
			int cpu;
		};
		struct rb_node node;
	};
	void (*run)(struct ktpool_task *task);
	void (*drop)(struct ktpool_task *task, int reason);
	u64 ticket;
	int priority;
	u32 identity;
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;
#endif
};

void __ktpool_init_task(struct ktpool_task *task, void (*run)(struct ktpool_task *),
			void (*drop)(struct ktpool_task *, int reason),
			struct lock_class_key *key, const char *name);

/* Each place that initialises a task gets a lockdep class, as with INIT_WORK(). */
#define __ktpool_new_key() ({ static struct lock_class_key __key; &__key; })

/**
 * ktpool_task_init() - prepare a task
 * @task: the task, which must not be pending
 * @run: does the work
 * @drop: called in place of @run, in process context and never inside a submit,
 *	with -EAGAIN from a policy, -ESHUTDOWN from a shutdown, or the error that
 *	&ktpool_ops.worker_start has given for 10 s in a pool that is shut down and
 *	has no worker. It may be NULL: then no policy drops the task, and a shutdown
 *	only counts it.
 *
 * Context: Any.
 */
#define ktpool_task_init(task, run, drop) \
	__ktpool_init_task(task, run, drop, __ktpool_new_key(), "(ktpool_task)" __stringify(run))

/* A static task's address becomes its lockdep class. */
#ifdef CONFIG_LOCKDEP
#define __KTPOOL_TASK_INIT(kind, run_fn, drop_fn) \
	{ .state = ATOMIC64_INIT(kind), .run = run_fn, .drop = drop_fn, \
	  .lockdep_map = STATIC_LOCKDEP_MAP_INIT("(ktpool_task)" #run_fn, NULL) }
#else
#define __KTPOOL_TASK_INIT(kind, run_fn, drop_fn) \
	{ .state = ATOMIC64_INIT(kind), .run = run_fn, .drop = drop_fn }
#endif

/**
 * DEFINE_KTPOOL_TASK() - define a task that is ready for use
 * @name: of the variable, which has static storage; ``static`` may stand in front
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 */
#define DEFINE_KTPOOL_TASK(name, run, drop) \
	struct ktpool_task name = __KTPOOL_TASK_INIT(0, run, drop)

/**
 * ktpool_task_set_priority() - set a task's rank in a %KTPOOL_PRIORITY pool
 * @task: the task; if it is pending, this warns and changes nothing
 * @priority: larger runs first; 0 by default
 *
 * Context: Any, but not beside a submit of @task.
 */
void ktpool_task_set_priority(struct ktpool_task *task, int priority);

/**
 * ktpool_task_pending() - is a run of this task still to start?
 * @task: the task
 *
 * Context: Any.
 * Return: true while it is queued, armed, or a series.
 */
bool ktpool_task_pending(struct ktpool_task *task);

/**
 * ktpool_execute() - submit a task
 * @pool: the pool
 * @task: the task
 * @gfp: whether the policy may sleep; nothing is allocated
 *
 * The coming run sees everything that was written before this call, also when
 * the task was already pending. A refusal leaves the task as it was.
 *
 * Context: Any, if @gfp does not allow sleeping.
 * Return:
 * * 0 - accepted
 * * %KTPOOL_ALREADY_PENDING - it is pending, in this pool or another
 * * -EAGAIN - the pool is full, or the task's drop is still to be called
 * * -ESHUTDOWN - the pool is shut down
 * * -ECANCELED - the task is disabled, or in ktpool_cancel_sync()
 * * -EINTR - a fatal signal ended a %KTPOOL_BLOCK wait
 * * -EINVAL - no pool, or a NULL or uninitialised task
 */
int __must_check ktpool_execute(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp);

/**
 * ktpool_execute_on() - submit a task that must run on a given CPU
 * @pool: the pool, which must be a %KTPOOL_LOCAL one
 * @cpu: a CPU that is in the pool's mask, or was when the pool was created
 * @task: the task
 * @gfp: as for ktpool_execute()
 *
 * The run stays on @cpu from start to end, through sleeps too, and so is never
 * left to the caller by %KTPOOL_CALLER_RUNS. While @cpu is offline, the task runs
 * on another.
 *
 * Context: Any, if @gfp does not allow sleeping.
 * Return: as ktpool_execute(); -EINVAL for any other pool or CPU.
 */
int __must_check ktpool_execute_on(struct ktpool *pool, int cpu, struct ktpool_task *task,
				   gfp_t gfp);

/**
 * ktpool_execute_many() - submit tasks in order, up to the first refusal
 * @pool: the pool
 * @tasks: the tasks
 * @n: how many, at most INT_MAX
 * @gfp: as for ktpool_execute()
 *
 * Context: Any, if @gfp does not allow sleeping.
 * Return: how many leading tasks were not refused, or the first one's error.
 */
int __must_check ktpool_execute_many(struct ktpool *pool, struct ktpool_task **tasks,
				     unsigned int n, gfp_t gfp);

/**
 * ktpool_queue() - submit a task the way queue_work() does
 * @pool: the pool; being full is unexpected, and warns once
 * @task: the task
 *
 * Context: Any.
 * Return: true if this call got the task accepted.
 */
bool ktpool_queue(struct ktpool *pool, struct ktpool_task *task);

/**
 * ktpool_queue_on() - submit a task the way queue_work_on() does
 * @pool: as for ktpool_execute_on()
 * @cpu: as for ktpool_execute_on()
 * @task: the task
 *
 * Context: Any.
 * Return: as ktpool_queue().
 */
bool ktpool_queue_on(struct ktpool *pool, int cpu, struct ktpool_task *task);

/**
 * ktpool_cancel() - remove a task's pending run, and free its queue slot
 * @pool: the pool that holds it, or NULL; any other leaves it alone
 * @task: the task, which may still be running afterwards
 *
 * Context: Any.
 * Return: true if a pending run was removed.
 */
bool ktpool_cancel(struct ktpool *pool, struct ktpool_task *task);

/**
 * ktpool_cancel_sync() - cancel a task, and wait out its run or drop
 * @pool: the pool, or NULL
 * @task: the task, which may be freed afterwards even if it resubmits itself
 *
 * From the task itself it cancels, warns and returns.
 *
 * Context: May sleep.
 * Return: true if a pending run was removed.
 */
bool ktpool_cancel_sync(struct ktpool *pool, struct ktpool_task *task);

/**
 * ktpool_disable_sync() - ktpool_cancel_sync(), and refuse the task from now on
 * @pool: the pool, or NULL
 * @task: the task, which every pool then refuses; calls nest, up to 1000 deep
 *
 * Context: May sleep.
 * Return: true if a pending run was removed.
 */
bool ktpool_disable_sync(struct ktpool *pool, struct ktpool_task *task);

/**
 * ktpool_enable() - undo one ktpool_disable_sync()
 * @pool: the pool, or NULL
 * @task: the task; if it is not disabled, this warns
 *
 * Context: Any.
 */
void ktpool_enable(struct ktpool *pool, struct ktpool_task *task);

/**
 * devm_ktpool_autocancel() - ktpool_disable_sync() a task when a device unbinds
 * @dev: the device
 * @task: the task, which is initialised and lasts until then
 *
 * Context: May sleep.
 * Return: 0; -EINVAL; or -ENOMEM, with the task cancelled and disabled at once.
 */
int __must_check devm_ktpool_autocancel(struct device *dev, struct ktpool_task *task);

/**
 * ktpool_flush_task() - wait for a task's current and pending run, or its drop
 * @pool: the pool, or NULL
 * @task: the task, which must last until this returns; a timer that is not yet
 *	due is not waited for
 *
 * A wait that could never end warns and returns.
 *
 * Context: May sleep.
 */
void ktpool_flush_task(struct ktpool *pool, struct ktpool_task *task);

/**
 * ktpool_should_stop() - was the calling task asked to stop?
 *
 * ktpool_shutdown_now() and ktpool_future_cancel() ask. On a worker, the request
 * also ends the task's interruptible sleeps. It holds for whatever the task runs
 * as a caller, and never reaches the next task.
 *
 * Context: Process context.
 * Return: true if so; false outside a task.
 */
bool ktpool_should_stop(void);

/**
 * ktpool_current() - the pool that this thread works for
 *
 * Context: Any.
 * Return: the pool, or NULL on any other thread and in an interrupt.
 */
struct ktpool *ktpool_current(void);

/**
 * ktpool_worker_data() - this worker's pointer
 *
 * Context: Any.
 * Return: what &ktpool_ops.worker_start set, or NULL if this is not a worker.
 */
void *ktpool_worker_data(void);

/**
 * DOC: Timers
 *
 * A timer is a task with a deadline, and any pool takes them. The task calls
 * work on ``&timer->task``, and an armed timer is pending. Timers never run
 * early. Those with no slack and no given CPU become due in deadline order, ties
 * in submission order. One that waits takes no queue slot, and one that is due is
 * never rejected.
 *
 * A series stays pending while it runs, and is armed again afterwards. So a run
 * that wants to end or free its series first calls ktpool_cancel() on it.
 */

/**
 * struct ktpool_timer - a task with a deadline
 * @task: what ``run``, ``drop`` and the task calls are given
 */
struct ktpool_timer {
	struct ktpool_task task;
	/* private: under the lock of the lane that holds the task */
	struct timerqueue_node expiry;
	ktime_t deadline;
	s64 period;
	s64 slack;
	bool fixed_rate;
	bool moved;
	bool deferred;
};

/* The bit of &ktpool_task.state that tells a timer's task. */
#define __KTPOOL_TIMER		BIT_ULL(6)

#define KTPOOL_COARSE		((struct ktpool_duration){ S64_MAX - 1 })

void __ktpool_init_timer(struct ktpool_timer *timer, void (*run)(struct ktpool_task *),
			 void (*drop)(struct ktpool_task *, int reason),
			 struct lock_class_key *key, const char *name);

/**
 * ktpool_timer_init() - prepare a timer
 * @timer: the timer, which must not be pending
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 *
 * Context: Any.
 */
#define ktpool_timer_init(timer, run, drop) \
	__ktpool_init_timer(timer, run, drop, __ktpool_new_key(), "(ktpool_timer)" __stringify(run))

/**
 * DEFINE_KTPOOL_TIMER() - define a timer that is ready for use
 * @name: of the variable, which has static storage; ``static`` may stand in front
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 */
#define DEFINE_KTPOOL_TIMER(name, run, drop) \
	struct ktpool_timer name = { .task = __KTPOOL_TASK_INIT(__KTPOOL_TIMER, run, drop) }

/**
 * ktpool_timer_of() - the timer that a task is part of
 * @task: what a timer's ``run`` or ``drop`` was given
 *
 * Context: Any.
 * Return: the timer.
 */
static inline struct ktpool_timer *ktpool_timer_of(struct ktpool_task *task)
{
	return container_of(task, struct ktpool_timer, task);
}

/**
 * ktpool_timer_set_slack() - let a timer run later, so that wake-ups are shared
 * @timer: the timer; this holds from its next arming on
 * @slack: how much later; 0 by default. ``KTPOOL_COARSE`` is an eighth of each
 *	delay and at least a tick, as for a ``delayed_work``. ``KTPOOL_FOREVER``
 *	makes it deferrable: it never wakes an idle CPU.
 *
 * The timer still never runs early, and with no delay it is due at once.
 *
 * Context: Any.
 */
void ktpool_timer_set_slack(struct ktpool_timer *timer, struct ktpool_duration slack);

/**
 * ktpool_schedule() - run a timer once, after a delay
 * @pool: the pool
 * @timer: the timer; if it is pending, its deadline stays
 * @delay: from now
 *
 * Context: Any.
 * Return: as ktpool_execute().
 */
int ktpool_schedule(struct ktpool *pool, struct ktpool_timer *timer, struct ktpool_duration delay);

/**
 * ktpool_reschedule() - arm a timer, or move the deadline of a pending one
 * @pool: the pool; a timer that is pending in another stays as it is
 * @timer: the timer; a series keeps its period
 * @delay: from now
 *
 * Context: Any.
 * Return: as ktpool_execute(), so %KTPOOL_ALREADY_PENDING if it was moved.
 */
int ktpool_reschedule(struct ktpool *pool, struct ktpool_timer *timer,
		      struct ktpool_duration delay);

/**
 * ktpool_schedule_on() - ktpool_schedule(), for a run on a given CPU
 * @pool: as for ktpool_execute_on()
 * @cpu: as for ktpool_execute_on()
 * @timer: the timer; if it is pending, its deadline and its CPU stay
 * @delay: from now
 *
 * Context: Any.
 * Return: as ktpool_execute_on().
 */
int ktpool_schedule_on(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
		       struct ktpool_duration delay);

/**
 * ktpool_reschedule_on() - ktpool_reschedule(), for a run on a given CPU
 * @pool: as for ktpool_execute_on()
 * @cpu: as for ktpool_execute_on()
 * @timer: the timer; a pending one moves to @cpu, as ktpool_reschedule() unbinds it
 * @delay: from now
 *
 * Context: Any.
 * Return: as ktpool_execute_on(), so %KTPOOL_ALREADY_PENDING if it was moved.
 */
int ktpool_reschedule_on(struct ktpool *pool, int cpu, struct ktpool_timer *timer,
			 struct ktpool_duration delay);

/**
 * ktpool_schedule_at_fixed_rate() - start a series that keeps its phase
 * @pool: the pool
 * @timer: the timer
 * @delay: until the first run
 * @period: between deadlines. Those that pass during a run are skipped.
 *
 * Context: Any.
 * Return: as ktpool_execute(); -EINVAL unless @period is positive.
 */
int ktpool_schedule_at_fixed_rate(struct ktpool *pool, struct ktpool_timer *timer,
				  struct ktpool_duration delay, struct ktpool_duration period);

/**
 * ktpool_schedule_with_fixed_delay() - start a series that rests between runs
 * @pool: the pool
 * @timer: the timer
 * @delay: until the first run
 * @gap: from the end of one run to the next
 *
 * Context: Any.
 * Return: as ktpool_execute(); -EINVAL unless @gap is positive.
 */
int ktpool_schedule_with_fixed_delay(struct ktpool *pool, struct ktpool_timer *timer,
				     struct ktpool_duration delay, struct ktpool_duration gap);

/**
 * ktpool_flush_timer() - make a pending timer due now, and wait for that run
 * @pool: the pool, or NULL
 * @timer: the timer; a series goes on afterwards
 *
 * Context: May sleep.
 */
void ktpool_flush_timer(struct ktpool *pool, struct ktpool_timer *timer);

/**
 * DOC: Futures
 *
 * A future is the result of a function that a pool runs: a long, where
 * -MAX_ERRNO to -1 is a failure and anything else a value. It is done once the
 * function has returned or will never start, and every future gets a result.
 *
 * Futures are allocated, under kmalloc()'s context rules, and reference counted.
 * A constructor returns one reference, or an ERR_PTR. Every call takes such an
 * ERR_PTR in place of a future and passes its error on; NULL is -EINVAL. A
 * future outlives its pool, and ``arg`` always stays the caller's.
 */

/**
 * enum ktpool_future_state - how a future stands
 * @KTPOOL_FUTURE_PENDING: it is not done
 * @KTPOOL_FUTURE_SUCCEEDED: its result is a value
 * @KTPOOL_FUTURE_FAILED: its result is an error; -EOWNERDEAD if the function
 *	killed its worker
 * @KTPOOL_FUTURE_CANCELLED: it never ran, and its result says why: -ECANCELED,
 *	-EAGAIN, -ESHUTDOWN, -EDEADLK, or an error of &ktpool_ops.worker_start
 */
enum ktpool_future_state {
	KTPOOL_FUTURE_PENDING,
	KTPOOL_FUTURE_SUCCEEDED,
	KTPOOL_FUTURE_FAILED,
	KTPOOL_FUTURE_CANCELLED,
};

/**
 * ktpool_submit() - have a pool call a function
 * @pool: the pool
 * @fn: the function
 * @arg: its argument
 * @gfp: for the allocation and the policy
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future, or an ERR_PTR: -ENOMEM or an error of ktpool_execute().
 */
struct ktpool_future *ktpool_submit(struct ktpool *pool, long (*fn)(void *arg), void *arg,
				    gfp_t gfp);

/**
 * ktpool_submit_delayed() - have a pool call a function after a delay
 * @pool: the pool
 * @fn: the function
 * @arg: its argument
 * @delay: from now
 * @gfp: for the allocation
 *
 * Context: As kmalloc() with @gfp.
 * Return: as ktpool_submit().
 */
struct ktpool_future *ktpool_submit_delayed(struct ktpool *pool, long (*fn)(void *arg), void *arg,
					    struct ktpool_duration delay, gfp_t gfp);

/**
 * ktpool_future_join() - wait, uninterruptibly, for a result
 * @future: the future
 *
 * If every worker that a pool can have waits, with no timeout, for something that
 * needs another, one future that cannot start ends with -EDEADLK.
 *
 * Context: May sleep.
 * Return: the result.
 */
long ktpool_future_join(struct ktpool_future *future);

/**
 * ktpool_future_wait() - wait, interruptibly, until a future is done
 * @future: the future
 * @timeout: how long to wait
 *
 * Context: May sleep.
 * Return: 0, -ETIMEDOUT, or -EINTR on a signal or, on a worker, a stop request.
 */
int ktpool_future_wait(struct ktpool_future *future, struct ktpool_duration timeout);

/**
 * ktpool_future_state() - how a future stands
 * @future: the future; an ERR_PTR has failed
 *
 * Context: Any.
 * Return: its state.
 */
enum ktpool_future_state ktpool_future_state(struct ktpool_future *future);

/**
 * ktpool_future_cancel() - keep a future's function from starting
 * @future: the future. A stage is still not done before its input, nor
 *	ktpool_future_all() before all of its inputs.
 * @interrupt: if the function is running, ask it to stop. Its result is still
 *	what it returns.
 *
 * Context: May sleep.
 * Return: true if this call kept it from starting.
 */
bool ktpool_future_cancel(struct ktpool_future *future, bool interrupt);

/**
 * ktpool_future_get() - take a reference
 * @future: the future
 *
 * Context: Any.
 * Return: @future.
 */
struct ktpool_future *ktpool_future_get(struct ktpool_future *future);

/**
 * ktpool_future_put() - give up a reference; this does not cancel
 * @future: the future
 *
 * Context: Any.
 */
void ktpool_future_put(struct ktpool_future *future);

/**
 * ktpool_promise() - make a future for ktpool_future_complete() to finish
 * @gfp: for the allocation
 *
 * If its last reference goes first, its dependents see -ECANCELED.
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future, or ERR_PTR(-ENOMEM).
 */
struct ktpool_future *ktpool_promise(gfp_t gfp);

/**
 * ktpool_future_complete() - give a promise its result
 * @promise: from ktpool_promise(); any other future is refused
 * @result: the result
 *
 * Context: Any.
 * Return: true for the first call, which wins.
 */
bool ktpool_future_complete(struct ktpool_future *promise, long result);

/**
 * ktpool_future_then() - add a stage that runs if a future succeeds
 * @after: the input; if it fails or is cancelled, the stage takes its state and
 *	result
 * @pool: where @fn runs. It always has room for a stage, but if it is shut down
 *	by then, the stage ends with -ESHUTDOWN.
 * @fn: gets the input's value
 * @arg: its other argument
 * @gfp: for the allocation
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future, or an ERR_PTR.
 */
struct ktpool_future *ktpool_future_then(struct ktpool_future *after, struct ktpool *pool,
					 long (*fn)(long value, void *arg), void *arg, gfp_t gfp);

/**
 * ktpool_future_handle() - add a stage that runs however a future ends
 * @after: the input
 * @pool: as for ktpool_future_then()
 * @fn: gets the input's result
 * @arg: its other argument
 * @gfp: for the allocation
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future, or an ERR_PTR.
 */
struct ktpool_future *ktpool_future_handle(struct ktpool_future *after, struct ktpool *pool,
					   long (*fn)(long result, void *arg), void *arg,
					   gfp_t gfp);

/**
 * ktpool_future_all() - a future that is done when all of its inputs are
 * @futures: the inputs; the caller keeps its references
 * @n: how many, from 0 to INT_MAX
 * @gfp: for the allocation, which grows with @n
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future of 0 or the first failure in input order, or an ERR_PTR.
 */
struct ktpool_future *ktpool_future_all(struct ktpool_future **futures, unsigned int n, gfp_t gfp);

/**
 * ktpool_future_any() - a future that is done when one of its inputs is
 * @futures: the inputs, which all go on; the caller keeps its references
 * @n: how many, from 1 to INT_MAX
 * @gfp: for the allocation, which grows with @n
 *
 * Context: As kmalloc() with @gfp.
 * Return: a future of the index of the first one done, or an ERR_PTR.
 */
struct ktpool_future *ktpool_future_any(struct ktpool_future **futures, unsigned int n, gfp_t gfp);

/**
 * DOC: Batches
 *
 * A batch returns only when every function that it started has, and cancels,
 * with a stop request, what it no longer needs. It does not use the pool's
 * policy: on a full pool it waits for room. The pool's own worker instead makes
 * any call itself that finds no room or could never start; in an ordered pool
 * such a call ends with -EDEADLK. A stop request for the calling task ends a
 * batch with -EINTR, and is passed on to its calls.
 */

/**
 * struct ktpool_call - one function of a batch
 * @fn: the function
 * @arg: its argument
 * @result: set to what it returned, or to why it never ran
 */
struct ktpool_call {
	long (*fn)(void *arg);
	void *arg;
	long result;
};

/**
 * ktpool_invoke_all() - make every call on a pool
 * @pool: the pool
 * @calls: the calls
 * @n: how many, from 0 to INT_MAX
 * @timeout: when to cancel those that are left
 *
 * Context: May sleep.
 * Return: 0 once each has a result, even a failure; or -ETIMEDOUT, -ESHUTDOWN,
 * -EINTR on a fatal signal or a stop request, -ENOMEM or -EINVAL.
 */
int ktpool_invoke_all(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
		      struct ktpool_duration timeout);

/**
 * ktpool_invoke_any() - make calls on a pool until one succeeds
 * @pool: the pool
 * @calls: the calls
 * @n: how many, from 1 to INT_MAX
 * @timeout: when to give up
 *
 * Context: May sleep.
 * Return: the index of the first success; if all fail, the first call's result;
 * or an error of ktpool_invoke_all().
 */
int ktpool_invoke_any(struct ktpool *pool, struct ktpool_call *calls, unsigned int n,
		      struct ktpool_duration timeout);

/**
 * ktpool_parallel_for() - split a range between a pool and the caller
 * @pool: the pool, not an ordered one; if it is full, the caller does all the work
 * @start: the first index
 * @end: one past the last, and not below @start
 * @grain: the most indices for one call of @fn; not 0
 * @fn: handles ``from`` up to but not including ``to``
 * @arg: its last argument
 *
 * Context: May sleep.
 * Return: 0; the first failure of @fn, after which no more calls start; or
 * -ESHUTDOWN, -EINTR on a stop request, -ENOMEM, -EINVAL, or -EOWNERDEAD if @fn
 * killed a worker.
 */
long ktpool_parallel_for(struct ktpool *pool, unsigned long start, unsigned long end,
			 unsigned long grain,
			 long (*fn)(unsigned long from, unsigned long to, void *arg), void *arg);

/**
 * DOC: Shorthands
 *
 * Each of these is a line or two of the calls above, for a pattern that drivers
 * often need. ktpool-port writes them, since they keep the shape of code that was
 * made for the workqueue.
 *
 * The calls that create a pool take &enum ktpool_flags and two flags of their own,
 * which &ktpool_config.flags refuses:
 *
 * - ``KTPOOL_ALLOC_HIGHPRI``: the workers run at ``MIN_NICE``.
 * - ``KTPOOL_ALLOC_ALL_CPUS``: the mask holds every possible CPU, isolated ones
 *   too, so that ktpool_queue_on() takes any of them.
 */

#define KTPOOL_ALLOC_HIGHPRI	BIT(29)
#define KTPOOL_ALLOC_ALL_CPUS	BIT(30)

/**
 * typedef ktpool_func_t - the ``run`` function of a task
 * @task: the task
 */
typedef void (*ktpool_func_t)(struct ktpool_task *task);

static inline struct ktpool_config __ktpool_adjust(struct ktpool_config config, unsigned int flags,
						   unsigned int max_size)
{
	config.flags |= flags & ~(KTPOOL_ALLOC_HIGHPRI | KTPOOL_ALLOC_ALL_CPUS);
	if (flags & KTPOOL_ALLOC_HIGHPRI)
		config.nice = MIN_NICE;
	if (flags & KTPOOL_ALLOC_ALL_CPUS)
		config.cpumask = cpu_possible_mask;
	if (max_size && max_size < config.max_size)
		config.max_size = max_size;
	if (max_size == 1 && !config.cpumask)
		config.order = KTPOOL_FIFO;
	return config;
}

#define __ktpool_create_from(preset, flags, max_size, ...) ({			\
	struct ktpool_config __config = __ktpool_adjust(preset, flags, max_size); \
										\
	ktpool_create(&__config, __VA_ARGS__);					\
})

static inline struct ktpool *__ktpool_or_null(struct ktpool *pool)
{
	return IS_ERR(pool) ? NULL : pool;
}

/**
 * ktpool_alloc_elastic() - create a ktpool_elastic() pool, as alloc_workqueue() would
 * @namefmt: a printf format for the name
 * @flags: to add to the preset's
 * @max_size: the most tasks that run at once, on all CPUs together. 0, or more
 *	than %KTPOOL_MAX_WORKERS, means that many. With 1, and without
 *	``KTPOOL_ALLOC_ALL_CPUS``, the order is %KTPOOL_FIFO.
 * @...: the format's arguments
 *
 * Context: May sleep.
 * Return: the pool, or NULL.
 */
#define ktpool_alloc_elastic(namefmt, flags, max_size, ...) \
	__ktpool_or_null(__ktpool_create_from(ktpool_elastic(), flags, max_size, namefmt, \
					      ##__VA_ARGS__))

/**
 * ktpool_create_ordered() - create a ktpool_single() pool
 * @namefmt: a printf format for the name
 * @flags: to add to the preset's
 * @...: the format's arguments
 *
 * Context: May sleep.
 * Return: as ktpool_create().
 */
#define ktpool_create_ordered(namefmt, flags, ...) \
	__ktpool_create_from(ktpool_single(), flags, 1, namefmt, ##__VA_ARGS__)

/**
 * ktpool_alloc_ordered() - the same, as alloc_ordered_workqueue() would
 * @...: as for ktpool_create_ordered()
 *
 * Context: May sleep.
 * Return: the pool, or NULL.
 */
#define ktpool_alloc_ordered(...) __ktpool_or_null(ktpool_create_ordered(__VA_ARGS__))

/**
 * ktpool_drain_and_destroy() - let chains of tasks finish, then destroy a pool
 * @pool: the pool; NULL and ERR_PTR values are ignored
 *
 * Context: May sleep.
 */
static inline void ktpool_drain_and_destroy(struct ktpool *pool)
{
	ktpool_drain(pool);
	ktpool_destroy(pool);
}

/**
 * ktpool_set_rt_priority() - change how a pool's workers are scheduled
 * @pool: the pool
 * @priority: as &ktpool_tuning.rt_priority
 *
 * Context: May sleep.
 * Return: as ktpool_tune().
 */
static inline int ktpool_set_rt_priority(struct ktpool *pool, unsigned int priority)
{
	struct ktpool_tuning tuning = { .rt_priority = priority };

	return ktpool_tune(pool, &tuning, KTPOOL_TUNE_RT_PRIORITY);
}

/**
 * ktpool_task_initialised() - has a task in zeroed memory been prepared?
 * @task: the task
 *
 * Context: Any.
 * Return: true if so.
 */
static inline bool ktpool_task_initialised(const struct ktpool_task *task)
{
	return task->run;
}

#define __ktpool_timer_init_slack(timer, run, drop, slack) ({	\
	struct ktpool_timer *__timer = (timer);			\
								\
	ktpool_timer_init(__timer, run, drop);			\
	ktpool_timer_set_slack(__timer, slack);			\
	__timer;						\
})

/**
 * ktpool_timer_init_coarse() - prepare a timer whose slack is ``KTPOOL_COARSE``
 * @timer: as for ktpool_timer_init()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 *
 * Context: Any.
 */
#define ktpool_timer_init_coarse(timer, run, drop) \
	((void)__ktpool_timer_init_slack(timer, run, drop, KTPOOL_COARSE))

/**
 * ktpool_timer_init_deferrable() - prepare a timer that never wakes an idle CPU
 * @timer: as for ktpool_timer_init()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 *
 * Context: Any.
 */
#define ktpool_timer_init_deferrable(timer, run, drop) \
	((void)__ktpool_timer_init_slack(timer, run, drop, KTPOOL_FOREVER))

#define __DEFINE_KTPOOL_SLACK_TIMER(name, run, drop, slack_ns)			\
	struct ktpool_timer name = {						\
		.task = __KTPOOL_TASK_INIT(__KTPOOL_TIMER, run, drop),		\
		.slack = slack_ns,						\
	}

/**
 * DEFINE_KTPOOL_COARSE_TIMER() - DEFINE_KTPOOL_TIMER(), with ``KTPOOL_COARSE`` slack
 * @name: as for DEFINE_KTPOOL_TIMER()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 */
#define DEFINE_KTPOOL_COARSE_TIMER(name, run, drop) \
	__DEFINE_KTPOOL_SLACK_TIMER(name, run, drop, S64_MAX - 1)

/**
 * DEFINE_KTPOOL_DEFERRABLE_TIMER() - DEFINE_KTPOOL_TIMER(), never waking an idle CPU
 * @name: as for DEFINE_KTPOOL_TIMER()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 */
#define DEFINE_KTPOOL_DEFERRABLE_TIMER(name, run, drop) \
	__DEFINE_KTPOOL_SLACK_TIMER(name, run, drop, S64_MAX)

/**
 * devm_ktpool_task_init() - prepare a task, and devm_ktpool_autocancel() it
 * @dev: the device
 * @task: as for ktpool_task_init()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 *
 * Context: May sleep.
 * Return: as devm_ktpool_autocancel().
 */
#define devm_ktpool_task_init(dev, task, run, drop) ({	\
	struct ktpool_task *__task = (task);		\
							\
	ktpool_task_init(__task, run, drop);		\
	devm_ktpool_autocancel(dev, __task);		\
})

/**
 * devm_ktpool_timer_init_coarse() - prepare a coarse timer, and devm_ktpool_autocancel() it
 * @dev: the device
 * @timer: as for ktpool_timer_init()
 * @run: as for ktpool_task_init()
 * @drop: as for ktpool_task_init()
 *
 * Context: May sleep.
 * Return: as devm_ktpool_autocancel().
 */
#define devm_ktpool_timer_init_coarse(dev, timer, run, drop) \
	devm_ktpool_autocancel(dev, \
			       &__ktpool_timer_init_slack(timer, run, drop, KTPOOL_COARSE)->task)

/*
 * A number that changes with the layout of the structures above. Each client needs
 * a symbol of that name, which only a ktpool.ko of the same layout exports.
 */
#define __KTPOOL_SHAPE(name, field) \
	(sizeof(struct ktpool_##name) * 257 + offsetof(struct ktpool_##name, field))

enum {
	__KTPOOL_REVISION = 2,		/* for changes that move no field */
	__KTPOOL_LAYOUT = __KTPOOL_REVISION + 3 * __KTPOOL_SHAPE(task, run) +
			  29 * __KTPOOL_SHAPE(timer, slack) +
			  131 * __KTPOOL_SHAPE(config, rt_priority) +
			  347 * __KTPOOL_SHAPE(ops, terminated) +
			  757 * __KTPOOL_SHAPE(stats, scheduled) +
			  1543 * __KTPOOL_SHAPE(tuning, stall_ms) +
			  3067 * __KTPOOL_SHAPE(call, result),
};

static void __used __ktpool_need_layout(void)
{
	asm(".globl ktpool_layout_%c0" : : "i" (__KTPOOL_LAYOUT));
}

#endif /* _LINUX_KTPOOL_H */
