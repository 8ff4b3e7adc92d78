/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of ktpoolctl share, from the lowest layer up.
 *
 * A pool is read once into a JSON object, its snapshot. --json prints that as it
 * is, and every other view is drawn from it. The manual page lists its members.
 */
#ifndef KTPOOLCTL_H
#define KTPOOLCTL_H

#if __GNUC__ < 16
#error "ktpoolctl needs GCC 16 or later: name one with CC="
#endif

#include <errno.h>
#include <jansson.h>
#include <libsmartcols.h>
#include <stdcountof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int EXIT_USAGE = 2;
constexpr int MAX_WORKERS = 4096;
constexpr double MS_PER_SECOND = 1e3;
constexpr double NS_PER_MS = 1e6;
constexpr double NS_PER_SECOND = 1e9;

/* util.c */
void *must(void *allocated);
[[nodiscard, gnu::format(printf, 1, 2)]]
char *xasprintf(const char *fmt, ...);
void text_extend(char **text, char *tail);
char *trim(char *text);
char *next_line(char **text);
char *printable(const char *text);
void message_print(char *message);

#define append(text, ...)	text_extend(text, xasprintf(__VA_ARGS__))
#define complain(...)		message_print(xasprintf(__VA_ARGS__))
#define die(status, ...)	(complain(__VA_ARGS__), exit(status))

/* file.c */
char *root_path(const char *path);
char *file_read(int dir, const char *name);
int file_replace(const char *path, const char *text);

/* cpus.c */
constexpr int MAX_CPUS = 8192;	/* the most that Linux can be built for */
constexpr int LONG_CPU_LIST = 1024;	/* bytes; up to here the kernel too prefers a list */

struct cpus {
	bool has[MAX_CPUS];
};

bool cpus_parse(struct cpus *cpus, const char *text);
char *cpus_text(const struct cpus *cpus);

/* snapshot.c */
json_t *text_value(const char *text);
json_t *value_parse(const char *text);
json_t *setting_parse(const char *key, const char *text);
char *value_text(const json_t *value);
json_t *lookup(const json_t *object, const char *path);
json_int_t number_at(const json_t *object, const char *path);
double amount_at(const json_t *object, const char *path);
const char *string_at(const json_t *object, const char *path);
bool is_true_at(const json_t *object, const char *path);
bool string_is(const json_t *object, const char *path, const char *text);
json_t *pairs_parse(char *text, int separator);
void snapshot_print(const json_t *snapshot);

/* How much of debugfs goes into a snapshot. */
enum depth {
	SYSFS_ONLY,
	WITH_FIGURES,	/* stats, usage and latency */
	WITH_TASKS,	/* and config, workers and queue */
};

/* debugfs.c */
void debugfs_add(json_t *pool, enum depth depth);

/* sysfs.c */
#define RESET_FILE	"reset_latency"

json_t *pool_names(void);
json_t *pool_read(const char *name, enum depth depth);
json_t *pools_read(enum depth depth);
json_t *settings_known(void);
char *pool_write(const char *name, const char *file, const char *text);

/* select.c */
bool is_pattern(const char *text);
bool name_matches(const char *pattern, const char *name, bool match_case);
json_t *operand_resolve(const char *operand, enum depth depth);
json_t *pool_among(const json_t *pools, const char *name);
json_t *pools_select(char *operands[], enum depth depth);

/* change.c: a change is a JSON object of settings, with strings for values */
char *key_normalise(char *key);
char *change_add(json_t *change, char *key, char *value);
char *change_apply(const json_t *pool, json_t *change);
char *change_text(json_t *change, const char *before, const char *after);

/* line.c */
struct line {
	char *heading;		/* NULL unless it is one; empty if that is malformed */
	char *key, *value;	/* NULL unless it is a pair */
	int value_start, value_end;
};

bool line_parse(struct line *line, const char *typed);
void line_free(struct line *line);

/* saved.c */
#define SAVED_DIR	"/etc/ktpool"
#define SAVED_FILE	SAVED_DIR "/pools.conf"
#define SAVED_FORMAT	"1"

/*
 * A section has a heading: "name", and perhaps "owner" and "match_case". It has
 * "settings", the "lines" that they are on, and its own "line" and "last_line".
 */
struct saved {
	char *path;
	json_t *lines;		/* the file as it was typed */
	json_t *sections;
};

const char *line_at(const struct saved *saved, size_t number);
char *saved_parse(struct saved *saved, int *number);
bool saved_load(struct saved *saved);
void saved_free(struct saved *saved);
bool section_matches(const json_t *section, const json_t *pool);
size_t section_count(const json_t *section, const json_t *pools);
json_t *saved_for_pool(const struct saved *saved, const json_t *pool, const char *member);

/* store.c */
json_t *heading_for(const struct saved *saved, const char *operand, const json_t *pools);
char *saved_store(struct saved *saved, const json_t *heading, const json_t *pools, json_t *values);

/* table.c */
struct column {
	const char *title;
	int flags;				/* SCOLS_FL_* */
	const char *path;			/* of the value in a row's object */
	char *(*text)(const json_t *value);	/* NULL for value_text() */
};

char *duration_of(double ns);
char *duration_text(const json_t *ns);
char *rate_text(const json_t *rate);
void figures_print(const char *label, char *(*text)(const json_t *value), const json_t *object,
		   const char *const paths[]);

#define FIGURES(label, text, object, ...) \
	figures_print(label, text, object, (const char *const []){ __VA_ARGS__, NULL })

void table_print(const struct column *columns, size_t n, const json_t *rows);
char *table_fit(const struct column *columns, size_t n, const json_t *rows, size_t width,
		const char *const spare[]);

/* recent.c */
double now(void);
json_t *recent_of(const json_t *pool, const json_t *old, double seconds);

/* machine.c */
struct machine *machine_read(void);
json_t *machine_since(const struct machine *machine, const struct machine *old, const char *mask);

/* watch.c */
json_t *pools_watch(const json_t *pools, double seconds);

/* sizing.c: amounts are workers or CPUs, on average over the interval */
struct load {
	const json_t *pool, *recent;
	int size, stuck;
	bool measured;		/* whether the workers' times and the CPUs' are known */
	double busy, computing, runnable, blocked;
	double allowed, idle;	/* CPUs; none are allowed if they are unknown */
};

void load_measure(struct load *load, const json_t *pool, int stuck);
bool load_is_starved(const struct load *load);
bool load_would_gain(const struct load *load, double cpus);
bool load_fills_cpus(const struct load *load);
bool load_is_catching_up(const struct load *load);
int load_best_size(const struct load *load);
int load_smaller_size(const struct load *load);

/* advice.c */
extern const char *const limits[];	/* the values of limited_by, ended by NULL */
void advice_add(json_t *pool);

/* verdict.c */
void verdict_print(const json_t *pool);

/* The commands. Each takes its operands, ended by NULL, and returns an exit status. */
struct options {
	bool json;
	bool save;
	int interval_ms;
};

int cmd_list(char **args, const struct options *options);
int cmd_show(char **args, const struct options *options);
int cmd_top(char **args, const struct options *options);
int cmd_set(char **args, const struct options *options);
int cmd_apply(char **args, const struct options *options);
int cmd_reset(char **args, const struct options *options);
int cmd_metrics(char **args, const struct options *options);

#endif /* KTPOOLCTL_H */
