# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# loop, on a file in memory.

attach() { truncate -s 96M /tmp/image && losetup /dev/loop0 /tmp/image; }
detach() { losetup -d /dev/loop0 && rm /tmp/image; }

# copy NAME: write the files to a new directory, and wait for the device.
copy() { cp -r /tmp/tree "/mnt/$1" && sync; }

# same NAME: compare after a remount, so that nothing comes from the file system's cache.
same() { umount /mnt && mount -t ext4 /dev/loop0 /mnt && diff -r /tmp/tree "/mnt/$1"; }

# A kernel with pm_test comes back by itself; any other sleeps in S3 until its clock wakes it.
suspend_once() {
	if [ -e /sys/power/pm_test ]; then
		echo 1 >/sys/module/suspend/parameters/pm_test_delay
		echo devices >/sys/power/pm_test
	else
		echo +8 >/sys/class/rtc/rtc0/wakealarm || return
	fi
	echo mem >/sys/power/state
}

# Direct writes keep the device busy while the pool freezes.
write_across_suspend() {
	mkdir /mnt/second
	until [ -e /tmp/resumed ]; do
		for file in /tmp/tree/*; do
			dd if="$file" of="/mnt/second/${file##*/}" bs=16k oflag=direct conv=notrunc 2>/dev/null || exit
		done
	done &
	writer=$!
	wait_for 20 [ -e /mnt/second/10 ] && suspend_once
	status=$?
	: >/tmp/resumed
	wait $writer && return $status
}

run_test() {
	mkdir /tmp/tree /mnt
	for size in $(seq $((MIB + 8))); do
		dd if=/dev/urandom of="/tmp/tree/$size" bs=16k count="$size" 2>/dev/null
	done
	load ported && attach || exit
	check "loop: fio verifies it" verify /dev/loop0
	check "loop: it takes a file system" quietly mkfs.ext4 /dev/loop0
	mount -t ext4 /dev/loop0 /mnt && copy first || exit
	check "loop: files are the same after a remount" same first
	check "loop: the system suspends and resumes amid writes" write_across_suspend
	check "loop: those files are the same too" same second
	umount /mnt
	check "loop: the file system is sound" quietly e2fsck -fn /dev/loop0
	check "loop: its pool did the work" ran_tasks 100
	detach
}

measure() {
	dd if=/dev/zero of=/tmp/image bs=1M count=96 2>/dev/null
	attach && time_io "$1" '' /dev/loop0 read '' /dev/loop0 write && detach
}
