// SPDX-License-Identifier: GPL-2.0
/* What a pool did between two snapshots. A figure that cannot be known is left out. */
#include <time.h>

#include "ktpoolctl.h"

/* In seconds. */
double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / NS_PER_SECOND;
}

/* Negative if it is unknown. A counter that went down was reset, or is a new pool's. */
static double growth_of(const json_t *pool, const json_t *old, const char *path)
{
	if (!lookup(pool, path) || !lookup(old, path))
		return -1;
	return amount_at(pool, path) - amount_at(old, path);
}

static json_int_t bucket_growth(const json_t *bucket, const json_t *old)
{
	json_t *earlier;
	size_t i;

	json_array_foreach(lookup(old, "buckets"), i, earlier)
		if (number_at(earlier, "low") == number_at(bucket, "low"))
			return number_at(bucket, "count") - number_at(earlier, "count");
	return number_at(bucket, "count");
}

/* The kernel's p99 covers all time, so it would hide a recovery for hours. */
static json_t *p99_since(const json_t *wait, const json_t *old)
{
	json_int_t total = growth_of(wait, old, "count"), seen = 0;
	json_t *bucket;
	size_t i;

	if (total <= 0)
		return NULL;
	json_array_foreach(lookup(wait, "buckets"), i, bucket) {
		seen += bucket_growth(bucket, old);
		if (seen >= total - total / 100)
			return json_incref(lookup(bucket, "high"));
	}
	return NULL;
}

static json_t *mean_since(const json_t *histogram, const json_t *old)
{
	double count = growth_of(histogram, old, "count"), sum = growth_of(histogram, old, "sum");

	return count > 0 && sum > 0 ? json_real(sum / count) : NULL;
}

/* Counts become rates, and the workers' times become the workers in that state on average. */
json_t *recent_of(const json_t *pool, const json_t *old, double seconds)
{
	static const struct {
		const char *member, *path;
		double unit;
	} rates[] = {
		{ "accepted",	"stats.accepted",	1 },
		{ "completed",	"stats.completed",	1 },
		{ "rejected",	"rejected",		1 },
		{ "caller_ran",	"stats.caller_ran",	1 },
		{ "computing",	"usage.cpu_ns",		NS_PER_SECOND },
		{ "runnable",	"usage.runnable_ns",	NS_PER_SECOND },
		{ "blocked",	"usage.blocked_ns",	NS_PER_SECOND },
	};
	json_t *recent = json_pack("{sfso*so*}", "seconds", seconds,
				   "p99_wait_ns", p99_since(lookup(pool, "latency.wait"),
							    lookup(old, "latency.wait")),
				   "mean_run_ns", mean_since(lookup(pool, "latency.run"),
							     lookup(old, "latency.run")));

	for (size_t i = 0; i < countof(rates); i++) {
		double growth = growth_of(pool, old, rates[i].path);

		if (growth >= 0)
			json_object_set_new(recent, rates[i].member,
					    json_real(growth / rates[i].unit / seconds));
	}
	return recent;
}
