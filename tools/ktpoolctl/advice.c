// SPDX-License-Identifier: GPL-2.0
/* What really limits a watched pool, and the change that lifts the limit, if one does. */
#include <sys/param.h>

#include "ktpoolctl.h"

/* Tasks are held up if they are for this share of the time. */
constexpr double BACKLOG_SHARE = 0.2;
/* A task is stuck after this many times its pool's p90, but not before so many ms. */
constexpr int STUCK_FACTOR = 10;
constexpr int STUCK_MS = 1000;
/* Less than this much of a CPU outside the mask is no reason to widen it. */
constexpr double WORTH_WIDENING = 0.5;
/* With this share of its CPUs' time, a pool has them to itself. */
constexpr double OWN_SHARE = 0.75;

/* The kernel's values of limited_by. */
const char *const limits[] = {
	"none", "core_size", "max_size", "ordered", "owner", "thread_creation", "frozen", NULL
};

/* @set is NULL if no setting helps. */
#define advise(limit, set, ...) \
	json_pack("{sssoso}", "limit", limit, "reason", json_sprintf(__VA_ARGS__), \
		  "set", (set) ?: json_object())
#define explain(limit, ...) advise(limit, (json_t *)NULL, __VA_ARGS__)

/* In ms. The histogram may be switched off or just reset; with no run to go by, this is 0. */
static double usual_run(const json_t *pool)
{
	double completed = amount_at(pool, "recent.completed");

	return amount_at(pool, "latency.run.p90") / NS_PER_MS ?:
	       completed ? amount_at(pool, "recent.busy") / completed * MS_PER_SECOND : 0;
}

/* The workers that have been in one task for far longer than usual, the longest first. */
static json_t *stuck_find(const json_t *pool)
{
	double limit_ms = MAX(STUCK_FACTOR * usual_run(pool), STUCK_MS);
	json_t *stuck = json_array(), *worker;
	size_t i;

	json_array_foreach(lookup(pool, "workers"), i, worker) {
		bool longest = number_at(worker, "ms") > number_at(json_array_get(stuck, 0), "ms");

		if (number_at(worker, "ms") >= limit_ms)
			json_array_insert(stuck, longest ? 0 : json_array_size(stuck), worker);
	}
	return stuck;
}

/* Any other pool would grow only while its queue is full, and so keep its backlog. */
static bool grows_at_once(const json_t *pool)
{
	return number_at(pool, "settings.eager") ||
	       string_is(pool, "settings.queue_capacity", "handoff");
}

/* The settings that give a pool @size workers while it has a backlog. */
static json_t *sizes_for(const struct load *load, int size)
{
	json_int_t core_size = number_at(load->pool, "settings.core_size");
	json_int_t max_size = number_at(load->pool, "settings.max_size");
	json_t *set = json_object();

	if (size < core_size || (size > load->size && !grows_at_once(load->pool)))
		json_object_set_new(set, "core_size", json_integer(size));
	if (size > max_size || size < load->size)
		json_object_set_new(set, "max_size", json_integer(size));
	return set;
}

static json_t *cpus_advice(const struct load *load, bool may_resize)
{
	json_t *widest = lookup(load->recent, "cpus.widest");
	double outside = amount_at(load->recent, "cpus.idle_outside");
	int smaller = may_resize ? load_smaller_size(load) : 0;

	if (outside >= WORTH_WIDENING && load_would_gain(load, outside))
		return advise("cpus", json_pack("{sO}", "cpus", widest),
			      "the CPUs of its mask are full while others are idle; %s",
			      "more workers will not help until it is wider");
	if (!load->measured)
		return explain("machine", "its CPUs are full; more workers will not help");
	if (load->computing + load->idle < OWN_SHARE * load->allowed)
		return explain("machine", "other work fills its CPUs; %s",
			       "more workers, or a lower nice, could only take time from that");
	if (smaller)
		return advise("machine", sizes_for(load, smaller),
			      "its workers fill the CPUs, and fewer would do as much");
	return explain("machine", "it has the workers to fill its CPUs; more will not help");
}

static const char *why_not_growing(const json_t *pool, const char *limit)
{
	if (!strcmp(limit, "max_size"))
		return "every worker is busy, and no more are allowed";
	if (string_is(pool, "settings.queue_capacity", "unbounded"))
		return "with an unbounded queue it never grows beyond that, unless it is eager";
	return "the pool will not grow until its queue is full";
}

static json_t *size_advice(const struct load *load, const char *limit)
{
	int size = load_best_size(load);
	const char *caveat = "";

	if (load->size >= MAX_WORKERS)
		return explain(limit, "every worker is busy, and no pool can have more");
	if (size <= load->size)
		return cpus_advice(load, true);
	if (!load->measured)
		caveat = ". Without the workers' times, the size is a guess";
	else if (load->blocked > load->computing)
		caveat = ". Its tasks mostly sleep, so more help if what they wait for keeps up";
	return advise(limit, sizes_for(load, size), "%s%s", why_not_growing(load->pool, limit),
		      caveat);
}

/* For a pool whose sizes are not the operator's to change. */
static json_t *locked_advice(const struct load *load, const char *limit)
{
	if (load_fills_cpus(load) && load_is_starved(load))
		return cpus_advice(load, false);
	if (!strcmp(limit, "ordered"))
		return explain(limit, "the owner asked for one task at a time");
	if (load_fills_cpus(load))
		return cpus_advice(load, false);
	return explain(limit, "it needs more workers, but the owner has locked its sizes");
}

static double seconds_to_clear(const struct load *load)
{
	return amount_at(load->pool, "queued") * amount_at(load->recent, "seconds") /
	       -amount_at(load->recent, "backlog.change");
}

/* For a pool whose tasks wait in its queue, or are turned away, as the kernel's @limit says. */
static json_t *backlog_advice(const struct load *load, const char *limit)
{
	if (!strcmp(limit, "frozen"))
		return explain(limit, "the system is suspending");
	if (!strcmp(limit, "thread_creation"))
		return explain(limit, "workers fail to start; dmesg has the error");
	if (load->stuck && 2 * load->stuck >= load->busy)
		return explain("stuck", "%s; more workers would only buy time",
			       load->stuck > 1 ? "tasks that do not end hold its workers" :
						 "a task that does not end holds a worker");
	if (!strcmp(limit, "ordered") || !strcmp(limit, "owner"))
		return locked_advice(load, limit);
	if (load_is_catching_up(load))
		return explain(limit, "it is catching up, and needs no more workers; %s %.0f s",
			       "the backlog will be gone in about", seconds_to_clear(load));
	if (load_fills_cpus(load))
		return cpus_advice(load, strcmp(limit, "none"));
	if (!strcmp(limit, "none"))
		return explain(limit, "tasks wait, but the pool adds workers as they are of use");
	if (!strcmp(limit, "core_size") || !strcmp(limit, "max_size"))
		return size_advice(load, limit);
	return explain(limit, "this ktpoolctl is older than the module");
}

static json_t *verdict(const struct load *load)
{
	const char *limit = string_at(load->recent, "backlog.limited_by");
	bool at_max = load->size >= number_at(load->pool, "settings.max_size");
	bool at_core = load->size <= number_at(load->pool, "settings.core_size");

	/* A burst can fill the pool and be over between two looks. */
	if (amount_at(load->recent, "rejected"))
		return backlog_advice(load, at_max && !strcmp(limit, "none") ? "max_size" : limit);
	if (amount_at(load->recent, "backlog.share") >= BACKLOG_SHARE)
		return backlog_advice(load, limit);
	/* With workers enough, the backlog is in the scheduler's queues. */
	if (load_is_starved(load) && load_fills_cpus(load))
		return cpus_advice(load, at_max || at_core);
	return explain("none", "each task has a worker, or one is on its way");
}

/* Adds "advice" to a snapshot that has "recent". */
void advice_add(json_t *pool)
{
	json_t *stuck = stuck_find(pool), *advice;
	struct load load;

	load_measure(&load, pool, json_array_size(stuck));
	advice = verdict(&load);
	json_object_set_new(advice, "stuck", stuck);
	json_object_set_new(pool, "advice", advice);
}
