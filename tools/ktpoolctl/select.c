// SPDX-License-Identifier: GPL-2.0
/*
 * From the names and shell patterns that were typed to the pools that they mean.
 * Case is ignored only if no pool is spelt exactly so, since "io" and "IO" can both exist.
 */
#include <fnmatch.h>

#include "ktpoolctl.h"

/* The kernel keeps these characters out of a pool's name. */
bool is_pattern(const char *text)
{
	return strpbrk(text, "*?[");
}

bool name_matches(const char *pattern, const char *name, bool match_case)
{
	return !fnmatch(pattern, name, match_case ? 0 : FNM_CASEFOLD);
}

static json_t *pools_matching(const char *pattern, bool match_case, enum depth depth)
{
	json_auto_t *names = is_pattern(pattern) || !match_case ? pool_names() :
			     json_pack("[o]", text_value(pattern));
	json_t *pools = json_array(), *name;
	size_t i;

	json_array_foreach(names, i, name)
		if (name_matches(pattern, json_string_value(name), match_case))
			json_array_append_new(pools, pool_read(json_string_value(name), depth));
	return pools;
}

/* Snapshots of the pools that one operand means. It exits if there is none. */
json_t *operand_resolve(const char *operand, enum depth depth)
{
	json_t *pools = pools_matching(operand, true, depth);

	if (json_array_size(pools))
		return pools;
	json_decref(pools);
	pools = pools_matching(operand, false, depth);
	if (!json_array_size(pools))
		die(EXIT_FAILURE, "%s '%s'; see 'ktpoolctl list'",
		    is_pattern(operand) ? "no pool matches" : "there is no pool named", operand);
	if (json_array_size(pools) > 1 && !is_pattern(operand))
		die(EXIT_FAILURE, "'%s' could be %s or %s; type its capitals as they are", operand,
		    string_at(json_array_get(pools, 0), "name"),
		    string_at(json_array_get(pools, 1), "name"));
	return pools;
}

/* The snapshot of that name in an array of them, or NULL. */
json_t *pool_among(const json_t *pools, const char *name)
{
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool)
		if (string_is(pool, "name", name))
			return pool;
	return NULL;
}

/* The same for several operands, with each pool once. */
json_t *pools_select(char *operands[], enum depth depth)
{
	json_t *selected = json_array(), *pool;
	size_t i;

	for (; *operands; operands++) {
		json_auto_t *pools = operand_resolve(trim(*operands), depth);

		json_array_foreach(pools, i, pool)
			if (!pool_among(selected, string_at(pool, "name")))
				json_array_append(selected, pool);
	}
	return selected;
}
