// SPDX-License-Identifier: GPL-2.0
/* ktpoolctl reset: start the latency figures afresh, so that a fix can be seen. */
#include "ktpoolctl.h"

int cmd_reset(char **args, const struct options *options)
{
	json_auto_t *pools = pools_select(args, SYSFS_ONLY);
	int status = EXIT_SUCCESS;
	json_t *pool;
	size_t i;

	json_array_foreach(pools, i, pool) {
		const char *name = string_at(pool, "name");
		char *failure = pool_write(name, RESET_FILE, "1\n");

		if (failure) {
			complain("%s: %s", name, failure);
			status = EXIT_FAILURE;
		} else {
			printf("%s: latency reset\n", name);
		}
		free(failure);
	}
	return status;
}
