// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/prandom.h>

#include "dice.h"

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "of the first program that is compared with a model");

unsigned int program;
static struct rnd_state dice;

void programs_begin(void)
{
	program = seed - 1;
}

bool programs_next(struct kunit *test, unsigned int count)
{
	if (test->status == KUNIT_FAILURE || ++program - seed == scaled(count))
		return false;
	prandom_seed_state(&dice, (u64)program * GOLDEN_RATIO_64 + fx->order);
	scnprintf(fx->context, sizeof(fx->context), "seed %u", program);
	return true;
}

unsigned int pick(unsigned int n)
{
	return prandom_u32_state(&dice) % n;
}

/*
 * ktpool times 16 tasks a tick and then one in 127, moves 32 timers or stages in one
 * hold of a lock, and evicts from 64 priorities. A lane has 128 slots.
 */
unsigned int pick_size(void)
{
	static const unsigned int sizes[] = { 2, 16, 32, 64, 127, 128 };
	unsigned int size = sizes[pick(ARRAY_SIZE(sizes))];

	return size - 1 + pick(3);
}
