// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's services: work items that do what must not happen in a submitter's context.
 *
 * Nobody ever flushes one. Each holds its pool, and finds nothing to do in one that
 * has ended. So destroying a pool depends on no workqueue, and is safe in reclaim.
 */

#include "pool/pool.h"

/* A dead worker must be noticed within 5 s, and an alarm soon after stall_ms. */
#define KTPOOL_WATCH_MIN_MS	10
#define KTPOOL_WATCH_MAX_MS	1000

/* Making threads and sending uevents allocate, so those must not tie up the rescuer. */
static struct workqueue_struct *ktpool_wq, *ktpool_reclaim_wq;

static void ktpool_do_service(struct work_struct *work)
{
	struct ktpool_service *service = container_of(work, struct ktpool_service, work.work);
	struct ktpool *pool = service->pool;

	service->fn(pool);
	ktpool_put(pool);
}

void ktpool_service_init(struct ktpool_service *service, struct ktpool *pool,
			 void (*fn)(struct ktpool *pool), bool for_reclaim)
{
	INIT_DELAYED_WORK(&service->work, ktpool_do_service);
	service->wq = for_reclaim ? ktpool_reclaim_wq : ktpool_wq;
	service->pool = pool;
	service->fn = fn;
}

/* For a pool that has terminated. */
void ktpool_service_cancel(struct ktpool_service *service)
{
	if (cancel_delayed_work(&service->work))
		ktpool_put(service->pool);
}

void ktpool_defer_locked(struct ktpool_service *service, unsigned long delay)
{
	struct delayed_work *work = &service->work;
	bool was_pending;

	lockdep_assert_held(&service->pool->lock);

	if (ktpool_run_state(service->pool) == KTPOOL_TERMINATED)
		return;
	ktpool_get(service->pool);
	was_pending = !queue_delayed_work(service->wq, work, delay);
	if (was_pending && timer_pending(&work->timer) &&
	    time_after(READ_ONCE(work->timer.expires), jiffies + delay))
		was_pending = mod_delayed_work(service->wq, work, delay);
	if (was_pending)
		ktpool_put(service->pool);
}

/* Have a service done, at the latest after @delay, unless the pool has terminated. */
void ktpool_defer(struct ktpool_service *service, unsigned long delay)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&service->pool->lock, flags);
	ktpool_defer_locked(service, delay);
	raw_spin_unlock_irqrestore(&service->pool->lock, flags);
}

/* Client code may be taking long: have the watch run a little later, unless it will already. */
void ktpool_keep_watch(struct ktpool *pool)
{
	unsigned int ms = READ_ONCE(pool->tuning.stall_ms) ?: UINT_MAX;

	if (test_bit(KTPOOL_WATCHING, &pool->notices) ||
	    test_and_set_bit(KTPOOL_WATCHING, &pool->notices))
		return;
	ms = clamp_t(unsigned int, ms / 4, KTPOOL_WATCH_MIN_MS, KTPOOL_WATCH_MAX_MS);
	ktpool_defer(&pool->watch, msecs_to_jiffies(ms));
}

int ktpool_services_init(void)
{
	ktpool_wq = alloc_workqueue("ktpool", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!ktpool_wq)
		return -ENOMEM;
	ktpool_reclaim_wq = alloc_workqueue("ktpool_reclaim", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (ktpool_reclaim_wq)
		return 0;
	destroy_workqueue(ktpool_wq);
	return -ENOMEM;
}

/* The last services put the last pools, which are freed by callbacks in this module. */
void ktpool_services_exit(void)
{
	destroy_workqueue(ktpool_reclaim_wq);
	destroy_workqueue(ktpool_wq);
	rcu_barrier();
}
