# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: GPL-2.0
#
# What differs between the guests' architectures.

# use_arch KERNEL: describe the guests of one of kernel.sh's kernels.
#
#   GUEST_ARCH   as QEMU calls it
#   GUEST_CPU    QEMU's options for the machine, when it is emulated
#   GUEST_PORT   the option that adds a serial port, less the name of its chardev
#   GUEST_STRIP  the strip that reads its modules
use_arch() {
	GUEST_PORT=(-serial chardev:) GUEST_STRIP=strip
	case $1 in
	arm64)
		# The machine has no ttyS of its own, so all three ports are PCI cards.
		GUEST_ARCH=aarch64 GUEST_CPU=(-machine 'virt,gic-version=3' -cpu neoverse-n1)
		GUEST_PORT=(-device 'pci-serial,chardev=') GUEST_STRIP=aarch64-linux-gnu-strip
		;;
	i386)
		GUEST_ARCH=i386 GUEST_CPU=(-cpu qemu32)
		;;
	*)
		# QEMU 7.2's cmpxchg16b can fill the flags with garbage, which crashes the slab
		# allocator. With rdrand, the kernel patches in its random numbers before a second
		# CPU runs.
		GUEST_ARCH=x86_64 GUEST_CPU=(-cpu 'qemu64,-cx16,+rdrand')
		;;
	esac
}

# A foreign guest runs none of this machine's programs, and is always emulated.
is_foreign() { [[ $GUEST_ARCH != x86_64 ]]; }

# The kernel arguments that only x86 has. Without no_ipi_broadcast, each CPU hotplug
# patches the kernel's code, which QEMU does not always survive. The PS/2 drivers have
# a data race of their own in a resume, and no guest needs them.
arch_kernel_args() {
	local tsc

	[[ $GUEST_ARCH != aarch64 ]] || return 0
	tsc=$(mktemp "$CACHE/tsc-XXXX")
	gcc -std=gnu23 -o "$tsc" "$TOP/tools/testing/vm/tsc.c"
	echo no_timer_check tsc=reliable tsc_early_khz="$("$tsc")" no_ipi_broadcast=1 \
		i8042.nokbd i8042.noaux
	rm "$tsc"
}
