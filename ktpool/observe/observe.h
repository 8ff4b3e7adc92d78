/* SPDX-License-Identifier: GPL-2.0 */
/* What an operator sees of a pool: snapshots, files and alarms. */
#ifndef KTPOOL_OBSERVE_H
#define KTPOOL_OBSERVE_H

#include "worker/worker.h"

enum ktpool_alarm { KTPOOL_SATURATED, KTPOOL_STALLED, KTPOOL_OVERDUE, KTPOOL_NR_ALARMS };

struct ktpool_view {
	struct mutex mutex;		/* V: the watch can outlive the files */
	struct kobject *sysfs;		/* V: NULL once the files have gone */
	struct dentry *debugfs;		/* K */

	/* What the operator has been told. */
	u64 quiet_until[KTPOOL_NR_ALARMS];	/* V: in jiffies */
	u64 rejections_logged;		/* V */
	u64 rejections_notified;	/* V */
	enum ktpool_state state_notified;	/* V */
};

/* A copy of what a thread is running, or of a task that waits. */
struct ktpool_age {
	const void *function;		/* NULL if there is none */
	u64 ms;				/* for how long */
};

/* stats.c */
const char *ktpool_limited_by(struct ktpool *pool);
struct ktpool_age ktpool_age_of_run(struct ktpool_run *run, struct ktpool *pool);
struct ktpool_age ktpool_age_of_oldest(struct ktpool *pool);
void ktpool_reset_latency(struct ktpool *pool);

/* alarm.c */
int ktpool_view_create(struct ktpool *pool);
void ktpool_view_remove(struct ktpool *pool);
void ktpool_watch(struct ktpool *pool);

/* sysfs.c */
int ktpool_sysfs_add(struct ktpool *pool);
void ktpool_sysfs_remove(struct kobject *kobj);
void ktpool_sysfs_alarm(struct ktpool *pool, const char *alarm);
int ktpool_sysfs_init(void);
void ktpool_sysfs_exit(void);

/* debugfs.c */
void ktpool_debugfs_add(struct ktpool *pool);
void ktpool_debugfs_remove(struct ktpool *pool);
int ktpool_debugfs_init(void);
void ktpool_debugfs_exit(void);

#endif /* KTPOOL_OBSERVE_H */
