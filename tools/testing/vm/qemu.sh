# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the scripts that boot a guest.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

GUEST_LOCK=--shared

need qemu-system-x86_64:qemu-system-x86 gawk gcc

# What every guest's command line starts with. Without no_ipi_broadcast, each CPU hotplug
# patches the kernel's code, which QEMU does not always survive.
kernel_args() {
	local tsc

	tsc=$(mktemp "$CACHE/tsc-XXXX")
	gcc -o "$tsc" "$TOP/tools/testing/vm/tsc.c"
	echo console=ttyS0 loglevel=5 printk.devkmsg=on log_buf_len=1M no_console_suspend panic=-1 \
		no_timer_check tsc=reliable tsc_early_khz="$("$tsc")" pty.legacy_count=0 no_ipi_broadcast=1
	rm "$tsc"
}

# Guests share a lock, which a benchmark takes alone. Whoever waits for it holds
# the turnstile, so that later guests cannot keep it shared for ever.
take_turn() {
	exec 6>"$CACHE/turnstile.lock" 7>"$CACHE/guests.lock"
	if ! { flock -n 6 && flock -n "$GUEST_LOCK" 7; }; then
		say "Waiting for other guests"
		flock 6
		flock "$GUEST_LOCK" 7
	fi
	exec 6>&-
}

# qemu SECONDS ARG...: run a machine with no network, for so long after its turn
# has come; 0 is no limit.
qemu() (
	# QEMU 7.2's cmpxchg16b can fill the flags with garbage, which crashes the slab allocator.
	accel=(-accel 'tcg,thread=multi' -cpu 'qemu64,-cx16')
	if grep -qwE 'vmx|svm' /proc/cpuinfo && [[ -w /dev/kvm ]]; then
		accel=(-accel kvm -cpu host)
	fi
	take_turn
	exec timeout --foreground "$1" qemu-system-x86_64 "${accel[@]}" -nodefaults -nic none \
		-display none -no-reboot "${@:2}"
)

# judge CONSOLE: fail unless verdict.awk passes this kernel log.
judge() {
	local log

	mkdir -p "$CACHE/logs"
	log=$(mktemp "$CACHE/logs/XXXXXX.log")
	tr -d '\r' <"$1" >"$log"
	gawk -f "$TOP/tools/testing/vm/verdict.awk" "$log" >&2 ||
		die "the guest failed; its kernel log is $log"
	rm "$log"
}
