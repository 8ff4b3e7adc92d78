// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl list: a line for each pool. */
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ktpoolctl.h"

static const struct column columns[] = {
	{ "POOL",	0,		"name" },
	{ "OWNER",	0,		"owner" },
	{ "STATE",	0,		"state" },
	{ "BUSY",	SCOLS_FL_RIGHT,	"active" },
	{ "SIZE",	SCOLS_FL_RIGHT,	"pool_size" },
	{ "MAX",	SCOLS_FL_RIGHT,	"settings.max_size" },
	{ "QUEUED",	SCOLS_FL_RIGHT,	"queued" },
	{ "REJECTED",	SCOLS_FL_RIGHT,	"rejected" },
	{ "P99_WAIT",	SCOLS_FL_RIGHT,	"latency.wait.p99", duration_text },
	{ "LIMITED_BY",	0,		"limited_by" },
};

static const char *const spare[] = { "OWNER", "STATE", "SIZE", "P99_WAIT", NULL };

/* A file or a pipe always gets every column. */
static size_t output_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? SIZE_MAX : size.ws_col;
}

static void pools_print(const json_t *pools)
{
	char *text = table_fit(columns, countof(columns), pools, output_width(), spare);

	puts(text);
	free(text);
}

int cmd_list(char **args, const struct options *options)
{
	json_t *pools = pools_read(WITH_FIGURES);

	if (options->json)
		snapshot_print(pools);
	else
		pools_print(pools);
	json_decref(pools);
	return EXIT_SUCCESS;
}
