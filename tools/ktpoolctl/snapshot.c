// SPDX-License-Identifier: GPL-2.0
/* Putting the kernel's text into a snapshot, and getting values out of one. */
#include "ktpoolctl.h"

/* A string that any view can print. A module may call itself and its functions anything. */
json_t *text_value(const char *text)
{
	char *safe = printable(text);
	json_t *value = json_string(safe);

	free(safe);
	return value;
}

/*
 * A number if it is one, null for "-", or else a string. The kernel counts to 2^64
 * and jansson's integers end at 2^63, so the upper half are reals.
 */
json_t *value_parse(const char *text)
{
	long long number;
	char *end;

	errno = 0;
	number = strtoll(text, &end, 10);
	if (end != text && !*end)
		return errno ? json_real(strtod(text, NULL)) : json_integer(number);
	return strcmp(text, "-") ? text_value(text) : json_null();
}

/* The same, except that "3" is a list of CPUs as much as "0-3" is. */
json_t *setting_parse(const char *key, const char *text)
{
	return strcmp(key, "cpus") ? value_parse(text) : text_value(text);
}

/* The reverse of value_parse(). The caller frees the text. */
char *value_text(const json_t *value)
{
	if (json_is_integer(value))
		return xasprintf("%lld", json_integer_value(value));
	if (json_is_real(value))
		return xasprintf("%.0f", json_real_value(value));
	return xasprintf("%s", json_string_value(value) ?: "-");
}

/* The member at a path such as "latency.wait.p99", or NULL. */
json_t *lookup(const json_t *object, const char *path)
{
	const char *dot = strchr(path, '.');

	if (!dot)
		return json_object_get(object, path);
	return lookup(json_object_getn(object, path, dot - path), dot + 1);
}

json_int_t number_at(const json_t *object, const char *path)
{
	return json_integer_value(lookup(object, path));
}

/* For a number that may have a fraction, or be too large for number_at(). */
double amount_at(const json_t *object, const char *path)
{
	return json_number_value(lookup(object, path));
}

const char *string_at(const json_t *object, const char *path)
{
	return json_string_value(lookup(object, path)) ?: "";
}

bool is_true_at(const json_t *object, const char *path)
{
	return json_is_true(lookup(object, path));
}

bool string_is(const json_t *object, const char *path, const char *text)
{
	return !strcmp(string_at(object, path), text);
}

/* An object from lines of a key, the separator and a value. */
json_t *pairs_parse(char *text, int separator)
{
	json_t *pairs = json_object();
	char *line;

	while ((line = next_line(&text))) {
		char *value = strchr(line, separator);

		if (!value)
			continue;
		*value++ = '\0';
		json_object_set_new(pairs, line, setting_parse(line, trim(value)));
	}
	return pairs;
}

void snapshot_print(const json_t *snapshot)
{
	json_dumpf(snapshot, stdout, JSON_INDENT(2));
	putchar('\n');
}
