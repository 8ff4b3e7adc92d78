// SPDX-License-Identifier: GPL-2.0
/* Figures as text: alone, on a line, and in tables with one JSON object for each row. */
#include <sys/param.h>

#include "ktpoolctl.h"

/* Three digits at most, and no space, so that a cell stays one field for awk. */
char *duration_of(double ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double amount = ns;
	size_t unit = 0;

	for (; amount >= 999.5 && unit + 1 < countof(units); unit++)
		amount /= 1000;
	return xasprintf("%.*f%s", unit && amount < 9.95, amount, units[unit]);
}

char *duration_text(const json_t *ns)
{
	return json_is_number(ns) ? duration_of(json_number_value(ns)) : value_text(ns);
}

char *rate_text(const json_t *rate)
{
	double value = json_number_value(rate);

	if (!json_is_real(rate))
		return value_text(rate);
	return xasprintf("%.*f", value > 0 && value < 9.95, value);
}

/* A line "label  3 this, 4 that" from pairs of a path and a noun, if any of the paths exists. */
void figures_print(const char *label, char *(*text)(const json_t *value), const json_t *object,
		   const char *const paths[])
{
	char *line = xasprintf("%s", "");

	for (; *paths; paths += 2) {
		char *figure = text(lookup(object, paths[0]));

		if (lookup(object, paths[0]))
			append(&line, "%s%s %s", *line ? ", " : "", figure, paths[1]);
		free(figure);
	}
	if (*line)
		printf("%-9s%s\n", label, line);
	free(line);
}

static struct libscols_table *table_new(const struct column *columns, size_t n, const json_t *rows)
{
	struct libscols_table *table = must(scols_new_table());
	json_t *row;
	size_t i;

	for (i = 0; i < n; i++)
		must(scols_table_new_column(table, columns[i].title, 0, columns[i].flags));
	json_array_foreach(rows, i, row) {
		struct libscols_line *line = must(scols_table_new_line(table, NULL));

		for (size_t c = 0; c < n; c++) {
			char *(*text)(const json_t *value) = columns[c].text ?: value_text;

			scols_line_refer_data(line, c, text(lookup(row, columns[c].path)));
		}
	}
	return table;
}

void table_print(const struct column *columns, size_t n, const json_t *rows)
{
	struct libscols_table *table = table_new(columns, n, rows);

	scols_print_table(table);
	scols_unref_table(table);
}

static void column_hide(struct libscols_table *table, const struct column *columns,
			const char *title)
{
	size_t i = 0;

	while (strcmp(columns[i].title, title))
		i++;
	scols_column_set_flags(scols_table_get_column(table, i), SCOLS_FL_HIDDEN);
}

static size_t longest_line(const char *text)
{
	size_t longest = 0;

	while (*text) {
		size_t length = strcspn(text, "\n");

		longest = MAX(longest, length);
		text += length + !!text[length];
	}
	return longest;
}

/*
 * The table as text, less as many of the @spare columns, in their order, as it
 * takes to fit @width. A missing column reads better than a cut or wrapped one.
 */
char *table_fit(const struct column *columns, size_t n, const json_t *rows, size_t width,
		const char *const spare[])
{
	struct libscols_table *table = table_new(columns, n, rows);
	char *text;

	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (;;) {
		if (scols_print_table_to_string(table, &text))
			die(EXIT_FAILURE, "cannot lay out the table");
		if (!*spare || longest_line(text) <= width)
			break;
		free(text);
		column_hide(table, columns, *spare++);
	}
	scols_unref_table(table);
	return text;
}
