// SPDX-License-Identifier: GPL-2.0
/* A loop that the caller shares with helpers, so that it never depends on one starting. */

#include <linux/slab.h>

#include "future.h"

/* A range that the caller and its helpers take chunks from. */
struct ktpool_range {
	unsigned long next;		/* advanced by cmpxchg */
	long error;			/* set once, by cmpxchg */
	unsigned long end, grain;
	long (*fn)(unsigned long from, unsigned long to, void *arg);
	void *arg;
};

static void ktpool_range_fail(struct ktpool_range *range, long result)
{
	if (IS_ERR_VALUE(result))
		cmpxchg(&range->error, 0, result);
}

static long ktpool_range_work(void *arg)
{
	struct ktpool_range *range = arg;
	unsigned long from, to;

	while (!READ_ONCE(range->error)) {
		from = READ_ONCE(range->next);
		if (from == range->end)
			break;
		to = from + min(range->grain, range->end - from);
		if (cmpxchg(&range->next, from, to) == from)
			ktpool_range_fail(range, range->fn(from, to, range->arg));
		cond_resched();
	}
	return 0;
}

/* Enough to occupy the CPUs or the core workers, and none that could get no chunk. */
static unsigned int ktpool_helpers_for(struct ktpool *pool, struct ktpool_range *range)
{
	unsigned int helpers = max(num_online_cpus(), READ_ONCE(pool->tuning.core_size));

	helpers = min(helpers, READ_ONCE(pool->tuning.max_size));
	return min_t(unsigned long, helpers, (range->end - range->next - 1) / range->grain);
}

static long ktpool_range_share(struct ktpool *pool, struct ktpool_range *range)
{
	unsigned int i, n = ktpool_helpers_for(pool, range);
	struct ktpool_future **helpers;

	helpers = kmalloc_array(n, sizeof(*helpers), GFP_KERNEL | __GFP_NOWARN);
	if (!helpers)
		return -ENOMEM;
	for (i = 0; i < n; i++) {
		helpers[i] = ktpool_try_submit(pool, ktpool_range_work, range, range->fn);
		if (IS_ERR(helpers[i])) {
			if (helpers[i] == ERR_PTR(-ENOMEM))
				ktpool_range_fail(range, -ENOMEM);
			break;
		}
	}
	ktpool_range_work(range);

	for (n = i; i--;)
		ktpool_future_cancel(helpers[i], READ_ONCE(range->error));
	for (i = 0; i < n; i++) {
		/* A helper that never ran took no chunk. One that died lost its own. */
		if (ktpool_future_join(helpers[i]) == -EOWNERDEAD)
			ktpool_range_fail(range, -EOWNERDEAD);
		ktpool_future_put(helpers[i]);
	}
	kfree(helpers);
	return range->error;
}

long ktpool_parallel_for(struct ktpool *pool, unsigned long start, unsigned long end,
			 unsigned long grain,
			 long (*fn)(unsigned long from, unsigned long to, void *arg), void *arg)
{
	struct ktpool_range range = {
		.next = start, .end = end, .grain = grain, .fn = fn, .arg = arg,
	};

	might_sleep();
	if (ktpool_check_pool(pool))
		return -EINVAL;
	if (!fn)
		return ktpool_bad_input(pool, "the function of a loop is NULL");
	if (!grain || end < start)
		return ktpool_bad_input(pool, "a loop needs a grain above 0, and start <= end");
	if (pool->flags & KTPOOL_ORDERED)
		return ktpool_bad_input(pool, "KTPOOL_ORDERED rules out a parallel loop");
	if (ktpool_run_state(pool) != KTPOOL_RUNNING)
		return -ESHUTDOWN;
	return start == end ? 0 : ktpool_range_share(pool, &range);
}
EXPORT_SYMBOL_GPL(ktpool_parallel_for);
