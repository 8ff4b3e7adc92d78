# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -c 3 -a isolcpus=2 -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
#
# What a pool owes the kernel: reclaim, suspend, real time, CPUs and interrupts.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

FAILSLAB=/sys/kernel/debug/failslab
CPU1=/sys/devices/system/cpu/cpu1/online

# mark_others 0|1: whether allocations fail in every task but this shell.
mark_others() {
	for task in /proc/[0-9]*; do
		[ "$task" = /proc/$$ ] || echo "$1" >"$task/make-it-fail"
	done 2>/dev/null
}

reclaim() {
	step reclaim_prepare "$1" || return
	mark_others 1
	echo 100 >$FAILSLAB/probability
	step reclaim_run
	status=$?
	echo 0 >$FAILSLAB/probability
	mark_others 0
	return $status
}

test_reclaim() {
	echo 0 >$FAILSLAB/verbose
	echo -1 >$FAILSLAB/times
	echo Y >$FAILSLAB/task-filter
	echo N >$FAILSLAB/ignore-gfp-wait
	check "$1: a reclaim pool runs 1000 tasks while all allocation fails" reclaim "$(order "$1")"
}

test_suspend() {
	echo 0 >/sys/module/suspend/parameters/pm_test_delay
	echo devices >/sys/power/pm_test
	step suspend_prepare "$(order "$1")" || exit
	check "$1: the system suspends and resumes" sh -c 'echo freeze >/sys/power/state'
	check "$1: a freezable pool starts only what the suspend waits for" step suspend_check
}

test_hotplug() {
	step hold_pinned "1$(order "$1")" || exit
	check "$1: workers keep to their mask" step runs_within 2
	echo 0 >$CPU1
	check "$1: they leave it while all of it is offline" step runs_within 5
	echo 1 >$CPU1
	check "$1: and return to it" wait_for 20 step runs_within 2

	echo 0 >$CPU1
	step hold_pinned "1$(order "$1")" || exit
	check "$1: a pool can be created for an offline CPU" step runs_within 5
	echo 1 >$CPU1
	check "$1: and moves there when it comes" wait_for 20 step runs_within 2

	step hold_default "$(order "$1")" && step backlog_from 1 || exit
	echo 0 >$CPU1
	check "$1: the tasks and timers of a CPU that went offline run" step backlog_runs
	echo 1 >$CPU1
}

# with_sysctl NAME VALUE COMMAND...: run it while kernel.NAME has that value.
with_sysctl() {
	local file="/proc/sys/kernel/$1" old status

	old=$(cat "$file") && echo "$2" >"$file" || return
	shift 2
	"$@"
	status=$?
	echo "$old" >"$file"
	return $status
}

is_never_hung() {
	before=$(cat /proc/sys/kernel/hung_task_warnings)
	with_sysctl hung_task_timeout_secs 1 step wait_long 2500 &&
		[ "$(cat /proc/sys/kernel/hung_task_warnings)" = "$before" ]
}

for name in fifo local; do
	[ ! -d $FAILSLAB ] || test_reclaim $name
	[ ! -e /sys/power/pm_test ] || test_suspend $name
	[ ! -e $CPU1 ] || test_hotplug $name
	[ ! -e $CPU1 ] || keeps_off 2 "an isolated" $name
done
[ -d $FAILSLAB ] || echo "ok - # SKIP reclaim: this kernel has no failslab"
[ -e /sys/power/pm_test ] || echo "ok - # SKIP suspend: this kernel has no pm_test"
[ -e $CPU1 ] || echo "ok - # SKIP CPU masks: this kernel has one CPU"

check "a wait for a deadline or a promise is not a hung task" is_never_hung
check "a destroy that can get no thread runs the queue itself" \
	with_sysctl threads-max 1 step destroy_without_threads

step hold_realtime || exit
check "real-time workers are SCHED_FIFO at the kernel's default" step runs_at 50
echo 7 >/sys/kernel/ktpool/duty/rt_priority
check "the operator's priority reaches a running worker" step runs_at 7
taskset -p 1 $$ >/dev/null
[ ! -e $CPU1 ] || check "real-time workers do not poll, whatever poll_us says" step never_polls

for name in fifo lifo priority local; do
	check "$name: each any-context call works in a hard interrupt" \
		step hardirq_calls "$(order $name)"
done
number=0
for name in abort caller_runs block discard discard_oldest custom; do
	check "$name: the policy works in a hard interrupt" step hardirq_policy $number
	number=$((number + 1))
done

check "64 workers run at once, and the next task is refused" step many_workers 64
check "20 pools share a name" step many_pools 20
check "20000 tasks wait" step many_tasks 20000
check "a size or capacity beyond its limit is refused" step beyond_limits
check "the modules unload" unload
