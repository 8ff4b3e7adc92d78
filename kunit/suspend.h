/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A system suspend that stops in a device's callback, and resumes when the case
 * says so or ends. The case's own thread is not frozen, and runs on meanwhile.
 * A suite that suspends needs SUSPENDS among the arguments of KTPOOL_SUITE().
 */
#ifndef KTPOOL_KUNIT_SUSPEND_H
#define KTPOOL_KUNIT_SUSPEND_H

#include "fixture.h"

int suspend_suite_init(struct kunit_suite *suite);
void suspend_suite_exit(struct kunit_suite *suite);

#define SUSPENDS .suite_init = suspend_suite_init, .suite_exit = suspend_suite_exit

/* Returns once the pools are frozen, though the suspend may still wait for their workers. */
void begin_suspend(struct kunit *test);

/* Has it reached the device? */
bool is_suspended(void);

/* begin_suspend(), and a wait for is_suspended(). */
void suspend(struct kunit *test);

/* Whether the next suspend calls the device on a helper thread, as it does for most buses. */
void suspend_asynchronously(void);

/* Has the device's callback take a step. The first of these does not wait for the step's end. */
void suspender_begins(op_t op, int id);
bool suspender_is_done(void);
long suspender_result(void);
long as_suspender(struct kunit *test, op_t op, int id);

/* Ends the suspend, which must have succeeded. */
void resume(struct kunit *test);

#endif /* KTPOOL_KUNIT_SUSPEND_H */
