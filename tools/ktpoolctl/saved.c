// SPDX-License-Identifier: GPL-2.0
/*
 * The file of saved tuning.
 *
 * Which of two pools called "io" becomes "io.1" depends on who comes first, and
 * may differ after a reboot. So tuning is saved under the base name and the
 * owner, which do not. Saving edits lines in place, and leaves the others alone.
 */
#include <fcntl.h>
#include <ini.h>
#include <strings.h>

#include "ktpoolctl.h"

#define FORMAT		"1"
#define COMMENT		"#;"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"	/* comes with text that is pasted from a web page */
#define IN_MODULE_NAME	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define IN_POOL_NAME	IN_MODULE_NAME ".:-"

/* What inih's buffer holds, less CR, LF and NUL. */
#define MAX_LINE	(INI_MAX_LINE - 3)

static const char *const preamble[] = {
	"# Tuning that udev gives a pool when it appears. See ktpoolctl(8).",
	"# Edit it by hand and run 'ktpoolctl apply', or use 'ktpoolctl set --save'.",
	"# [io] is for the pool io and its duplicates io.1, io.2; 'owner' narrows",
	"# that to one module's. Where sections disagree, the last one wins.",
	"version = " FORMAT,
};

struct parser {
	struct saved *saved;
	json_t *section;	/* the one being read, or NULL before the first */
	int line;		/* the number of the line being read */
	char *error;		/* about that line; it ends the parse */
};

static const char *line_at(const struct saved *saved, size_t number)
{
	return json_string_value(json_array_get(saved->lines, number - 1));
}

static json_t *section_add(struct saved *saved, const char *name, json_int_t line)
{
	json_t *section = json_pack("{sssIsIs{}s{}}", "name", name, "line", line,
				    "last_line", line, "settings", "lines");

	json_array_append_new(saved->sections, section);
	return section;
}

/* inih does not say where a section starts, nor that one name was used twice. */
static char *section_start(struct parser *parser, char *heading)
{
	char *name = strsep(&heading, "]");

	name = trim(name + 1);
	if (!heading || *heading || !*name || name[strspn(name, IN_POOL_NAME)])
		return xasprintf("expected one pool's name in brackets, such as [io]");
	parser->section = section_add(parser->saved, name, parser->line);
	return NULL;
}

/* Gives inih the next line, without the indent that it would take for a continuation. */
static char *line_feed(char *buffer, int size, void *context)
{
	struct parser *parser = context;
	char *copy, *line;

	if (parser->error || !line_at(parser->saved, parser->line + 1))
		return NULL;
	copy = xasprintf("%s", line_at(parser->saved, ++parser->line));
	copy[strcspn(copy, COMMENT)] = '\0';
	while ((line = strstr(copy, NO_BREAK_SPACE)))
		memset(line, ' ', strlen(NO_BREAK_SPACE));
	line = trim(copy);
	snprintf(buffer, size, "%s", line);
	if (strlen(line) > MAX_LINE)
		parser->error = xasprintf("the line is longer than %d characters", MAX_LINE);
	else if (*line == '[')
		parser->error = section_start(parser, line);
	free(copy);
	return parser->error ? NULL : buffer;
}

static char *version_check(const char *key, const char *value)
{
	if (strcmp(key, "version"))
		return xasprintf("%s needs a [pool] line above it", key);
	if (strcmp(value, FORMAT))
		return xasprintf("this ktpoolctl reads version " FORMAT ", not '%s'", value);
	return NULL;
}

static char *owner_set(json_t *section, char *value)
{
	const char *owner = key_normalise(value);

	if (!*owner || owner[strspn(owner, IN_MODULE_NAME)])
		return xasprintf("owner is a module's name as lsmod shows it, not '%s'", owner);
	if (lookup(section, "owner") && !string_is(section, "owner", owner))
		return xasprintf("owner is both %s and %s", string_at(section, "owner"), owner);
	json_object_set_new(section, "owner", json_string_nocheck(owner));
	return NULL;
}

static char *entry_add(json_t *section, char *key, char *value, int line)
{
	json_t *settings = lookup(section, "settings");
	char *error;

	json_object_set_new(section, "last_line", json_integer(line));
	if (!strcmp(key, "owner"))
		return owner_set(section, value);
	if (!strcmp(key, "size_range"))
		return xasprintf("write core_size and max_size in place of size_range");
	if (lookup(settings, key))
		return xasprintf("%s is already set on line %lld", key,
				 number_at(lookup(section, "lines"), key));
	error = change_add(settings, key, value);
	if (!error)
		json_object_set_new(lookup(section, "lines"), key, json_integer(line));
	return error;
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static int entry_parse(void *context, const char *section, const char *name, const char *text)
{
	char *key = xasprintf("%s", name), *value = xasprintf("%s", text);
	struct parser *parser = context;

	if (parser->section)
		parser->error = entry_add(parser->section, key_normalise(key), unquote(value),
					  parser->line);
	else
		parser->error = version_check(key_normalise(key), unquote(value));
	free(value);
	free(key);
	return true;
}

static bool lines_read(struct saved *saved)
{
	char *text = file_read(AT_FDCWD, saved->path), *rest = text, *line;

	if (!text) {
		if (errno == ENOENT)
			return true;
		if (errno == EILSEQ)
			complain("%s is not plain text; save it as UTF-8", saved->path);
		else
			complain("cannot read %s: %m", saved->path);
		return false;
	}
	if (!strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		rest += strlen(BYTE_ORDER_MARK);
	while (*rest) {
		size_t length = strcspn(rest, "\r\n");

		line = rest;
		rest += length;
		rest += *rest == '\r';
		rest += *rest == '\n';
		json_array_append_new(saved->lines, json_stringn_nocheck(line, length));
	}
	free(text);
	return true;
}

/* A missing file is an empty one. On an error, it says which line is wrong and returns false. */
bool saved_load(struct saved *saved)
{
	struct parser parser = { .saved = saved };
	int bad_line;

	*saved = (struct saved){ root_path(SAVED_FILE), json_array(), json_array() };
	if (!lines_read(saved))
		return false;
	bad_line = ini_parse_stream(line_feed, &parser, entry_parse, &parser);
	if (!bad_line && !parser.error)
		return true;
	if (bad_line)
		complain("%s:%d: expected 'key = value' or '[pool]'", saved->path, bad_line);
	else
		complain("%s:%d: %s", saved->path, parser.line, parser.error);
	free(parser.error);
	json_array_clear(saved->sections);
	return false;
}

void saved_free(struct saved *saved)
{
	json_decref(saved->sections);
	json_decref(saved->lines);
	free(saved->path);
}

static bool alike(const json_t *section, const char *path, const json_t *pool, const char *member)
{
	return !strcasecmp(string_at(section, path), string_at(pool, member));
}

bool section_matches(const json_t *section, const json_t *pool)
{
	if (lookup(section, "owner") && !alike(section, "owner", pool, "owner"))
		return false;
	return alike(section, "name", pool, "base_name") || alike(section, "name", pool, "name");
}

/* The "settings" that a pool gets, or the "lines" that they are on. */
json_t *saved_for_pool(const struct saved *saved, const json_t *pool, const char *member)
{
	json_t *merged = json_object(), *section;
	size_t i;

	json_array_foreach(saved->sections, i, section)
		if (section_matches(section, pool))
			json_object_update(merged, lookup(section, member));
	return merged;
}

static void line_append(struct saved *saved, const char *text)
{
	json_array_append_new(saved->lines, json_string_nocheck(text));
}

static json_t *section_append(struct saved *saved, const json_t *pool)
{
	const char *name = string_at(pool, "base_name");

	if (!json_array_size(saved->lines))
		for (size_t i = 0; i < ARRAY_SIZE(preamble); i++)
			line_append(saved, preamble[i]);
	if (*line_at(saved, json_array_size(saved->lines)))
		line_append(saved, "");
	json_array_append_new(saved->lines, json_sprintf("[%s]", name));
	json_array_append_new(saved->lines, json_sprintf("owner = %s", string_at(pool, "owner")));
	return section_add(saved, name, json_array_size(saved->lines));
}

/* The pool's own section, unless a later one would override it: then a new one. */
static json_t *section_for(struct saved *saved, const json_t *pool)
{
	json_t *section, *last = NULL;
	size_t i;

	json_array_foreach(saved->sections, i, section)
		if (section_matches(section, pool))
			last = section;
	if (lookup(last, "owner") && alike(last, "name", pool, "base_name"))
		return last;
	return section_append(saved, pool);
}

/* A line that is rewritten keeps its comment. */
static void entry_store(struct saved *saved, json_t *section, const char *key, const char *value)
{
	json_int_t number = number_at(lookup(section, "lines"), key);
	const char *comment = number ? strpbrk(line_at(saved, number), COMMENT) : NULL;
	char *text = xasprintf("%s = %s%s%s", key, value, comment ? "  " : "", comment ?: "");
	json_t *line = json_string_nocheck(text);

	free(text);
	if (number) {
		json_array_set_new(saved->lines, number - 1, line);
		return;
	}
	number = number_at(section, "last_line");
	json_array_insert_new(saved->lines, number, line);
	json_object_set_new(section, "last_line", json_integer(number + 1));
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

/* Writes a change into the file, after which @saved is good only to free. NULL, or why not. */
char *saved_store(struct saved *saved, const json_t *pool, json_t *change)
{
	json_t *section = section_for(saved, pool), *value;
	const char *key;

	json_object_foreach(change, key, value) {
		if (strlen(key) + strlen(" = ") + json_string_length(value) > MAX_LINE)
			return xasprintf("%s is too long for a line of %d characters in %s", key,
					 MAX_LINE, saved->path);
		entry_store(saved, section, key, json_string_value(value));
	}
	return lines_write(saved);
}
