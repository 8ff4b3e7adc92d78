// SPDX-License-Identifier: GPL-2.0
/*
 * Random waves of tasks, timers, futures and stages, beside a naive model of order.
 * The pool's one worker is held, by a gate or by a suspend, until the last wave is in.
 * Then each item must end as the model says, and in the order that it says.
 */
#include "dice.h"
#include "suspend.h"

#define PROGRAMS	6
#define MOST_WAVES	4
#define MOST_ITEMS	(MOST_WAVES * LARGEST_SIZE)
#define EVICTION_DEPTH	64

/* The first two are all that a bounded pool gets, and the last needs a KTPOOL_LOCAL one. */
enum kind { TASK, CALL, TIMER, MOVED_TIMER, SLACK_TIMER, FAR_TIMER, STAGE, BOUND_TASK, NR_KINDS };

enum fate { RUNS, CANCELLED, EVICTED, DROPPED };

struct item {
	struct job *job;
	enum kind kind;
	enum fate fate;
	int priority, cpu;
	int arrival;			/* the stages of one promise arrive together */
};

struct model {
	struct kunit *test;
	struct job *jobs;
	unsigned int capacity, queued, armed, priorities;
	bool frozen;
	int clock;
	struct item items[MOST_ITEMS], *end;
};

static bool is_future(const struct item *item)
{
	return item->kind == CALL || item->kind == STAGE;
}

static bool is_waiting(const struct item *item)
{
	return item->fate == RUNS && item->kind != FAR_TIMER;
}

/* Lanes are in no order among themselves, and only a task or a call joins its submitter's. */
static bool has_a_place(const struct item *item)
{
	if (fx->order == KTPOOL_LOCAL || fx->order == KTPOOL_LIFO)
		return item->kind == TASK || item->kind == CALL;
	return item->kind != SLACK_TIMER && item->kind != FAR_TIMER;
}

static bool precedes(const struct item *a, const struct item *b)
{
	if (fx->order == KTPOOL_PRIORITY && a->priority != b->priority)
		return a->priority > b->priority;
	return fx->order == KTPOOL_LIFO ? a->arrival > b->arrival : a->arrival < b->arrival;
}

/* The highest priority that an eviction looks at. Priorities start at -1. */
static int eviction_limit(struct model *m)
{
	DECLARE_BITMAP(waiting, LARGEST_SIZE + 1) = {};

	for (struct item *item = m->items; item < m->end; item++)
		if (is_waiting(item) && fx->order == KTPOOL_PRIORITY)
			__set_bit(item->priority + 1, waiting);
	return (int)find_nth_bit(waiting, LARGEST_SIZE + 1, EVICTION_DEPTH - 1) - 1;
}

static void model_evict(struct model *m)
{
	int limit = eviction_limit(m);

	for (struct item *item = m->items; item < m->end; item++) {
		if (is_waiting(item) && item->priority <= limit) {
			item->fate = EVICTED;
			m->queued--;
			return;
		}
	}
}

static struct item *model_add(struct model *m, enum kind kind)
{
	struct item *item = m->end;

	if (m->queued == m->capacity)
		model_evict(m);
	*item = (struct item){ .job = &m->jobs[item - m->items], .kind = kind };
	item->arrival = m->clock;
	m->end++;
	m->clock += kind != STAGE;
	if (!is_future(item))
		item->priority = (int)pick(m->priorities) - 1;
	item->cpu = pick(2) ? near_cpu() : far_cpu();
	if (kind == FAR_TIMER)
		m->armed++;
	else
		m->queued++;
	return item;
}

static int submit_item(struct item *item)
{
	struct job *job = item->job;

	job_init(job, job->id);
	job->body = op_take_a_number;
	job->on_drop = op_take_a_number;
	if (item->kind >= TIMER && item->kind <= FAR_TIMER)
		make_timer(job);
	ktpool_task_set_priority(&job->timer.task, item->priority);

	switch (item->kind) {
	case CALL:
		job->future = ktpool_submit(fx->pool, job_call, job, GFP_KERNEL);
		return PTR_ERR_OR_ZERO(job->future);
	case STAGE:
		job->future = ktpool_future_then(future(0), fx->pool, job_stage, job, GFP_KERNEL);
		return PTR_ERR_OR_ZERO(job->future);
	case SLACK_TIMER:
		ktpool_timer_set_slack(&job->timer, pick(2) ? KTPOOL_COARSE : KTPOOL_FOREVER);
		fallthrough;
	case TIMER:
		return ktpool_schedule(fx->pool, &job->timer, ktpool_ms(2));
	case MOVED_TIMER:
	case FAR_TIMER:
		return ktpool_schedule(fx->pool, &job->timer, AN_HOUR);
	case BOUND_TASK:
		return ktpool_execute_on(fx->pool, item->cpu, &job->timer.task, GFP_KERNEL);
	default:
		return op_submit(job);
	}
}

/* The last to be armed is the first to fall due. */
static void move_timers(struct model *m, struct item *first)
{
	for (struct item *item = m->end - 1; item >= first; item--) {
		int answer = ktpool_reschedule(fx->pool, &item->job->timer, ktpool_ns(0));

		KUNIT_EXPECT_EQ(m->test, answer, KTPOOL_ALREADY_PENDING);
		item->arrival = m->clock++;
	}
}

static void send_wave(struct model *m)
{
	unsigned int kinds = fx->order == KTPOOL_LOCAL ? NR_KINDS : BOUND_TASK;
	enum kind kind = m->capacity == KTPOOL_UNBOUNDED ? pick(kinds) : pick(4) ? TASK : CALL;
	struct item *first = m->end;

	promise(0);
	for (int left = pick_size(); left; left--)
		KUNIT_EXPECT_EQ(m->test, submit_item(model_add(m, kind)), 0);
	if (kind == MOVED_TIMER)
		move_timers(m, first);
	op_complete(job(0));
	m->clock++;
	AWAIT(m->test, stats()->scheduled == m->armed && (m->frozen || is_at(1, m->queued)));
}

static void cancel_item(struct model *m, struct item *item)
{
	bool removed;

	if (is_future(item))
		removed = ktpool_future_cancel(item->job->future, false);
	else
		removed = ktpool_cancel(pick(2) ? fx->pool : NULL, &item->job->timer.task);
	KUNIT_EXPECT_EQ(m->test, removed, item->fate == RUNS);
	if (!removed)
		return;
	item->fate = CANCELLED;
	if (item->kind == FAR_TIMER)
		m->armed--;
	else
		m->queued--;
}

static void begin_program(struct model *m)
{
	struct ktpool_config config = sized(1, 1, KTPOOL_UNBOUNDED);

	m->frozen = IS_ENABLED(CONFIG_PM_DEBUG) && program % 6 == 0;
	if (program % 3 == 1)
		config.queue_capacity = pick_size();
	config.policy = KTPOOL_DISCARD_OLDEST;
	config.flags = KTPOOL_FREEZABLE | KTPOOL_PRESTART;
	m->capacity = config.queue_capacity;
	m->priorities = pick_size();
	m->end = m->items;
	m->queued = 0;
	m->armed = 0;
	start(m->test, config);
	if (m->frozen)
		suspend(m->test);
	else
		occupy(m->test, 1, 1);
}

static long release_and_flush(struct job *job)
{
	return op_release(job) ?: op_flush(job);
}

static long release_and_drain(struct job *job)
{
	return op_release(job) ?: op_drain(job);
}

static long shut_down_and_flush(struct job *job)
{
	return op_shutdown(job) ?: release_and_flush(job);
}

static long stop_and_flush(struct job *job)
{
	op_shutdown_now(job);
	return release_and_flush(job);
}

static void expect_runs(struct model *m, bool released)
{
	int wrong = 0;

	for (struct item *item = m->items; item < m->end; item++)
		wrong += atomic_read(&item->job->ends) != (released && item->fate == RUNS);
	KUNIT_EXPECT_EQ(m->test, wrong, 0);
}

static void end_program(struct model *m)
{
	static const op_t endings[] = {
		release_and_flush, release_and_drain, shut_down_and_flush, stop_and_flush,
	};
	op_t ending = endings[pick(ARRAY_SIZE(endings))];

	for (struct item *item = m->items; item < m->end; item++)
		if (item->fate == RUNS && (item->kind == FAR_TIMER || ending == stop_and_flush))
			item->fate = DROPPED;
	expect_runs(m, false);
	if (m->frozen)
		as_suspender(m->test, ending, 1);
	else
		ending(job(1));
	expect_runs(m, true);
	if (m->frozen)
		resume(m->test);
	op_destroy(NULL);
	reap_actors();
}

static bool met_its_fate(const struct item *item)
{
	static const int reasons[] = {
		[CANCELLED] = -ECANCELED, [EVICTED] = -EAGAIN, [DROPPED] = -ESHUTDOWN,
	};
	struct job *job = item->job;

	if (item->fate == RUNS && item->kind == BOUND_TASK && job->cpu != item->cpu)
		return false;
	if (is_future(item))
		return ktpool_future_join(job->future) == (reasons[item->fate] ?: job->result);
	if (item->fate == RUNS || item->fate == CANCELLED)
		return !atomic_read(&job->drops);
	return atomic_read(&job->drops) == 1 && job->reason == reasons[item->fate];
}

/* Runs take a number, and so do the drops of ktpool_shutdown_now(), which keep the same order. */
static bool is_numbered(const struct item *item)
{
	return has_a_place(item) &&
	       (item->fate == RUNS || (item->fate == DROPPED && !is_future(item)));
}

static bool kept_its_place(struct model *m, const struct item *item)
{
	if (!is_numbered(item))
		return true;
	for (struct item *later = m->items; later < m->end; later++)
		if (later->job->result < item->job->result && is_numbered(later) &&
		    precedes(item, later))
			return false;
	return true;
}

static void check_program(struct model *m)
{
	for (struct item *item = m->items; item < m->end; item++) {
		if (m->test->status != KUNIT_FAILURE &&
		    !(met_its_fate(item) && kept_its_place(m, item)))
			KUNIT_FAIL(m->test, "item %td: kind %d, priority %d, fate %d, number %ld",
				   item - m->items, item->kind, item->priority, item->fate,
				   item->job->result);
		if (is_future(item))
			ktpool_future_put(item->job->future);
	}
}

static void waves_end_in_the_models_order(struct kunit *test)
{
	struct model *m = kunit_kzalloc(test, sizeof(*m), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, m);
	m->test = test;
	m->jobs = more_jobs(test, MOST_ITEMS);
	for_each_program(test, PROGRAMS) {
		begin_program(m);
		for (int waves = 2 + pick(MOST_WAVES - 1); waves; waves--) {
			send_wave(m);
			for (int cancels = pick(4); cancels; cancels--)
				cancel_item(m, &m->items[pick(m->end - m->items)]);
		}
		end_program(m);
		check_program(m);
	}
}

static struct kunit_case cases[] = {
	EACH_ORDER(waves_end_in_the_models_order),
	{}
};

KTPOOL_SUITE(model_order, cases, SUSPENDS);
