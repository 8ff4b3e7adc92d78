// SPDX-License-Identifier: GPL-2.0
/* The life of the pools under test: random configurations, quiet periods, teardown. */
#include <linux/completion.h>
#include <linux/smp.h>

#include "torture.h"

#define NR_ORDERS	(KTPOOL_LOCAL + 1)
#define NR_POLICIES	(KTPOOL_CUSTOM + 1)

/* Longer than any deadline, so that no idle time-out rescues a lost wake-up. */
#define LONG_KEEP_ALIVE_MS	(10 * 60 * MSEC_PER_SEC)

struct subject subjects[NR_SUBJECTS];
bool last_burst;

static int worker_start(struct ktpool *pool, void **worker_data)
{
	struct subject *subject = ktpool_data(pool);

	/* Few failures in a row, or the back-off would make the run idle. */
	if (subject->flaky && one_in(3) && atomic_inc_return(&subject->spawn_failures) < 3)
		return -ENOMEM;
	atomic_set(&subject->spawn_failures, 0);
	atomic_inc(&subject->workers);
	*worker_data = current;
	linger();
	return 0;
}

static void worker_stop(struct ktpool *pool, void *worker_data)
{
	struct subject *subject = ktpool_data(pool);

	verify(worker_data == current);
	reach(worker_retired, ktpool_state(pool) == KTPOOL_RUNNING);
	linger();
	atomic_dec(&subject->workers);
}

static void before_task(struct ktpool *pool)
{
	struct subject *subject = ktpool_data(pool);
	int most = sealed(subject) ? subject->config.max_size : MOST_WORKERS;

	verify(ktpool_current() == pool && ktpool_worker_data() == current);
	verify(atomic_inc_return(&subject->inside_hooks) <= most);
}

static void after_task(struct ktpool *pool)
{
	struct subject *subject = ktpool_data(pool);

	verify(atomic_dec_return(&subject->inside_hooks) >= 0);
}

/* A roamer overflows from the first pool into its home. */
static int rejected(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	struct item *item = item_of(task);

	if (item->kind != ITEM_ROAMER || item->home->pool == pool ||
	    ktpool_execute(item->home->pool, task, gfp))
		return -EAGAIN;
	reach(handed_over, 1);
	return 0;
}

static void terminated(struct ktpool *pool)
{
	struct subject *subject = ktpool_data(pool);

	verify(ktpool_state(pool) == KTPOOL_TIDYING);
	verify(!atomic_read(&subject->inside_hooks));
	atomic_inc(&subject->terminations);
}

static unsigned int plan_flags(void)
{
	static const unsigned int rare[] = {
		KTPOOL_CORE_TIMEOUT, KTPOOL_EAGER, KTPOOL_PRESTART, KTPOOL_MEM_RECLAIM,
		KTPOOL_FREEZABLE, KTPOOL_NO_POLL,
	};
	unsigned int i, flags = plan(2) ? KTPOOL_NO_TUNE : 0;

	for (i = 0; i < ARRAY_SIZE(rare); i++)
		flags |= plan(4) ? 0 : rare[i];
	return flags | (plan(12) ? 0 : KTPOOL_REALTIME);
}

static void plan_config(struct ktpool_config *config)
{
	static const unsigned int capacities[] = {
		KTPOOL_HANDOFF, 1, 2, 4, 32, KTPOOL_UNBOUNDED, KTPOOL_UNBOUNDED,
	};

	config->max_size = 1 + plan(plan(2) ? 3 : MOST_WORKERS);
	config->core_size = plan(3) ? plan(config->max_size + 1) : config->max_size;
	config->keep_alive_ms = plan(2) ? 1 + plan(4) : LONG_KEEP_ALIVE_MS;
	config->queue_capacity = capacities[plan(ARRAY_SIZE(capacities))];
	config->order = plan(4) ? plan(NR_ORDERS) : KTPOOL_LOCAL;
	config->policy = plan(NR_POLICIES);
	config->allowed_policies = BIT(NR_POLICIES) - 1;
	config->flags = plan_flags();
	config->rt_priority = plan(24) ? 0 : 1 + plan(3);
	if (config->max_size == 1 && config->order == KTPOOL_FIFO &&
	    config->policy != KTPOOL_CALLER_RUNS) {
		config->flags |= KTPOOL_ORDERED;
		config->allowed_policies &= ~BIT(KTPOOL_CALLER_RUNS);
	}
}

static void create(struct subject *subject)
{
	struct ktpool_ops ops = {
		.worker_start = worker_start,
		.worker_stop = worker_stop,
		.rejected = rejected,
		.terminated = terminated,
	};

	*subject = (struct subject){ .config = { .ops = &ops, .data = subject } };
	subject->flaky = !plan(4);
	plan_config(&subject->config);
	if (plan(2)) {
		ops.before_task = before_task;
		ops.after_task = after_task;
	}
	for (;;) {
		subject->pool = ktpool_create(&subject->config,
					      sealed(subject) ? "sealed" : "tunable");
		if (!IS_ERR(subject->pool))
			break;
		verify(PTR_ERR(subject->pool) == -ENOMEM);
		verify(!atomic_read(&subject->workers));
		atomic_set(&subject->terminations, 0);
		fsleep(1000);
	}
	subject->config.ops = NULL;
	atomic_long_inc(&path_counts[PATH_order_fifo + subject->config.order]);
}

void pools_create(void)
{
	struct subject *subject;

	for (subject = subjects; subject < subjects + NR_SUBJECTS; subject++)
		create(subject);
	ledger_reset();
}

void move_tune(void)
{
	struct subject *subject = any_subject();
	bool ordered = subject->config.flags & KTPOOL_ORDERED;
	struct ktpool_tuning tuning = {
		.max_size = ordered ? 1 : 1 + roll(MOST_WORKERS),
		.keep_alive_ms = one_in(2) ? 1 + roll(4) : LONG_KEEP_ALIVE_MS,
		.queue_capacity = 1 + roll(8),
		.policy = roll(NR_POLICIES),
		.core_timeout = one_in(2),
		.eager = true,
		.nice = roll(5),
		.poll_us = roll(50),
		.stall_ms = one_in(2) ? 0 : 1 + roll(20),
		.cpus = one_in(2) ? NULL : cpumask_of(raw_smp_processor_id()),
	};
	unsigned int which = roll(KTPOOL_TUNE_CPUS << 1) & roll(KTPOOL_TUNE_CPUS << 1);
	int err;

	if (sealed(subject))
		return;
	which &= ~(KTPOOL_TUNE_CORE_SIZE | KTPOOL_TUNE_MAX_SIZE);
	if (subject->config.queue_capacity > KTPOOL_MAX_CAPACITY)
		which &= ~KTPOOL_TUNE_QUEUE_CAPACITY;
	if (!(subject->config.allowed_policies & BIT(tuning.policy)))
		which &= ~KTPOOL_TUNE_POLICY;
	if (one_in(2))
		err = ktpool_tune(subject->pool, &tuning, which);
	else
		err = ktpool_resize(subject->pool, roll(tuning.max_size + 1), tuning.max_size);
	/* The CPU may have gone offline since. */
	verify(!err || err == -ENOMEM || (err == -EINVAL && (which & KTPOOL_TUNE_CPUS)));
	reach(tuned, !err);

	ktpool_get_tuning(subject->pool, &tuning, NULL);
	verify(tuning.core_size <= tuning.max_size);
}

static bool at_rest(struct subject *subject)
{
	struct ktpool_stats stats;

	ktpool_get_stats(subject->pool, &stats);
	return !stats.active && !stats.queued && !stats.scheduled &&
	       stats.accepted == stats.completed + stats.cancelled + stats.dropped;
}

/* It only watches: a flush might send the very wake-up that was lost. */
void pools_go_quiet(void)
{
	struct subject *subject;

	poll_until(!ledger_owed());
	for (subject = subjects; subject < subjects + NR_SUBJECTS; subject++)
		poll_until(at_rest(subject));
	ledger_audit();
	reach(quiet_periods, 1);
}

static struct item gang[MOST_WORKERS];
static atomic_t gathered;
static int enlisted;
static DECLARE_COMPLETION(dismissed);

static void gang_run(struct ktpool_task *task)
{
	atomic_inc(&gathered);
	wait_for_completion(&dismissed);
}

static void enlist(void *pool)
{
	ktpool_task_init(task_of(&gang[enlisted]), gang_run, NULL);
	enlisted += !ktpool_execute(pool, task_of(&gang[enlisted]), GFP_NOWAIT);
}

/*
 * As many tasks as the pool owes workers, none of which returns until all have
 * started: no task may wait behind a sleeping one while a worker is free.
 */
static void gather_gang(struct subject *subject)
{
	struct ktpool_config *config = &subject->config;
	int i, size = config->flags & KTPOOL_EAGER ? config->max_size : config->core_size;

	enlisted = 0;
	atomic_set(&gathered, 0);
	for (i = 0; i < size; i++) {
		/* From any CPU; one that is offline makes the gang smaller. */
		smp_call_function_single(roll(num_present_cpus()), enlist, subject->pool, true);
		linger();
	}
	poll_until(atomic_read(&gathered) == enlisted);
	reach(gang_gathered, enlisted > 1);
	for (i = 0; i < enlisted; i++)
		complete(&dismissed);
	poll_until(at_rest(subject));
}

/* A gang meets the workers of the one before on their way to sleep. */
void pools_gather_gangs(void)
{
	struct subject *subject;
	unsigned int gangs;

	stay_awake();
	for (subject = subjects; subject < subjects + NR_SUBJECTS; subject++) {
		for (gangs = sealed(subject) ? plan(6) : 0; gangs; gangs--)
			gather_gang(subject);
	}
	allow_suspend();
}

/* In the middle of the last burst: neither call, either, or both. */
void pools_shut_down(void)
{
	struct subject *subject;

	for (subject = subjects; subject < subjects + NR_SUBJECTS; subject++) {
		fsleep(plan(1 << plan(13)));
		if (plan(2))
			ktpool_shutdown(subject->pool);
		linger();
		subject->stopped = plan(2);
		if (subject->stopped)
			ktpool_shutdown_now(subject->pool);
	}
}

static void count_paths(struct subject *subject)
{
	struct ktpool_config *config = &subject->config;
	struct ktpool_stats stats;

	ktpool_get_stats(subject->pool, &stats);
	reach(caller_ran, stats.caller_ran);
	reach(series_missed, !!stats.missed);
	reach(spawn_failed, stats.spawn_failures);
	verify(!stats.workers_died);
	if (!sealed(subject))
		return;
	verify(stats.largest_pool_size <= config->max_size);
	reach(grew_past_core, stats.largest_pool_size > max(config->core_size, 1U));
	reach(full_under_block, config->policy == KTPOOL_BLOCK ? stats.rejected : 0);
	if (stats.dropped && ktpool_state(subject->pool) == KTPOOL_RUNNING)
		verify(config->policy == KTPOOL_DISCARD || config->policy == KTPOOL_DISCARD_OLDEST);
}

static void destroy(struct subject *subject)
{
	if (subject->stopped && plan(2)) {
		verify(!ktpool_await_termination(subject->pool, KTPOOL_FOREVER));
		verify(ktpool_state(subject->pool) == KTPOOL_TERMINATED);
		verify(at_rest(subject));
	}
	count_paths(subject);
	ktpool_destroy(subject->pool);

	verify(!atomic_read(&subject->workers));
	verify(atomic_read(&subject->terminations) == 1);
	if (subject->stopped)
		ledger_write_off(subject);
	reach(pools_destroyed, 1);
}

void pools_destroy(void)
{
	struct subject *subject;

	for (subject = subjects; subject < subjects + NR_SUBJECTS; subject++)
		destroy(subject);
	ledger_audit();
}
