// SPDX-License-Identifier: GPL-2.0
/*
 * Futures: fan a count out over a pool, combine the parts, and give up in time.
 *
 *	insmod count_primes.ko below=100000 timeout_ms=1000
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ktpool.h>
#include <linux/module.h>
#include <linux/sched.h>

#define PARTS 8

static unsigned int below = 100000;
module_param(below, uint, 0444);
MODULE_PARM_DESC(below, "count the primes below this number");

static unsigned int timeout_ms = 10000;
module_param(timeout_ms, uint, 0444);
MODULE_PARM_DESC(timeout_ms, "when to give up");

static bool is_prime(unsigned int n)
{
	unsigned int divisor;

	for (divisor = 2; divisor <= n / divisor; divisor++)
		if (n % divisor == 0)
			return false;
	return n >= 2;
}

static long count_part(void *arg)
{
	unsigned int n = (u64)below * (uintptr_t)arg / PARTS;
	unsigned int end = (u64)below * ((uintptr_t)arg + 1) / PARTS;
	long count = 0;

	for (; n < end; n++) {
		if (ktpool_should_stop())
			return -EINTR;
		count += is_prime(n);
		cond_resched();
	}
	return count;
}

/* This stage runs only once every part has succeeded, so no join waits. */
static long add_parts(long unused, void *arg)
{
	struct ktpool_future **parts = arg;
	long sum = 0;
	int i;

	for (i = 0; i < PARTS; i++)
		sum += ktpool_future_join(parts[i]);
	return sum;
}

/* Each call passes on the error of the one before, so one check is enough. */
static long count_primes(struct ktpool *pool)
{
	struct ktpool_future *parts[PARTS], *all, *sum;
	uintptr_t i;
	long result;
	int err;

	for (i = 0; i < PARTS; i++)
		parts[i] = ktpool_submit(pool, count_part, (void *)i, GFP_KERNEL);
	all = ktpool_future_all(parts, PARTS, GFP_KERNEL);
	sum = ktpool_future_then(all, pool, add_parts, parts, GFP_KERNEL);

	err = ktpool_future_wait(sum, ktpool_ms(timeout_ms));
	for (i = 0; err && i < PARTS; i++)
		ktpool_future_cancel(parts[i], true);
	/* Even after a time-out: add_parts() must be done with this stack. */
	result = ktpool_future_join(sum);

	for (i = 0; i < PARTS; i++)
		ktpool_future_put(parts[i]);
	ktpool_future_put(all);
	ktpool_future_put(sum);
	return err ?: result;
}

static int __init count_primes_init(void)
{
	struct ktpool_config config = ktpool_fixed(num_online_cpus());
	struct ktpool *pool = ktpool_create(&config, "primes");
	long count;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	count = count_primes(pool);
	ktpool_destroy(pool);

	if (count < 0) {
		pr_err("gave up with error %ld\n", count);
		return count;
	}
	pr_info("%ld primes below %u\n", count, below);
	return 0;
}

static void __exit count_primes_exit(void)
{
}

module_init(count_primes_init);
module_exit(count_primes_exit);
MODULE_DESCRIPTION("ktpool sample: fan out, combine and time out with futures");
MODULE_LICENSE("GPL");
