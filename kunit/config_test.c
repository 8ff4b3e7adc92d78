// SPDX-License-Identifier: GPL-2.0
/* Creating a pool: configurations, presets, names and devm. */
#include <kunit/device.h>
#include <linux/device.h>

#include "fixture.h"

#define VALID .max_size = 1, .queue_capacity = 1

static const struct cpumask no_cpus;

static const struct bad_config {
	const char *name;
	const char *cause;
	struct ktpool_config config;
} bad_configs[] = {
	{ "zeroed", "(max_size|queue_capacity)", {} },
	{ "no max_size", "max_size", { .queue_capacity = 1 } },
	{ "too many workers", "max_size",
	  { .max_size = KTPOOL_MAX_WORKERS + 1, .queue_capacity = 1 } },
	{ "core above max", "core_size", { VALID, .core_size = 2 } },
	{ "no capacity", "queue_capacity", { .max_size = 1 } },
	{ "too much capacity", "queue_capacity",
	  { .max_size = 1, .queue_capacity = KTPOOL_MAX_CAPACITY + 1 } },
	{ "unknown order", "order", { VALID, .order = KTPOOL_LOCAL + 1 } },
	{ "unknown policy", "policy", { VALID, .policy = KTPOOL_CUSTOM + 1 } },
	{ "huge policy", "policy", { VALID, .policy = INT_MAX } },
	{ "unknown allowed policy", "polic",
	  { VALID, .allowed_policies = BIT(KTPOOL_CUSTOM + 1) } },
	{ "custom without a hook", "rejected", { VALID, .policy = KTPOOL_CUSTOM } },
	{ "custom allowed without a hook", "rejected",
	  { VALID, .allowed_policies = BIT(KTPOOL_CUSTOM), .ops = &birth_ops } },
	{ "unknown flag", "flags", { VALID, .flags = KTPOOL_NO_TUNE << 1 } },
	{ "nice too low", "nice", { VALID, .nice = -21 } },
	{ "nice too high", "nice", { VALID, .nice = 20 } },
	{ "no CPUs", "(cpu|CPU)", { VALID, .cpumask = &no_cpus } },
	{ "ordered with two workers", "max_size",
	  { .max_size = 2, .queue_capacity = 1, .flags = KTPOOL_ORDERED } },
	{ "ordered LIFO", "order", { VALID, .flags = KTPOOL_ORDERED, .order = KTPOOL_LIFO } },
	{ "ordered priority", "order",
	  { VALID, .flags = KTPOOL_ORDERED, .order = KTPOOL_PRIORITY } },
	{ "ordered local", "order", { VALID, .flags = KTPOOL_ORDERED, .order = KTPOOL_LOCAL } },
	{ "ordered caller-runs", "(polic|caller_runs|CALLER_RUNS)",
	  { VALID, .flags = KTPOOL_ORDERED, .policy = KTPOOL_CALLER_RUNS } },
	{ "ordered with caller-runs allowed", "(polic|caller_runs|CALLER_RUNS)",
	  { VALID, .flags = KTPOOL_ORDERED, .allowed_policies = BIT(KTPOOL_CALLER_RUNS) } },
};

KUNIT_ARRAY_PARAM_DESC(bad_config, bad_configs, name);

static void expect_invalid(struct kunit *test, struct ktpool *pool)
{
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool), -EINVAL);
	ktpool_destroy(pool);
}

static void bad_config_is_refused(struct kunit *test)
{
	const struct bad_config *bad = test->param_value;

	expect_log("ktpool: kunit: .*%s", bad->cause);
	expect_invalid(test, ktpool_create(&bad->config, "kunit"));
}

static void missing_arguments_are_refused(struct kunit *test)
{
	struct ktpool_config config = ktpool_single();
	struct device *no_device = NULL;

	expect_log("ktpool: .*config");
	expect_invalid(test, ktpool_create(NULL, "kunit"));
	expect_log("ktpool: .*name");
	expect_invalid(test, ktpool_create(&config, "%s", ""));
	expect_log("ktpool: .*dev");
	expect_invalid(test, devm_ktpool_create(no_device, &config, "kunit"));
	ktpool_destroy(NULL);
}

static void extreme_values_are_accepted(struct kunit *test)
{
	struct ktpool_config config = sized(0, KTPOOL_MAX_WORKERS, KTPOOL_MAX_CAPACITY);

	config.keep_alive_ms = UINT_MAX;
	config.nice = 19;
	start(test, config);
	enqueue(test, 1, 1);
	finish();
	linger();
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_TRUE(test, is_at(1, 0));
}

static void new_pool_is_empty(struct kunit *test)
{
	struct ktpool_config config = sized(2, 4, 8);
	struct ktpool *pool;

	config.data = test;
	pool = start(test, config);
	KUNIT_EXPECT_EQ(test, ktpool_state(pool), KTPOOL_RUNNING);
	KUNIT_EXPECT_PTR_EQ(test, ktpool_data(pool), (void *)test);
	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), "kunit");
	KUNIT_EXPECT_TRUE(test, is_at(0, 0));
	KUNIT_EXPECT_EQ(test, stats()->accepted + stats()->largest_pool_size, 0);
}

static void ops_and_cpumask_are_copied(struct kunit *test)
{
	struct ktpool_ops *ops = kunit_kmalloc(test, sizeof(*ops), GFP_KERNEL);
	struct cpumask *cpus = kunit_kzalloc(test, cpumask_size(), GFP_KERNEL);
	struct ktpool_config config = sized(2, 2, 1);

	KUNIT_ASSERT_TRUE(test, ops && cpus);
	*ops = birth_ops;
	cpumask_set_cpu(far_cpu(), cpus);
	config.ops = ops;
	config.cpumask = cpus;
	start(test, config);
	memset(ops, 0, sizeof(*ops));
	cpumask_copy(cpus, cpumask_of(near_cpu()));

	occupy(test, 1, 2);
	KUNIT_ASSERT_EQ(test, atomic_read(&fx->births), 2);
	for (int i = 0; i < 2; i++)
		KUNIT_EXPECT_TRUE(test,
				  cpumask_equal(fx->workers[i]->cpus_ptr, cpumask_of(far_cpu())));
}

static void expect_preset(struct kunit *test, struct ktpool_config config, unsigned int core,
			  unsigned int max, unsigned int flags)
{
	KUNIT_EXPECT_EQ(test, config.core_size, core);
	KUNIT_EXPECT_EQ(test, config.max_size, max);
	KUNIT_EXPECT_EQ(test, config.flags, flags);
	KUNIT_EXPECT_EQ(test, config.queue_capacity, KTPOOL_UNBOUNDED);
	start(test, config);
	KUNIT_EXPECT_TRUE(test, is_at(flags & KTPOOL_PRESTART ? core : 0, 0));
}

static void presets(struct kunit *test)
{
	expect_preset(test, ktpool_fixed(3), 3, 3, 0);
	expect_preset(test, ktpool_single(), 1, 1, KTPOOL_ORDERED);
	expect_preset(test, ktpool_cached(), 0, 512, KTPOOL_EAGER);
	expect_preset(test, ktpool_scheduled(2), 2, 2, KTPOOL_PRESTART);
	expect_preset(test, ktpool_single_scheduled(), 1, 1, KTPOOL_ORDERED | KTPOOL_PRESTART);
	KUNIT_EXPECT_EQ(test, ktpool_cached().keep_alive_ms, 60000);
}

static void durations_convert_and_saturate(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, ktpool_ns(7).ns, 7);
	KUNIT_EXPECT_EQ(test, ktpool_us(7).ns, 7000);
	KUNIT_EXPECT_EQ(test, ktpool_ms(-7).ns, -7000000);
	KUNIT_EXPECT_EQ(test, ktpool_secs(7).ns, 7000000000LL);
	KUNIT_EXPECT_EQ(test, ktpool_jiffies(7).ns, 7LL * TICK_NSEC);
	KUNIT_EXPECT_EQ(test, ktpool_us(S64_MAX / 999).ns, KTPOOL_FOREVER.ns);
	KUNIT_EXPECT_EQ(test, ktpool_secs(S64_MIN).ns, S64_MIN);
}

KUNIT_DEFINE_ACTION_WRAPPER(destroy_pool, ktpool_destroy, struct ktpool *);

static struct ktpool *expect_name(struct kunit *test, const char *given, const char *name)
{
	struct ktpool_config config = ktpool_single();
	struct ktpool *pool = ktpool_create(&config, "%s", given);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_pool, pool), 0);
	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), name);
	return pool;
}

static void names_are_made_safe(struct kunit *test)
{
	expect_name(test, "Az09_.:-", "Az09_.:-");
	expect_name(test, "a/b c\r\n", "a_b_c__");
	expect_name(test, "..", "_.");
	expect_name(test, "100%s", "100_s");
	expect_name(test, "caf\xc3\xa9", "caf__");
	expect_name(test, "0123456789012345678901234567890123", "0123456789012345678901234567890");
	expect_name(test, "0123456789012345678901234567890x", "0123456789012345678901234567890.1");
}

static void duplicates_get_the_lowest_free_suffix(struct kunit *test)
{
	struct ktpool *second;

	expect_name(test, "twin", "twin");
	second = expect_name(test, "twin", "twin.1");
	expect_name(test, "twin.2", "twin.2");
	expect_name(test, "twin", "twin.3");
	kunit_release_action(test, destroy_pool, second);
	expect_name(test, "twin", "twin.1");
	expect_name(test, "twin.1", "twin.1.1");
	expect_name(test, "system", "system.1");
}

static void devm_pool_ends_with_its_device(struct kunit *test)
{
	struct device *dev = kunit_device_register(test, "ktpool_kunit");
	struct ktpool_config config = ktpool_single();
	struct ktpool *pool;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	config.ops = &birth_ops;
	pool = devm_ktpool_create(dev, &config, "devm%d", 7);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_EXPECT_STREQ(test, ktpool_name(pool), "devm7");
	KUNIT_EXPECT_EQ(test, ktpool_execute(pool, task(1), GFP_KERNEL), 0);

	kunit_device_unregister(test, dev);
	KUNIT_EXPECT_EQ(test, runs(1), 1);
	KUNIT_EXPECT_TRUE(test, workers_gone());
	expect_name(test, "devm7", "devm7");
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(bad_config_is_refused, bad_config_gen_params),
	KUNIT_CASE(missing_arguments_are_refused),
	KUNIT_CASE(extreme_values_are_accepted),
	KUNIT_CASE(new_pool_is_empty),
	EACH_LAYOUT(ops_and_cpumask_are_copied),
	KUNIT_CASE(presets),
	KUNIT_CASE(durations_convert_and_saturate),
	KUNIT_CASE(names_are_made_safe),
	KUNIT_CASE(duplicates_get_the_lowest_free_suffix),
	KUNIT_CASE(devm_pool_ends_with_its_device),
	{}
};

KTPOOL_SUITE(config, cases);
