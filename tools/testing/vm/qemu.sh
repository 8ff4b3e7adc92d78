# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the scripts that boot a guest.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=tools/testing/vm/arch.sh
. "$TOP/tools/testing/vm/arch.sh"

GUEST_LOCK=--shared
QEMU_BACKPORT=$CACHE/qemu

need qemu-system-x86_64:qemu-system-x86 gawk gcc
use_arch stock

# What every guest's command line starts with.
kernel_args() {
	echo console=ttyS0 loglevel=5 printk.devkmsg=on log_buf_len=1M no_console_suspend panic=-1 \
		pty.legacy_count=0 "$(arch_kernel_args)"
}

# Foreign guests get a newer QEMU, which uses the libraries of the system's. QEMU 7.2's
# cmpxchg8b corrupts the flags, and an i386 kernel cannot do without that instruction.
unpack_qemu() {
	use_archive bookworm-backports
	unpack "$QEMU_BACKPORT" qemu-system-{arm,x86,data} seabios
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
	program=("qemu-system-$GUEST_ARCH")
	accel=(-accel 'tcg,thread=multi' "${GUEST_CPU[@]}")
	if is_foreign; then
		program=("$QEMU_BACKPORT/usr/bin/qemu-system-$GUEST_ARCH"
			-L "$QEMU_BACKPORT/usr/share/qemu" -L "$QEMU_BACKPORT/usr/share/seabios")
	elif [[ " $* " == *' -icount '* ]]; then
		accel=(-accel tcg "${GUEST_CPU[@]}")
	elif grep -qwE 'vmx|svm' /proc/cpuinfo && [[ -w /dev/kvm ]]; then
		accel=(-accel kvm -cpu host)
	fi
	take_turn
	exec timeout --foreground "$1" "${program[@]}" "${accel[@]}" -nodefaults -nic none \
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
