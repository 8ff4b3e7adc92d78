/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KTPOOL_WORKER_H
#define KTPOOL_WORKER_H

#include "wake.h"

/* The pause after a worker fails to start doubles from one to the other. */
#define KTPOOL_BACKOFF_MIN	((unsigned long)HZ / 100)
#define KTPOOL_BACKOFF_MAX	((unsigned long)HZ)

int ktpool_worker_thread(void *arg);
void ktpool_worker_failed(struct ktpool *pool, int error);
void ktpool_worker_depart(struct ktpool_worker *worker);
void ktpool_worker_exit(struct ktpool_worker *worker);
void ktpool_worker_conclude(struct ktpool *pool, struct ktpool_task *task);
struct ktpool_worker *ktpool_this_worker(void);
bool ktpool_is_inside(struct ktpool *pool);

#endif /* KTPOOL_WORKER_H */
