// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl set: change a pool now, and with --save from now on. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ktpoolctl.h"

/* The shell splits "key = value" into three words. Takes one setting's from *args. */
static char *operand_join(char ***args)
{
	char *joined = xasprintf("%s", *(*args)++);

	while (**args) {
		char *head = joined, *equals = strchr(head, '=');

		if (equals ? equals[1] || strchr(**args, '=') : ***args != '=')
			break;
		joined = xasprintf("%s%s", head, *(*args)++);
		free(head);
	}
	return joined;
}

static json_t *change_parse(char **args)
{
	json_t *change = json_object();

	while (*args) {
		char *value = operand_join(&args), *key = strsep(&value, "="), *error;

		if (!value)
			die(EXIT_USAGE, "expected KEY=VALUE, not '%s'", key);
		error = change_add(change, key, value);
		if (error)
			die(EXIT_USAGE, "%s", error);
		free(key);
	}
	return change;
}

static void in_force_add(json_t *values, const json_t *pool, const char *key)
{
	char *text = value_text(lookup(lookup(pool, "settings"), key));

	json_object_set_new(values, key, json_string_nocheck(text));
	free(text);
}

/*
 * A snapshot's values for the keys of a change. The sizes go together: one of
 * them alone might not fit the other that the pool is next created with.
 */
static json_t *in_force(const json_t *pool, json_t *change)
{
	json_t *values = json_object(), *value;
	const char *key;

	if (lookup(change, "core_size") || lookup(change, "max_size")) {
		in_force_add(values, pool, "core_size");
		in_force_add(values, pool, "max_size");
	}
	json_object_foreach(change, key, value)
		in_force_add(values, pool, key);
	return values;
}

/* Keeps other savers out until the descriptor is closed. */
static int saved_lock(void)
{
	char *path = root_path(SAVED_DIR);
	int dir;

	if (mkdir(path, 0755) && errno != EEXIST)
		die(EXIT_FAILURE, "cannot create %s: %m", path);
	dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0 || flock(dir, LOCK_EX))
		die(EXIT_FAILURE, "cannot lock %s: %m", path);
	free(path);
	return dir;
}

static void siblings_report(const json_t *pool)
{
	json_t *pools = pools_read(SYSFS_ONLY), *other;
	size_t i;

	json_array_foreach(pools, i, other)
		if (string_is(other, "base_name", string_at(pool, "base_name")) &&
		    string_is(other, "owner", string_at(pool, "owner")) &&
		    !string_is(other, "name", string_at(pool, "name")))
			printf("%s shares the entry, and gets it at the next boot or apply\n",
			       string_at(other, "name"));
	json_decref(pools);
}

static void change_report(const char *name, json_t *old, json_t *new)
{
	const char *key;
	json_t *value;

	json_object_foreach(new, key, value)
		if (json_equal(value, lookup(old, key)))
			printf("%s: %s stays %s\n", name, key, json_string_value(value));
		else
			printf("%s: %s %s -> %s\n", name, key, string_at(old, key),
			       json_string_value(value));
}

/* What cannot be saved is taken back, so that a failed command has changed nothing. */
static void save_or_undo(struct saved *saved, const json_t *pool, json_t *old, json_t *new)
{
	char *failure = saved_store(saved, pool, new), *stuck;

	if (!failure)
		return;
	stuck = change_apply(pool, old);
	if (stuck)
		die(EXIT_FAILURE, "%s; the pool keeps the new values: %s", failure, stuck);
	die(EXIT_FAILURE, "%s; nothing was changed", failure);
}

/* @saved is NULL for a change that is not to last. */
static void set(const char *name, json_t *change, struct saved *saved)
{
	json_t *pool = pool_read(name, SYSFS_ONLY), *old = in_force(pool, change), *new;
	char *failure = change_apply(pool, change);

	if (failure)
		die(EXIT_FAILURE, "%s: %s; nothing was changed", name, failure);
	json_decref(pool);
	pool = pool_read(name, SYSFS_ONLY);
	new = in_force(pool, change);

	if (saved)
		save_or_undo(saved, pool, old, new);
	change_report(name, old, new);
	if (saved) {
		printf("saved in %s\n", saved->path);
		siblings_report(pool);
	}
	json_decref(new);
	json_decref(old);
	json_decref(pool);
}

static int set_and_save(const char *name, json_t *change)
{
	struct saved saved;
	bool loaded;
	int dir;

	/* A mistyped name leaves no directory behind. */
	json_decref(pool_read(name, SYSFS_ONLY));
	dir = saved_lock();
	loaded = saved_load(&saved);
	if (loaded)
		set(name, change, &saved);
	saved_free(&saved);
	/* The new file's name is durable only once its directory is. */
	if (fsync(dir))
		die(EXIT_FAILURE, "cannot sync " SAVED_DIR ": %m");
	close(dir);
	return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_set(char **args, const struct options *options)
{
	json_t *change = change_parse(args + 1);
	int status = EXIT_SUCCESS;

	if (options->save)
		status = set_and_save(args[0], change);
	else
		set(args[0], change, NULL);
	json_decref(change);
	return status;
}
