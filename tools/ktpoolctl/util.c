// SPDX-License-Identifier: GPL-2.0
/* Memory, strings and messages. */
#include <ctype.h>
#include <err.h>
#include <stdarg.h>

#include "ktpoolctl.h"

void *must(void *allocated)
{
	if (!allocated)
		errx(EXIT_FAILURE, "out of memory");
	return allocated;
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

/* Lengthens a text that is on the heap, and frees @tail. */
void text_extend(char **text, char *tail)
{
	size_t length = strlen(*text);

	*text = must(realloc(*text, length + strlen(tail) + 1));
	memcpy(*text + length, tail, strlen(tail) + 1);
	free(tail);
}

char *trim(char *text)
{
	size_t length;

	while (isspace((unsigned char)*text))
		text++;
	length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	return text;
}

/* Cuts the first line off *text. NULL once there is none. */
char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

static size_t control_length(const unsigned char *text)
{
	if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0)
		return 2;
	return *text < ' ' || *text == 0x7f;
}

/*
 * A copy that is safe in JSON and on a terminal. Control characters become \xNN,
 * and so does all but ASCII in text that is not UTF-8.
 */
char *printable(const char *text)
{
	json_auto_t *utf8 = json_string(text);
	char *copy = must(calloc(strlen(text) + 1, strlen("\\xNN"))), *end = copy;
	size_t escapes = 0;

	for (const unsigned char *c = (const void *)text; *c; c++) {
		escapes = escapes ?: control_length(c) ?: !utf8 && !isascii(*c);
		end += sprintf(end, escapes ? "\\x%02x" : "%c", *c);
		escapes -= !!escapes;
	}
	return copy;
}

/* Prints a message, which may quote anything that was typed, and frees it. */
void message_print(char *message)
{
	char *safe = printable(message);

	warnx("%s", safe);
	free(safe);
	free(message);
}
