// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to the file of saved tuning. Values are edited in place, and all else stays.
 *
 * Which of two pools called "io" becomes "io.1" depends on who comes first, and
 * may differ after a reboot. So tuning is saved under the base name, or the pattern
 * that was typed, and the owner, which do not.
 */
#include "ktpoolctl.h"

static const char *const preamble[] = {
	"# Tuning that udev gives a pool when it appears. See ktpoolctl(8).",
	"# Edit it by hand and run 'ktpoolctl apply', or use 'ktpoolctl set --save'.",
	"# [io] is for the pool io and its duplicates io.1, io.2; 'owner' narrows",
	"# that to one module's. Where sections disagree, the last one wins.",
	"version = " SAVED_FORMAT,
};

static bool same_at(const json_t *a, const json_t *b, const char *path)
{
	return string_is(a, path, string_at(b, path));
}

static bool alike_at(const json_t *a, const json_t *b, const char *path)
{
	return !strcasecmp(string_at(a, path), string_at(b, path));
}

/* Whether some section is spelt like @heading but for its case: it may be another pool's. */
static bool has_twin_section(const struct saved *saved, const json_t *heading)
{
	json_t *section;
	size_t i;

	json_array_foreach(saved->sections, i, section)
		if (alike_at(section, heading, "name") && alike_at(section, heading, "owner") &&
		    !(same_at(section, heading, "name") && same_at(section, heading, "owner")))
			return true;
	return false;
}

/* Only where it tells two pools apart, so that elsewhere the file can be typed in any case. */
static bool needs_match_case(const struct saved *saved, json_t *heading, const json_t *pools)
{
	json_auto_t *all = pools_read(SYSFS_ONLY), *exact = json_copy(heading);

	json_object_set_new(exact, "match_case", json_true());
	if (section_count(exact, pools) < json_array_size(pools))
		return false;
	return section_count(exact, all) < section_count(heading, all) ||
	       has_twin_section(saved, heading);
}

/* The members that say which pools a section is for. Pools of several owners get none. */
json_t *heading_for(const struct saved *saved, const char *operand, const json_t *pools)
{
	json_t *first = json_array_get(pools, 0), *pool;
	const char *name = is_pattern(operand) ? operand : string_at(first, "base_name");
	json_t *heading = json_pack("{sosO}", "name", text_value(name),
				    "owner", lookup(first, "owner"));
	size_t i;

	json_array_foreach(pools, i, pool)
		if (!same_at(pool, first, "owner"))
			json_object_del(heading, "owner");
	if (needs_match_case(saved, heading, pools))
		json_object_set_new(heading, "match_case", json_true());
	return heading;
}

/* The section with this heading, unless a later one would override it for these pools. */
static json_t *section_find(const struct saved *saved, const json_t *heading, const json_t *pools)
{
	json_t *section, *last = NULL;
	size_t i;

	json_array_foreach(saved->sections, i, section)
		if (section_count(section, pools))
			last = section;
	if (!same_at(last, heading, "name") || !same_at(last, heading, "owner") ||
	    section_count(last, pools) < json_array_size(pools))
		return NULL;
	return is_true_at(last, "match_case") >= is_true_at(heading, "match_case") ? last : NULL;
}

/* Takes @text over. It may hold any bytes, as the lines around it do. */
static json_t *line_new(char *text)
{
	json_t *line = json_string_nocheck(text);

	free(text);
	return line;
}

#define line_append(saved, ...) \
	json_array_append_new((saved)->lines, line_new(xasprintf(__VA_ARGS__)))

static void heading_append(struct saved *saved, const json_t *heading)
{
	if (!json_array_size(saved->lines))
		for (size_t i = 0; i < countof(preamble); i++)
			line_append(saved, "%s", preamble[i]);
	if (*line_at(saved, json_array_size(saved->lines)))
		line_append(saved, "%s", "");
	line_append(saved, "[%s]", string_at(heading, "name"));
	if (lookup(heading, "owner"))
		line_append(saved, "owner = %s", string_at(heading, "owner"));
	if (is_true_at(heading, "match_case"))
		line_append(saved, "match_case = yes");
}

static void value_replace(struct saved *saved, size_t number, const char *value)
{
	const char *old = line_at(saved, number);
	struct line line;

	line_parse(&line, old);
	json_array_set_new(saved->lines, number - 1,
			   line_new(xasprintf("%.*s%s%s", line.value_start, old, value,
					      old + line.value_end)));
	line_free(&line);
}

/* Into @section, or with NULL at the end of the file. */
static void values_put(struct saved *saved, const json_t *section, json_t *values)
{
	size_t last = section ? (size_t)number_at(section, "last_line") :
				json_array_size(saved->lines);
	const char *key;
	json_t *value;

	json_object_foreach(values, key, value) {
		size_t number = number_at(lookup(section, "lines"), key);
		const char *text = json_string_value(value);

		if (number)
			value_replace(saved, number, text);
		else
			json_array_insert_new(saved->lines, last++,
					      line_new(xasprintf("%s = %s", key, text)));
	}
}

static char *lines_write(const struct saved *saved)
{
	size_t length, i;
	json_t *line;
	char *text;
	FILE *out = must(open_memstream(&text, &length));
	int error;

	json_array_foreach(saved->lines, i, line)
		fprintf(out, "%s\n", json_string_value(line));
	error = fclose(out) ? errno : file_replace(saved->path, text);
	free(text);
	return error ? xasprintf("cannot write %s: %s", saved->path, strerror(error)) : NULL;
}

/* Saves @values for @pools. Returns NULL, or why not. */
char *saved_store(struct saved *saved, const json_t *heading, const json_t *pools, json_t *values)
{
	json_t *section = section_find(saved, heading, pools);
	char *fault, *failure;
	int number;

	if (!section)
		heading_append(saved, heading);
	values_put(saved, section, values);

	/* One bad line would cost every pool its tuning at the next boot. */
	fault = saved_parse(saved, &number);
	failure = fault ? xasprintf("%s could not be read back: %s", saved->path, fault) :
			  lines_write(saved);
	free(fault);
	return failure;
}
