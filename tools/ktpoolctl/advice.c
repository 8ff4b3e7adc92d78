// SPDX-License-Identifier: GPL-2.0
/* What a pool's limited_by means, and the change that lifts the limit. */
#include <sys/param.h>

#include "ktpoolctl.h"

#define MAX_WORKERS	4096

/* Each reason stands at the index of its limit. */
const char *const limits[] = {
	"none", "core_size", "max_size", "ordered", "owner", "thread_creation", "frozen", NULL
};

static const char *const reasons[ARRAY_SIZE(limits)] = {
	"each task has a worker, or one is on its way",
	"the pool will not grow until its queue is full",
	"every worker is busy, and no more are allowed",
	"the owner asked for one task at a time",
	"it needs more workers, but the owner has locked its sizes",
	"workers fail to start; dmesg has the error",
	"the system is suspending",
	"this ktpoolctl is older than the module",
};

static const char *reason_for(const json_t *pool)
{
	size_t i = 0;

	while (limits[i] && !string_is(pool, "limited_by", limits[i]))
		i++;
	return reasons[i];
}

/* Twice the workers there are, which stays modest however long the backlog is. */
static json_int_t doubled(const json_t *pool, json_int_t most)
{
	return MIN(2 * MAX(number_at(pool, "pool_size"), 1), most);
}

/* Any other pool would grow only while its queue is full, and so keep its backlog. */
static bool grows_at_once(const json_t *pool)
{
	return number_at(pool, "settings.eager") ||
	       string_is(pool, "settings.queue_capacity", "handoff");
}

static json_t *change_for(const json_t *pool)
{
	json_int_t max_size = number_at(pool, "settings.max_size");
	json_int_t wider = doubled(pool, MAX_WORKERS);

	if (string_is(pool, "limited_by", "core_size"))
		return json_pack("{sI}", "core_size", doubled(pool, max_size));
	if (!string_is(pool, "limited_by", "max_size") || wider <= max_size)
		return json_object();
	if (grows_at_once(pool))
		return json_pack("{sI}", "max_size", wider);
	return json_pack("{sIsI}", "core_size", wider, "max_size", wider);
}

void advice_add(json_t *pool)
{
	json_object_set_new(pool, "advice", json_pack("{ssso}", "reason", reason_for(pool),
						      "set", change_for(pool)));
}
