// SPDX-License-Identifier: GPL-2.0
/*
 * The watch: it looks at a pool about once a second while that is busy, and at
 * once when it changes state or starts to reject. It stops when the pool is idle.
 */

#include <linux/kobject.h>

#include "alarm.h"
#include "settings.h"
#include "spawn.h"
#include "stats.h"
#include "sysfs.h"

#define KTPOOL_ALARM_INTERVAL	(10 * HZ)
/* How often pollers of "rejected" hear of a flood. */
#define KTPOOL_NOTIFY_INTERVAL	(HZ / 10)

/* Returns false if this alarm was raised too recently. */
static __printf(3, 4) bool ktpool_raise(struct ktpool *pool, enum ktpool_alarm alarm,
					const char *fmt, ...)
{
	static const char *const names[KTPOOL_NR_ALARMS] = { "saturated", "stalled", "overdue" };
	u64 now = get_jiffies_64();
	va_list args;

	if (now < pool->alarms.quiet_until[alarm])
		return false;
	pool->alarms.quiet_until[alarm] = now + KTPOOL_ALARM_INTERVAL;

	va_start(args, fmt);
	pr_warn("ktpool: %s: %s: %pV\n", pool->name, names[alarm],
		&(struct va_format){ fmt, &args });
	va_end(args);
	ktpool_sysfs_alarm(pool, names[alarm]);
	return true;
}

/* The count of rejections, and the function of one of the latest. */
static u64 ktpool_rejections(struct ktpool *pool, const void **function)
{
	u64 rejected = 0, ticket = 0;
	struct ktpool_lane *lane;

	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		raw_spin_lock_irq(&lane->lock);
		rejected += lane->rejected;
		if (lane->rejected && lane->ticket >= ticket) {
			ticket = lane->ticket;
			*function = lane->last_rejected;
		}
		raw_spin_unlock_irq(&lane->lock);
	}
	return rejected;
}

static void ktpool_watch_rejections(struct ktpool *pool)
{
	struct ktpool_alarms *alarms = &pool->alarms;
	struct ktpool_tuning tuning;
	const void *function = NULL;
	char capacity[16];
	u64 rejected;

	/* Before the lanes' locks: a rejection is counted below, or calls us again. */
	clear_bit(KTPOOL_REJECTING, &pool->notices);
	rejected = ktpool_rejections(pool, &function);
	if (rejected == alarms->rejections_notified)
		return;
	set_bit(KTPOOL_REJECTING, &pool->notices);
	ktpool_defer_for(pool, &pool->watch, KTPOOL_NOTIFY_INTERVAL);

	alarms->rejections_notified = rejected;
	sysfs_notify(pool->sysfs, NULL, "rejected");

	ktpool_get_tuning(pool, &tuning, NULL);
	ktpool_format_setting(capacity, sizeof(capacity), ktpool_find_setting("queue_capacity"),
			      &tuning);
	if (ktpool_raise(pool, KTPOOL_SATURATED,
			 "%llu rejected at max_size %u and queue_capacity %s, the latest %ps",
			 rejected - alarms->rejections_logged, tuning.max_size, capacity, function))
		alarms->rejections_logged = rejected;
}

/* Ages are known to within a tick, and an alarm must not be early. */
static bool ktpool_exceeds(struct ktpool_sighting seen, unsigned int stall_ms)
{
	return seen.function && seen.ms >= (u64)stall_ms + jiffies_to_msecs(1);
}

static void ktpool_watch_ages(struct ktpool *pool, unsigned int stall_ms)
{
	struct ktpool_sighting longest = {}, seen;
	struct ktpool_worker *worker;
	pid_t pid = 0;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->workers, link) {
		seen = ktpool_sight_run(worker);
		if (seen.ms > longest.ms) {
			longest = seen;
			pid = worker->run.thread->pid;
		}
	}
	mutex_unlock(&pool->mutex);
	if (ktpool_exceeds(longest, stall_ms))
		ktpool_raise(pool, KTPOOL_STALLED,
			     "%ps has run for %llu ms on pid %d, over stall_ms %u",
			     longest.function, longest.ms, pid, stall_ms);

	seen = ktpool_sight_oldest(pool);
	if (ktpool_exceeds(seen, stall_ms))
		ktpool_raise(pool, KTPOOL_OVERDUE,
			     "%ps has waited for %llu ms, over stall_ms %u, limited by %s",
			     seen.function, seen.ms, stall_ms, ktpool_limited_by(pool));
}

/* Go on while a lane is busy. An idle one is set to call us with its next task. */
static void ktpool_renew_watch(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	unsigned long flags;

	clear_bit(KTPOOL_WATCHING, &pool->notices);
	for (lane = pool->lanes; lane; lane = ktpool_lane_after(lane)) {
		flags = ktpool_lane_lock(lane);
		if (lane->load || lane->lingering)
			ktpool_keep_watch(pool);
		else
			ktpool_lane_end_tick(lane);
		raw_spin_unlock_irqrestore(&lane->lock, flags);
	}
}

void ktpool_watch(struct work_struct *work)
{
	struct ktpool *pool = container_of(work, struct ktpool, watch.work);
	unsigned int stall_ms = READ_ONCE(pool->tuning.stall_ms);
	enum ktpool_state state;

	ktpool_bury_dead(pool);
	ktpool_watch_rejections(pool);
	if (stall_ms)
		ktpool_watch_ages(pool, stall_ms);
	ktpool_renew_watch(pool);

	/* The lock lets ktpool_advance(), which queues us first, finish. */
	raw_spin_lock_irq(&pool->lock);
	state = ktpool_run_state(pool);
	raw_spin_unlock_irq(&pool->lock);
	if (state != pool->alarms.state_notified) {
		pool->alarms.state_notified = state;
		sysfs_notify(pool->sysfs, NULL, "state");
	}
}
