/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's side of the guest tests that need a client. Writing a number to
 * the parameter NAME runs step_NAME(), and fails if any verify() in it did.
 */
#ifndef DUTIES_H
#define DUTIES_H

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/ktpool.h>

extern const struct kernel_param_ops step_ops;

#define STEP(name) module_param_cb(name, &step_ops, step_##name, 0200)

/* Generous, for an emulated guest on a busy host. */
#define PATIENCE	(20 * HZ)

bool verified(bool ok, const char *condition, const char *function);
#define verify(condition) verified(condition, #condition, __func__)

/* It only watches, and so cannot be what makes the condition true. */
#define eventually(condition) ({					\
	unsigned long __end = jiffies + PATIENCE;			\
	bool __ok;							\
									\
	while (!(__ok = (condition)) && time_before(jiffies, __end))	\
		fsleep(1000);						\
	verified(__ok, #condition, __func__);				\
})

/* The pool that lasts from one step to the next, until step_release(). */
extern struct ktpool *held;
bool hold(struct ktpool_config config);
void step_release(unsigned int unused);
struct ktpool_stats held_stats(void);

/* The ends of tasks since hold(). */
extern atomic_t runs, drops;
void count_run(struct ktpool_task *task);
void count_drop(struct ktpool_task *task, int reason);

/* A stage that does nothing. */
long pass_on(long value, void *unused);

/* Keeps a worker until step_open_gate(). */
extern atomic_t at_gate;
void wait_at_gate(struct ktpool_task *task);
void step_open_gate(unsigned int unused);
void occupy_workers(unsigned int n);

/* Sets the parameter "figures". */
__printf(1, 2) void report(const char *format, ...);

#endif /* DUTIES_H */
