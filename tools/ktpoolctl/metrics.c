// SPDX-License-Identifier: GPL-2.0
/*
 * ktpoolctl metrics: the Prometheus text format. The kernel keeps from a pool's name
 * every character that a label would have to escape.
 */
#include "ktpoolctl.h"

/*
 * A histogram's bounds must be the same at every scrape, and exact, so they are
 * edges of the kernel's buckets: 2^10 ns, and each four times the last, to 2^36.
 */
constexpr long long FIRST_BOUND = 1024;
constexpr long long LAST_BOUND = 68719476736;
constexpr int BOUND_FACTOR = 4;

struct metric {
	const char *name;
	const char *type;
	const char *path;
	void (*print)(FILE *out, const struct metric *metric, const char *pool, json_t *value);
	const char *help;
};

static void number_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	char *text = json_is_number(value) ? value_text(value) : NULL;

	fprintf(out, "ktpool_%s{pool=\"%s\"} %s\n", metric->name, pool, text ?: "0");
	free(text);
}

static void ms_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	fprintf(out, "ktpool_%s{pool=\"%s\"} %.3f\n", metric->name, pool,
		json_number_value(value) / MS_PER_SECOND);
}

static void ns_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	fprintf(out, "ktpool_%s{pool=\"%s\"} %.9f\n", metric->name, pool,
		json_number_value(value) / NS_PER_SECOND);
}

static void capacity_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	if (json_is_string(value) && !strcmp(json_string_value(value), "unbounded"))
		fprintf(out, "ktpool_%s{pool=\"%s\"} +Inf\n", metric->name, pool);
	else
		number_print(out, metric, pool, value);
}

/* A snapshot's text has no control characters, so JSON quotes it as Prometheus does. */
static void label_print(FILE *out, const char *label, const json_t *text)
{
	fprintf(out, ",%s=", label);
	if (json_dumpf(text, out, JSON_ENCODE_ANY))
		fputs("\"\"", out);
}

static void info_print(FILE *out, const struct metric *metric, const char *pool, json_t *snapshot)
{
	fprintf(out, "ktpool_%s{pool=\"%s\"", metric->name, pool);
	label_print(out, "owner", lookup(snapshot, "owner"));
	label_print(out, "order", lookup(snapshot, "order"));
	label_print(out, "policy", lookup(snapshot, "settings.policy"));
	fputs("} 1\n", out);
}

/* A series for each word, of which the current one is 1. */
static void choice_print(FILE *out, const char *name, const char *pool, const json_t *value,
			 const char *const words[])
{
	for (; *words; words++)
		fprintf(out, "ktpool_%s{pool=\"%s\",%s=\"%s\"} %d\n", name, pool, name, *words,
			!strcmp(*words, json_string_value(value)));
}

static void state_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	static const char *const states[] = {
		"running", "shutdown", "stop", "tidying", "terminated", NULL
	};

	choice_print(out, metric->name, pool, value, states);
}

static void limit_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	choice_print(out, metric->name, pool, value, limits);
}

static json_int_t count_below(const json_t *histogram, json_int_t bound)
{
	json_int_t count = 0;
	json_t *bucket;
	size_t i;

	json_array_foreach(lookup(histogram, "buckets"), i, bucket)
		if (number_at(bucket, "high") < bound)
			count += number_at(bucket, "count");
	return count;
}

static void histogram_print(FILE *out, const struct metric *metric, const char *pool, json_t *value)
{
	json_int_t count = number_at(value, "count");
	const char *name = metric->name;

	for (json_int_t bound = FIRST_BOUND; bound <= LAST_BOUND; bound *= BOUND_FACTOR)
		fprintf(out, "ktpool_%s_bucket{pool=\"%s\",le=\"%.12g\"} %lld\n",
			name, pool, bound / NS_PER_SECOND, count_below(value, bound));
	fprintf(out, "ktpool_%s_bucket{pool=\"%s\",le=\"+Inf\"} %lld\n",
		name, pool, count);
	fprintf(out, "ktpool_%s_sum{pool=\"%s\"} %.9f\n", name, pool,
		amount_at(value, "sum") / NS_PER_SECOND);
	fprintf(out, "ktpool_%s_count{pool=\"%s\"} %lld\n", name, pool, count);
}

static const struct metric metrics[] = {
	{ "info", "gauge", NULL, info_print,
	  "The pool's owner, order and policy." },
	{ "state", "gauge", "state", state_print,
	  "1 for the state that the pool is in." },
	{ "limited_by", "gauge", "limited_by", limit_print,
	  "1 for what keeps tasks from starting." },
	{ "workers", "gauge", "pool_size", number_print,
	  "Worker threads." },
	{ "busy_workers", "gauge", "active", number_print,
	  "Workers that are running a task." },
	{ "peak_workers", "gauge", "stats.largest_pool_size", number_print,
	  "The most workers there have been." },
	{ "core_workers", "gauge", "settings.core_size", number_print,
	  "The setting core_size." },
	{ "max_workers", "gauge", "settings.max_size", number_print,
	  "The setting max_size." },
	{ "keep_alive_seconds", "gauge", "settings.keep_alive_ms", ms_print,
	  "How long a spare worker stays idle." },
	{ "queued_tasks", "gauge", "queued", number_print,
	  "Tasks that wait for a worker." },
	{ "queue_capacity_tasks", "gauge", "settings.queue_capacity", capacity_print,
	  "Room in the queue; 0 for a hand-off." },
	{ "scheduled_timers", "gauge", "stats.scheduled", number_print,
	  "Timers that are not yet due." },
	{ "accepted_total", "counter", "stats.accepted", number_print,
	  "Tasks taken on." },
	{ "completed_total", "counter", "stats.completed", number_print,
	  "Runs that have ended." },
	{ "cancelled_total", "counter", "stats.cancelled", number_print,
	  "Pending runs that a cancel removed." },
	{ "dropped_total", "counter", "stats.dropped", number_print,
	  "Tasks that a policy or a shutdown dropped." },
	{ "rejected_total", "counter", "rejected", number_print,
	  "Submits that found the pool full." },
	{ "caller_ran_total", "counter", "stats.caller_ran", number_print,
	  "Tasks that ran in their submitter." },
	{ "late_total", "counter", "stats.late", number_print,
	  "Submits after the pool was shut down." },
	{ "missed_total", "counter", "stats.missed", number_print,
	  "Runs that fixed-rate series skipped." },
	{ "spawn_failures_total", "counter", "stats.spawn_failures", number_print,
	  "Attempts to start a worker that failed." },
	{ "workers_died_total", "counter", "stats.workers_died", number_print,
	  "Workers that a task killed." },
	{ "cpu_seconds_total", "counter", "usage.cpu_ns", ns_print,
	  "Time that workers ran on a CPU." },
	{ "runnable_seconds_total", "counter", "usage.runnable_ns", ns_print,
	  "Time that workers waited for a CPU." },
	{ "blocked_seconds_total", "counter", "usage.blocked_ns", ns_print,
	  "Time that workers slept inside tasks." },
	{ "queue_wait_seconds", "histogram", "latency.wait", histogram_print,
	  "Time from a task's submit to its start, from a sample." },
	{ "run_seconds", "histogram", "latency.run", histogram_print,
	  "Time that a task ran, from a sample." },
};

/* A figure that could not be read is left out, never reported as 0. */
static void metric_print(FILE *out, const struct metric *metric, const json_t *pools)
{
	bool announced = false;
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool) {
		json_t *value = metric->path ? lookup(pool, metric->path) : pool;

		if (!value)
			continue;
		if (!announced)
			fprintf(out, "# HELP ktpool_%s %s\n# TYPE ktpool_%s %s\n", metric->name,
				metric->help, metric->name, metric->type);
		announced = true;
		metric->print(out, metric, string_at(pool, "name"), value);
	}
}

int cmd_metrics(char **args, const struct options *options)
{
	json_t *pools = pools_read(WITH_FIGURES);
	size_t length;
	char *text;
	FILE *out = must(open_memstream(&text, &length));
	int error = 0;

	for (size_t i = 0; i < countof(metrics); i++)
		metric_print(out, &metrics[i], pools);
	if (fclose(out))
		die(EXIT_FAILURE, "cannot collect the metrics: %m");
	if (*args)
		error = file_replace(*args, text);
	else
		fputs(text, stdout);
	if (error)
		complain("cannot write %s: %s", *args, strerror(error));
	free(text);
	json_decref(pools);
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
