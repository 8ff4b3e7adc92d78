# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -k stock -c 4 -a nohz_full=3
# vm: -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
# vm: -q -smp -q 4,sockets=2,cores=2
# vm: -q -object -q memory-backend-ram,id=m0,size=512M -q -numa -q node,cpus=0-1,memdev=m0
# vm: -q -object -q memory-backend-ram,id=m1,size=512M -q -numa -q node,cpus=2-3,memdev=m1
#
# What a server adds: more lanes, NUMA nodes, a CPU without a tick, cpuset
# partitions and lockdown. Only Debian's kernels have all of those, and memory
# is measured here because they have no KASAN.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

POOL=/sys/kernel/ktpool/duty
LATENCY=/sys/kernel/debug/ktpool/duty/latency
CGROUP=/sys/fs/cgroup

test_numa() {
	for cpu in 0 1 2 3; do
		check "CPU $cpu takes an idle worker from its own node" step stays_on_its_node $cpu
	done
}

test_lanes() {
	for cpus in 012 021 102 120 201 210; do
		check "no lane starves ($cpus)" step no_lane_starves $cpus
	done
}

# partition isolated|member: take CPU 2 from the root cpuset, or give it back.
partition() {
	echo "$1" >$CGROUP/apart/cpuset.cpus.partition &&
		[ "$(cat $CGROUP/apart/cpuset.cpus.partition)" = "$1" ] || exit
}

test_partition() {
	step hold_pinned "1$(order "$1")" && step runs_within 2 || exit
	partition isolated
	check "$1: a new partition leaves the workers' mask alone" wait_for 5 step runs_within 2
	echo 1 >$POOL/cpus
	check "$1: and so does writing that mask again" step runs_within 2

	step hold_default "$(order "$1")" || exit
	check "$1: a new pool stays out of the partition" step runs_within 3
	partition member
	check "$1: the partition's end puts no worker on the nohz_full CPU" \
		wait_for 5 step runs_within 7
}

test_partition_while_busy() {
	step hold_pinned 10 && step start_chain || exit
	partition isolated
	check "a worker that is never idle keeps its mask through a new partition" step chain_gets 2
	partition member
	step hold_default && step start_chain || exit
	partition isolated
	check "and by default it leaves the partition" step chain_gets 3
	partition member
}

runs_timed() { awk '$1 == "run" { print $3 }' $LATENCY; }
refused() { ! echo 2>/dev/null >"$1"; }

test_lockdown() {
	step hold_pinned && step runs_within 1 || exit
	check "without lockdown, root may reset latency by writing it" sh -c "echo >$LATENCY"
	mount -t securityfs securityfs /sys/kernel/security &&
		echo integrity >/sys/kernel/security/lockdown || exit
	step runs_within 1 || exit
	check "under lockdown, each debugfs file can be read" quietly cat "${LATENCY%/*}"/*
	check "latency has counted runs" [ "$(runs_timed)" -gt 0 ]
	check "it cannot be written" refused $LATENCY
	check_eq "reset_latency is write-only" 200 "$(stat -c %a $POOL/reset_latency)"
	echo 1 >$POOL/reset_latency
	check_eq "and resets it" 0 "$(runs_timed)"
}

[ -e /sys/devices/system/node/node1 ] || skip "this kernel has no NUMA"
mount -t cgroup2 cgroup2 $CGROUP && echo +cpuset >$CGROUP/cgroup.subtree_control &&
	mkdir $CGROUP/apart && echo 2 >$CGROUP/apart/cpuset.cpus || exit

check "a lasting promise keeps no dependent that is dead" step many_dead_dependents 20000
test_numa
test_lanes
for name in fifo local; do
	keeps_off 3 "a nohz_full" $name
	test_partition $name
done
test_partition_while_busy
test_lockdown
check "the modules unload" unload
