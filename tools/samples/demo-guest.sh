# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# The guest's half of demo.sh; its argument is the name that /files/input had.

set -e
# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

pool=/sys/kernel/ktpool/hash

tell() { printf '\n# %s\n' "$*"; }

show() {
	echo "\$ $1"
	eval "$1"
}

# A small file may be finished before the pool gets there.
reaches() { [ "$(cat "$pool/$1")" -ge "$2" ] || [ -e /tmp/finished ]; }

tell "Linux $(uname -r) hashes $1, $(stat -c %s /files/input) bytes, in blocks of 64 KiB."
show "insmod /modules/ktpool.ko"
show "insmod /modules/hash_file.ko path=/files/input delay_ms=400"
echo '$ cat /proc/hash_file >/tmp/digests &'
{
	cat /proc/hash_file >/tmp/digests
	touch /tmp/finished
} &
reader=$!

tell "One slow worker, a queue of 8. When that is full, the reader waits: see REJECTED."
wait_for 60 reaches rejected 1
show "ktpoolctl list"
show "cat $pool/limited_by"

tell "Widen the pool while it runs."
show "echo 4 4 >$pool/size_range"
wait_for 60 reaches active 4
show "ktpoolctl list"

tell "Let it finish at full speed."
show "echo 0 >/sys/module/hash_file/parameters/delay_ms"
wait $reader
show "ktpoolctl show hash"
if has_debugfs; then
	show "cat /sys/kernel/debug/ktpool/hash/stats"
fi

tell "Compare with the host's sha256sum, and unload."
check "all $(wc -l </files/sha256sum) digests match" cmp /files/sha256sum /tmp/digests
check "both modules unload" rmmod hash_file ktpool
