// SPDX-License-Identifier: GPL-2.0
/* The fixture's life, its pools, and waiting. */
#include <linux/sched/task.h>

#include "fixture.h"

struct fixture *fx;

/* Far longer than anything takes, even emulated on a loaded host. */
unsigned int patience_ms = 20000;
module_param(patience_ms, uint, 0444);
MODULE_PARM_DESC(patience_ms, "how long a case waits for something that must happen");

const struct order_param orders[] = {
	{ "fifo", KTPOOL_FIFO },
	{ "lifo", KTPOOL_LIFO },
	{ "priority", KTPOOL_PRIORITY },
	{ "local", KTPOOL_LOCAL },
};

const struct order_param layouts[] = {
	{ "fifo", KTPOOL_FIFO },
	{ "local", KTPOOL_LOCAL },
};

bool keep_waiting(unsigned long since, unsigned int *naps)
{
	unsigned int us = 100 << min((*naps)++ / 2, 6U);

	if (time_is_before_jiffies(since + msecs_to_jiffies(patience_ms)))
		return false;
	usleep_range(us, us + 50);
	return true;
}

void require(struct kunit *test, bool met, const char *file, int line, const char *what)
{
	const struct ktpool_stats *s;

	if (met)
		return;
	s = fx->pool ? stats() : &fx->stats;
	kunit_err(test, "workers %u, active %u, queued %u; started \"%s\", dropped \"%s\"\n",
		  s->pool_size, s->active, s->queued, started(), dropped());
	KUNIT_FAIL_AND_ABORT(test, "%s:%d: waited in vain for %s", file, line, what);
}

static int worker_born(struct ktpool *pool, void **data)
{
	int attempt = atomic_inc_return(&fx->attempts);
	int n;

	wait_event_idle(fx->gates, !READ_ONCE(fx->births_gated) || READ_ONCE(fx->closing));
	if (attempt >= fx->first_failure && attempt <= READ_ONCE(fx->last_failure) &&
	    !READ_ONCE(fx->closing))
		return BIRTH_ERROR;

	n = atomic_fetch_inc(&fx->births);
	if (n < NR_THREADS)
		WRITE_ONCE(fx->workers[n], get_task_struct(current));
	*data = current;
	return 0;
}

static void worker_died(struct ktpool *pool, void *data)
{
	KUNIT_EXPECT_PTR_EQ(fx->test, data, (void *)current);
	atomic_inc(&fx->deaths);
}

const struct ktpool_ops birth_ops = {
	.worker_start = worker_born,
	.worker_stop = worker_died,
};

void open_births(void)
{
	WRITE_ONCE(fx->births_gated, false);
	wake_up_all(&fx->gates);
}

/* These two look at the workers that birth_ops has seen. */
bool workers_asleep(void)
{
	for (int i = 0; i < NR_THREADS; i++)
		if (fx->workers[i] && task_is_running(fx->workers[i]))
			return false;
	return true;
}

bool workers_gone(void)
{
	for (int i = 0; i < NR_THREADS; i++)
		if (fx->workers[i] && !(READ_ONCE(fx->workers[i]->flags) & PF_EXITING))
			return false;
	return atomic_read(&fx->births) == atomic_read(&fx->deaths);
}

struct ktpool_config sized(unsigned int core, unsigned int max, unsigned int capacity)
{
	return (struct ktpool_config){
		.core_size = core,
		.max_size = max,
		.queue_capacity = capacity,
		.order = fx->order,
	};
}

static void end_pool(struct kunit *test, struct ktpool **slot)
{
	struct ktpool *pool = *slot;
	struct ktpool_stats s;

	if (!pool)
		return;
	ktpool_shutdown_now(pool);
	KUNIT_EXPECT_EQ(test, ktpool_await_termination(pool, PATIENCE), 0);
	ktpool_get_stats(pool, &s);
	KUNIT_EXPECT_EQ(test, s.accepted, s.completed + s.cancelled + s.dropped);
	KUNIT_EXPECT_EQ(test, s.pool_size + s.active + s.queued + s.scheduled, 0);
	ktpool_destroy(pool);
	*slot = NULL;
}

/* Ends the main pool, none of whose jobs may be at a gate. */
void stop(struct kunit *test)
{
	end_pool(test, &fx->pool);
}

/* Starts the main pool, in place of any earlier one. */
struct ktpool *start(struct kunit *test, struct ktpool_config config)
{
	struct ktpool *pool;

	stop(test);
	pool = ktpool_create(&config, "kunit");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	fx->pool = pool;
	return pool;
}

/* Adds @flags, and birth_ops. */
struct ktpool *start_with(struct kunit *test, struct ktpool_config config, unsigned int flags)
{
	config.flags |= flags;
	config.ops = &birth_ops;
	return start(test, config);
}

/* A pool of one worker, which job 1 occupies. */
struct ktpool *start_policy(struct kunit *test, unsigned int capacity, enum ktpool_policy policy)
{
	struct ktpool_config config = sized(1, 1, capacity);

	config.policy = policy;
	start(test, config);
	occupy(test, 1, 1);
	return fx->pool;
}

struct ktpool *start_other(struct kunit *test, struct ktpool_config config)
{
	struct ktpool *pool = ktpool_create(&config, "other");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	fx->other = pool;
	return pool;
}

/* A second pool of one worker and no queue, which job @id occupies. */
struct ktpool *start_other_full(struct kunit *test, struct ktpool_config config, int id)
{
	config.core_size = 1;
	config.max_size = 1;
	config.queue_capacity = KTPOOL_HANDOFF;
	start_other(test, config);
	gate(id);
	KUNIT_ASSERT_TRUE(test, ktpool_queue(fx->other, task(id)));
	AWAIT(test, starts(id));
	return fx->other;
}

/* The main pool's figures as they are now. Only for the case's own thread. */
const struct ktpool_stats *stats(void)
{
	ktpool_get_stats(fx->pool, &fx->stats);
	return &fx->stats;
}

bool is_at(unsigned int pool_size, unsigned int queued)
{
	const struct ktpool_stats *s = stats();

	return s->pool_size == pool_size && s->queued == queued;
}

bool terminates(void)
{
	return !ktpool_await_termination(fx->pool, PATIENCE);
}

static void take_order(struct kunit *test, const struct order_param *params, int n)
{
	for (int i = 0; i < n; i++)
		if (test->param_value == &params[i])
			fx->order = params[i].order;
}

int fixture_init(struct kunit *test)
{
	fx = kunit_kzalloc(test, sizeof(*fx), GFP_KERNEL);
	if (!fx)
		return -ENOMEM;

	fx->test = test;
	fx->thread = current;
	init_waitqueue_head(&fx->gates);
	reset_jobs();
	take_order(test, orders, ARRAY_SIZE(orders));
	take_order(test, layouts, ARRAY_SIZE(layouts));

	/* A KTPOOL_LOCAL pool keeps order only among the submits of one CPU. */
	return set_cpus_allowed_ptr(current, cpumask_of(near_cpu()));
}

void fixture_exit(struct kunit *test)
{
	if (!fx)
		return;

	if (test->status == KUNIT_FAILURE && *fx->context)
		kunit_err(test, "at %s\n", fx->context);
	WRITE_ONCE(fx->closing, true);
	wake_up_all(&fx->gates);
	for (int i = 0; i < NR_JOBS; i++)
		if (job(i)->is_promise)
			ktpool_future_complete(future(i), -ECANCELED);
	if (fx->pool)
		ktpool_shutdown_now(fx->pool);
	reap_actors();
	end_pool(test, &fx->pool);
	end_pool(test, &fx->other);

	KUNIT_EXPECT_TRUE(test, workers_gone());
	for (int i = 0; i < NR_THREADS; i++)
		if (fx->workers[i])
			put_task_struct(fx->workers[i]);
	reset_jobs();
}

MODULE_DESCRIPTION("KUnit tests for ktpool");
MODULE_LICENSE("GPL");
