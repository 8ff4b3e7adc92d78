/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watches the slab allocations of the case's thread, and whoever frees them.
 * Bulk frees have no tracepoint, so what goes by kvfree_rcu() stays live here.
 */
#ifndef KTPOOL_KUNIT_HEAP_H
#define KTPOOL_KUNIT_HEAP_H

#include <kunit/test.h>

struct heap_use {
	unsigned int allocations;	/* all that were made */
	unsigned int live;		/* those not yet freed */
	size_t live_bytes;
};

/* Skips the case on a kernel without tracepoints. */
void heap_init(struct kunit *test);

/* Counts from zero, the allocations that are made until heap_pause(). */
void heap_watch(void);
void heap_pause(void);
struct heap_use heap_use(void);

#endif /* KTPOOL_KUNIT_HEAP_H */
