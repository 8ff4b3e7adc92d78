# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# What the drivers' scripts share. Each of those defines run_test, which makes its checks,
# and measure MILLISECONDS, which prints "LOAD;RATE" for each load of the loaded driver.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

FILES=/files/drivers
POOLS=/sys/kernel/ktpool
# The size of a RAM disk, and how often verify covers it. Lockdep and KASAN are slow.
MIB=32 PASSES=3
[ ! -e /proc/lockdep ] || MIB=8 PASSES=1

# use DRIVER: read its script.
use() {
	driver=$1
	# shellcheck source=/dev/null
	. "$FILES/$1.sh"
}

# load original|ported
load() { insmod "$FILES/$1/$driver.ko"; }
unload() { wait_for 30 rmmod "$driver" 2>/dev/null; }

# The directories of the driver's pools.
pools() {
	grep -lsx "$(echo "$driver" | tr - _)" "$POOLS"/*/owner | sed 's|/owner$||'
}

# ran_tasks COUNT: have the driver's pools run at least so many?
ran_tasks() {
	pools | sed 's|kernel/|&debug/|; s|$|/stats|' | xargs -r cat |
		awk -v least="$1" '$1 == "completed" { sum += $2 } END { exit sum < least }'
}

digest() { dd if="$1" bs=1M iflag=direct 2>/dev/null | md5sum; }

# verify DEVICE: two jobs write blocks of mixed sizes, 32 at a time, and read them back.
verify() {
	quietly fio --name=verify --filename="$1" --direct=1 --ioengine=libaio --iodepth=32 \
		--rw=randwrite --bsrange=4k-32k --numjobs=2 --size=$((MIB / 2))m \
		--offset_increment=$((MIB / 2))m --loops=$PASSES \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0
}

# time_io MILLISECONDS [LABEL DEVICE read|write]...: 4k blocks, at depths 1 and 32.
time_io() {
	printf '%s\n' '[global]' direct=1 ioengine=libaio bs=4k time_based thread gtod_reduce=1 \
		norandommap "runtime=${1}ms" ramp_time=100ms stonewall >/tmp/jobs
	shift
	while [ $# != 0 ]; do
		for depth in 1 32; do
			printf '%s\n' "[${1}${3}s/s, depth $depth]" "filename=$2" "rw=rand$3" "iodepth=$depth"
		done
		shift 3
	done >>/tmp/jobs
	fio --minimal /tmp/jobs >/tmp/rates && awk -F ';' '{ print $3 ";" $8 + $49 }' /tmp/rates
}

insmod /modules/ktpool.ko || exit
while read -r module; do
	case $module in
	brd.ko) insmod $FILES/kernel/brd.ko rd_nr=2 rd_size=$((MIB * 1024)) ;;
	*) insmod "$FILES/kernel/$module" ;;
	esac || exit
done <$FILES/kernel/order
