// SPDX-License-Identifier: GPL-2.0
/* Log-linear histograms: a bucket is a floating-point number with two bits of mantissa. */

#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/moduleparam.h>

#include "observe/latency.h"

#define KTPOOL_UNIT_SHIFT	4	/* the narrowest bucket is 16 ns */
#define KTPOOL_STEPS		4	/* buckets to a power of two */

bool ktpool_sampling __read_mostly = true;
module_param_named(sampling, ktpool_sampling, bool, 0644);
MODULE_PARM_DESC(sampling, "Time a sample of tasks for debugfs (default: Y)");

static unsigned int ktpool_bucket_of(u64 ns)
{
	u64 units = ns >> KTPOOL_UNIT_SHIFT;
	unsigned int exponent = fls64(units / (2 * KTPOOL_STEPS));

	return min_t(unsigned int, exponent * KTPOOL_STEPS + (units >> exponent),
		     KTPOOL_BUCKETS - 1);
}

u64 ktpool_bucket_low(unsigned int bucket)
{
	unsigned int exponent = bucket < KTPOOL_STEPS ? 0 : bucket / KTPOOL_STEPS - 1;

	return (u64)(bucket - exponent * KTPOOL_STEPS) << (exponent + KTPOOL_UNIT_SHIFT);
}

/* The last bucket also takes whatever is too long for it. */
u64 ktpool_bucket_high(const struct ktpool_histogram *histogram, unsigned int bucket)
{
	u64 high = ktpool_bucket_low(bucket + 1) - 1;

	return bucket == KTPOOL_BUCKETS - 1 ? max(high, histogram->max) : high;
}

void ktpool_histogram_add(struct ktpool_histogram *histogram, u64 ns, enum ktpool_timing timing)
{
	unsigned int weight = timing == KTPOOL_SAMPLED ? KTPOOL_TIMING_ONE_IN : 1;

	histogram->buckets[ktpool_bucket_of(ns)] += weight;
	histogram->sum += ns * weight;
	histogram->max = max(histogram->max, ns);
}

void ktpool_histogram_merge(struct ktpool_histogram *into, const struct ktpool_histogram *from)
{
	unsigned int i;

	for (i = 0; i < KTPOOL_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	into->sum += from->sum;
	into->max = max(into->max, from->max);
}

u64 ktpool_histogram_count(const struct ktpool_histogram *histogram)
{
	unsigned int i;
	u64 count = 0;

	for (i = 0; i < KTPOOL_BUCKETS; i++)
		count += histogram->buckets[i];
	return count;
}

u64 ktpool_histogram_percentile(const struct ktpool_histogram *histogram, unsigned int percent)
{
	u64 rank = div_u64(ktpool_histogram_count(histogram) * percent + 99, 100);
	unsigned int i;

	for (i = 0; rank > histogram->buckets[i]; i++)
		rank -= histogram->buckets[i];
	return min(ktpool_bucket_high(histogram, i), histogram->max);
}
