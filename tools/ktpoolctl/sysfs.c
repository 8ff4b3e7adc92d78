// SPDX-License-Identifier: GPL-2.0
/* Finding pools, taking their snapshots and writing their settings. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "ktpoolctl.h"

#define SYSFS_DIR	"/sys/kernel/ktpool"

/* sysfs cuts a write at a page, which would apply half a change. */
#define MAX_WRITE	4095

static const char *const words[] = { "base_name", "owner", "state", "order", "limited_by" };
static const char *const counts[] = { "pool_size", "active", "queued", "rejected" };

static int open_top(void)
{
	char *path = root_path(SYSFS_DIR);
	int top = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0 && errno == ENOENT)
		die(EXIT_FAILURE, "the ktpool module is not loaded: there is no %s", path);
	if (top < 0)
		die(EXIT_FAILURE, "cannot open %s: %m", path);
	free(path);
	return top;
}

/* A pool's directory, or -1 with errno set. */
static int open_pool(const char *name)
{
	int top = open_top(), dir = -1, error = ENOENT;

	if (*name != '.' && !strchr(name, '/')) {
		dir = openat(top, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
		error = errno;
	}
	close(top);
	errno = error;
	return dir;
}

static bool means_gone(int error)
{
	return error == ENOENT || error == ENODEV || error == ENOTDIR;
}

static json_t *settings_parse(char *text)
{
	return pairs_parse(text, '=');
}

static json_t *word_parse(char *text)
{
	return text_value(trim(text));
}

static json_t *count_parse(char *text)
{
	return value_parse(trim(text));
}

static int file_add(json_t *pool, int dir, const char *file, json_t *(*parse)(char *text))
{
	char *text = file_read(dir, file);

	if (!text)
		return errno;
	json_object_set_new(pool, file, parse(text));
	free(text);
	return 0;
}

static int files_add(json_t *pool, int dir, enum depth depth)
{
	int error = 0;

	for (size_t i = 0; !error && i < ARRAY_SIZE(words); i++)
		error = file_add(pool, dir, words[i], word_parse);
	for (size_t i = 0; !error && i < ARRAY_SIZE(counts); i++)
		error = file_add(pool, dir, counts[i], count_parse);
	if (!error && depth != SYSFS_ONLY)
		debugfs_add(pool, depth);
	/* Last, so that a pool that goes meanwhile is not taken for one without debugfs. */
	return error ?: file_add(pool, dir, "settings", settings_parse);
}

/* NULL if there is no such pool, or it went while it was read. */
static json_t *snapshot_take(const char *name, enum depth depth)
{
	int dir = open_pool(name), error = errno;
	json_t *pool = json_object();

	json_object_set_new(pool, "name", text_value(name));
	if (dir >= 0) {
		error = files_add(pool, dir, depth);
		close(dir);
	}
	if (!error)
		return pool;
	if (!means_gone(error))
		die(EXIT_FAILURE, "cannot read pool %s: %s", name, strerror(error));
	json_decref(pool);
	return NULL;
}

json_t *pool_read(const char *name, enum depth depth)
{
	json_t *pool = snapshot_take(name, depth);

	if (!pool)
		die(EXIT_FAILURE, "there is no pool named '%s'; see 'ktpoolctl list'", name);
	return pool;
}

/* An array of every pool's snapshot, in order of name. */
json_t *pools_read(enum depth depth)
{
	json_t *pools = json_array();
	struct dirent **entries;
	int top = open_top();
	int n = scandirat(top, ".", &entries, NULL, versionsort);

	if (n < 0)
		die(EXIT_FAILURE, "cannot list " SYSFS_DIR ": %m");
	close(top);
	for (int i = 0; i < n; i++) {
		json_t *pool = snapshot_take(entries[i]->d_name, depth);

		if (pool)
			json_array_append_new(pools, pool);
		free(entries[i]);
	}
	free(entries);
	return pools;
}

static char *failure_text(int dir, int error)
{
	char *refusal, *text;

	if (error == EACCES)
		return xasprintf("permission denied: only root may change a pool");
	if (means_gone(error))
		return xasprintf("the pool is gone");
	if (error != EINVAL && error != ERANGE && error != EPERM)
		return xasprintf("%s", strerror(error));

	refusal = file_read(dir, "last_refusal");
	text = xasprintf("%s", refusal && *trim(refusal) ? refusal : strerror(error));
	free(refusal);
	return text;
}

/* One write, which applies as a whole. Returns NULL, or why it did not. */
char *pool_write(const char *name, const char *settings)
{
	size_t length = strlen(settings);
	char *failure = NULL;
	int dir, fd;

	if (length > MAX_WRITE)
		return xasprintf("the settings are longer than %d bytes", MAX_WRITE);
	dir = open_pool(name);
	if (dir < 0)
		return xasprintf("the pool is gone");
	fd = openat(dir, "settings", O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0 || write(fd, settings, length) < 0)
		failure = failure_text(dir, errno);
	if (fd >= 0)
		close(fd);
	close(dir);
	return failure;
}
