# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/testing/modules/load -f tools/testing/modules/load/load.sh
#
# What a pool says of itself: debugfs, alarms, uevents and tracepoints; and that
# an idle one is silent. The million-task queue is in ktpoolctl.sh.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

TRACING=/sys/kernel/tracing
HOLD='load_hold \[ktpool_load\]'

# figure POOL wait|run KEY: from the summary line of "latency".
figure() {
	awk -v kind="$2" -v key="$3" \
		'$1 == kind { for (i = 2; i < NF; i += 2) if ($i == key) print $(i + 1) }' \
		"$DEBUG/$1/latency"
}

between() { [ "$1" -le "$2" ] && [ "$2" -le "$3" ] || ! echo "#   $2 is not from $1 to $3"; }
done_with() { gains "$DEBUG/$1/stats" "^completed $2\$"; }

# The held tasks have freed themselves, so KASAN sees any look at them.
test_busy_pool() {
	load create io core=2 max=3 capacity=4
	echo 4 >$SYS/io/max_size
	load hold io n=2
	becomes io active 2
	load hold io n=3
	load sleep io
	load future io
	load hold io n=2
	load timer io ms=3600000 period=500
	becomes io active 4

	check_eq "stats" "$(printf '%s\n' 'pool_size 4' 'largest_pool_size 4' 'active 4' 'queued 4' \
		'scheduled 1' 'accepted 9' 'completed 0' 'cancelled 0' 'dropped 0' 'rejected 1' \
		'caller_ran 0' 'late 0' 'missed 0' 'spawn_failures 0' 'workers_died 0' | sort)" \
		"$(sort $DEBUG/io/stats)"
	check "config has a heading" has $DEBUG/io/config '^setting +created +current$'
	check "config shows a change" has $DEBUG/io/config '^max_size +3 +4$'
	check_eq "config agrees with sysfs" "$(sort $SYS/io/settings)" \
		"$(awk 'NR > 1 { print $1 "=" $3 }' $DEBUG/io/config | sort)"

	check "workers has a heading" has $DEBUG/io/workers '^id +pid +cpu +state +ms +function$'
	check_eq "workers names the function of a task that freed itself" 3 \
		"$(grep -cE "^[0-9]+ +[0-9]+ +[0-9]+ +running +[0-9]+ +$HOLD\$" $DEBUG/io/workers)"
	check "and a future's own function" has $DEBUG/io/workers ' load_future \[ktpool_load\]$'
	check "and how long it has run" gains $DEBUG/io/workers 'running +[0-9]{3,5} '
	workers io
	check_eq "and the threads' pids" "$(echo "$pids" | xargs -n 1 | sort)" \
		"$(awk 'NR > 1 { print $2 }' $DEBUG/io/workers | sort)"

	check_eq "queue counts by function, the most common first" \
		"waiting 4|listed 4|task 3 load_hold [ktpool_load]|task 1 load_sleep [ktpool_load]|scheduled 1" \
		"$(grep -vE '^(oldest_ms|timer) ' $DEBUG/io/queue | paste -sd '|')"
	check "queue has the oldest task's age" gains $DEBUG/io/queue '^oldest_ms [0-9]{3,5}$'
	check "queue has the timer" has $DEBUG/io/queue '^timer 35[0-9]{8} 500000 load_empty \[ktpool_load\]$'

	load release io
	check "the tasks end" done_with io 8
	check "an idle worker has no function" gains $DEBUG/io/workers '^[0-9]+ +[0-9]+ +[0-9]+ +idle +- +-$'
	check "the queue is empty" has $DEBUG/io/queue '^waiting 0$'
	load destroy io
	check "a destroyed pool's directory goes" [ ! -e $DEBUG/io ]
}

test_each_order() {
	local order

	for order in $LIFO $PRIORITY $LOCAL; do
		load create sorted order="$order"
		load hold sorted
		wait_for 20 is sorted active 1
		load hold sorted n=5
		check "queue lists order $order" has $DEBUG/sorted/queue "^task 5 $HOLD\$"
		load destroy sorted
	done
}

test_reading_under_load() {
	local pass file

	load create churn core=4 max=4
	load feed churn period=2 ms=3
	for pass in 1 2 3 4 5 6 7 8; do
		for file in "$DEBUG"/churn/*; do
			cat "$file" || fail "reading $file, pass $pass"
		done
	done >/tmp/seen
	check "tasks that come and go are seen by name" has /tmp/seen 'running .* load_sleep \[ktpool_load\]$'

	exec 5<$DEBUG/churn/workers
	load destroy churn
	check "an open file outlives its pool" has /dev/fd/0 'read error' <<-END
		$(cat <&5 2>&1)
	END
	exec 5<&-
}

buckets_add_up() {
	awk '$2 == "count" { total[$1 "_bucket"] = $3 }
	     /_bucket / { total[$1] -= $4; if ($2 > $3 || $4 < 1 || $2 <= high[$1] && high[$1]) bad = 1
			  high[$1] = $3 }
	     END { exit bad || total["wait_bucket"] || total["run_bucket"] }' "$DEBUG/$1/latency"
}

test_latency() {
	load create quiet flags=$PRESTART
	check "latency says how it samples" has $DEBUG/quiet/latency \
		'^sampling burst [0-9]+ per_us [0-9]+ then_one_in [0-9]+$'
	load sleep quiet n=4
	load sleep quiet ms=300
	load sleep quiet n=5
	done_with quiet 10
	check_eq "a quiet pool is measured exactly" "10 10" \
		"$(figure quiet wait count) $(figure quiet run count)"
	check "its one slow task is the maximum" between 300000000 "$(figure quiet run max)" 9000000000
	check "and the p99" between 300000000 "$(figure quiet run p99)" 9000000000
	check "but not the median" between 0 "$(figure quiet run p50)" 100000000
	check "the tasks behind it waited" between 200000000 "$(figure quiet wait max)" 9000000000
	check "the buckets are in order and add up" buckets_add_up quiet

	echo >$DEBUG/quiet/latency
	check_eq "a write resets it" "0 0 0" \
		"$(figure quiet wait count) $(figure quiet run max) $(grep -c _bucket $DEBUG/quiet/latency)"

	load hold quiet
	load sleep quiet n=500
	load sleep quiet ms=100
	load flood quiet n=4000
	load release quiet
	done_with quiet 4512
	check "a slow task in a crowd is seen" has $DEBUG/quiet/latency '^run_bucket ([89][0-9]{7}|[0-9]{9}) '
	check "a sample counts for those that it stands for" between 3000 "$(figure quiet run count)" 6000
	check "and the buckets still add up" buckets_add_up quiet

	echo 0 >/sys/module/ktpool/parameters/sampling
	echo >$DEBUG/quiet/latency
	load sleep quiet n=3 ms=30
	done_with quiet 4515
	check_eq "sampling=0 stops the timing, of slow tasks too" "0 0" \
		"$(figure quiet wait count) $(figure quiet run count)"
	echo 1 >/sys/module/ktpool/parameters/sampling
	load destroy quiet
}

listening() { awk '$2 == 15 && $4 != "00000000" { found = 1 } END { exit !found }' /proc/net/netlink; }

uevents_start() {
	: >/tmp/uevents
	# shellcheck disable=SC2016
	uevent sh -c 'echo $SUBSYSTEM $ACTION $DEVPATH $KTPOOL_NAME $KTPOOL_OWNER $KTPOOL_ALARM \
		$([ $ACTION$SUBSYSTEM = addktpool ] && cat /sys$DEVPATH/state) >>/tmp/uevents' &
	listener=$!
	wait_for 20 listening
}

# uevent_seen ACTION POOL [LAST_WORD]
uevent_seen() {
	check "uevent: $*" gains /tmp/uevents "^ktpool $1 /kernel/ktpool/$2 ${2%.1} ktpool_load${3:+ $3}\$"
}

test_alarms() {
	uevents_start
	load create night core=1 max=1 capacity=2
	load create night
	uevent_seen add night running
	uevent_seen add night.1 running
	echo 0 >$SYS/night.1/stall_ms
	load hold night.1 n=2

	expect "ktpool: night: saturated: [0-9]+ rejected at max_size 1 and queue_capacity 2, the latest $HOLD"
	load hold night n=4
	uevent_seen change night saturated
	load hold night n=50

	workers night
	expect "ktpool: night: stalled: $HOLD has run for [0-9]+ ms on pid$pids, over stall_ms 200"
	expect "ktpool: night: overdue: $HOLD has waited for [0-9]+ ms, over stall_ms 200, limited by max_size"
	echo 200 >$SYS/night/stall_ms
	uevent_seen change night stalled
	uevent_seen change night overdue

	# Long enough for two more of each, were they not limited.
	sleep 2
	load destroy night
	load destroy night.1
	uevent_seen remove night
	uevent_seen remove night.1
	kill $listener
	check_eq "each alarm is logged once, and none with stall_ms 0" "night overdue night saturated night stalled" \
		"$(dmesg | sed -nE 's/^[^:]*ktpool: (night[.1]*): ([a-z]+): .*/\1 \2/p' | sort | xargs)"
	check_eq "and sent once" 3 "$(grep -c '^ktpool change' /tmp/uevents)"
}

# tracing 0|1 EVENT...
tracing() {
	local state="$1" event

	shift
	for event; do
		echo "$state" >"$TRACING/events/$event/enable"
	done
}

traced() { grep -E " ktpool_$1: +pool=traced $2\$" -c /tmp/trace; }

test_tracepoints() {
	local task='task=[^ ]+ function=load_hold( \[ktpool_load\])?'

	tracing 1 ktpool
	load create traced capacity=1 policy=$DISCARD
	load hold traced
	wait_for 20 is traced active 1
	workers traced
	load hold traced n=2
	load stop traced
	load destroy traced
	tracing 0 ktpool
	cat $TRACING/trace >/tmp/trace

	check_eq "ktpool_accept" 3 "$(traced accept "$task")"
	check_eq "ktpool_reject" 1 "$(traced reject "$task policy=discard")"
	check_eq "ktpool_start" 1 "$(traced start "$task")"
	check_eq "ktpool_end" 1 "$(traced end "$task")"
	check_eq "ktpool_drop by the policy" 1 "$(traced drop "$task reason=-11")"
	check_eq "ktpool_drop by the shutdown" 1 "$(traced drop "$task reason=-108")"
	check_eq "ktpool_worker_start" 1 "$(traced worker_start "id=0 pid=${pids# }")"
	check_eq "ktpool_worker_exit" 1 "$(traced worker_exit "id=0 pid=${pids# }")"
	check_eq "ktpool_state" "stop tidying terminated" \
		"$(sed -n 's/.* ktpool_state: *pool=traced state=//p' /tmp/trace | xargs)"
	# A guest may have too little entropy to hash an address. Only now, because
	# Linux 6.1 prints no strings with this option off.
	echo 0 >$TRACING/options/hash-ptr
	check_eq "the first task has one address from its accept to its end" 3 \
		"$(awk '/ ktpool_accept: / && !accepts++ || / ktpool_(start|end): / { print $7 }' \
			$TRACING/trace | uniq -c | awk '$2 ~ /^task=ffff/ { print $1 }')"
	[ ! -e /rig/failed ] || sed 's/^/# /' /tmp/trace
}

switches() {
	local pid

	for pid in $pids; do
		grep ctxt_switches "/proc/$pid/status"
	done
}

# wakeups SECONDS: how many timers and work items of ktpool ran in that time.
wakeups() {
	: >$TRACING/trace
	sleep "$1"
	grep -c 'function.*ktpool' $TRACING/trace
}

watched() { [ "$(wakeups 0.5)" -gt 0 ]; }
unwatched() { [ "$(wakeups 1.5)" = 0 ]; }

test_idle() {
	local before

	set -- timer/timer_expire_entry timer/hrtimer_expire_entry workqueue/workqueue_execute_start
	tracing 1 "$@"
	load create calm core=2 max=2 flags=$PRESTART
	echo 100 >$SYS/calm/stall_ms
	load timer calm ms=3600000
	load hold calm
	check "the watch on a busy pool shows in this trace" wait_for 10 watched
	load release calm
	# The watch looks once a second, and needs one more look to find the pool idle.
	wait_for 5 unwatched

	workers calm
	before=$(switches)
	check_eq "an idle pool takes no timer or work item in 3 s" 0 "$(wakeups 3)"
	check_eq "and its workers never wake" "${before:-some workers}" "$(switches)"
	tracing 0 "$@"
}

load_modules
if has_debugfs; then
	test_busy_pool
	test_each_order
	test_reading_under_load
	test_latency
fi
test_alarms
if [ -d $TRACING/events ]; then
	test_tracepoints
	test_idle
fi
unload_modules
