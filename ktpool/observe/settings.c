// SPDX-License-Identifier: GPL-2.0
/* Settings as text. A refusal never repeats what was typed, so the log stays clean. */

#include <linux/ctype.h>
#include <linux/string.h>

#include "observe/settings.h"

/* A list is easier to read, but one that is longer than this may not fit in a write. */
#define KTPOOL_LONG_CPU_LIST 1024

static int ktpool_format_cpus(char *buf, size_t size, const struct cpumask *cpus)
{
	int list = snprintf(NULL, 0, "%*pbl", cpumask_pr_args(cpus));

	if (list > KTPOOL_LONG_CPU_LIST &&
	    list > snprintf(NULL, 0, "0x%*pb", cpumask_pr_args(cpus)))
		return scnprintf(buf, size, "0x%*pb", cpumask_pr_args(cpus));
	return scnprintf(buf, size, "%*pbl", cpumask_pr_args(cpus));
}

int ktpool_format_setting(char *buf, size_t size, const struct ktpool_setting *setting,
			  const struct ktpool_tuning *tuning)
{
	s64 value = ktpool_setting_get(setting, tuning);

	if (setting->type == KTPOOL_CPU_LIST)
		return ktpool_format_cpus(buf, size, tuning->cpus);
	if (setting->type == KTPOOL_POLICY)
		return scnprintf(buf, size, "%s", ktpool_policy_names[value]);
	if (setting->type == KTPOOL_CAPACITY && value >= KTPOOL_HANDOFF)
		return scnprintf(buf, size, "%s", ktpool_queue_kind(value));
	return scnprintf(buf, size, "%lld", value);
}

const struct ktpool_setting *ktpool_find_setting(const char *name)
{
	unsigned int i;

	for (i = 0; i < KTPOOL_NR_SETTINGS; i++)
		if (!strcmp(name, ktpool_settings[i].name))
			return &ktpool_settings[i];
	return NULL;
}

static int ktpool_parse_number(struct ktpool_change *change, const struct ktpool_setting *setting,
			       const char *text, s64 *value)
{
	int error = kstrtos64(text, 10, value);

	if (error)
		return ktpool_refuse(change, error, "%s must be a decimal number from %lld to %lld",
				     setting->name, setting->min, setting->max);
	return ktpool_check_range(change, setting, *value);
}

/* kstrtobool() would go by the first letter alone. */
static int ktpool_parse_switch(struct ktpool_change *change, const char *name, const char *text,
			       s64 *value)
{
	static const char *const words[] = { "0", "1", "off", "on", "no", "yes", "false", "true" };
	int index = match_string(words, ARRAY_SIZE(words), text);

	*value = index & 1;
	return index < 0 ? ktpool_refuse(change, -EINVAL, "%s must be 0 or 1", name) : 0;
}

static int ktpool_parse_policy(struct ktpool_change *change, char *text, s64 *value)
{
	char names[KTPOOL_CAUSE_SIZE];
	int len = 0;

	strreplace(text, '-', '_');
	*value = match_string(ktpool_policy_names, KTPOOL_NR_POLICIES, text);
	if (*value >= 0)
		return 0;
	for (int i = 0; i < KTPOOL_NR_POLICIES; i++)
		len += scnprintf(names + len, sizeof(names) - len, "%s%s",
				 !i ? "" : i + 1 < KTPOOL_NR_POLICIES ? ", " : " or ",
				 ktpool_policy_names[i]);
	return ktpool_refuse(change, -EINVAL, "policy must be %s", names);
}

static int ktpool_parse_cpus(struct ktpool_typed_change *typed, char *text)
{
	/* The parser would stop at a line break. */
	int error = strchr(text, '\n') ? -EINVAL :
		    strstarts(text, "0x") ? cpumask_parse(text + 2, &typed->cpus) :
					    cpulist_parse(text, &typed->cpus);

	typed->change.to.cpus = &typed->cpus;
	if (!error && !cpumask_subset(&typed->cpus, cpu_possible_mask))
		error = -ERANGE;
	if (!error)
		return 0;
	return ktpool_refuse(&typed->change, error == -EINVAL ? -EINVAL : -ERANGE,
			     "cpus must be a list within %*pbl",
			     cpumask_pr_args(cpu_possible_mask));
}

/* Add the setting called @name to a change. Both texts are in lower case. */
int ktpool_parse_setting(struct ktpool_typed_change *typed, const char *name, char *text)
{
	const struct ktpool_setting *setting = ktpool_find_setting(name);
	struct ktpool_change *change = &typed->change;
	s64 value = 0;
	int error = 0;

	if (!setting)
		return ktpool_refuse(change, -EINVAL,
				     "unknown setting; read \"settings\" for the keys");

	text = strim(text);
	if (setting->type == KTPOOL_CPU_LIST)
		error = ktpool_parse_cpus(typed, text);
	else if (setting->type == KTPOOL_SWITCH)
		error = ktpool_parse_switch(change, name, text, &value);
	else if (setting->type == KTPOOL_POLICY)
		error = ktpool_parse_policy(change, text, &value);
	else if (setting->type == KTPOOL_CAPACITY && !strcmp(text, "handoff"))
		value = KTPOOL_HANDOFF;
	else if (setting->type == KTPOOL_CAPACITY && !strcmp(text, "unbounded"))
		value = KTPOOL_UNBOUNDED;
	else
		error = ktpool_parse_number(change, setting, text, &value);
	if (error)
		return error;

	ktpool_setting_put(setting, &change->to, value);
	change->which |= BIT(setting - ktpool_settings);
	return 0;
}

int ktpool_parse_size_range(struct ktpool_typed_change *typed, const char *name, char *text)
{
	char *max_size = strim(text), *core_size = strsep(&max_size, " \t");

	if (!max_size)
		return ktpool_refuse(&typed->change, -EINVAL,
				     "%s takes two numbers: core_size and max_size", name);
	return ktpool_parse_setting(typed, "core_size", core_size) ?:
	       ktpool_parse_setting(typed, "max_size", max_size);
}

int ktpool_parse_reset(struct ktpool_typed_change *typed, const char *name, char *text)
{
	s64 value;
	int error = ktpool_parse_switch(&typed->change, name, strim(text), &value);

	typed->reset_latency = value;
	return error;
}

/* One "key=value" a line. */
int ktpool_parse_settings(struct ktpool_typed_change *typed, const char *name, char *text)
{
	char *line, *key;
	int error = 0;

	while (!error && (line = strsep(&text, "\n"))) {
		key = strim(strsep(&line, "="));
		if (line)
			error = ktpool_parse_setting(typed, key, line);
		else if (*key)
			error = ktpool_refuse(&typed->change, -EINVAL,
					      "%s takes one key=value a line", name);
	}
	return error;
}
