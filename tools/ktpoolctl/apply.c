// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl apply: give pools their saved tuning. */
#include "ktpoolctl.h"

/* The line of the setting that a refusal names first, or else of any. */
static json_int_t line_blamed(const struct saved *saved, const json_t *pool, const char *refusal)
{
	json_t *lines = saved_for_pool(saved, pool, "lines"), *line;
	const char *key, *first = NULL;
	json_int_t blamed = 0;

	json_object_foreach(lines, key, line) {
		const char *named = strstr(refusal, key) ?: strchr(refusal, '\0');

		if (!first || named < first) {
			first = named;
			blamed = json_integer_value(line);
		}
	}
	json_decref(lines);
	return blamed;
}

static bool apply(const struct saved *saved, const json_t *pool, json_t *change)
{
	char *failure = change_apply(pool, change), *text;
	const char *name = string_at(pool, "name");

	if (failure) {
		complain("%s:%lld: %s: %s; the pool was not changed", saved->path,
			 line_blamed(saved, pool, failure), name, failure);
		free(failure);
		return false;
	}
	text = change_text(change, " ", "");
	printf("%s:%s\n", name, text);
	free(text);
	return true;
}

/* One pool's refusal does not cost the others their tuning. */
static bool apply_each(const struct saved *saved, const json_t *pools)
{
	bool all_applied = true;
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool) {
		json_t *change = saved_for_pool(saved, pool, "settings");

		if (json_object_size(change) && !apply(saved, pool, change))
			all_applied = false;
		json_decref(change);
	}
	return all_applied;
}

/* Not an error, since its module may load later; but it is how a misspelt name shows. */
static void unused_report(const struct saved *saved, const json_t *pools)
{
	json_t *section;
	size_t i;

	if (!json_array_size(saved->sections))
		printf("nothing is saved in %s\n", saved->path);
	json_array_foreach(saved->sections, i, section)
		if (!section_count(section, pools))
			printf("[%s] on line %lld matches no pool at present\n",
			       string_at(section, "name"), number_at(section, "line"));
}

int cmd_apply(char **args, const struct options *options)
{
	json_t *pools = *args ? pools_select(args, SYSFS_ONLY) : pools_read(SYSFS_ONLY);
	struct saved saved;
	bool applied = false;

	if (saved_load(&saved)) {
		applied = apply_each(&saved, pools);
		if (!*args)
			unused_report(&saved, pools);
	}
	saved_free(&saved);
	json_decref(pools);
	return applied ? EXIT_SUCCESS : EXIT_FAILURE;
}
