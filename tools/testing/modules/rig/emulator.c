// SPDX-License-Identifier: GPL-2.0
/*
 * Loads only on a CPU whose cmpxchg16b, if it has one, leaves every flag but ZF
 * alone. The slab allocator uses that instruction, and other flags crash the kernel.
 */
#include <linux/module.h>
#include <linux/cpufeature.h>

static int __init emulator_init(void)
{
#ifdef CONFIG_X86_64
	u64 pair[2] __aligned(16) = {}, low = 0, high = 0, sum = 0;
	unsigned long before, after;

	if (!boot_cpu_has(X86_FEATURE_CX16))
		return 0;
	/* As after an interrupt's return, the flags are loaded and then computed anew. */
	asm volatile("pushf; pop %[before]; push %[before]; popf\n"
		     "add %[ac], %[sum]; cmpxchg16b %[pair]\n"
		     "pushf; pop %[after]; push %[before]; popf"
		     : [before] "=&r" (before), [after] "=&r" (after), [sum] "+&r" (sum),
		       [pair] "+m" (pair), "+a" (low), "+d" (high)
		     : [ac] "i" (X86_EFLAGS_AC), "b" (0), "c" (0)
		     : "cc");
	if ((before ^ after) & X86_EFLAGS_AC) {
		pr_err("emulator: cmpxchg16b turned the flags %#lx into %#lx\n", before, after);
		return -EIO;
	}
#endif
	return 0;
}

module_init(emulator_init);
MODULE_DESCRIPTION("Checks the CPU that the test rig gives its guests");
MODULE_LICENSE("GPL");
