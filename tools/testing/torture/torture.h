/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The torture module uses ktpool as any client does, only without mercy.
 *
 * A director creates two pools and sends bursts of random moves at them, from
 * threads, softirqs and hard interrupts. After each burst it touches nothing
 * until the ledger balances, so no later traffic can hide a lost wake-up. The
 * last burst meets a shutdown, and then the next two pools are made.
 *
 * No wait here has a deadline: guest.sh fails the run when rounds stop passing.
 */
#ifndef TORTURE_H
#define TORTURE_H

#include <linux/delay.h>
#include <linux/ktpool.h>

enum {
#define PATH(name) PATH_##name
#include "paths.h"
#undef PATH
	NR_PATHS
};

extern atomic_long_t path_counts[NR_PATHS];
extern unsigned int failures;

#define reach(name, times)	atomic_long_add(times, &path_counts[PATH_##name])

#define verify(condition) ({							\
	bool __ok = (condition);						\
										\
	if (WARN_ONCE(!__ok, "torture: not true: %s\n", #condition))		\
		WRITE_ONCE(failures, 1);					\
	__ok;									\
})

#define poll_until(condition) do { while (!(condition)) fsleep(200); } while (0)

/* main.c */

/* Counts up before and after the script disturbs the machine, and so is odd meanwhile. */
extern unsigned int epoch;

/* These go around tasks that wait for each other outside ktpool, and would fail a suspend. */
void stay_awake(void);
void allow_suspend(void);

u32 roll(u32 sides);
u32 plan(u32 sides);
void linger(void);

static inline bool one_in(u32 n)
{
	return !roll(n);
}

static inline struct ktpool_duration soon(void)
{
	return ktpool_us(roll(1 << roll(12)));
}

static inline struct ktpool_duration any_slack(void)
{
	return one_in(2) ? soon() : one_in(2) ? KTPOOL_COARSE : KTPOOL_FOREVER;
}

/* pools.c */

#define NR_SUBJECTS	2
#define MOST_WORKERS	6

/* A pool under test. Work may flow from the first to the second, never back. */
struct subject {
	struct ktpool *pool;
	struct ktpool_config config;
	atomic_t workers;
	atomic_t spawn_failures;	/* in a row */
	atomic_t inside_hooks;
	atomic_t terminations;
	bool flaky;			/* its workers often fail to start */
	bool stopped;			/* by ktpool_shutdown_now() */
};

extern struct subject subjects[NR_SUBJECTS];

/* No quiet period is to come, so a timer may be left for the far future. */
extern bool last_burst;

static inline struct subject *any_subject(void)
{
	return &subjects[roll(NR_SUBJECTS)];
}

/* What to name in a call on one task: no pool, the right one or the wrong one. */
static inline struct ktpool *any_name(void)
{
	return one_in(3) ? NULL : any_subject()->pool;
}

/* Nobody tunes a sealed pool, so its configuration stays true. */
static inline bool sealed(struct subject *subject)
{
	return subject->config.flags & KTPOOL_NO_TUNE;
}

void pools_create(void);
void pools_go_quiet(void);
void pools_gather_gangs(void);
void pools_shut_down(void);
void pools_destroy(void);
void move_tune(void);

/* ledger.c */

enum item_kind {
	/* Shared: every context fights over these. */
	ITEM_TASK,
	ITEM_SILENT,	/* has no drop function */
	ITEM_ROAMER,	/* goes to either pool */
	ITEM_TIMER,
	ITEM_SERIES,
	NR_SHARED_KINDS,
	/* Allocated */
	ITEM_LOOSE = NR_SHARED_KINDS,	/* frees itself */
	ITEM_PROBE,			/* its submitter waits for it and frees it */
};

/* A task with its page of the ledger. */
struct item {
	struct ktpool_timer timer;
	struct subject *home;
	enum item_kind kind;
	atomic_t owed;		/* submits, accepted or under way, that have not ended */
	atomic_t busy;		/* runs and drops in progress */
	atomic_t encores;	/* how many more times it submits itself */
	atomic_t written;	/* counts up before each submit */
	atomic_t promised;	/* the last count that a run was promised to see */
	atomic_t seen;		/* the last count that one saw */
	ktime_t not_before;
	int cpu;		/* where its next run must be, or -1 */
	unsigned int epoch;	/* in which it was bound to @cpu */
	unsigned int start_number;
};

static inline struct ktpool_task *task_of(struct item *item)
{
	return &item->timer.task;
}

static inline struct item *item_of(struct ktpool_task *task)
{
	return container_of(ktpool_timer_of(task), struct item, timer);
}

/* One submit, between ledger_open() and ledger_close(). */
struct entry {
	struct item *item;
	int written;
	bool loose;
};

void item_run(struct ktpool_task *task);
void item_drop(struct ktpool_task *task, int reason);
struct item *item_first(enum item_kind kind);
struct item *item_shared(enum item_kind kind);
struct item *item_new(enum item_kind kind, struct subject *home, gfp_t gfp);
struct ktpool *item_pool(struct item *item);
int item_execute(struct item *item, struct ktpool *pool, gfp_t gfp);
void item_cancelled(struct item *item, bool removed);
struct entry ledger_open(struct item *item);
int ledger_close(struct entry entry, int answer);
void ledger_reset(void);
int ledger_owed(void);
void ledger_write_off(struct subject *subject);
void ledger_audit(void);

/* Enters a submit of @item, which @call makes, and gives its answer. */
#define ledger_submit(item, call) ({			\
	struct entry __entry = ledger_open(item);	\
							\
	ledger_close(__entry, call);			\
})

/* bound.c: the first works in any context, and the second in a softirq. */
void move_shared_on(void);
void move_loose_on(void);

/* tasks.c: the first five work in any context, and the next two in a softirq. */
void move_static(void);
void move_execute(void);
void move_schedule(void);
void move_series(void);
void move_cancel(void);
void move_loose(void);
void move_execute_many(void);
void move_execute_sleeping(void);
void move_disable(void);
void move_cancel_and_free(void);
void move_unbind(void);
void move_flush_task(void);
void move_flush_pool(void);

/* futures.c: the first works in any context, and the second in a softirq. */
void move_complete(void);
void move_forget(void);
void move_future(void);
void move_nested(void);
void move_stages(void);
void move_invoke(void);
void move_nested_invoke(void);
void move_parallel_for(void);

#endif /* TORTURE_H */
