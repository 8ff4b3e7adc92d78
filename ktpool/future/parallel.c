// SPDX-License-Identifier: GPL-2.0
/* A loop that the caller shares with helpers, so that it never depends on one starting. */

#include <linux/slab.h>

#include "future/future.h"
#include "worker/worker.h"

/* A range that the caller and its helpers take chunks from. It outlives a caller that is killed. */
struct ktpool_range {
	unsigned long next;		/* advanced by cmpxchg */
	long error;			/* set once, by cmpxchg */
	bool failed;			/* follows @error */
	unsigned long end, grain;
	long (*fn)(unsigned long from, unsigned long to, void *arg);
	void *arg;
	struct ktpool_future *helpers[];
};

static void ktpool_range_fail(struct ktpool_range *range, long result)
{
	if (IS_ERR_VALUE(result) && !cmpxchg(&range->error, 0, result))
		WRITE_ONCE(range->failed, true);
}

/* Take one chunk. Returns whether there may be more. */
static bool ktpool_range_step(struct ktpool_range *range)
{
	unsigned long from = READ_ONCE(range->next), to;

	if (READ_ONCE(range->error) || from == range->end)
		return false;
	to = from + min(range->grain, range->end - from);
	if (cmpxchg(&range->next, from, to) == from)
		ktpool_range_fail(range, range->fn(from, to, range->arg));
	cond_resched();
	return true;
}

static long ktpool_range_help(void *range)
{
	while (ktpool_range_step(range))
		;
	return 0;
}

static void ktpool_range_take_part(struct ktpool *pool, struct ktpool_range *range)
{
	struct ktpool_frame spare, *frame = ktpool_frame_enter(pool, KTPOOL_BATCH_CALL, &spare);

	frame->over = &range->failed;
	frame->deadline = KTIME_MAX;
	do {
		if (ktpool_should_stop())
			ktpool_range_fail(range, -EINTR);
	} while (ktpool_range_step(range));
	ktpool_frame_leave(frame);
}

/* Wait for the @n helpers, or stop them once the range has failed or the caller is to stop. */
static void ktpool_range_collect(struct ktpool_range *range, unsigned int n)
{
	bool stopped = false;

	for (unsigned int i = n; i--;)
		ktpool_future_cancel(range->helpers[i], false);
	for (unsigned int i = 0; i < n; i++) {
		if (!READ_ONCE(range->error) &&
		    ktpool_await_member(range->helpers + i, 1, KTIME_MAX) && ktpool_should_stop())
			ktpool_range_fail(range, -EINTR);
		for (unsigned int j = i; j < n && !stopped && READ_ONCE(range->error); j++) {
			ktpool_future_cancel(range->helpers[j], true);
			stopped = j == n - 1;
		}
		/* A helper that never ran took no chunk. One that died lost its own. */
		if (ktpool_future_join(range->helpers[i]) == -EOWNERDEAD)
			ktpool_range_fail(range, -EOWNERDEAD);
		ktpool_future_put(range->helpers[i]);
	}
}

static long ktpool_range_share(struct ktpool *pool, const struct ktpool_range *wanted)
{
	/* Enough to occupy the CPUs or the core workers, and none that could get no chunk. */
	unsigned int i, n = min_t(unsigned long, ktpool_parallelism(pool),
				  (wanted->end - wanted->next - 1) / wanted->grain);
	struct ktpool_range *range;
	long error;

	range = kmalloc(struct_size(range, helpers, n), GFP_KERNEL | __GFP_NOWARN);
	if (!range)
		return -ENOMEM;
	*range = *wanted;
	for (i = 0; i < n; i++) {
		range->helpers[i] = ktpool_try_submit(pool, ktpool_range_help, range, range->fn,
						      false);
		if (IS_ERR(range->helpers[i])) {
			if (range->helpers[i] == ERR_PTR(-ENOMEM))
				ktpool_range_fail(range, -ENOMEM);
			break;
		}
	}
	if (i)
		ktpool_call_for_all(ktpool_local_lane(pool));
	ktpool_range_take_part(pool, range);
	ktpool_range_collect(range, i);
	error = range->error;
	kfree(range);
	return error;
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
