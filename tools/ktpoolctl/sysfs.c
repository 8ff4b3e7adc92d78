// SPDX-License-Identifier: GPL-2.0
/* Finding pools, taking their snapshots and writing their settings. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "ktpoolctl.h"

#define SYSFS_DIR	"/sys/kernel/ktpool"

/* sysfs cuts a write at a page, which would apply half a change. */
constexpr int MAX_WRITE = 4095;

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

	for (size_t i = 0; !error && i < countof(words); i++)
		error = file_add(pool, dir, words[i], word_parse);
	for (size_t i = 0; !error && i < countof(counts); i++)
		error = file_add(pool, dir, counts[i], count_parse);
	if (!error && depth != SYSFS_ONLY)
		debugfs_add(pool, depth);
	/* Last, so that a pool that goes meanwhile is not taken for one without debugfs. */
	return error ?: file_add(pool, dir, "settings", settings_parse);
}

/* NULL if there is no such pool, or it went while it was read. */
json_t *pool_read(const char *name, enum depth depth)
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

static int is_pool(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

/* In order. */
json_t *pool_names(void)
{
	json_t *names = json_array();
	struct dirent **entries;
	int top = open_top();
	int n = scandirat(top, ".", &entries, is_pool, versionsort);

	if (n < 0)
		die(EXIT_FAILURE, "cannot list " SYSFS_DIR ": %m");
	close(top);
	for (int i = 0; i < n; i++) {
		json_array_append_new(names, text_value(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

/* An array of every pool's snapshot, in order of name. */
json_t *pools_read(enum depth depth)
{
	json_auto_t *names = pool_names();
	json_t *pools = json_array(), *name;
	size_t i;

	json_array_foreach(names, i, name)
		json_array_append_new(pools, pool_read(json_string_value(name), depth));
	return pools;
}

static json_t *any_pool_read(void)
{
	char *path = root_path(SYSFS_DIR);
	DIR *top = opendir(path);
	struct dirent *entry;
	json_t *pool = NULL;

	free(path);
	if (!top)
		return NULL;
	while (!pool && (entry = readdir(top)))
		pool = pool_read(entry->d_name, SYSFS_ONLY);
	closedir(top);
	return pool;
}

/* An object with a member for each setting that the module has. NULL without the module. */
json_t *settings_known(void)
{
	static json_t *pool;

	pool = pool ?: any_pool_read();
	return lookup(pool, "settings");
}

static char *failure_text(int dir, const char *file, int error)
{
	char *refusal, *text;

	if (error == EACCES)
		return xasprintf("permission denied: only root may change a pool");
	if (error == ENOENT && !faccessat(dir, "settings", F_OK, 0))
		return xasprintf("the module is older than this ktpoolctl, and has no %s", file);
	if (means_gone(error))
		return xasprintf("the pool is gone");
	if (error != EINVAL && error != ERANGE && error != EPERM)
		return xasprintf("%s", strerror(error));

	refusal = file_read(dir, "last_refusal");
	text = xasprintf("%s", refusal && *trim(refusal) ? refusal : strerror(error));
	free(refusal);
	return text;
}

/*
 * A pool has one last_refusal, so writers take turns until they have read it. The
 * lock is on the one file that only root can open: nobody else can hold root up.
 */
static int turn_take(int dir)
{
	int lock = openat(dir, RESET_FILE, O_WRONLY | O_CLOEXEC);

	if (lock >= 0 && flock(lock, LOCK_EX))
		die(EXIT_FAILURE, "cannot lock " RESET_FILE ": %m");
	return lock;
}

/* One write, which applies as a whole. Returns NULL, or why it did not. */
char *pool_write(const char *name, const char *file, const char *text)
{
	size_t length = strlen(text);
	char *failure = NULL;
	int dir, lock, fd;

	if (length > MAX_WRITE)
		return xasprintf("the settings are longer than %d bytes", MAX_WRITE);
	dir = open_pool(name);
	if (dir < 0)
		return xasprintf("the pool is gone");
	lock = turn_take(dir);
	fd = openat(dir, file, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd < 0 || write(fd, text, length) < 0)
		failure = failure_text(dir, file, errno);
	if (fd >= 0)
		close(fd);
	if (lock >= 0)
		close(lock);
	close(dir);
	return failure;
}
