// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl list: a line for each pool. */
#include "ktpoolctl.h"

static const struct column columns[] = {
	{ "POOL",	0,		"name" },
	{ "OWNER",	SCOLS_FL_TRUNC,	"owner" },
	{ "STATE",	0,		"state" },
	{ "BUSY",	SCOLS_FL_RIGHT,	"active" },
	{ "SIZE",	SCOLS_FL_RIGHT,	"pool_size" },
	{ "MAX",	SCOLS_FL_RIGHT,	"settings.max_size" },
	{ "QUEUED",	SCOLS_FL_RIGHT,	"queued" },
	{ "REJECTED",	SCOLS_FL_RIGHT,	"rejected" },
	{ "P99_WAIT",	SCOLS_FL_RIGHT,	"latency.wait.p99", duration_text },
	{ "LIMITED_BY",	0,		"limited_by" },
};

int cmd_list(char **args, const struct options *options)
{
	json_t *pools = pools_read(WITH_FIGURES);

	if (options->json)
		snapshot_print(pools);
	else
		table_print(columns, ARRAY_SIZE(columns), pools);
	json_decref(pools);
	return EXIT_SUCCESS;
}
