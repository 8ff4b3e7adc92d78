/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every suite shares. A case gets a fresh fixture, starts a pool, and
 * drives it with numbered jobs. A job records what happens to it, and can be
 * held at a gate. However the case ends, the fixture opens every gate, ends
 * every thread and pool, and checks that the pools' counters balance.
 */
#ifndef KTPOOL_KUNIT_FIXTURE_H
#define KTPOOL_KUNIT_FIXTURE_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/ktpool.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/wait.h>

#define NR_JOBS		24
#define NR_ACTORS	8
#define NR_THREADS	32
#define TRACE_LEN	32

#define PATIENCE	ktpool_ms(patience_ms)
#define AN_HOUR		ktpool_secs(3600)

/* What birth_ops makes a failed worker return. */
#define BIRTH_ERROR	(-EXDEV)

struct job;

/* A step that a job's body, an actor, an interrupt or a racer can take. */
typedef long (*op_t)(struct job *job);

struct job {
	struct ktpool_timer timer;
	struct ktpool_future *future;	/* the job owns one reference */
	int id;
	op_t body;			/* runs after the gate, and sets @result */
	op_t on_drop;			/* runs after the drop's gate, likewise */
	int permits;			/* how many runs may pass the gate */
	bool drop_gated;
	bool is_timer, is_promise;

	atomic_t starts, ends, drops, inside;
	long input;			/* what it was given as a stage */
	long result;			/* what it returns as a future */
	int reason;			/* of the latest drop */
	bool interrupted;		/* its sleep at the gate was cut short */
	bool stopped;			/* ktpool_should_stop() after the gate */
	bool overlapped;		/* it ran beside itself or its drop */
	bool in_body;			/* or in @on_drop */
	pid_t pid;			/* of the latest run or drop */
	int cpu;
	ktime_t started_at;
};

/* Another thread, on the far CPU, that takes one step. */
struct actor {
	struct task_struct *thread;
	op_t op;
	struct job *job;
	long result;
	bool began, done;
};

struct trace {
	atomic_t len;
	int id[TRACE_LEN];
	char text[TRACE_LEN * 4];
};

struct fixture {
	struct kunit *test;
	struct task_struct *thread;	/* the case's own, which passes every gate */
	enum ktpool_order order;	/* of an EACH_ORDER() case; otherwise FIFO */
	struct ktpool *pool, *other;
	struct ktpool_stats stats;
	wait_queue_head_t gates;
	bool closing;

	struct job jobs[NR_JOBS];
	struct trace started, dropped;
	struct actor actors[NR_ACTORS];
	int nr_actors;

	/* birth_ops holds new workers at a gate, and fails a range of attempts. */
	bool births_gated;
	int first_failure, last_failure;
	atomic_t attempts, births, deaths;
	struct task_struct *workers[NR_THREADS];

	atomic_t count;			/* for the case to use */
	char context[32];		/* logged if the case fails */
};

extern struct fixture *fx;
extern unsigned int patience_ms;
extern const struct ktpool_ops birth_ops;

int fixture_init(struct kunit *test);
void fixture_exit(struct kunit *test);

/* Any further arguments set more fields of the suite. */
#define KTPOOL_SUITE(subject, cases, ...)		\
	static struct kunit_suite subject##_suite = {	\
		.name = "ktpool_" #subject,		\
		.init = fixture_init,			\
		.exit = fixture_exit,			\
		.test_cases = cases,			\
		__VA_ARGS__				\
	};						\
	kunit_test_suite(subject##_suite)

/* For a case that runs once for each of several steps. */
struct step_param {
	const char *name;
	op_t step;
};

struct order_param {
	const char *name;
	enum ktpool_order order;
};

extern const struct order_param orders[4], layouts[2];
__maybe_unused KUNIT_ARRAY_PARAM_DESC(order, orders, name);
__maybe_unused KUNIT_ARRAY_PARAM_DESC(layout, layouts, name);

/* Runs a case once for each order, which sized() then puts in its configuration. */
#define EACH_ORDER(fn) KUNIT_CASE_PARAM(fn, order_gen_params)

/* The same, but only for one shared queue and for a queue on each CPU. */
#define EACH_LAYOUT(fn) KUNIT_CASE_PARAM(fn, layout_gen_params)

/* Waiting */

bool keep_waiting(unsigned long since, unsigned int *naps);
void require(struct kunit *test, bool met, const char *file, int line, const char *what);

#define eventually(cond) ({						\
	unsigned long __since = jiffies;				\
	unsigned int __naps = 0;					\
	bool __met;							\
									\
	do {								\
		__met = (cond);						\
	} while (!__met && keep_waiting(__since, &__naps));		\
	__met;								\
})

/* Ends the case unless @cond comes true. Only for the case's own thread. */
#define AWAIT(test, cond) require(test, eventually(cond), __FILE__, __LINE__, #cond)

/* Repeats an attempt that a busy host can spoil, but that a fault spoils every time. */
#define in_some_attempt(cond) ({					\
	int __left = 5;							\
									\
	while (__left && !(cond))					\
		__left--;						\
	__left > 0;							\
})

/* Gives something that must not happen the time to. */
static inline void linger(void)
{
	msleep(20);
}

/* The rig fails the run unless a later line of the log matches. */
#define expect_log(regex, ...) pr_info("expect: " regex "\n", ##__VA_ARGS__)
#define expect_endless_wait() expect_log("ktpool: .*would never return")

/* Pools. The main one is called "kunit", and the second "other". */

struct ktpool_config sized(unsigned int core, unsigned int max, unsigned int capacity);
struct ktpool *start(struct kunit *test, struct ktpool_config config);
struct ktpool *start_with(struct kunit *test, struct ktpool_config config, unsigned int flags);
struct ktpool *start_policy(struct kunit *test, unsigned int capacity, enum ktpool_policy policy);
struct ktpool *start_other_full(struct kunit *test, struct ktpool_config config, int id);
struct ktpool *start_other(struct kunit *test, struct ktpool_config config);
void stop(struct kunit *test);
const struct ktpool_stats *stats(void);
bool is_at(unsigned int pool_size, unsigned int queued);
bool terminates(void);
bool workers_asleep(void);
bool workers_gone(void);
void open_births(void);

/* Jobs */

static inline struct job *job(int id)
{
	return &fx->jobs[id];
}

static inline struct ktpool_task *task(int id)
{
	return &job(id)->timer.task;
}

static inline struct ktpool_future *future(int id)
{
	return job(id)->future;
}

/* These acquire what the job did before it counted; they pair with its atomic_inc_return(). */
static inline int starts(int id)
{
	return atomic_read_acquire(&job(id)->starts);
}

static inline int runs(int id)
{
	return atomic_read_acquire(&job(id)->ends);
}

static inline int drops(int id)
{
	return atomic_read_acquire(&job(id)->drops);
}

bool sleeps_in_body(int id);
void job_init(struct job *job, int id);
struct job *more_jobs(struct kunit *test, unsigned int n);
void job_run(struct ktpool_task *task);
long job_call(void *job);
long job_stage(long input, void *job);
struct ktpool_timer *make_timer(struct job *job);
struct ktpool_timer *timer(int id);
void remove_drop(int id);
void reset_jobs(void);

void gate(int id);
void pass_once(int id);
void release(int id);
void release_drop(int id);
void release_all(void);
void finish(void);

int submit(int id);
void enqueue(struct kunit *test, int first, int last);
void occupy(struct kunit *test, int first, int last);

/* The jobs that have started, or were dropped, in order: "1 3 2". */
const char *started(void);
const char *dropped(void);

/* Futures. Each belongs to the job that it calls, and replaces that job's last. */

struct ktpool_future *keep(int id, struct ktpool_future *future);
struct ktpool_future *call(int id);
void call_gated(struct kunit *test, int id);
struct ktpool_future *promise(int id);
struct ktpool_future *then(int id, int after);
struct ktpool_future *handle(int id, int after);
bool is_pending(int id);
void expect_future(struct kunit *test, int line, int id, enum ktpool_future_state state,
		   long result);

#define EXPECT_FUTURE(test, id, state, result) \
	expect_future(test, __LINE__, id, KTPOOL_FUTURE_##state, result)

/* Other contexts */

int near_cpu(void);
int far_cpu(void);
void need_two_cpus(struct kunit *test);
void run_on(struct kunit *test, int cpu);
struct actor *spawn_on(struct kunit *test, int cpu, op_t op, int id);
struct actor *spawn(struct kunit *test, op_t op, int id);
bool is_blocked(struct actor *actor);
struct actor *spawn_blocked(struct kunit *test, op_t op, int id);
long outcome(struct kunit *test, struct actor *actor);
void kill_actor(struct actor *actor);
void reap_actors(void);
long from_irq(op_t op, int id);

/* Steps, each on the main pool */

long op_submit(struct job *job);
long op_submit_atomic(struct job *job);
long op_submit_next(struct job *job);
long op_cancel(struct job *job);
long op_cancel_sync(struct job *job);
long op_disable_sync(struct job *job);
long op_flush_task(struct job *job);
long op_flush(struct job *job);
long op_drain(struct job *job);
long op_shutdown(struct job *job);
long op_shutdown_now(struct job *job);
long op_destroy(struct job *job);
long op_release(struct job *job);
long op_join(struct job *job);
long op_call_and_join_next(struct job *job);
long op_invoke_next_two(struct job *job);
long op_submit_and_flush_next(struct job *job);
long op_wait_for_stop(struct job *job);
long op_complete(struct job *job);
long op_take_a_number(struct job *job);
long op_count_sleeps(struct job *job);

#endif /* KTPOOL_KUNIT_FIXTURE_H */
