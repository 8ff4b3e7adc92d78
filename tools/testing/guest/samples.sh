# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/samples
#
# The samples give the right answers, and refuse bad input.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

refuses() { ! insmod "/modules/$1.ko" "$2" "${3:-}" 2>/dev/null; }
polls() { dmesg | grep -c 'poll_memory: poll [0-9]*: [0-9]* KiB free'; }
has_polled() { [ "$(polls)" -ge "$1" ]; }

# hashes BYTES: compare the digests of that much of a real file.
hashes() {
	local block=0

	head -c "$1" /bin/busybox >/tmp/input
	while [ $((block * 65536)) -lt "$1" ]; do
		dd if=/tmp/input bs=65536 skip=$block count=1 2>/dev/null | sha256sum | cut -c-64
		block=$((block + 1))
	done >/tmp/expected
	insmod /modules/hash_file.ko path=/tmp/input delay_ms=20 &&
		cat /proc/hash_file >/tmp/digests &&
		rmmod hash_file && cmp /tmp/expected /tmp/digests
}

insmod /modules/ktpool.ko || exit

for size in 0 1 65536 65537 700000; do
	check "hash_file hashes $size bytes" hashes $size
done
expect 'hash_file: cannot open path="/nowhere"'
check "hash_file refuses a missing file" refuses hash_file path=/nowhere
expect 'hash_file: /tmp is not a regular file'
check "hash_file refuses a directory" refuses hash_file path=/tmp
truncate -s 1025M /tmp/huge
expect 'hash_file: /tmp/huge is not a regular file of at most 1024 MiB'
check "hash_file refuses an oversized file" refuses hash_file path=/tmp/huge

for answer in 0:0 3:1 100:25 100000:9592; do
	expect "count_primes: ${answer#*:} primes below ${answer%:*}\$"
	check "count_primes counts below ${answer%:*}" \
		insmod /modules/count_primes.ko below="${answer%:*}" timeout_ms=120000
	rmmod count_primes
done
expect 'count_primes: gave up with error -110'
check "count_primes stops hours of work at its time-out" \
	refuses count_primes below=4000000000 timeout_ms=200

insmod /modules/poll_memory.ko period_ms=20 polls=5
check "poll_memory polls" wait_for 30 has_polled 5
sleep 0.2
check_eq "poll_memory ends its own series" 5 "$(polls)"
rmmod poll_memory
insmod /modules/poll_memory.ko period_ms=20
check "poll_memory goes on when it has no limit" wait_for 30 has_polled 15
check "poll_memory unloads in the middle of its series" rmmod poll_memory
expect 'ktpool: .*period'
check "poll_memory refuses a period of 0" refuses poll_memory period_ms=0

check_eq "the samples leave no pool" "system system_freezable system_highpri" \
	"$(cd /sys/kernel/ktpool && echo *)"
check "ktpool unloads" rmmod ktpool
