/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a guest tells the plugin when to count: with an x86 instruction that does
 * nothing, a seven-byte NOP. These are its first six bytes. The last is 1 to
 * start and 0 to stop.
 */
#ifndef KTPOOL_BENCH_MARK_H
#define KTPOOL_BENCH_MARK_H

#define STORES_MARK "\017\037\200MK!"

#endif /* KTPOOL_BENCH_MARK_H */
