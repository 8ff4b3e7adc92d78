/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a guest tells the plugin when to count: with an x86 instruction that does
 * nothing, a seven-byte NOP. These are its first six bytes. The last is 1 to
 * start and 0 to stop.
 */
#ifndef KTPOOL_BENCH_MARK_H
#define KTPOOL_BENCH_MARK_H

#define STORES_MARK 0x0f, 0x1f, 0x80, 0x4d, 0x4b, 0x21

#endif /* KTPOOL_BENCH_MARK_H */
