# shellcheck shell=dash disable=SC2034
# SPDX-License-Identifier: GPL-2.0
#
# For the guest tests that drive ktpool_load.ko. A new process is slow in an
# emulated debug kernel, so these keep to the shell's builtins where they can.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

SYS=/sys/kernel/ktpool
DEBUG=/sys/kernel/debug/ktpool
NL='
'

# The numbers of <linux/ktpool.h>, for "create".
LIFO=1 PRIORITY=2 LOCAL=3
CALLER_RUNS=1 DISCARD=3
EAGER=16 PRESTART=32 ORDERED=64 NO_TUNE=2048

load_modules() { insmod /modules/ktpool.ko && insmod /modules/ktpool_load.ko || exit; }
unload_modules() { check "the modules unload" rmmod ktpool_load ktpool; }

# load COMMAND...: see load.c.
load() { echo "$*" >/proc/ktpool_load || fail "ktpool_load refused: $*"; }

# slurp FILE: its lines, in $text.
slurp() {
	local line

	text=
	while IFS= read -r line; do
		text=$text${text:+$NL}$line
	done <"$1"
}

# is POOL FILE VALUE
is() { slurp "$SYS/$1/$2" && [ "$text" = "$3" ]; }

# becomes POOL FILE VALUE
becomes() {
	wait_for 20 is "$@"
	check_eq "$1/$2 becomes $3" "$3" "$text"
}

# has FILE REGEX: some line matches. If none does, show the file.
has() { grep -qE -- "$2" "$1" || { sed 's/^/#   /' "$1"; false; }; }

# gains FILE REGEX: the same, in a while.
gains() { wait_for 20 grep -qE -- "$2" "$1" || has "$@"; }

# workers POOL: the pids of its threads, in $pids.
workers() {
	local dir comm

	pids=
	for dir in /proc/[0-9]*; do
		{ read -r comm <"$dir/comm"; } 2>/dev/null || continue
		case $comm in "$1"/*) pids="$pids ${dir#/proc/}" ;; esac
	done
}

# has_workers POOL N
has_workers() {
	workers "$1"
	# shellcheck disable=SC2086
	set -- "$2" $pids
	[ "$1" = $(($# - 1)) ]
}

# as_nobody COMMAND
as_nobody() {
	echo 'nobody:x:65534:65534::/:/bin/sh' >/etc/passwd
	echo 'nogroup:x:65534:' >/etc/group
	su nobody -c "$1"
}
