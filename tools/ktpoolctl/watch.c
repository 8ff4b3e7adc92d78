// SPDX-License-Identifier: GPL-2.0
/*
 * Watching pools for an interval. One look at a busy pool may find a worker between
 * two tasks, or the queue just emptied, so a verdict rests on many.
 */
#include <sys/param.h>
#include <unistd.h>

#include "ktpoolctl.h"

constexpr int LOOKS = 25;
constexpr double US_PER_SECOND = 1e6;

struct watch {
	json_t *first;
	double started;
	json_t *limits;		/* how many looks found each limited_by, but for "none" */
	int looks, waiting;	/* all looks, and those that found tasks held up */
	json_int_t busy;	/* the sum over all looks */
	json_int_t peak;	/* of tasks, running or not */
	json_int_t queued, least, most, jump;
};

static void look_add(struct watch *watch, const json_t *pool)
{
	json_int_t queued = number_at(pool, "queued"), busy = number_at(pool, "active");
	const char *limit = string_at(pool, "limited_by");
	bool limited = strcmp(limit, "none");

	if (limited)
		json_object_set_new(watch->limits, limit,
				    json_integer(number_at(watch->limits, limit) + 1));
	watch->waiting += limited || queued;
	watch->busy += busy;
	watch->peak = MAX(watch->peak, busy + queued);
	watch->least = watch->looks ? MIN(watch->least, queued) : queued;
	watch->most = MAX(watch->most, queued);
	watch->jump = watch->looks ? MAX(watch->jump, queued - watch->queued) : 0;
	watch->queued = queued;
	watch->looks++;
}

static json_t *look(struct watch *watch, enum depth depth)
{
	json_t *pool = pool_read(string_at(watch->first, "name"), depth);

	if (pool)
		look_add(watch, pool);
	return pool;
}

static const char *usual_limit(const struct watch *watch)
{
	const char *usual = "none", *limit;
	json_t *count;

	json_object_foreach(watch->limits, limit, count)
		if (json_integer_value(count) > number_at(watch->limits, usual))
			usual = limit;
	return usual;
}

/* "swing" is the range of the queue's length, and "jump" its greatest rise between two looks. */
static json_t *backlog_of(const struct watch *watch)
{
	return json_pack("{sfsssIsIsIsI}", "share", (double)watch->waiting / watch->looks,
			 "limited_by", usual_limit(watch), "peak_tasks", watch->peak,
			 "change", watch->queued - number_at(watch->first, "queued"),
			 "swing", watch->most - watch->least, "jump", watch->jump);
}

/* The last snapshot, with its member "recent". NULL if the pool has gone. */
static json_t *watch_end(struct watch *watch)
{
	json_t *pool = look(watch, WITH_TASKS), *recent;

	if (pool) {
		recent = recent_of(pool, watch->first, now() - watch->started);
		json_object_set_new(recent, "busy", json_real((double)watch->busy / watch->looks));
		json_object_set_new(recent, "backlog", backlog_of(watch));
		json_object_set_new(pool, "recent", recent);
	}
	json_decref(watch->limits);
	json_decref(watch->first);
	return pool;
}

static void looks_take(struct watch *watches, size_t n, double seconds)
{
	for (double end = now() + seconds, left; (left = end - now()) > 0;) {
		usleep(MIN(left, seconds / LOOKS) * US_PER_SECOND);
		for (size_t i = 0; i < n; i++)
			json_decref(look(&watches[i], SYSFS_ONLY));
	}
}

/* Fresh snapshots of those of @pools that are still there after @seconds. */
json_t *pools_watch(const json_t *pools, double seconds)
{
	struct watch *watches = must(calloc(json_array_size(pools), sizeof(*watches)));
	json_t *watched = json_array(), *pool;
	struct machine *before, *after;
	size_t n = 0, i;

	json_array_foreach(pools, i, pool) {
		json_t *first = pool_read(string_at(pool, "name"), WITH_FIGURES);

		if (!first)
			continue;
		watches[n] = (struct watch){ first, now(), json_object() };
		look_add(&watches[n++], first);
	}
	before = machine_read();
	looks_take(watches, n, seconds);
	after = machine_read();
	for (i = 0; i < n; i++)
		json_array_append_new(watched, watch_end(&watches[i]));
	json_array_foreach(watched, i, pool)
		json_object_set_new(lookup(pool, "recent"), "cpus",
				    machine_since(after, before, string_at(pool, "settings.cpus")));
	free(after);
	free(before);
	free(watches);
	return watched;
}
