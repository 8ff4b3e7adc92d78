// SPDX-License-Identifier: GPL-2.0
/* The loads for calls that only ktpool has. */
#include "bench.h"

#include <linux/ktpool.h>
#include <linux/mm.h>
#include <linux/slab.h>

static const struct bench_spec *const spec = &bench.spec;

static int expect(const char *what, long got, long want)
{
	if (got == want)
		return 0;
	pr_err("%s: %s is %ld, not %ld\n", bench.load->name, what, got, want);
	return -EIO;
}

static u64 rejections(void)
{
	struct ktpool_stats stats;

	ktpool_get_stats(bench_pool, &stats);
	return stats.rejected;
}

/* Submit to a pool that stays full, under a policy that sheds tasks. Drops are timed too. */
static int reject(void)
{
	unsigned int room = min(spec->capacity, spec->depth);
	u64 before = rejections();
	int err = bench_hold();

	if (err)
		return err;
	bench_submit_range(0, room);
	bench_clock_start();
	for (unsigned int i = room; i < spec->depth; i++)
		if (bench_submit(bench_item(i)) == -EAGAIN)
			bench_item(i)->due--;
	bench_release();
	bench_clock_stop(spec->depth - room);
	return expect("the count of rejections", rejections() - before, spec->depth - room);
}

static long add_one(long value, void *arg)
{
	return value + 1;
}

static long run_stages(void)
{
	struct ktpool_future *first = ktpool_promise(GFP_KERNEL);
	struct ktpool_future *last = ktpool_future_get(first);
	long result;

	for (unsigned int i = 0; i < spec->depth; i++) {
		struct ktpool_future *input = last;

		last = ktpool_future_then(input, bench_pool, add_one, NULL, GFP_KERNEL);
		ktpool_future_put(input);
	}
	ktpool_future_complete(first, 0);
	result = ktpool_future_join(last);
	ktpool_future_put(first);
	ktpool_future_put(last);
	return result;
}

/* Build a chain of depth stages on a promise, complete it and join the last. */
static int stages(void)
{
	unsigned int done;
	int err = 0;

	bench_clock_start();
	for (done = 0; done < spec->count && !err; done += spec->depth)
		err = expect("the last stage's value", run_stages(), spec->depth);
	bench_clock_stop(done);
	return err;
}

static long run_items(unsigned long from, unsigned long to, void *arg)
{
	while (from < to)
		bench_run(bench_item(from++));
	return 0;
}

static void start_direct_run(void)
{
	for (unsigned int i = 0; i < spec->depth; i++)
		bench_item(i)->due++;
	bench_clock_start();
}

/* The work of depth tasks, a batch to a call. */
static int parallel_for(void)
{
	long result;

	start_direct_run();
	result = ktpool_parallel_for(bench_pool, 0, spec->depth, spec->batch, run_items, NULL);
	bench_clock_stop(spec->depth);
	return expect("the result", result, 0);
}

/* The same work with no pool. */
static int plain_loop(void)
{
	start_direct_run();
	run_items(0, spec->depth, NULL);
	bench_clock_stop(spec->depth);
	return 0;
}

static long call_item(void *item)
{
	bench_run(item);
	return 0;
}

/* One batch of depth calls. */
static int invoke_all(void)
{
	struct ktpool_call *calls = kvmalloc_array(spec->depth, sizeof(*calls), GFP_KERNEL);
	int err;

	if (!calls)
		return -ENOMEM;
	for (unsigned int i = 0; i < spec->depth; i++)
		calls[i] = (struct ktpool_call){ .fn = call_item, .arg = bench_item(i) };
	start_direct_run();
	err = ktpool_invoke_all(bench_pool, calls, spec->depth, KTPOOL_FOREVER);
	bench_clock_stop(spec->depth);
	kvfree(calls);
	return expect("the result", err, 0);
}

/* Objects that wait for a grace period would be freed in the middle of a measurement. */
static s64 slab_bytes(void)
{
	rcu_barrier();
	return (s64)(global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
		     global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B)) * PAGE_SIZE;
}

static void record_size(size_t own, s64 growth)
{
	bench.result.ops = spec->depth;
	bench.result.own = own + div_u64(max_t(s64, growth, 0), spec->depth);
}

/* The bytes of a queued task or future: the caller's part, and what the pool allocates. */
static int task_size(void)
{
	bool futures = spec->kind == BENCH_FUTURE;
	int err = bench_hold();
	s64 before;

	if (err)
		return err;
	before = slab_bytes();
	bench_submit_range(0, spec->depth);
	record_size(futures ? 0 : bench.calls->size, slab_bytes() - before);
	bench_release();
	for (unsigned int i = 0; futures && i <= spec->depth; i++)
		bench.calls->wait(bench_item(i));
	return 0;
}

/* The bytes of a pool that has no thread yet, with its sysfs and debugfs files. */
static int pool_size(void)
{
	struct ktpool **pools = kvcalloc(spec->depth, sizeof(*pools), GFP_KERNEL);
	struct ktpool_config config = ktpool_fixed(spec->workers);
	s64 before = slab_bytes();
	int err = 0;

	if (!pools)
		return -ENOMEM;
	for (unsigned int i = 0; i < spec->depth && !err; i++) {
		pools[i] = ktpool_create(&config, "bench-%u", i);
		err = PTR_ERR_OR_ZERO(pools[i]);
	}
	record_size(0, slab_bytes() - before);
	for (unsigned int i = 0; i < spec->depth; i++)
		ktpool_destroy(pools[i]);
	kvfree(pools);
	return err;
}

const struct bench_load bench_ktpool_loads[] = {
	{ "reject", reject },
	{ "stages", stages, .flags = BENCH_NO_ITEMS },
	{ "parallel_for", parallel_for },
	{ "plain_loop", plain_loop, .flags = BENCH_NO_POOL },
	{ "invoke_all", invoke_all },
	{ "task_size", task_size, .kinds = BIT(BENCH_FUTURE), .flags = BENCH_COLD },
	{ "pool_size", pool_size, .flags = BENCH_NO_POOL | BENCH_NO_ITEMS | BENCH_COLD },
	{}
};
