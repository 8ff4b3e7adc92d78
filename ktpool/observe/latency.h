/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms of durations, and the rule for which tasks are timed. The caller locks. */
#ifndef KTPOOL_LATENCY_H
#define KTPOOL_LATENCY_H

#include <linux/ktime.h>
#include <linux/spinlock.h>
#include <linux/types.h>

/* This many tasks of each tick are all timed, so a quiet pool is measured exactly. */
#define KTPOOL_TIMING_BURST	16
/* Of the rest, one in this many. A prime, so as not to beat with a regular load. */
#define KTPOOL_TIMING_ONE_IN	127

/* Four to each power of two, from 16 ns to a minute. */
#define KTPOOL_BUCKETS		124

enum ktpool_timing {
	KTPOOL_UNTIMED,
	KTPOOL_TIMED,		/* it stands for itself */
	KTPOOL_SAMPLED,		/* it stands for KTPOOL_TIMING_ONE_IN tasks */
};

struct ktpool_histogram {
	u64 sum;
	u64 max;
	u64 buckets[KTPOOL_BUCKETS];
};

/* The latencies of a lane, and of the bound lane of the same CPU. */
struct ktpool_times {
	raw_spinlock_t lock;
	struct ktpool_histogram wait, run;	/* L */
};

extern bool ktpool_sampling;

/* Monotonic nanoseconds, readable even while timekeeping is suspended. */
static inline u64 ktpool_clock(void)
{
	return ktime_get_mono_fast_ns();
}

/* Readings from different CPUs can be a little out of order. */
static inline u64 ktpool_elapsed(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

void ktpool_histogram_add(struct ktpool_histogram *histogram, u64 ns, enum ktpool_timing timing);
void ktpool_histogram_merge(struct ktpool_histogram *into, const struct ktpool_histogram *from);
u64 ktpool_histogram_count(const struct ktpool_histogram *histogram);
u64 ktpool_histogram_percentile(const struct ktpool_histogram *histogram, unsigned int percent);
u64 ktpool_bucket_low(unsigned int bucket);
u64 ktpool_bucket_high(const struct ktpool_histogram *histogram, unsigned int bucket);

#endif /* KTPOOL_LATENCY_H */
