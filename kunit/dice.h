/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices, for the suites that compare a pool with a naive model. */
#ifndef KTPOOL_KUNIT_DICE_H
#define KTPOOL_KUNIT_DICE_H

#include "sweep.h"

/* The seed of the program in hand. The module parameter "seed" sets the first. */
extern unsigned int program;

void programs_begin(void);
bool programs_next(struct kunit *test, unsigned int count);

/* Stops at the first program that fails, and logs its seed. */
#define for_each_program(test, count) for (programs_begin(); programs_next(test, count);)

/* A number below @n. Only for the case's own thread. */
unsigned int pick(unsigned int n);

#define LARGEST_SIZE 129

/* A number of items that is at, or next to, one of the sizes that ktpool works in. */
unsigned int pick_size(void);

#endif /* KTPOOL_KUNIT_DICE_H */
