/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_SCHED_H
#define KTPOOL_SCHED_H

#include "wake.h"

void ktpool_copy_cpus(struct cpumask *to, const struct cpumask *from);
void ktpool_sched_worker(struct ktpool_worker *worker);
void ktpool_sched_pool(struct ktpool *pool, int dying_cpu);

#endif /* KTPOOL_SCHED_H */
