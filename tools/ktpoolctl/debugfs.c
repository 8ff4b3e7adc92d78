// SPDX-License-Identifier: GPL-2.0
/* The part of a snapshot that comes from debugfs, which may be absent or closed to us. */
#include <fcntl.h>
#include <unistd.h>

#include "ktpoolctl.h"

#define DEBUGFS_DIR	"/sys/kernel/debug/ktpool"

static char *next_word(char **line)
{
	char *word = *line + strspn(*line, " ");

	*line = word + strcspn(word, " ");
	if (**line)
		*(*line)++ = '\0';
	return word;
}

/* An object of a line's words under the given keys. The last takes all that is left. */
static json_t *fields_parse(char *line, const char *const keys[])
{
	json_t *fields = json_object();

	for (; keys[1]; keys++)
		json_object_set_new(fields, *keys, value_parse(next_word(&line)));
	json_object_set_new(fields, *keys, value_parse(trim(line)));
	return fields;
}

#define FIELDS(line, ...) fields_parse(line, (const char *const []){ __VA_ARGS__, NULL })

/* An object from "key value key value ...". */
static json_t *words_parse(char *line)
{
	json_t *object = json_object();
	char *key;

	while (*(key = next_word(&line)))
		json_object_set_new(object, key, value_parse(next_word(&line)));
	return object;
}

static json_t *stats_parse(char *text)
{
	return pairs_parse(text, ' ');
}

static json_t *latency_parse(char *text)
{
	json_t *latency = json_object();
	char *line;

	while ((line = next_line(&text))) {
		char *kind = next_word(&line), *suffix = strstr(kind, "_bucket");
		json_t *summary;

		if (suffix) {
			summary = json_object_getn(latency, kind, suffix - kind);
			json_array_append_new(lookup(summary, "buckets"),
					      FIELDS(line, "low", "high", "count"));
			continue;
		}
		summary = words_parse(line);
		if (lookup(summary, "count"))
			json_object_set_new(summary, "buckets", json_array());
		if (lookup(summary, "count") && !number_at(summary, "count"))
			json_object_update_new(summary, json_pack("{snsnsnsn}",
								  "p50", "p90", "p99", "max"));
		json_object_set_new(latency, kind, summary);
	}
	return latency;
}

/* Only the middle column: sysfs has the settings in force. */
static json_t *config_parse(char *text)
{
	json_t *created;
	char *line;

	next_line(&text);
	created = json_object();
	while ((line = next_line(&text))) {
		char *key = next_word(&line);

		json_object_set_new(created, key, setting_parse(key, next_word(&line)));
	}
	return created;
}

static json_t *workers_parse(char *text)
{
	json_t *workers = json_array();
	char *line;

	next_line(&text);
	while ((line = next_line(&text)))
		json_array_append_new(workers,
				      FIELDS(line, "id", "pid", "cpu", "state", "ms", "function"));
	return workers;
}

static json_t *queue_parse(char *text)
{
	json_t *queue = json_pack("{s[]s[]}", "tasks", "timers");
	char *line;

	while ((line = next_line(&text))) {
		char *kind = next_word(&line);

		if (!strcmp(kind, "task"))
			json_array_append_new(lookup(queue, "tasks"),
					      FIELDS(line, "count", "function"));
		else if (!strcmp(kind, "timer"))
			json_array_append_new(lookup(queue, "timers"),
					      FIELDS(line, "due_us", "period_us", "function"));
		else
			json_object_set_new(queue, kind, value_parse(trim(line)));
	}
	return queue;
}

static const struct {
	const char *file;
	const char *member;
	enum depth depth;
	json_t *(*parse)(char *text);
	bool optional;		/* an older module has no such file */
} files[] = {
	{ "stats",	"stats",	WITH_FIGURES,	stats_parse },
	{ "usage",	"usage",	WITH_FIGURES,	stats_parse, true },
	{ "latency",	"latency",	WITH_FIGURES,	latency_parse },
	{ "config",	"created",	WITH_TASKS,	config_parse },
	{ "workers",	"workers",	WITH_TASKS,	workers_parse },
	{ "queue",	"queue",	WITH_TASKS,	queue_parse },
};

static const char *cause_of(int error)
{
	if (error == EACCES)
		return "debugfs is for root";
	return error == EPERM ? "the kernel is locked down" : strerror(error);
}

static void error_add(json_t *pool, json_t *error)
{
	json_object_set_new(pool, "debugfs_error", error);
}

static void files_add(json_t *pool, int dir, enum depth depth)
{
	for (size_t i = 0; i < countof(files) && files[i].depth <= depth; i++) {
		char *text = file_read(dir, files[i].file);

		if (text)
			json_object_set_new(pool, files[i].member, files[i].parse(text));
		else if (errno != ENOENT || !files[i].optional)
			error_add(pool, json_sprintf("cannot read %s: %s", files[i].file,
						     cause_of(errno)));
		free(text);
	}
}

/* Adds what it can read, and "debugfs_error" if that is not everything. */
void debugfs_add(json_t *pool, enum depth depth)
{
	char *top = root_path(DEBUGFS_DIR);
	char *path = xasprintf("%s/%s", top, string_at(pool, "name"));
	int dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (dir >= 0) {
		files_add(pool, dir, depth);
		close(dir);
	} else {
		error_add(pool, json_string(errno == ENOENT ? "debugfs is not mounted" :
					    cause_of(errno)));
	}
	free(path);
	free(top);
}
