// SPDX-License-Identifier: GPL-2.0
/*
 * Random configurations and random steps, beside a naive model of admission and
 * shutdown. Every job is gated, so after each step the pool comes to rest, and
 * must then look like the model.
 */
#include "dice.h"

#define POOLS	12
#define STEPS	60
#define JOBS	12

struct model {
	struct ktpool_config config;
	enum ktpool_state state;
	bool bound;			/* all tasks or none, since each kind has its own order */
	struct ktpool_stats stats;
	int queue[JOBS];		/* oldest first; stats.queued long */
	struct {
		bool waiting, running;
		int priority, starts, drops;
	} jobs[JOBS];
};

static void model_push(struct model *m, int id)
{
	m->queue[m->stats.queued++] = id;
	m->jobs[id].waiting = true;
}

static int model_remove(struct model *m, int at)
{
	int id = m->queue[at];

	memmove(&m->queue[at], &m->queue[at + 1], (--m->stats.queued - at) * sizeof(id));
	m->jobs[id].waiting = false;
	return id;
}

static int model_pop(struct model *m)
{
	int best = 0;

	for (int i = 1; i < m->stats.queued; i++)
		if (m->config.order == KTPOOL_LIFO ||
		    (m->config.order == KTPOOL_PRIORITY &&
		     m->jobs[m->queue[i]].priority > m->jobs[m->queue[best]].priority))
			best = i;
	return model_remove(m, best);
}

static void model_start(struct model *m, int id)
{
	m->jobs[id].running = true;
	m->jobs[id].starts++;
	m->stats.active++;
}

static void model_drop(struct model *m, int id)
{
	m->jobs[id].drops++;
	m->stats.dropped++;
}

static void model_settle(struct model *m)
{
	unsigned int wanted = m->config.flags & KTPOOL_EAGER ? m->config.max_size : 1;
	struct ktpool_stats *s = &m->stats;

	while (s->queued && s->active < max(s->pool_size, wanted))
		model_start(m, model_pop(m));
	s->pool_size = m->state == KTPOOL_RUNNING ? max(s->pool_size, s->active) : s->active;
	s->largest_pool_size = max(s->largest_pool_size, s->pool_size);
	if (m->state != KTPOOL_RUNNING && !s->pool_size)
		m->state = KTPOOL_TERMINATED;
}

static int model_reject(struct model *m, int id)
{
	m->stats.rejected++;
	switch (m->config.policy) {
	case KTPOOL_CALLER_RUNS:
		if (m->bound)
			return -EAGAIN;
		m->jobs[id].starts++;
		m->stats.caller_ran++;
		m->stats.completed++;
		return 0;
	case KTPOOL_DISCARD:
		model_drop(m, id);
		return 0;
	case KTPOOL_DISCARD_OLDEST:
		if (!m->stats.queued)
			return -EAGAIN;
		model_drop(m, model_remove(m, 0));
		model_push(m, id);
		return 0;
	case KTPOOL_CUSTOM:
		return -ENOSPC;
	default:
		return -EAGAIN;
	}
}

static int model_add_worker(struct model *m, int id)
{
	m->stats.pool_size++;
	if (m->config.order == KTPOOL_PRIORITY)
		model_push(m, id);
	else
		model_start(m, id);
	return 0;
}

static int model_submit(struct model *m, int id)
{
	unsigned int capacity = m->config.queue_capacity;
	struct ktpool_stats *s = &m->stats;

	if (m->jobs[id].waiting)
		return KTPOOL_ALREADY_PENDING;
	if (m->state != KTPOOL_RUNNING) {
		s->late++;
		return -ESHUTDOWN;
	}
	if (s->pool_size < m->config.core_size)
		return model_add_worker(m, id);
	if (s->active < s->pool_size || (capacity != KTPOOL_HANDOFF && s->queued < capacity)) {
		model_push(m, id);
		return 0;
	}
	if (s->pool_size < m->config.max_size)
		return model_add_worker(m, id);
	return model_reject(m, id);
}

/* Each step acts on the pool and on the model, and says whether they answered alike. */

static bool step_submit(struct model *m, int id)
{
	gfp_t gfp = m->config.policy == KTPOOL_BLOCK ? GFP_NOWAIT : GFP_KERNEL;
	int want;

	if (m->jobs[id].running)
		return true;
	if (!m->jobs[id].waiting) {
		m->jobs[id].priority = pick(3);
		ktpool_task_set_priority(task(id), m->jobs[id].priority);
		gate(id);
	}
	want = model_submit(m, id);
	m->stats.accepted += !want;
	if (m->bound)
		return ktpool_execute_on(fx->pool, near_cpu(), task(id), gfp) == want;
	return ktpool_execute(fx->pool, task(id), gfp) == want;
}

static bool step_finish(struct model *m, int id)
{
	if (!m->stats.active)
		return true;
	while (!m->jobs[id].running)
		id = (id + 1) % JOBS;
	m->jobs[id].running = false;
	m->stats.active--;
	m->stats.completed++;
	release(id);
	return eventually(runs(id) == starts(id)) &&
	       job(id)->stopped == (m->state == KTPOOL_STOP) &&
	       (!m->bound || job(id)->cpu == near_cpu());
}

static bool step_cancel(struct model *m, int id)
{
	bool waiting = m->jobs[id].waiting;

	for (int i = 0; m->jobs[id].waiting; i++)
		if (m->queue[i] == id)
			model_remove(m, i);
	m->stats.cancelled += waiting;
	return ktpool_cancel(pick(2) ? fx->pool : NULL, task(id)) == waiting;
}

static bool step_shutdown(struct model *m, int id)
{
	m->state = max_t(int, m->state, KTPOOL_SHUTDOWN);
	ktpool_shutdown(fx->pool);
	return true;
}

static bool step_shutdown_now(struct model *m, int id)
{
	unsigned int queued = m->stats.queued;

	m->state = max_t(int, m->state, KTPOOL_STOP);
	while (m->stats.queued)
		model_drop(m, model_pop(m));
	return ktpool_shutdown_now(fx->pool) == queued;
}

static bool take_step(struct model *m, bool may_shut_down)
{
	unsigned int roll = pick(may_shut_down ? 24 : 20);
	int id = pick(JOBS);

	if (roll < 13)
		return step_submit(m, id);
	if (roll < 18)
		return step_finish(m, id);
	if (roll < 20)
		return step_cancel(m, id);
	return roll < 23 ? step_shutdown(m, id) : step_shutdown_now(m, id);
}

static bool pool_matches(const struct model *m)
{
	const struct ktpool_stats *got = stats(), *want = &m->stats;

	for (int id = 0; id < JOBS; id++)
		if (starts(id) != m->jobs[id].starts || drops(id) != m->jobs[id].drops ||
		    ktpool_task_pending(task(id)) != m->jobs[id].waiting)
			return false;
	return ktpool_state(fx->pool) == m->state && got->pool_size == want->pool_size &&
	       got->largest_pool_size == want->largest_pool_size && got->active == want->active &&
	       got->queued == want->queued && got->accepted == want->accepted &&
	       got->completed == want->completed && got->cancelled == want->cancelled &&
	       got->dropped == want->dropped && got->rejected == want->rejected &&
	       got->caller_ran == want->caller_ran && got->late == want->late;
}

static int refuse(struct ktpool *pool, struct ktpool_task *task, gfp_t gfp)
{
	return -ENOSPC;
}

static void model_init(struct model *m)
{
	static const unsigned int capacities[] = { KTPOOL_HANDOFF, 1, 2, 3, 4, KTPOOL_UNBOUNDED };
	static const struct ktpool_ops ops = { .rejected = refuse };
	unsigned int max;

	memset(m, 0, sizeof(*m));
	max = 1 + pick(4);
	m->config = sized(pick(max + 1), max, 0);
	m->config.queue_capacity = capacities[pick(ARRAY_SIZE(capacities))];
	m->config.policy = program % (KTPOOL_CUSTOM + 1);
	m->config.flags = pick(4) ? 0 : KTPOOL_EAGER;
	m->config.keep_alive_ms = UINT_MAX;
	m->config.ops = &ops;
	m->bound = fx->order == KTPOOL_LOCAL && program / (KTPOOL_CUSTOM + 1) % 2;
}

static void compare(struct kunit *test, struct model *m)
{
	model_init(m);
	start(test, m->config);
	for (int step = 0; step < STEPS; step++) {
		bool alike = take_step(m, step >= STEPS * 3 / 4);

		model_settle(m);
		if (alike && eventually(pool_matches(m)))
			continue;
		kunit_err(test, "step %d: the model has workers %u, active %u, queued %u\n",
			  step, m->stats.pool_size, m->stats.active, m->stats.queued);
		require(test, false, __FILE__, __LINE__, alike ? "that state" : "its answer");
	}
	finish();
	reset_jobs();
}

static void pool_behaves_like_the_model(struct kunit *test)
{
	struct model *m = kunit_kmalloc(test, sizeof(*m), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, m);
	for_each_program(test, POOLS)
		compare(test, m);
}

static struct kunit_case cases[] = {
	EACH_ORDER(pool_behaves_like_the_model),
	{}
};

KTPOOL_SUITE(model, cases);
