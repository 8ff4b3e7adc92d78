// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl set: change pools now, and with --save from now on. */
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
		char *equals = strchr(joined, '=');

		if (equals ? equals[1] || strchr(**args, '=') : ***args != '=')
			break;
		append(&joined, "%s", *(*args)++);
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

static void siblings_report(const json_t *heading, const json_t *pools)
{
	json_auto_t *all = pools_read(SYSFS_ONLY);
	json_t *other;
	size_t i;

	json_array_foreach(all, i, other)
		if (section_matches(heading, other) && !pool_among(pools, string_at(other, "name")))
			printf("%s shares the entry, and gets it at the next boot or apply\n",
			       string_at(other, "name"));
}

static void change_report(const json_t *pool)
{
	const char *name = string_at(pool, "name"), *key;
	json_t *old = lookup(pool, "old"), *value;

	json_object_foreach(lookup(pool, "new"), key, value)
		if (json_equal(value, lookup(old, key)))
			printf("%s: %s stays %s\n", name, key, json_string_value(value));
		else
			printf("%s: %s %s -> %s\n", name, key, string_at(old, key),
			       json_string_value(value));
}

/* Takes back what was done, so that a failed command has changed nothing. */
static void undo_and_exit(const json_t *pools, const char *failure)
{
	char *kept = xasprintf("%s", "");
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool) {
		char *stuck = lookup(pool, "new") ? change_apply(pool, lookup(pool, "old")) : NULL;

		if (stuck)
			append(&kept, "; %s keeps the new values: %s", string_at(pool, "name"),
			       stuck);
		free(stuck);
	}
	die(EXIT_FAILURE, "%s%s", failure, *kept ? kept : "; nothing was changed");
}

/* Changes every pool or none. Each snapshot gains the "old" and the "new" values. */
static void pools_change(json_t *pools, json_t *change)
{
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool) {
		const char *name = string_at(pool, "name");
		char *failure = change_apply(pool, change);
		json_auto_t *after = failure ? NULL : pool_read(name, SYSFS_ONLY);

		if (!after)
			undo_and_exit(pools,
				      xasprintf("%s: %s", name, failure ?: "the pool is gone"));
		json_object_set_new(pool, "old", in_force(pool, change));
		json_object_set_new(pool, "new", in_force(after, change));
	}
}

/* Pools that share a section must agree in the size that comes along with the other. */
static void agreement_check(const json_t *pools, json_t *change)
{
	json_t *first = json_array_get(pools, 0), *pool, *value;
	json_auto_t *values = in_force(first, change);
	const char *key;
	size_t i;

	json_array_foreach(pools, i, pool) {
		json_auto_t *own = in_force(pool, change);

		json_object_foreach(values, key, value)
			if (!lookup(change, key) && !json_equal(value, lookup(own, key)))
				die(EXIT_FAILURE, "%s and %s differ in %s, which is saved too: %s",
				    string_at(first, "name"), string_at(pool, "name"), key,
				    "give it a value; nothing was changed");
	}
}

static void changes_report(const json_t *pools)
{
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool)
		change_report(pool);
}

static void set_and_save(const char *operand, json_t *change, struct saved *saved)
{
	json_auto_t *pools = operand_resolve(operand, SYSFS_ONLY);
	json_auto_t *heading = heading_for(saved, operand, pools);
	char *failure;

	agreement_check(pools, change);
	pools_change(pools, change);
	failure = saved_store(saved, heading, pools, lookup(json_array_get(pools, 0), "new"));
	if (failure)
		undo_and_exit(pools, failure);
	changes_report(pools);
	printf("saved in %s\n", saved->path);
	siblings_report(heading, pools);
}

int cmd_set(char **args, const struct options *options)
{
	char *operand = trim(args[0]);
	json_auto_t *change = change_parse(args + 1);
	json_auto_t *pools = operand_resolve(operand, SYSFS_ONLY);
	struct saved saved;
	bool loaded;
	int dir;

	if (!options->save) {
		pools_change(pools, change);
		changes_report(pools);
		return EXIT_SUCCESS;
	}

	/* The pools are read again under the lock: an earlier saver may have changed them. */
	dir = saved_lock();
	loaded = saved_load(&saved);
	if (loaded)
		set_and_save(operand, change, &saved);
	saved_free(&saved);
	/* The new file's name is durable only once its directory is. */
	if (fsync(dir))
		die(EXIT_FAILURE, "cannot sync " SAVED_DIR ": %m");
	close(dir);
	return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}
