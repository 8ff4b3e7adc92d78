# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# For the scripts that run in a guest, as /lib.sh. After a failed check a script
# goes on, and the run fails whatever the script's own exit status.

# fail WHAT
fail() {
	echo "not ok - $1"
	: >/rig/failed
	return 1
}

# check WHAT COMMAND...
check() {
	local _what="$1"

	shift
	if "$@"; then echo "ok - $_what"; else fail "$_what"; fi
}

# check_eq WHAT WANT GOT
check_eq() {
	check "$1" [ "$2" = "$3" ] && return
	printf 'want: %s\ngot:  %s\n' "$2" "$3" | sed 's/^/#   /'
	return 1
}

# wait_for SECONDS COMMAND...: repeat COMMAND until it succeeds or time is up.
wait_for() {
	local _now _deadline

	IFS=. read -r _now _ </proc/uptime
	_deadline=$((_now + $1))
	shift
	until "$@"; do
		IFS=. read -r _now _ </proc/uptime
		[ "$_now" -le "$_deadline" ] || return 1
		sleep 0.05
	done
}

# expect REGEX: a later line of the kernel log must match, and the report that
# holds that line, if one does, is excused.
expect() { printf 'expect: %s\n' "$1" >/dev/kmsg; }

# skip WHY: end the script here.
skip() {
	echo "ok - # SKIP $1"
	exit 0
}

has_debugfs() { [ -d /sys/kernel/debug ]; }

# quietly COMMAND...: show its output only if it fails.
quietly() { "$@" >/rig/log 2>&1 || { tail -n 40 /rig/log && false; }; }
