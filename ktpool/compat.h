/* SPDX-License-Identifier: GPL-2.0 */
/* What older kernels lack. Kbuild probes for each KTPOOL_HAVE_ feature. */
#ifndef KTPOOL_COMPAT_H
#define KTPOOL_COMPAT_H

#include <linux/hrtimer.h>

#ifndef KTPOOL_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifdef KTPOOL_HAVE_CONST_UEVENT
#define ktpool_uevent_const const
#else
#define ktpool_uevent_const
#endif

/*
 * The scheduler's private WF_CURRENT_CPU, which default_wake_function() takes.
 * Without it, the scheduler chooses where each worker wakes.
 */
#ifdef KTPOOL_HAVE_WAKE_HERE
#define KTPOOL_WAKE_HERE 0x40
#else
#define KTPOOL_WAKE_HERE 0
#endif

#endif /* KTPOOL_COMPAT_H */
