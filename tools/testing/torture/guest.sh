# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# guest.sh SEED SECONDS [harsh [PARAMETER]]: load the torture module, and disturb it from user
# space. A harsh run also exhausts memory and suspends to RAM, from which the host must wake
# it. The run goes on past SECONDS, for a while, if a rare path is still to be reached.

# shellcheck source=tools/testing/vm/guest/lib.sh
. /lib.sh

seed=$1 seconds=$2 harsh=${3:-} parameter=${4:-}
STUCK_SECONDS=20
OVERTIME=150
PARAMETERS=/sys/module/ktpool_torture/parameters
FAILSLAB=/sys/kernel/debug/failslab
CPUS=/sys/devices/system/cpu
dice=$seed loads=0 rounds=0 epoch=0
: >/tmp/counts

# roll SIDES: set $n to a number below SIDES.
roll() {
	dice=$(((dice * 1103515245 + 12345) % 2147483648))
	n=$((dice / 65536 % $1))
}

# pick WORD...: set $picked to one of them.
pick() {
	roll $#
	shift "$n"
	picked=$1
}

clock() { IFS=. read -r now _ </proc/uptime; }

load() {
	insmod /modules/ktpool.ko || exit
	insmod /modules/ktpool_torture.ko seed=$(((seed + loads * 7919) % 2147483648)) \
		${parameter:+"$parameter"} || exit
	loads=$((loads + 1)) rounds=0
	[ -d $FAILSLAB ] || return 0
	for pid in $(pidof torturer); do
		echo 1 >"/proc/$pid/make-it-fail"
	done
}

unload() {
	cat $PARAMETERS/paths >>/tmp/counts
	rmmod ktpool_torture && rmmod ktpool || exit
}

do_reload() {
	unload
	load
}

# Pools come and go meanwhile, and refuse some of this.
do_sysfs() {
	for pool in /sys/kernel/ktpool/tunable* /sys/kernel/ktpool/sealed*; do
		roll 6
		pick "size_range $((n / 2)) $((n + 1))" "max_size $((n + 1))" "core_size $n" \
			"queue_capacity $((n + 1))" "keep_alive_ms $((n + 1))" "nice $n" \
			"eager $((n % 2))" "core_timeout $((n % 2))" "poll_us $((n * 20))" \
			"rt_priority $((n / 5))" "cpus 0-$n" "cpus $((n % 2))" \
			"policy block" "policy discard_oldest" "policy caller_runs"
		echo "${picked#* }" >"$pool/${picked%% *}"
	done 2>/dev/null
	cat /sys/kernel/ktpool/tunable*/* >/dev/null 2>&1
	return 0
}

do_debugfs() {
	for pool in /sys/kernel/debug/ktpool/*; do
		cat "$pool"/* >/dev/null
		echo 1 >"/sys/kernel/ktpool/${pool##*/}/reset_latency"
	done 2>/dev/null
	return 0
}

do_hotplug() {
	pick "$CPUS"/cpu[1-9]*/online
	read -r online <"$picked"
	echo $((!online)) >"$picked"
}

do_suspend() {
	pick freezer devices
	echo "$picked" >/sys/power/pm_test && echo freeze >/sys/power/state
}

do_s3() {
	[ ! -e /sys/power/pm_test ] || echo none >/sys/power/pm_test
	echo deep >/sys/power/mem_sleep || return
	expect 'Waking up from system sleep state S3'
	echo mem >/sys/power/state
}

# The hog touches more memory than there is, and is the OOM killer's first choice.
do_oom() {
	expect 'invoked oom-killer'
	(
		echo 1000 >/proc/self/oom_score_adj
		read -r _ kib _ </proc/meminfo
		exec dd if=/dev/zero of=/dev/null bs=$((kib * 3 / 2))k count=1
	) &
	wait $! 2>/dev/null
	[ $? = 137 ]
}

# Only so many times, since creating a pool takes a long run of successes.
do_failslab() {
	pick 1 5 20
	echo 60 >$FAILSLAB/times
	echo "$picked" >$FAILSLAB/probability
}

find_disturbances() {
	disturbances=sysfs
	! has_debugfs || disturbances="$disturbances debugfs"
	[ ! -e $CPUS/cpu1/online ] || disturbances="$disturbances hotplug"
	if [ -d $FAILSLAB ]; then
		disturbances="failslab $disturbances"
		echo 0 >$FAILSLAB/verbose
		echo Y >$FAILSLAB/task-filter
		echo N >$FAILSLAB/ignore-gfp-wait
	fi
	disturbances="$disturbances $disturbances sysfs"
	if [ -e /sys/power/pm_test ]; then
		disturbances="$disturbances suspend"
		echo 0 >/sys/module/suspend/parameters/pm_test_delay
	fi
	disturbances="$disturbances reload"
	[ "$harsh" ] || return 0
	echo 1 >/proc/sys/vm/overcommit_memory
	echo 0 >/proc/sys/vm/oom_dump_tasks
	disturbances="$disturbances $disturbances oom $disturbances $disturbances"
	! grep -qs deep /sys/power/mem_sleep || disturbances="s3 $disturbances"
}

totals() {
	cat /tmp/counts $PARAMETERS/paths 2>/dev/null |
		awk '{ sum[$1] += $2 } END { for (path in sum) printf "%s %.0f\n", path, sum[path] }'
}

unreached() {
	totals | awk -v failslab="$([ ! -d $FAILSLAB ] || echo 1)" \
		'!$2 && (failslab || $1 != "out_of_memory") { print $1 }'
}

round_passed() {
	read -r latest <$PARAMETERS/rounds
	[ "$latest" != "$rounds" ] && rounds=$latest
}

# give_up WHY
give_up() {
	fail "$1 (seed $seed)"
	grep '' /sys/kernel/ktpool/*/state /sys/kernel/ktpool/*/order \
		/sys/kernel/debug/ktpool/*/[cqsw]* 2>/dev/null | sed 's|^.*/ktpool/|#   |'
	echo t >/proc/sysrq-trigger
	exit 1
}

# A round may be slow, so long as tasks go on ending.
await_round() {
	ended=
	until wait_for $STUCK_SECONDS round_passed; do
		before=$ended
		ended=$(grep tasks_ended $PARAMETERS/paths)
		[ "$ended" != "$before" ] || give_up "a round is stuck"
	done
}

# disturb HOW: it might wake a stuck pool, so it must follow a round that passed.
disturb() {
	round_passed
	sleep 0.2
	await_round
	read -r failures <$PARAMETERS/failures
	[ "$failures" = 0 ] || give_up "a check in the module failed"
	epoch=$((epoch + 2))
	echo $((epoch - 1)) >$PARAMETERS/epoch
	"do_$1" || give_up "$1 failed"
	echo $epoch >$PARAMETERS/epoch
	echo "script_$1 1" >>/tmp/counts
}

find_disturbances
load
clock
end=$((now + seconds))
while :; do
	for how in $disturbances; do
		disturb "$how"
	done
	clock
	[ "$now" -lt $end ] || { [ "$now" -lt $((end + OVERTIME)) ] && [ "$(unreached)" ]; } || break
done
unload
totals | sort | awk '{ printf "# %-20s %s\n", $1, $2 }'
echo "ok - each accepted task ended exactly once (seed $seed, $((now - end + seconds)) s)"
check_eq "each rare path was reached" "" "$(unreached)"
