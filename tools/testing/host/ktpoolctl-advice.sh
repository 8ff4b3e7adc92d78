#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What ktpoolctl measures over an interval, and its advice from made-up measurements.
# tools/testing/slow/advice.sh follows that advice on real loads.

# shellcheck source=tools/testing/fixtures/tree.sh
. "$(dirname "$0")/../fixtures/tree.sh"

need gawk
read -ra flags < <(pkgconf --cflags --libs jansson smartcols)
gcc -std=gnu23 -Wall -Werror -o "$tmp/advise" tools/testing/fixtures/advise.c \
	tools/ktpoolctl/{advice,sizing,snapshot,util}.o "${flags[@]}" -lm

# Four workers sleep through tasks of 100 ms, on four idle CPUs, while 20 more tasks wait.
SLEEPING='{
	pool_size: 4, queued: 20, latency: {run: {p90: 1e8}},
	settings: {core_size: 4, max_size: 4, eager: 0, queue_capacity: 64, policy: "abort"},
	recent: {
		seconds: 1, accepted: 40, completed: 40, rejected: 0, mean_run_ns: 1e8,
		busy: 4, computing: 0.01, blocked: 3.99, runnable: 0,
		cpus: {allowed: 4, idle: 3.9, idle_outside: 0, widest: "0-7"},
		backlog: {share: 1, limited_by: "max_size", peak_tasks: 24, change: 0, swing: 1, jump: 1}
	}
}'
COMPUTING='{recent: {computing: 4, blocked: 0, cpus: {idle: 0}}}'
HOGGED='{recent: {computing: 1, blocked: 0, runnable: 3, cpus: {idle: 0}}}'

# advises WHAT 'LIMIT [KEY=VALUE]...' REGEX [CHANGE]...: for SLEEPING with those changes.
advises() {
	local filter=$SLEEPING change got

	for change in "${@:4}"; do filter+=" * $change"; done
	got=$(jq -n "$filter" | "$tmp/advise" | jq -r --arg regex "$3" '[.limit,
		(.set | to_entries[] | "\(.key)=\(.value)"), (.reason | select(test($regex) | not))] |
		join(" ")')
	check_eq "$1" "$2" "$got"
}

limited_by() { echo "{recent: {backlog: {limited_by: \"$1\"}}}"; }

test_sizes() {
	advises "sleepers get a worker for each task" "max_size core_size=24 max_size=24" 'mostly sleep'
	advises "an eager pool needs only max_size" "max_size max_size=24" '' '{settings: {eager: 1}}'
	advises "below max_size, only core_size" "core_size core_size=24" 'until its queue is full' \
		"$(limited_by core_size)" '{settings: {max_size: 99}}'
	advises "an unbounded queue is never full" "core_size core_size=24 max_size=24" \
		'unbounded queue.*never grows' "$(limited_by core_size)" \
		'{settings: {max_size: 8, queue_capacity: "unbounded"}}'
	advises "computing gets a worker for each CPU" "max_size core_size=16 max_size=16" '' \
		"$COMPUTING" '{recent: {cpus: {allowed: 16, idle: 11.9}}}'
	advises "one step is bounded" "max_size core_size=256 max_size=256" '' \
		'{recent: {backlog: {peak_tasks: 1000000}}}'
	advises "so is a pool" "max_size" 'no pool can have more' \
		'{pool_size: 4096, settings: {max_size: 4096}}'
}

test_arrivals() {
	local draining='{recent: {accepted: 30, backlog: {change: -10, swing: 10}}}'

	advises "rejected submits count as demand" "max_size core_size=10 max_size=10" '' \
		'{recent: {rejected: 40}}'
	advises "but not twice" "max_size core_size=10 max_size=10" '' \
		'{settings: {policy: "discard_oldest"}, recent: {accepted: 80, rejected: 40}}'
	advises "rejections between the looks are a limit" "max_size core_size=10 max_size=10" '' \
		"$(limited_by none)" '{recent: {rejected: 40, backlog: {share: 0}}}'
	advises "a growing queue is sized by its arrivals" "max_size core_size=10 max_size=10" '' \
		'{recent: {accepted: 80, backlog: {change: 40, swing: 40, peak_tasks: 900}}}'
	advises "a shrinking one needs nothing" "max_size" 'catching up.*about 2 s' "$draining"
	advises "unless it is refilled in batches" "max_size core_size=24 max_size=24" '' \
		"$draining" '{recent: {backlog: {jump: 9}}}'
	advises "or is one batch" "max_size core_size=24 max_size=24" '' \
		"$draining" '{recent: {accepted: 0}}'
	advises "a rare backlog is no limit" "none" '' '{recent: {backlog: {share: 0.1}}}'
}

test_cpus() {
	advises "full CPUs are the limit" "machine" 'more will not help' "$COMPUTING"
	advises "or the mask, if others are idle" "cpus cpus=0-7" 'will not help' "$COMPUTING" \
		'{recent: {cpus: {idle_outside: 3}}}'
	advises "or other work" "machine" 'other work' "$HOGGED"
	advises "which does not hold sleepers back" "max_size core_size=24 max_size=24" '' \
		'{recent: {cpus: {idle: 0}}}'
	advises "too many workers are taken back" "machine core_size=4 max_size=4" 'fewer' "$COMPUTING" \
		'{pool_size: 16, settings: {core_size: 16, max_size: 16}, recent: {busy: 16, runnable: 12}}'
	advises "a pool that holds its workers back has a limit too" "machine" '' "$COMPUTING" \
		"$(limited_by none)" '{pool_size: 16, settings: {core_size: 0, max_size: 4096, eager: 1}}'
	advises "so has one whose tasks wait only for a CPU" "machine" 'other work' "$HOGGED" \
		"$(limited_by none)" '{recent: {backlog: {share: 0}}}'
}

test_other_limits() {
	local one='{workers: [{ms: 50}, {ms: 9000}]}'

	advises "an ordered pool gets no size" "ordered" 'one task at a time' "$(limited_by ordered)"
	advises "nor a locked one" "owner" 'locked' "$(limited_by owner)"
	advises "whose real limit may be its CPUs" "machine" '' "$(limited_by owner)" "$COMPUTING"
	advises "nor a frozen one" "frozen" 'suspending' "$(limited_by frozen)"
	advises "nor one whose workers fail" "thread_creation" 'dmesg' "$(limited_by thread_creation)"
	advises "a limit from a later module" "novelty" 'older than' "$(limited_by novelty)"
	advises "a stuck task" "stuck" 'a task that does not end' "$one" '{recent: {busy: 1}}'
	advises "is not one that is as long as the rest" "max_size core_size=24 max_size=24" '' \
		"$one" '{recent: {busy: 1}, latency: {run: {p90: 8e9}}}'
	advises "nor is it taken for a sign that the rest sleep" "machine" '' "$one" "$COMPUTING" \
		'{pool_size: 5, recent: {busy: 5, blocked: 1, computing: 3.6, cpus: {idle: 0.4}}}'
}

test_missing_times() {
	local none='{} | del(.recent | .computing, .blocked, .runnable)'

	advises "sleep is inferred where it is not counted" "max_size core_size=24 max_size=24" \
		'mostly sleep' '{} | del(.recent.blocked)'
	advises "so is waiting for a CPU" "machine" 'other work' "$HOGGED" "$(limited_by none)" \
		'{recent: {backlog: {share: 0}}} | del(.recent.runnable)'
	advises "with no times, a doubling is a guess" "max_size core_size=8 max_size=8" 'guess' "$none"
	advises "which stops when the CPUs are full" "machine" 'will not help' "$COMPUTING" "$none"
}

test_following() {
	check_eq "on a model, one step reaches 90% with at most twice the workers needed" "96 fine" \
		"$(printf '%s\n' {1,2,8,64}\ {1,0.9,0.5,0.25,0.05,0.001}\ {1,150} |
			gawk -v advise="$tmp/advise" -f tools/testing/fixtures/follow.awk |
			sort | uniq -c | xargs)"
}

# cpu_stat IDLE_TICKS...: /proc/stat, with a line for each CPU.
cpu_stat() {
	local cpu=0 idle

	echo 'cpu  1 1 1 1 1 0 0 0 0 0'
	for idle; do echo "cpu$((cpu++)) 5 0 5 $idle 0 0 0 0 0 0"; done
}

# show_across COMMAND ARG...: ktpoolctl show, with COMMAND run once it has its first snapshots.
# It reads /proc/stat next, and that is a FIFO until then.
show_across() {
	local stat=$KTPOOLCTL_ROOT/proc/stat

	mkdir -p "${stat%/*}"
	rm -f "$stat"
	mkfifo "$stat"
	{
		exec 3>"$stat"
		rm "$stat"
		cpu_stat 0 9999 9999 0 >"$stat"
		"$1"
		cpu_stat 0 0 0 0 >&3
	} &
	ktpoolctl show "${@:2}"
	wait
}

work() {
	printf '%s\n' 'cpu_ns 2000000000' 'runnable_ns 3000000000' 'blocked_ns 4000000000' >"$debug/io/usage"
	sed -i 's/^completed .*/completed 1142/' "$debug/io/stats"
}

test_measuring() {
	mkdir -p "$KTPOOLCTL_ROOT/sys/devices/system/cpu"
	echo 2 >"$KTPOOLCTL_ROOT/sys/devices/system/cpu/isolated"
	echo '(null)' >"$KTPOOLCTL_ROOT/sys/devices/system/cpu/nohz_full"
	printf '%s 1000000000\n' cpu_ns runnable_ns blocked_ns >"$debug/io/usage"
	show_across work -i 0.1 --json io >"$tmp/json"
	check_eq "show measures what changed over its interval" '[1,2,3,100]' \
		"$(jq -c '.recent | [(.computing, .runnable, .blocked, .completed) * .seconds | round]' \
			"$tmp/json")"
	check_eq "and the idle CPUs, leaving out isolated ones" \
		'{"allowed":1,"idle":0,"idle_outside":1,"widest":"0-1,3"}' "$(jq -c .recent.cpus "$tmp/json")"
	echo cpus=0x1,00000006 >>"$sys/io/settings"
	check_eq "a mask may be a bitmap" '{"allowed":2,"idle":2,"idle_outside":0,"widest":"0-3,32"}' \
		"$(show_across true -i 0.1 --json io | jq -c .recent.cpus)"
}

# The pool is limited at the first look, and at no other.
lift_limit() { put io limited_by=none queued=0; }

test_many_looks() {
	sed -i 's/5204/52/' "$debug/io/workers"
	check_eq "one look does not make a verdict" '["none",true,"max_size"]' \
		"$(show_across lift_limit -i 0.5 --json io | jq -c '[.advice.limit,
			(.recent.backlog | .share > 0, .limited_by)]')"
}

run_tests sizes arrivals cpus other_limits missing_times following measuring many_looks
