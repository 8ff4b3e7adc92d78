// SPDX-License-Identifier: GPL-2.0
/*
 * Settings on their way to a pool, from the command line or the saved file.
 * Keys are checked here; values are the kernel's to judge.
 */
#include <ctype.h>

#include "ktpoolctl.h"

/* Turns "Max-Size" and "max size" into "max_size", in place. */
char *key_normalise(char *key)
{
	key = trim(key);
	for (char *c = key; *c; c++)
		*c = *c == '-' || *c == ' ' ? '_' : tolower((unsigned char)*c);
	return key;
}

static bool is_plain(const char *text)
{
	while (isascii(*text) && (isprint(*text) || *text == '\t'))
		text++;
	return !*text;
}

static char *setting_add(json_t *change, const char *key, const char *value)
{
	if (settings_known() && !json_object_get(settings_known(), key))
		return xasprintf("there is no setting named '%s'; see 'ktpoolctl --help'", key);
	if (!*value)
		return xasprintf("%s has no value", key);
	if (strchr(value, '\n'))
		return xasprintf("the value of %s has more than one line", key);
	if (!is_plain(value))
		return xasprintf("the value of %s, '%s', is not plain ASCII", key, value);
	if (strchr(value, ';'))
		return xasprintf("%s is '%s', which has a ';'; %s", key, value,
				 "a list takes commas, and settings take spaces");
	if (lookup(change, key) && !string_is(change, key, value))
		return xasprintf("%s is both %s and %s", key, string_at(change, key), value);
	json_object_set_new(change, key, json_string(value));
	return NULL;
}

/* Returns NULL, or what is wrong. It writes on @key and @value. */
char *change_add(json_t *change, char *key, char *value)
{
	char *core;

	key = key_normalise(key);
	value = trim(value);
	if (strcmp(key, "size_range"))
		return setting_add(change, key, value);

	core = strsep(&value, " \t");
	if (!value)
		return xasprintf("size_range takes two numbers, such as '2 8'");
	return setting_add(change, "core_size", core) ?:
	       setting_add(change, "max_size", trim(value));
}

/* A list of thousands of CPUs is longer than a write to sysfs may be. */
static void cpus_shorten(json_t *change)
{
	const char *typed = string_at(change, "cpus");
	struct cpus cpus;
	char *text;

	if (strlen(typed) <= LONG_CPU_LIST || !cpus_parse(&cpus, typed))
		return;
	text = cpus_text(&cpus);
	json_object_set_new(change, "cpus", json_string(text));
	free(text);
}

/* Applies all of it or none. Returns NULL, or why not. */
char *change_apply(const json_t *pool, json_t *change)
{
	char *lines, *failure;

	cpus_shorten(change);
	lines = change_text(change, "", "\n");
	failure = pool_write(string_at(pool, "name"), "settings", lines);
	free(lines);
	return failure;
}

/* "key=value" for each setting, between two strings. The caller frees the text. */
char *change_text(json_t *change, const char *before, const char *after)
{
	char *text = xasprintf("%s", "");
	const char *key;
	json_t *value;

	json_object_foreach(change, key, value)
		append(&text, "%s%s=%s%s", before, key, json_string_value(value), after);
	return text;
}
