// SPDX-License-Identifier: GPL-2.0
/* Reading the file of saved tuning, and finding what it holds for a pool. */
#include <fcntl.h>

#include "ktpoolctl.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define LETTERS		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS		"0123456789"
#define BLANKS		" \t"
#define IN_MODULE_NAME	LETTERS DIGITS "_"
#define IN_HEADING	IN_MODULE_NAME ".:-*?[]!^"

const char *line_at(const struct saved *saved, size_t number)
{
	return json_string_value(json_array_get(saved->lines, number - 1));
}

static char *section_start(struct saved *saved, const char *name, int line)
{
	if (!*name || name[strspn(name, IN_HEADING)])
		return xasprintf("expected one pool's name or a pattern in brackets, such as [io]");
	json_array_append_new(saved->sections,
			      json_pack("{sssisis{}s{}}", "name", name, "line", line,
					"last_line", line, "settings", "lines"));
	return NULL;
}

static char *version_check(const char *key, const char *value)
{
	if (strcmp(key, "version"))
		return xasprintf("%s needs a [pool] line above it", key);
	if (strcmp(value, SAVED_FORMAT))
		return xasprintf("this ktpoolctl reads version " SAVED_FORMAT ", not '%s'", value);
	return NULL;
}

static char *owner_set(json_t *section, char *owner)
{
	for (char *c = owner; (c = strpbrk(c, "- "));)
		*c = '_';
	if (!*owner || owner[strspn(owner, IN_MODULE_NAME)])
		return xasprintf("owner is a module's name as lsmod shows it, not '%s'", owner);
	if (lookup(section, "owner") && strcasecmp(string_at(section, "owner"), owner))
		return xasprintf("owner is both %s and %s", string_at(section, "owner"), owner);
	json_object_set_new(section, "owner", json_string(owner));
	return NULL;
}

static char *match_case_set(json_t *section, const char *value)
{
	static const char *const words[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };

	if (lookup(section, "match_case"))
		return xasprintf("match_case is already set");
	for (size_t i = 0; i < countof(words); i++) {
		if (!strcasecmp(value, words[i])) {
			json_object_set_new(section, "match_case", json_boolean(i % 2));
			return NULL;
		}
	}
	return xasprintf("match_case is yes or no, not '%s'", value);
}

static char *entry_add(json_t *section, char *key, char *value, int line)
{
	json_t *settings = lookup(section, "settings");
	char *error;

	json_object_set_new(section, "last_line", json_integer(line));
	if (!strcmp(key, "owner"))
		return owner_set(section, value);
	if (!strcmp(key, "match_case"))
		return match_case_set(section, value);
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

/*
 * Whether what follows a value may be more numbers, as in "0;1", or a second setting.
 * A space sets a comment apart; in a list, which may have spaces, it takes two.
 */
static bool comment_is_ambiguous(const char *key, const char *rest)
{
	size_t gap = strspn(rest, BLANKS), word;

	if (rest[gap] != ';' || gap > !strcmp(key, "cpus"))
		return false;
	rest += gap + 1;
	rest += strspn(rest, BLANKS);
	word = strspn(rest, IN_MODULE_NAME "-");
	if (word && rest[word + strspn(rest + word, BLANKS)] == '=')
		return true;
	return strspn(rest, DIGITS) && strcspn(rest, LETTERS) >= strcspn(rest, "#");
}

static char *pair_add(struct saved *saved, struct line *line, int number)
{
	json_t *section = json_array_get(saved->sections, json_array_size(saved->sections) - 1);
	char *key = key_normalise(line->key), *value = trim(line->value);

	if (comment_is_ambiguous(key, line_at(saved, number) + line->value_end))
		return xasprintf("it is not clear whether ';' starts a comment after %s: %s", key,
				 "a list takes commas, each setting a line, and a comment '#'");
	return section ? entry_add(section, key, value, number) : version_check(key, value);
}

/* Makes the sections from the lines. NULL, or what is wrong with line *number. */
char *saved_parse(struct saved *saved, int *number)
{
	char *error = NULL;
	struct line line;

	json_array_clear(saved->sections);
	for (*number = 1; line_at(saved, *number); ++*number) {
		if (!line_parse(&line, line_at(saved, *number)))
			error = xasprintf("expected 'key = value' or '[pool]'");
		else if (line.heading)
			error = section_start(saved, line.heading, *number);
		else if (line.key)
			error = pair_add(saved, &line, *number);
		line_free(&line);
		if (error)
			break;
	}
	return error;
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
	char *error;
	int number;

	*saved = (struct saved){ root_path(SAVED_FILE), json_array(), json_array() };
	if (!lines_read(saved))
		return false;
	error = saved_parse(saved, &number);
	if (!error)
		return true;
	complain("%s:%d: %s", saved->path, number, error);
	free(error);
	json_array_clear(saved->sections);
	return false;
}

void saved_free(struct saved *saved)
{
	json_decref(saved->sections);
	json_decref(saved->lines);
	free(saved->path);
}

static bool member_matches(const json_t *section, const char *path, const json_t *pool,
			   const char *member)
{
	return name_matches(string_at(section, path), string_at(pool, member),
			    is_true_at(section, "match_case"));
}

bool section_matches(const json_t *section, const json_t *pool)
{
	if (lookup(section, "owner") && !member_matches(section, "owner", pool, "owner"))
		return false;
	return member_matches(section, "name", pool, "base_name") ||
	       member_matches(section, "name", pool, "name");
}

/* How many of @pools it is for. */
size_t section_count(const json_t *section, const json_t *pools)
{
	size_t count = 0, i;
	json_t *pool;

	json_array_foreach(pools, i, pool)
		count += section_matches(section, pool);
	return count;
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
