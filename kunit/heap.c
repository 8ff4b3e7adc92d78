// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "heap.h"

#define MAX_LIVE 512

static DEFINE_RAW_SPINLOCK(lock);
static struct task_struct *watched;
static struct heap_use use;
static struct {
	const void *ptr;
	size_t size;
} live[MAX_LIVE];

static void note_alloc(const void *ptr, size_t size)
{
	unsigned long flags;

	if (current != READ_ONCE(watched) || !in_task() || ZERO_OR_NULL_PTR(ptr))
		return;

	raw_spin_lock_irqsave(&lock, flags);
	use.allocations++;
	use.live_bytes += size;
	if (use.live < MAX_LIVE) {
		live[use.live].ptr = ptr;
		live[use.live++].size = size;
	}
	raw_spin_unlock_irqrestore(&lock, flags);
}

static void on_kfree(void *data, unsigned long site, const void *ptr)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	for (int i = 0; i < use.live; i++) {
		if (live[i].ptr == ptr) {
			use.live_bytes -= live[i].size;
			live[i] = live[--use.live];
			break;
		}
	}
	raw_spin_unlock_irqrestore(&lock, flags);
}

static void on_cache_free(void *data, unsigned long site, const void *ptr,
			  const struct kmem_cache *cache)
{
	on_kfree(data, site, ptr);
}

static void on_kmalloc(void *data, unsigned long site, const void *ptr, size_t asked, size_t size,
		       gfp_t gfp, int node)
{
	note_alloc(ptr, size);
}

/* kmemleak and debugobjects keep their records in caches, and allocate them quietly. */
static void on_cache_alloc(void *data, unsigned long site, const void *ptr,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	if (!(gfp & __GFP_NOWARN))
		note_alloc(ptr, kmem_cache_size(cache));
}

static void heap_exit(void *unused)
{
	heap_pause();
	unregister_trace_kmalloc(on_kmalloc, NULL);
	unregister_trace_kmem_cache_alloc(on_cache_alloc, NULL);
	unregister_trace_kfree(on_kfree, NULL);
	unregister_trace_kmem_cache_free(on_cache_free, NULL);
	tracepoint_synchronize_unregister();
}

void heap_init(struct kunit *test)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		kunit_skip(test, "needs CONFIG_TRACEPOINTS");

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, heap_exit, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kmalloc(on_kmalloc, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kmem_cache_alloc(on_cache_alloc, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kfree(on_kfree, NULL), 0);
	KUNIT_ASSERT_EQ(test, register_trace_kmem_cache_free(on_cache_free, NULL), 0);
}

void heap_watch(void)
{
	raw_spin_lock_irq(&lock);
	use = (struct heap_use){};
	WRITE_ONCE(watched, current);
	raw_spin_unlock_irq(&lock);
}

void heap_pause(void)
{
	WRITE_ONCE(watched, NULL);
}

struct heap_use heap_use(void)
{
	struct heap_use now;

	raw_spin_lock_irq(&lock);
	now = use;
	raw_spin_unlock_irq(&lock);
	return now;
}
