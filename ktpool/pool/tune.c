// SPDX-License-Identifier: GPL-2.0
/* Validating a change of settings, and applying it as a whole. */

#include <linux/sched/prio.h>

#include "pool/tune.h"
#include "worker/worker.h"

#define KTPOOL_DEFAULT_KEEP_ALIVE_MS	60000
#define KTPOOL_MAX_POLL_US		1000

#define KTPOOL_TUNE_ALL		GENMASK(KTPOOL_NR_SETTINGS - 1, 0)
#define KTPOOL_TUNE_SCHEDULING	(KTPOOL_TUNE_NICE | KTPOOL_TUNE_RT_PRIORITY | KTPOOL_TUNE_CPUS)
#define KTPOOL_TUNE_UNLOCKED	(KTPOOL_TUNE_SCHEDULING | KTPOOL_TUNE_POLL_US | \
				 KTPOOL_TUNE_STALL_MS)

#define SETTING(_field, _type, _min, _max) \
	{ #_field, _type, offsetof(struct ktpool_tuning, _field), _min, _max }

const struct ktpool_setting ktpool_settings[KTPOOL_NR_SETTINGS] = {
	SETTING(core_size,	KTPOOL_NUMBER,	 0, KTPOOL_MAX_WORKERS),
	SETTING(max_size,	KTPOOL_NUMBER,	 1, KTPOOL_MAX_WORKERS),
	SETTING(keep_alive_ms,	KTPOOL_NUMBER,	 0, UINT_MAX),
	SETTING(queue_capacity,	KTPOOL_CAPACITY, 1, KTPOOL_MAX_CAPACITY),
	SETTING(policy,		KTPOOL_POLICY,	 0, KTPOOL_NR_POLICIES - 1),
	SETTING(core_timeout,	KTPOOL_SWITCH,	 0, 1),
	SETTING(eager,		KTPOOL_SWITCH,	 0, 1),
	SETTING(nice,		KTPOOL_SIGNED,	 MIN_NICE, MAX_NICE),
	SETTING(rt_priority,	KTPOOL_NUMBER,	 0, MAX_RT_PRIO - 1),
	SETTING(poll_us,	KTPOOL_NUMBER,	 0, KTPOOL_MAX_POLL_US),
	SETTING(stall_ms,	KTPOOL_NUMBER,	 0, UINT_MAX),
	SETTING(cpus,		KTPOOL_CPU_LIST, 0, 0),
};

static_assert(KTPOOL_TUNE_CPUS >> (KTPOOL_NR_SETTINGS - 1) == 1);
static_assert(sizeof(enum ktpool_policy) == sizeof(unsigned int));

const char *const ktpool_policy_names[KTPOOL_NR_POLICIES] = {
	"abort", "caller_runs", "block", "discard", "discard_oldest", "custom",
};

/* The CPU list is not a number: it reads as 0, and these leave it alone. */
s64 ktpool_setting_get(const struct ktpool_setting *setting, const struct ktpool_tuning *tuning)
{
	const void *field = (const void *)tuning + setting->offset;

	switch (setting->type) {
	case KTPOOL_CPU_LIST:
		return 0;
	case KTPOOL_SWITCH:
		return *(const bool *)field;
	case KTPOOL_SIGNED:
		return *(const int *)field;
	default:
		return *(const unsigned int *)field;
	}
}

void ktpool_setting_put(const struct ktpool_setting *setting, struct ktpool_tuning *tuning,
			s64 value)
{
	void *field = (void *)tuning + setting->offset;

	if (setting->type == KTPOOL_SWITCH)
		WRITE_ONCE(*(bool *)field, value);
	else if (setting->type != KTPOOL_CPU_LIST)
		WRITE_ONCE(*(unsigned int *)field, value);
}

int ktpool_refuse(struct ktpool_change *change, int error, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vscnprintf(change->cause, sizeof(change->cause), fmt, args);
	va_end(args);
	return error;
}

int ktpool_check_range(struct ktpool_change *change, const struct ktpool_setting *setting,
		       s64 value)
{
	if (value >= setting->min && value <= setting->max)
		return 0;
	return ktpool_refuse(change, -ERANGE, "%s must be from %lld to %lld, not %lld",
			     setting->name, setting->min, setting->max, value);
}

/* Check what holds for any pool, and fill in the defaults. */
int ktpool_check_tuning(struct ktpool_change *change)
{
	struct ktpool_tuning *to = &change->to;
	unsigned int i;

	for (i = 0; i < KTPOOL_NR_SETTINGS; i++) {
		const struct ktpool_setting *setting = &ktpool_settings[i];
		s64 value = ktpool_setting_get(setting, to);

		if (setting->type == KTPOOL_CAPACITY && value >= KTPOOL_HANDOFF)
			continue;
		if (ktpool_check_range(change, setting, value))
			return -ERANGE;
	}
	if (to->core_size > to->max_size)
		return ktpool_refuse(change, -EINVAL, "core_size %u is above max_size %u",
				     to->core_size, to->max_size);
	if (to->cpus && !cpumask_intersects(to->cpus, cpu_possible_mask))
		return ktpool_refuse(change, -EINVAL,
				     "cpus: the cpumask has no CPU of this machine");
	to->keep_alive_ms = to->keep_alive_ms ?: KTPOOL_DEFAULT_KEEP_ALIVE_MS;
	return 0;
}

const char *ktpool_queue_kind(unsigned int capacity)
{
	if (capacity == KTPOOL_HANDOFF)
		return "handoff";
	return capacity == KTPOOL_UNBOUNDED ? "unbounded" : "bounded";
}

/* Check that the pool stays one that its owner's code can handle. */
static int ktpool_check_permitted(struct ktpool *pool, struct ktpool_change *change)
{
	const char *kind = ktpool_queue_kind(pool->created.queue_capacity);
	unsigned long locked = change->which & ~KTPOOL_TUNE_UNLOCKED;
	const struct ktpool_tuning *to = &change->to;

	if (change->by_operator && pool->flags & KTPOOL_NO_TUNE && locked)
		return ktpool_refuse(change, -EPERM, "%s is locked by the owner (KTPOOL_NO_TUNE)",
				     ktpool_settings[__ffs(locked)].name);
	if (strcmp(ktpool_queue_kind(to->queue_capacity), kind))
		return ktpool_refuse(change, -EPERM, "queue_capacity must stay %s", kind);
	if (!(pool->allowed_policies & BIT(to->policy)))
		return ktpool_refuse(change, -EPERM, "policy %s is not allowed by the owner",
				     ktpool_policy_names[to->policy]);
	if (pool->created.eager && !to->eager)
		return ktpool_refuse(change, -EPERM,
				     "eager was set by the owner, and must stay on");
	if (pool->flags & KTPOOL_ORDERED && to->max_size > 1)
		return ktpool_refuse(change, -EPERM, "max_size must stay 1 in an ordered pool");
	return 0;
}

/* Complete @change from the settings in force. */
static void ktpool_fill_in(struct ktpool *pool, struct ktpool_change *change)
{
	unsigned int i;

	for (i = 0; i < KTPOOL_NR_SETTINGS; i++)
		if (!(change->which & BIT(i)))
			ktpool_setting_put(&ktpool_settings[i], &change->to,
					   ktpool_setting_get(&ktpool_settings[i], &pool->tuning));
	if (!(change->which & KTPOOL_TUNE_CPUS))
		change->to.cpus = NULL;
}

/* Strike from @change whatever is in force already. */
static void ktpool_keep_differences(struct ktpool *pool, struct ktpool_change *change)
{
	unsigned int i;

	for (i = 0; i < KTPOOL_NR_SETTINGS; i++) {
		const struct ktpool_setting *setting = &ktpool_settings[i];

		if (setting->type == KTPOOL_CPU_LIST ?
		    change->to.cpus && cpumask_equal(change->to.cpus, pool->cpus) :
		    ktpool_setting_get(setting, &change->to) ==
		    ktpool_setting_get(setting, &pool->tuning))
			change->which &= ~BIT(i);
	}
}

/* Put a complete and valid change in force, for those who read the settings from now on. */
void ktpool_store_tuning(struct ktpool *pool, const struct ktpool_change *change)
{
	const struct ktpool_tuning *to = &change->to;
	unsigned int i;

	lockdep_assert_held(&pool->mutex);

	raw_spin_lock_irq(&pool->lock);
	for (i = 0; i < KTPOOL_NR_SETTINGS; i++)
		ktpool_setting_put(&ktpool_settings[i], &pool->tuning,
				   ktpool_setting_get(&ktpool_settings[i], to));
	WRITE_ONCE(pool->poll_ns, to->rt_priority ? 0 : to->poll_us * NSEC_PER_USEC);
	raw_spin_unlock_irq(&pool->lock);

	if (change->which & KTPOOL_TUNE_CPUS)
		ktpool_set_cpus(pool, to->cpus);
	if (change->which & KTPOOL_TUNE_SCHEDULING)
		ktpool_sched_pool(pool);
}

/* Have everyone who decided by the old settings decide again. */
static void ktpool_react(struct ktpool *pool, unsigned int which)
{
	ktpool_nudge_workers(pool);
	ktpool_grow_for_backlog(pool);
	ktpool_slots_changed(pool);
	if (which & KTPOOL_TUNE_STALL_MS)
		ktpool_defer(&pool->watch, 0);
}

int ktpool_report_refusal(struct ktpool *pool, struct ktpool_change *change, int error)
{
	mutex_lock(&pool->mutex);
	strscpy(pool->refusal, change->cause, sizeof(pool->refusal));
	mutex_unlock(&pool->mutex);
	if (__ratelimit(&pool->refusal_limit))
		pr_err("ktpool: %s: %s\n", pool->name, change->cause);
	return error;
}

int ktpool_apply(struct ktpool *pool, struct ktpool_change *change)
{
	int error = 0;

	if (change->which & KTPOOL_TUNE_RT_PRIORITY && change->to.rt_priority &&
	    change->to.rt_priority < MAX_RT_PRIO)
		error = ktpool_rt_dropper_start(pool);
	if (error) {
		ktpool_refuse(change, error, "rt_priority needs a thread: %pe", ERR_PTR(error));
		return ktpool_report_refusal(pool, change, error);
	}

	ktpool_follow_housekeeping(pool);
	mutex_lock(&pool->mutex);
	ktpool_fill_in(pool, change);
	error = ktpool_check_tuning(change);
	if (!error) {
		ktpool_keep_differences(pool, change);
		error = ktpool_check_permitted(pool, change);
	}
	if (!error)
		ktpool_store_tuning(pool, change);
	mutex_unlock(&pool->mutex);

	if (error)
		return ktpool_report_refusal(pool, change, error);
	if (change->which)
		ktpool_react(pool, change->which);
	return 0;
}

int ktpool_tune(struct ktpool *pool, const struct ktpool_tuning *tuning, unsigned int which)
{
	struct ktpool_change change = { .which = which };

	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (!tuning || which & ~KTPOOL_TUNE_ALL)
		return ktpool_bad_input(pool, "the tuning is NULL, or names an unknown setting");
	change.to = *tuning;
	return ktpool_apply(pool, &change);
}
EXPORT_SYMBOL_GPL(ktpool_tune);

int ktpool_resize(struct ktpool *pool, unsigned int core_size, unsigned int max_size)
{
	struct ktpool_tuning sizes = { .core_size = core_size, .max_size = max_size };
	int error = ktpool_tune(pool, &sizes, KTPOOL_TUNE_CORE_SIZE | KTPOOL_TUNE_MAX_SIZE);

	return error == -ERANGE ? -EINVAL : error;
}
EXPORT_SYMBOL_GPL(ktpool_resize);

void ktpool_get_tuning(struct ktpool *pool, struct ktpool_tuning *tuning, struct cpumask *cpus)
{
	*tuning = (struct ktpool_tuning){};
	if (ktpool_check_pool(pool))
		return;
	ktpool_follow_housekeeping(pool);
	mutex_lock(&pool->mutex);
	*tuning = pool->tuning;
	tuning->cpus = cpus;
	if (cpus)
		cpumask_copy(cpus, pool->cpus);
	mutex_unlock(&pool->mutex);
}
EXPORT_SYMBOL_GPL(ktpool_get_tuning);
