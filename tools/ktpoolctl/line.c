// SPDX-License-Identifier: GPL-2.0
/*
 * The syntax of one line of the saved file, as inih reads it.
 *
 * inih reports nothing but pairs, so in a whole file two sections of one name would
 * look like one. Each line is therefore given to it alone, between a heading that no
 * line can hold and a pair: that pair's section shows whether the line was a heading.
 */
#include <ini.h>

#include "ktpoolctl.h"

#define NO_SECTION	"\r"
#define FRAME		"[" NO_SECTION "]\n%s\n=\n"
#define COMMENT		"#;"
#define NO_BREAK_SPACE	"\xc2\xa0"	/* comes with text that is pasted from a web page */

static int pair_collect(void *pairs, const char *section, const char *key, const char *value)
{
	return !json_array_append_new(pairs, json_pack("{sbsoso}",
						       "headed", !!strcmp(section, NO_SECTION),
						       "key", json_string_nocheck(key),
						       "value", json_string_nocheck(value)));
}

/* The line's own pair, if it is one, and the frame's. NULL for a line that inih rejects. */
static json_t *pairs_of(const char *text)
{
	char *framed = xasprintf(FRAME, text);
	json_t *pairs = json_array();
	int bad;

	ini_inline_comment_prefixes = COMMENT;
	ini_use_stack = false;
	ini_max_line = strlen(framed);
	ini_initial_alloc = ini_max_line;
	bad = ini_parse_string(framed, pair_collect, pairs);
	free(framed);
	if (!bad)
		return pairs;
	json_decref(pairs);
	return NULL;
}

/* inih would stop at the first "]", which may be a pattern's, and ignore what follows. */
static char *heading_take(char *text)
{
	char *name = strchr(text, '[') + 1, *end = name, *rest;

	for (int depth = 1; *end; end++) {
		depth += (*end == '[') - (*end == ']');
		if (!depth)
			break;
	}
	rest = *end ? trim(end + 1) : name;
	if (*rest && !strchr(COMMENT, *rest))
		return xasprintf("%s", "");
	*end = '\0';
	return xasprintf("%s", trim(name));
}

/* For inih a comment follows a space. In this file it may also touch the value. */
static void value_take(struct line *line, const char *text, const char *value)
{
	size_t length = strcspn(value, COMMENT);
	bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;

	line->value_start = strstr(strpbrk(text, "=:") + 1, value) - text;
	line->value_end = line->value_start + length;
	line->value = must(strndup(value + quoted, length - 2 * quoted));
}

/* False if it is neither a heading, a pair, a comment nor blank. */
bool line_parse(struct line *line, const char *typed)
{
	char *text = xasprintf("%s", typed), *space;
	json_auto_t *pairs = NULL;
	json_t *first;

	while ((space = strstr(text, NO_BREAK_SPACE)))
		memset(space, ' ', strlen(NO_BREAK_SPACE));
	pairs = pairs_of(text);
	first = json_array_get(pairs, 0);

	*line = (struct line){};
	if (is_true_at(first, "headed")) {
		line->heading = heading_take(text);
	} else if (json_array_size(pairs) > 1) {
		line->key = xasprintf("%s", string_at(first, "key"));
		value_take(line, text, string_at(first, "value"));
	}
	free(text);
	return pairs;
}

void line_free(struct line *line)
{
	free(line->heading);
	free(line->key);
	free(line->value);
}
