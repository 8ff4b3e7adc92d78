// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl top: what each pool did in the last interval, the troubled ones first. */
#include <curses.h>
#include <sys/param.h>
#include <unistd.h>

#include "ktpoolctl.h"

constexpr int FIXED_LINES = 3;	/* the totals, the titles and the keys */

struct view {
	json_t *pools;		/* the latest snapshots, by name */
	json_t *rows;		/* the same, sorted, each with a member "recent" */
	double taken;		/* when, in seconds */
	int first;		/* the row at the top of the screen */
	int interval_ms;
};

static const struct column columns[] = {
	{ "POOL",	0,		"name" },
	{ "DONE/s",	SCOLS_FL_RIGHT,	"recent.completed", rate_text },
	{ "BUSY",	SCOLS_FL_RIGHT,	"active" },
	{ "SIZE",	SCOLS_FL_RIGHT,	"pool_size" },
	{ "MAX",	SCOLS_FL_RIGHT,	"settings.max_size" },
	{ "QUEUED",	SCOLS_FL_RIGHT,	"queued" },
	{ "P99_WAIT",	SCOLS_FL_RIGHT,	"recent.p99_wait_ns", duration_text },
	{ "REJECT/s",	SCOLS_FL_RIGHT,	"recent.rejected", rate_text },
	{ "LIMITED_BY",	0,		"limited_by" },
	{ "CPU",	SCOLS_FL_RIGHT,	"recent.computing", rate_text },
	{ "SLEEP",	SCOLS_FL_RIGHT,	"recent.blocked", rate_text },
	{ "RUNQ",	SCOLS_FL_RIGHT,	"recent.runnable", rate_text },
	{ "REJECTED",	SCOLS_FL_RIGHT,	"rejected" },
	{ "STATE",	0,		"state" },
	{ "OWNER",	0,		"owner" },
};

static const char *const spare[] = {
	"OWNER", "STATE", "REJECTED", "MAX", "SIZE", "SLEEP", "RUNQ", "CPU", "P99_WAIT",
	"LIMITED_BY", "BUSY", NULL
};

static int by_trouble(const void *left, const void *right)
{
	static const char *const paths[] = { "recent.rejected", "queued", "recent.completed" };
	const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;

	for (size_t i = 0; i < countof(paths); i++) {
		double more = json_number_value(lookup(b, paths[i])) -
			      json_number_value(lookup(a, paths[i]));

		if (more)
			return more > 0 ? 1 : -1;
	}
	return strverscmp(string_at(a, "name"), string_at(b, "name"));
}

static void view_update(struct view *view)
{
	json_t *pools = pools_read(WITH_FIGURES), *by_name = json_object(), *pool;
	size_t n = json_array_size(pools), i;
	json_t **sorted = must(calloc(n + 1, sizeof(*sorted)));
	double taken = now();

	json_array_foreach(pools, i, pool) {
		const char *name = string_at(pool, "name");
		json_t *old = json_object_get(view->pools, name);

		json_object_set_new(pool, "recent", recent_of(pool, old, taken - view->taken));
		json_object_set(by_name, name, pool);
		sorted[i] = pool;
	}
	qsort(sorted, n, sizeof(*sorted), by_trouble);
	json_array_clear(view->rows);
	for (i = 0; i < n; i++)
		json_array_append(view->rows, sorted[i]);

	free(sorted);
	json_decref(pools);
	json_decref(view->pools);
	view->pools = by_name;
	view->taken = taken;
}

/* Draws a line across the screen, cut at its edge, and frees the text. */
static void line_draw(int y, attr_t attributes, char *text)
{
	mvaddnstr(y, 0, text, COLS);
	mvchgat(y, 0, -1, attributes, 0, NULL);
	free(text);
}

static char *totals_text(const json_t *rows)
{
	json_int_t workers = 0, busy = 0, queued = 0;
	json_t *pool;
	size_t i;

	json_array_foreach(rows, i, pool) {
		workers += number_at(pool, "pool_size");
		busy += number_at(pool, "active");
		queued += number_at(pool, "queued");
	}
	return xasprintf("Pools: %zu   Workers: %lld, %lld busy   Queued: %lld",
			 json_array_size(rows), workers, busy, queued);
}

static int page_rows(void)
{
	return MAX(LINES - FIXED_LINES, 1);
}

static void view_draw(struct view *view)
{
	const char *missing = string_at(json_array_get(view->rows, 0), "debugfs_error");
	char *text = table_fit(columns, countof(columns), view->rows, COLS, spare);
	char *rest = text, *line;
	int n = json_array_size(view->rows);

	view->first = MAX(MIN(view->first, n - page_rows()), 0);
	erase();
	line_draw(0, A_NORMAL, totals_text(view->rows));
	line_draw(1, A_REVERSE, xasprintf("%s", next_line(&rest) ?: ""));
	for (int row = 0; (line = next_line(&rest)) && row < view->first + page_rows(); row++) {
		bool limited = !string_is(json_array_get(view->rows, row), "limited_by", "none");

		if (row >= view->first)
			line_draw(2 + row - view->first, limited ? A_BOLD : A_NORMAL,
				  xasprintf("%s", line));
	}
	if (LINES > FIXED_LINES)
		line_draw(LINES - 1, A_DIM,
			  xasprintf("q quits, arrows scroll   %d-%d of %d   every %g s   %s",
				    MIN(view->first + 1, n), MIN(view->first + page_rows(), n), n,
				    view->interval_ms / MS_PER_SECOND, missing));
	refresh();
	free(text);
}

static int scroll_by(int key, int rows)
{
	switch (key) {
	case KEY_UP:
		return -1;
	case KEY_DOWN:
		return 1;
	case KEY_PPAGE:
		return -page_rows();
	case KEY_NPAGE:
		return page_rows();
	case KEY_HOME:
		return -rows;
	case KEY_END:
		return rows;
	default:
		return 0;
	}
}

static int ms_until_update(const struct view *view)
{
	return MAX(view->interval_ms - (now() - view->taken) * MS_PER_SECOND, 0);
}

/* An error is printed while the screen is ours, and would go with it. */
static char last_words[BUFSIZ];

static void screen_close(void)
{
	endwin();
	fflush(stderr);
}

static void screen_open(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die(EXIT_FAILURE, "top needs a terminal; for a script, use 'list --json'");
	if (!newterm(NULL, stdout, stdin))
		die(EXIT_FAILURE, "unknown terminal type '%s'", getenv("TERM") ?: "");
	setvbuf(stderr, last_words, _IOFBF, sizeof(last_words));
	atexit(screen_close);
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
}

int cmd_top(char **args, const struct options *options)
{
	struct view view = { .rows = json_array(), .interval_ms = options->interval_ms };
	int key;

	view_update(&view);
	screen_open();
	/* A terminal that has hung up is no longer one, and would give ERR without a wait. */
	do {
		view_draw(&view);
		timeout(ms_until_update(&view));
		key = getch();
		view.first += scroll_by(key, json_array_size(view.rows));
		if (!ms_until_update(&view))
			view_update(&view);
	} while (key != 'q' && key != 'Q' && isatty(STDIN_FILENO));
	json_decref(view.rows);
	json_decref(view.pools);
	return EXIT_SUCCESS;
}
