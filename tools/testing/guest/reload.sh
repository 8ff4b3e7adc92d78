# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/samples -f VERSION
#
# Modules load and unload in a loop, and leave no thread or file behind.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

repeat() {
	for _ in $(seq "$1"); do
		"$2" || return
	done
}

not() { ! "$@" 2>/dev/null; }
workers() { cat /proc/[0-9]*/comm 2>/dev/null | grep -cE '^(system|poller|primes|hash)/'; }
no_workers() { [ "$(workers)" = 0 ]; }

cycle_ktpool() { insmod /modules/ktpool.ko && rmmod ktpool; }

cycle_poller() {
	insmod /modules/poll_memory.ko period_ms=1 && rmmod poll_memory
}

# ktpool's code goes right after its last workers have left it.
cycle_both() {
	insmod /modules/ktpool.ko && insmod /modules/count_primes.ko below=1000 &&
		insmod /modules/poll_memory.ko period_ms=1 && rmmod count_primes poll_memory ktpool
}

is_hashing() { [ "$(cat /sys/kernel/ktpool/hash/rejected)" -gt 0 ]; }

# The module goes while its submitter is blocked on a full queue.
cycle_busy() {
	insmod /modules/hash_file.ko path=/bin/busybox delay_ms=30 || return
	cat /proc/hash_file >/dev/null 2>&1 &
	wait_for 30 is_hashing && rmmod hash_file && wait
}

check "ktpool loads and unloads 20 times" repeat 20 cycle_ktpool
check "ktpool and two clients load and unload 10 times" repeat 10 cycle_both

insmod /modules/ktpool.ko || exit
check_eq "the module has the project's version" "$(cat /files/VERSION)" \
	"$(cat /sys/module/ktpool/version)"
check "a client with a running series unloads 20 times" repeat 20 cycle_poller
check "a client with a full queue unloads 3 times" repeat 3 cycle_busy

insmod /modules/poll_memory.ko
check_eq "a client's worker is a thread" 1 "$(workers)"
check "ktpool stays while a client uses it" not rmmod ktpool
check "it goes after its client" rmmod poll_memory ktpool

check "no worker is left" wait_for 5 no_workers
check "no sysfs file is left" [ ! -e /sys/kernel/ktpool ]
check "no debugfs file is left" [ ! -e /sys/kernel/debug/ktpool ]
