// SPDX-License-Identifier: GPL-2.0
/*
 * The watch: it looks at a pool about once a second while tasks keep that busy, and
 * at once when it changes state or starts to reject. It stops when the pool is idle.
 */

#include <linux/kobject.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "observe/observe.h"
#include "observe/settings.h"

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

	if (now < pool->view->quiet_until[alarm])
		return false;
	pool->view->quiet_until[alarm] = now + KTPOOL_ALARM_INTERVAL;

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

	ktpool_for_each_lane(lane, pool) {
		raw_spin_lock_irq(&lane->tail_lock);
		rejected += lane->rejected;
		if (lane->rejected && lane->ticket >= ticket) {
			ticket = lane->ticket;
			*function = lane->last_rejected;
		}
		raw_spin_unlock_irq(&lane->tail_lock);
	}
	return rejected;
}

static void ktpool_watch_rejections(struct ktpool *pool)
{
	struct ktpool_view *view = pool->view;
	struct ktpool_tuning tuning;
	const void *function = NULL;
	char capacity[16];
	u64 rejected;

	/* Before the lanes' locks: a rejection is counted below, or calls us again. */
	clear_bit(KTPOOL_REJECTING, &pool->notices);
	rejected = ktpool_rejections(pool, &function);
	if (rejected == view->rejections_notified)
		return;
	set_bit(KTPOOL_REJECTING, &pool->notices);
	ktpool_defer(&pool->watch, KTPOOL_NOTIFY_INTERVAL);

	view->rejections_notified = rejected;
	sysfs_notify(view->sysfs, NULL, "rejected");

	ktpool_get_tuning(pool, &tuning, NULL);
	ktpool_format_setting(capacity, sizeof(capacity), ktpool_find_setting("queue_capacity"),
			      &tuning);
	if (ktpool_raise(pool, KTPOOL_SATURATED,
			 "%llu rejected at max_size %u and queue_capacity %s, the latest %ps",
			 rejected - view->rejections_logged, tuning.max_size, capacity, function))
		view->rejections_logged = rejected;
}

/* Ages are known to within a tick, and an alarm must not be early. */
static bool ktpool_exceeds(struct ktpool_age age, unsigned int stall_ms)
{
	return age.function && age.ms >= (u64)stall_ms + jiffies_to_msecs(1);
}

static void ktpool_keep_longer(struct ktpool_age *longest, pid_t *pid, struct ktpool_run *run,
			       struct ktpool *pool)
{
	struct ktpool_age age = ktpool_age_of_run(run, pool);

	if (age.ms > longest->ms) {
		*longest = age;
		*pid = run->thread->pid;
	}
}

static void ktpool_watch_ages(struct ktpool *pool, unsigned int stall_ms)
{
	struct ktpool_worker *worker;
	struct ktpool_frame *frame;
	struct ktpool_age age = {};
	pid_t pid = 0;

	mutex_lock(&pool->mutex);
	list_for_each_entry(worker, &pool->crew->workers, link)
		ktpool_keep_longer(&age, &pid, &worker->run, pool);
	mutex_unlock(&pool->mutex);
	spin_lock(&pool->frames_lock);
	list_for_each_entry(frame, &pool->frames, link)
		ktpool_keep_longer(&age, &pid, &frame->run, pool);
	spin_unlock(&pool->frames_lock);
	if (ktpool_exceeds(age, stall_ms))
		ktpool_raise(pool, KTPOOL_STALLED,
			     "%ps has run for %llu ms on pid %d, over stall_ms %u",
			     age.function, age.ms, pid, stall_ms);

	age = ktpool_age_of_oldest(pool);
	if (ktpool_exceeds(age, stall_ms))
		ktpool_raise(pool, KTPOOL_OVERDUE,
			     "%ps has waited for %llu ms, over stall_ms %u, limited by %s",
			     age.function, age.ms, stall_ms, ktpool_limited_by(pool));
}

/* Go on while client code runs or is to. In a lane that is idle now, the backstop will call. */
static void ktpool_renew_watch(struct ktpool *pool)
{
	struct ktpool_lane *lane;
	bool busy;

	clear_bit(KTPOOL_WATCHING, &pool->notices);
	mutex_lock(&pool->mutex);
	busy = pool->crew->threads != READ_ONCE(pool->crew->live);
	mutex_unlock(&pool->mutex);
	spin_lock(&pool->frames_lock);
	busy |= !list_empty(&pool->frames);
	spin_unlock(&pool->frames_lock);
	ktpool_for_each_lane(lane, pool) {
		unsigned long flags = ktpool_lane_lock(lane);

		busy |= !!lane->open;
		ktpool_lane_unlock(lane, flags);
	}
	if (busy)
		ktpool_keep_watch(pool);
}

static void ktpool_announce_state(struct ktpool *pool)
{
	enum ktpool_state state;

	/* The lock lets ktpool_advance(), which queues the watch first, finish. */
	raw_spin_lock_irq(&pool->lock);
	state = ktpool_run_state(pool);
	raw_spin_unlock_irq(&pool->lock);
	if (state != pool->view->state_notified) {
		pool->view->state_notified = state;
		sysfs_notify(pool->view->sysfs, NULL, "state");
	}
}

void ktpool_watch(struct ktpool *pool)
{
	unsigned int stall_ms = READ_ONCE(pool->tuning.stall_ms), noio;

	ktpool_bury(pool);
	ktpool_follow_housekeeping(pool);

	/* A destroyer that reclaim waits for takes this mutex. */
	noio = memalloc_noio_save();
	mutex_lock(&pool->view->mutex);
	if (pool->view->sysfs) {
		ktpool_watch_rejections(pool);
		if (stall_ms)
			ktpool_watch_ages(pool, stall_ms);
		ktpool_announce_state(pool);
	}
	mutex_unlock(&pool->view->mutex);
	memalloc_noio_restore(noio);
	ktpool_renew_watch(pool);
}

/* Give a pool its files. ktpool_free() frees the view, also after a failure. */
int ktpool_view_create(struct ktpool *pool)
{
	int error;

	pool->view = kzalloc(sizeof(*pool->view), GFP_KERNEL);
	if (!pool->view)
		return -ENOMEM;
	mutex_init(&pool->view->mutex);
	error = ktpool_sysfs_add(pool);
	if (!error)
		ktpool_debugfs_add(pool);
	return error;
}

/* Say what is left to say, and remove the files. This waits for their handlers. */
void ktpool_view_remove(struct ktpool *pool)
{
	unsigned int noio = memalloc_noio_save();
	struct kobject *sysfs;

	mutex_lock(&pool->view->mutex);
	ktpool_watch_rejections(pool);
	ktpool_announce_state(pool);
	sysfs = pool->view->sysfs;
	pool->view->sysfs = NULL;
	mutex_unlock(&pool->view->mutex);

	ktpool_debugfs_remove(pool);
	ktpool_sysfs_remove(sysfs);
	memalloc_noio_restore(noio);
}
