# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# For the guest tests that drive ktpool_duties.ko. Sourcing it loads the modules.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

PARAMETERS=/sys/module/ktpool_duties/parameters

load() { insmod /modules/ktpool.ko && insmod /modules/ktpool_duties.ko; }
unload() { rmmod ktpool_duties && rmmod ktpool; }

# step NAME [NUMBER]: say why, if it fails. It creates no process.
step() {
	echo "${2:-0}" 2>/dev/null >"$PARAMETERS/$1" && return
	read -r why <$PARAMETERS/figures
	echo "# $why"
	return 1
}

# order NAME: its number in enum ktpool_order.
order() {
	case $1 in
	fifo) echo 0 ;;
	lifo) echo 1 ;;
	priority) echo 2 ;;
	local) echo 3 ;;
	esac
}

# keeps_off CPU WHAT ORDER: that CPU is the guest's last, and is set apart as WHAT.
keeps_off() {
	local mask=$((1 << $1))

	step hold_default "$(order "$3")" || exit
	check "$3: workers stay off $2 CPU, even for its own tasks" step runs_within $((mask - 1))
	step hold_pinned "$1$(order "$3")" || exit
	check "$3: unless their mask names it" step runs_within $mask
}

has_lockdep() { [ -e /proc/lockdep ]; }

# lockdep_sees STEP FUNCTION: lockdep reports only once, so this needs a boot to itself.
lockdep_sees() {
	has_lockdep || skip "this kernel has no lockdep"
	check "waits that cannot deadlock are not reported" step lock_harmlessly
	expect 'possible circular locking dependency'
	expect "$2\\+0x"
	check "lockdep reports $2() under a lock that the task takes" step "$1"
	check "the modules unload" unload
}

load || exit
