// SPDX-License-Identifier: GPL-2.0
/*
 * The module's one parameter. Writing "PEER LOAD key=value..." takes a sample,
 * and fails if a task was lost. Reading gives the latest struct bench_result.
 */
#include "bench.h"

#include <linux/ktpool.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#define MAX_ITEMS	10000000
#define MAX_THREADS	1024
#define MAX_US		(30 * 60 * USEC_PER_SEC)

struct bench bench ____cacheline_aligned;

static const struct bench_peer *const peers[] = {
	&bench_ktpool, &bench_percpu, &bench_unbound, &bench_kthread,
#ifdef BENCH_TASKQ
	&bench_taskq,
#endif
};

static const char *const kind_words[] = { "task", "future", "timer", "bound" };
static const char *const work_words[] = { "spin", "sleep", "mixed" };
static const char *const preset_words[] = { "custom", "system", "elastic", "cached", "fixed" };
static const char *const order_words[] = { "fifo", "lifo", "priority", "local" };
static const char *const policy_words[] = {
	"abort", "caller_runs", "block", "discard", "discard_oldest", "custom",
};

struct spec_key {
	const char *name;
	unsigned int *value;
	unsigned int preset, min, max;
	const char *const *words;
};

#define NUMBER(key, preset, min, max)	{ #key, &bench.spec.key, preset, min, max }
#define WORD(key) \
	{ #key, &bench.spec.key, 0, 0, ARRAY_SIZE(key##_words) - 1, key##_words }

static const struct spec_key keys[] = {
	WORD(kind),
	WORD(work),
	NUMBER(us, 0, 0, MAX_US),
	NUMBER(count, 1, 1, INT_MAX),
	NUMBER(ms, 0, 0, 60 * MSEC_PER_SEC),
	NUMBER(depth, 1, 1, MAX_ITEMS),
	NUMBER(batch, 1, 1, BENCH_MAX_BATCH),
	NUMBER(period_us, 1000, 1, USEC_PER_SEC),
	NUMBER(beside_us, 0, 0, USEC_PER_SEC),
	NUMBER(between_us, 0, 0, USEC_PER_SEC),
	NUMBER(long_us, 0, 0, USEC_PER_SEC),
	NUMBER(cpu, 0, 0, MAX_THREADS),
	NUMBER(slack_us, 0, 0, MAX_US),
	NUMBER(deferrable, 0, 0, 1),
	NUMBER(percentile, 50, 1, 100),
	NUMBER(submitters, 1, 1, MAX_THREADS),
	NUMBER(hogs, 0, 0, MAX_THREADS),
	NUMBER(seed, 1, 0, UINT_MAX),
	NUMBER(marks, 0, 0, 1),
	WORD(preset),
	NUMBER(workers, 1, 0, KTPOOL_MAX_WORKERS),
	NUMBER(lazy, 0, 0, 1),
	NUMBER(spread, 0, 0, 1),
	NUMBER(bind, 0, 0, 1),
	NUMBER(capacity, 0, 0, KTPOOL_MAX_CAPACITY),
	NUMBER(handoff, 0, 0, 1),
	WORD(order),
	WORD(policy),
	NUMBER(poll, 1, 0, 1),
	NUMBER(alarms, 1, 0, 1),
};

static bool parse_value(const struct spec_key *key, const char *text)
{
	if (key->words)
		*key->value = match_string(key->words, key->max + 1, text);
	else if (kstrtouint(text, 10, key->value))
		return false;
	return *key->value >= key->min && *key->value <= key->max;
}

static int parse_setting(char *value)
{
	const char *name = strsep(&value, "=");

	for (int i = 0; value && i < ARRAY_SIZE(keys); i++)
		if (!strcmp(name, keys[i].name) && parse_value(&keys[i], value))
			return 0;
	pr_err("bad setting '%s=%s'\n", name, value ?: "");
	return -EINVAL;
}

static const struct bench_peer *find_peer(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(peers); i++)
		if (!strcmp(name, peers[i]->name))
			return peers[i];
	return NULL;
}

static const struct bench_load *find_load(const struct bench_load *load, const char *name)
{
	for (; load->name; load++)
		if (!strcmp(name, load->name))
			return load;
	return NULL;
}

static int parse_request(int argc, char **argv)
{
	int err = 0;

	if (argc < 2) {
		pr_err("a request is: PEER LOAD key=value...\n");
		return -EINVAL;
	}
	bench.peer = find_peer(argv[0]);
	bench.load = find_load(bench_loads, argv[1]) ?: find_load(bench_client_loads, argv[1]) ?:
		     find_load(bench_poller_loads, argv[1]);
	if (!bench.load && bench.peer == &bench_ktpool)
		bench.load = find_load(bench_ktpool_loads, argv[1]);
	if (!bench.peer || !bench.load) {
		pr_err("no peer '%s' with a load '%s'\n", argv[0], argv[1]);
		return -EINVAL;
	}

	for (int i = 0; i < ARRAY_SIZE(keys); i++)
		*keys[i].value = keys[i].preset;
	for (int i = 2; i < argc && !err; i++)
		err = parse_setting(argv[i]);
	if (err)
		return err;

	bench.calls = bench.peer->calls[bench.spec.kind];
	if (!bench.calls || !(BIT(bench.spec.kind) & (BIT(BENCH_TASK) | bench.load->kinds))) {
		pr_err("%s %s does not take kind=%s\n", argv[0], argv[1],
		       kind_words[bench.spec.kind]);
		return -EINVAL;
	}
	return 0;
}

/* The module's parameter lock keeps samples apart. */
static int sample_set(const char *request, const struct kernel_param *kp)
{
	char **argv;
	int argc, err;

	argv = argv_split(GFP_KERNEL, request, &argc);
	if (!argv)
		return -ENOMEM;
	err = parse_request(argc, argv) ?: bench_measure();
	argv_free(argv);
	return err;
}

static int sample_get(char *buffer, const struct kernel_param *kp)
{
	const struct bench_result *result = &bench.result;

	return sysfs_emit(buffer, "%llu %llu %llu %llu %llu %llu\n", result->ops, result->wall_ns,
			  result->cpu_ns, result->own, result->hog_wall_ns,
			  result->hog_cpu_ns);
}

static const struct kernel_param_ops sample_ops = { .set = sample_set, .get = sample_get };
module_param_cb(sample, &sample_ops, NULL, 0600);
MODULE_PARM_DESC(sample, "Write \"PEER LOAD key=value...\" to take a sample, and read its result");

static int __init bench_init(void)
{
	bench_calibrate();
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	bench_items_free();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmark of ktpool and the kernel's other executors");
MODULE_LICENSE("GPL");
