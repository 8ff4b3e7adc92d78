// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl show: all about one pool. The verdict comes last, where the eye is. */
#include <sys/param.h>

#include "ktpoolctl.h"

constexpr int NS_PER_US = 1000;
constexpr int POWERS = 64;	/* of two, that a duration can have */
#define FULL_BAR	"##################################################"

static void summary_print(const json_t *pool)
{
	printf("%s: %s, %s order, owned by %s\n", string_at(pool, "name"),
	       string_at(pool, "state"), string_at(pool, "order"), string_at(pool, "owner"));
	FIGURES("Workers", value_text, pool, "pool_size", "now", "active", "busy",
		"stats.largest_pool_size", "at most", "stats.spawn_failures", "failed starts",
		"stats.workers_died", "died");
	FIGURES("Time", duration_text, pool, "usage.cpu_ns", "computing",
		"usage.blocked_ns", "asleep in tasks", "usage.runnable_ns", "waiting for a CPU");
	FIGURES("Queue", value_text, pool, "queued", "waiting",
		"queue.oldest_ms", "ms for the oldest", "stats.scheduled", "timers");
	FIGURES("Submits", value_text, pool, "stats.accepted", "accepted", "rejected", "rejected",
		"stats.caller_ran", "run by the caller", "stats.late", "late");
	FIGURES("Tasks", value_text, pool, "stats.completed", "completed",
		"stats.cancelled", "cancelled", "stats.dropped", "dropped",
		"stats.missed", "periods missed");
}

/* Prints a table after a blank line, unless it is empty, and frees the rows. */
static void rows_print(const struct column *columns, size_t n, json_t *rows)
{
	if (json_array_size(rows)) {
		putchar('\n');
		table_print(columns, n, rows);
	}
	json_decref(rows);
}

static void settings_print(const json_t *pool)
{
	static const struct column columns[] = {
		{ "SETTING", 0, "key" },
		{ "NOW", SCOLS_FL_RIGHT, "now" },
		{ "CREATED", SCOLS_FL_RIGHT, "created" },
		{ "SAVED", SCOLS_FL_RIGHT, "saved" },
	};
	json_t *created = lookup(pool, "created"), *saved = lookup(pool, "saved");
	json_t *rows = json_array(), *value;
	const char *key;

	json_object_foreach(lookup(pool, "settings"), key, value)
		json_array_append_new(rows, json_pack("{sssOsO?sO?}", "key", key, "now", value,
						      "created", lookup(created, key),
						      "saved", lookup(saved, key)));
	rows_print(columns, countof(columns), rows);
}

static char *bar_text(const json_t *length)
{
	return xasprintf("%.*s", (int)json_integer_value(length), FULL_BAR);
}

/* The kernel's buckets, merged into one row for each power of two that is in use. */
static json_t *histogram_rows(const json_t *buckets)
{
	json_int_t counts[POWERS] = {}, most = 0;
	json_t *rows = json_array(), *bucket;
	size_t i;

	json_array_foreach(buckets, i, bucket) {
		int power = __builtin_stdc_bit_width(number_at(bucket, "low") | 1ULL) - 1;

		counts[power] += number_at(bucket, "count");
		most = MAX(most, counts[power]);
	}
	for (i = 0; i < POWERS; i++) {
		json_int_t bar = 1 + (strlen(FULL_BAR) - 1.0) * counts[i] / MAX(most, 1);
		double low = 1ULL << i;

		if (counts[i])
			json_array_append_new(rows, json_pack("{sfsfsIsI}", "from", i ? low : 0,
							      "to", 2 * low, "count", counts[i],
							      "bar", bar));
	}
	return rows;
}

static void histogram_print(const char *title, const json_t *histogram)
{
	static const char *const marks[] = { "p50", "p90", "p99", "max" };
	static const struct column columns[] = {
		{ "FROM", SCOLS_FL_RIGHT, "from", duration_text },
		{ "TO", SCOLS_FL_RIGHT, "to", duration_text },
		{ "TASKS", SCOLS_FL_RIGHT, "count" },
		{ "", SCOLS_FL_TRUNC, "bar", bar_text },
	};
	json_t *rows;

	if (!number_at(histogram, "count"))
		return;
	printf("\n%s:", title);
	for (size_t i = 0; i < countof(marks); i++) {
		char *text = duration_text(lookup(histogram, marks[i]));

		printf("%s %s %s", i ? "," : "", marks[i], text);
		free(text);
	}
	putchar('\n');
	rows = histogram_rows(lookup(histogram, "buckets"));
	table_print(columns, countof(columns), rows);
	json_decref(rows);
}

static void latency_print(const json_t *latency)
{
	histogram_print("Queue wait", lookup(latency, "wait"));
	histogram_print("Run time", lookup(latency, "run"));
	if (number_at(latency, "run.count") && number_at(latency, "sampling.burst"))
		printf("Timed: the first %lld tasks in every %lld us, then one in %lld.\n",
		       number_at(latency, "sampling.burst"), number_at(latency, "sampling.per_us"),
		       number_at(latency, "sampling.then_one_in"));
}

static char *ms_text(const json_t *ms)
{
	return json_is_integer(ms) ? duration_of(json_number_value(ms) * NS_PER_MS) :
				     value_text(ms);
}

static char *us_text(const json_t *us)
{
	return duration_of(json_number_value(us) * NS_PER_US);
}

static json_t *function_row(json_t *rows, const json_t *user)
{
	const char *function = string_at(user, "function");
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (string_is(row, "function", function))
			return row;
	row = json_pack("{sssisi}", "function", function, "running", 0, "waiting", 0);
	json_array_append_new(rows, row);
	return row;
}

static void worker_count(json_t *row, const json_t *worker)
{
	json_integer_set(lookup(row, "running"), number_at(row, "running") + 1);
	if (number_at(worker, "ms") < number_at(row, "ms"))
		return;
	json_object_set(row, "ms", lookup(worker, "ms"));
	json_object_set(row, "pid", lookup(worker, "pid"));
}

/* Who holds the workers, and who waits for them. */
static void functions_print(const json_t *pool)
{
	static const struct column columns[] = {
		{ "RUNNING", SCOLS_FL_RIGHT, "running" },
		{ "LONGEST", SCOLS_FL_RIGHT, "ms", ms_text },
		{ "ON_PID", SCOLS_FL_RIGHT, "pid" },
		{ "WAITING", SCOLS_FL_RIGHT, "waiting" },
		{ "FUNCTION", 0, "function" },
	};
	json_t *rows = json_array(), *item;
	size_t i;

	json_array_foreach(lookup(pool, "workers"), i, item)
		if (string_is(item, "state", "running"))
			worker_count(function_row(rows, item), item);
	json_array_foreach(lookup(pool, "queue.tasks"), i, item)
		json_object_set(function_row(rows, item), "waiting", lookup(item, "count"));
	rows_print(columns, countof(columns), rows);
	if (number_at(pool, "queue.listed") < number_at(pool, "queue.waiting"))
		printf("WAITING counts the first %lld of %lld tasks.\n",
		       number_at(pool, "queue.listed"), number_at(pool, "queue.waiting"));
}

static char *period_text(const json_t *us)
{
	return json_integer_value(us) ? us_text(us) : xasprintf("once");
}

static void timers_print(const json_t *pool)
{
	static const struct column columns[] = {
		{ "DUE_IN", SCOLS_FL_RIGHT, "due_us", us_text },
		{ "PERIOD", SCOLS_FL_RIGHT, "period_us", period_text },
		{ "TIMER", 0, "function" },
	};

	rows_print(columns, countof(columns), json_incref(lookup(pool, "queue.timers")));
}

static void pool_print(const json_t *pool)
{
	summary_print(pool);
	settings_print(pool);
	latency_print(lookup(pool, "latency"));
	timers_print(pool);
	functions_print(pool);
	verdict_print(pool);
}

int cmd_show(char **args, const struct options *options)
{
	json_auto_t *selected = pools_select(args, SYSFS_ONLY);
	json_auto_t *pools = pools_watch(selected, options->interval_ms / MS_PER_SECOND);
	struct saved saved;
	json_t *pool;
	size_t i;

	if (!json_array_size(pools))
		die(EXIT_FAILURE, "%s: the pool is gone", *args);

	/* A fault in the saved file is reported, but is no reason to hide the pool. */
	saved_load(&saved);
	json_array_foreach(pools, i, pool) {
		json_object_set_new(pool, "saved", saved_for_pool(&saved, pool, "settings"));
		advice_add(pool);
	}
	saved_free(&saved);

	if (options->json) {
		snapshot_print(is_pattern(*args) ? pools : json_array_get(pools, 0));
		return EXIT_SUCCESS;
	}
	json_array_foreach(pools, i, pool) {
		if (i)
			putchar('\n');
		pool_print(pool);
	}
	return EXIT_SUCCESS;
}
