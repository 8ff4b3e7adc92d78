/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sweeps the offset between the two sides of a race:
 *
 *	for_each_round(test, rounds) {
 *		set the scene;
 *		result = race(test, ours, id, theirs, id);
 *		check what followed, and submit nothing more;
 *		score(did our side come first?);
 *	}
 *
 * The side that wins starts later in the next round, so the offset homes in on
 * the point where the outcome turns, and dithers there. The case fails unless
 * each side wins its share: a race that one side always wins was not reached.
 */
#ifndef KTPOOL_KUNIT_SWEEP_H
#define KTPOOL_KUNIT_SWEEP_H

#include "fixture.h"

/* For rounds that reuse a pool, and for those that each need a new one. */
#define MANY_ROUNDS	100
#define FEW_ROUNDS	20

struct race_result {
	long ours, theirs;
};

/* @rounds times the module parameter "effort". */
unsigned int scaled(unsigned int rounds);

void sweep_begin(unsigned int rounds);
bool sweep_next(struct kunit *test);
void score(bool we_won);

#define for_each_round(test, rounds) for (sweep_begin(rounds); sweep_next(test);)

/* Our step is taken on the case's thread, and theirs on the far CPU. */
struct race_result race(struct kunit *test, op_t ours, int our_id, op_t theirs, int their_id);

/* For a race with the clock: returns at @when plus this round's offset. */
void race_clock(ktime_t when);

#endif /* KTPOOL_KUNIT_SWEEP_H */
