// SPDX-License-Identifier: GPL-2.0
/* The end of ktpoolctl show: what was measured over the interval, and the advice from it. */
#include "ktpoolctl.h"

constexpr int PERCENT = 100;

static char *share_text(const json_t *share)
{
	return xasprintf("%.0f%%", json_number_value(share) * PERCENT);
}

static void measures_print(const json_t *recent)
{
	printf("\nOver %.1f s, on average:\n", amount_at(recent, "seconds"));
	FIGURES("Each s", rate_text, recent, "accepted", "accepted", "rejected", "rejected",
		"completed", "completed");
	FIGURES("Backlog", share_text, recent, "backlog.share", "of the time");
	FIGURES("Workers", rate_text, recent, "busy", "busy", "computing", "computing",
		"blocked", "asleep in tasks", "runnable", "waiting for a CPU");
	FIGURES("CPUs", rate_text, recent, "cpus.allowed", "allowed", "cpus.idle", "of them idle",
		"cpus.idle_outside", "idle outside the mask");
}

static void stuck_print(const json_t *worker)
{
	char *duration = duration_of(amount_at(worker, "ms") * NS_PER_MS);

	printf("%s has run for %s; /proc/%lld/stack shows where it is.\n",
	       string_at(worker, "function"), duration, number_at(worker, "pid"));
	free(duration);
}

static void command_print(const char *name, json_t *set)
{
	const char *key;
	json_t *value;

	printf("Try: ktpoolctl set %s%s", *name == '-' ? "-- " : "", name);
	json_object_foreach(set, key, value) {
		char *text = value_text(value);

		printf(" %s=%s", key, text);
		free(text);
	}
	putchar('\n');
}

void verdict_print(const json_t *pool)
{
	json_t *advice = lookup(pool, "advice");

	measures_print(lookup(pool, "recent"));
	putchar('\n');
	if (lookup(pool, "debugfs_error"))
		printf("%s: %s.\n", lookup(pool, "stats") ? "Some figures are missing" :
		       "No functions or latency are shown", string_at(pool, "debugfs_error"));
	if (json_array_size(lookup(advice, "stuck")))
		stuck_print(json_array_get(lookup(advice, "stuck"), 0));
	if (string_is(advice, "limit", "none"))
		printf("Not limited");
	else
		printf("Limited by %s", string_at(advice, "limit"));
	printf(": %s.\n", string_at(advice, "reason"));
	if (json_object_size(lookup(advice, "set")))
		command_print(string_at(pool, "name"), lookup(advice, "set"));
}
