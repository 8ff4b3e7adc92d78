/* SPDX-License-Identifier: GPL-2.0 */
/* What a case can do to the machine around its pools. All of it ends with the case. */
#ifndef KTPOOL_KUNIT_MACHINE_H
#define KTPOOL_KUNIT_MACHINE_H

#include "fixture.h"

/* Files of sysfs. Only for the case's own thread. */
bool write_file(const char *path, const char *text);
bool file_says(const char *path, const char *text);

/* How many warnings the kernel has given since it booted. */
long kernel_warnings(struct kunit *test);

/*
 * A hog computes on one CPU at the lowest real-time priority, and the case's thread
 * then runs above it. The kernel lets starved threads run after most of a second, so
 * what happens promptly() has not waited for that.
 */
void start_hog(struct kunit *test, int cpu);
void stop_hogs(void);

#define PROMPT_MS 300

#define promptly(cond) ({						\
	ktime_t __end = ktime_add_ms(ktime_get(), PROMPT_MS);		\
									\
	eventually((cond) || ktime_after(ktime_get(), __end));		\
	ktime_before(ktime_get(), __end);				\
})

/* Takes the far CPU offline, or skips the case, and returns its number. */
int unplug_far_cpu(struct kunit *test);
void replug(struct kunit *test, int cpu);

#endif /* KTPOOL_KUNIT_MACHINE_H */
