#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# test.sh [SUITE]...: run the named tests, or all of them. A SUITE is the name of
# a script in tools/testing/guest or tools/testing/host, the path of one, "kunit", or one KUnit
# suite or suite.case, with or without its "ktpool_".
#
# A guest test runs on the kernel that KERNEL names, or else on the one in its
# "# vm:" line of run.sh options, or else on the debug kernel.
#
# A guest seldom keeps two cores busy. So in a full run, the host's tests go on
# beside the guests', on cores that are idle, and their output follows at the end.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# guest ARG...: run.sh, keeping what each guest leaves in a directory of its own.
guest() { tools/testing/vm/run.sh -o "$out" "$@"; }

# run_kunit GLOB
run_kunit() {
	local kernel=${KERNEL:-debug} dir status=0

	dir=$(tools/testing/vm/kernel.sh "$kernel") || return
	if ! grep -qx CONFIG_KUNIT=y "$dir/build/.config"; then
		echo "ok - # SKIP the $kernel kernel has no KUnit"
		return
	fi
	guest -k "$kernel" -t 900 -M kunit -a "kunit.filter_glob=$1" \
		tools/testing/vm/guest/kunit.sh || status=$?
	gawk -f tools/testing/vm/ktap.awk "$out/console.log" && return $status
}

run_guest_test() {
	local options

	mapfile -t options < <(sed -n 's/^# vm: //p' "$1" | xargs -r printf '%s\n')
	if [[ ${options[*]} == *tools/ktpoolctl/* ]]; then
		tools/testing/vm/ktpoolctl.sh || return
	fi
	guest "${options[@]}" ${KERNEL:+-k "$KERNEL"} "$1"
}

run_suite() {
	if [[ $1 == kunit ]]; then
		run_kunit 'ktpool_*'
	elif [[ $1 == */* ]]; then
		if [[ $1 == */host/* ]]; then "$1"; else run_guest_test "$1"; fi
	elif [[ -e tools/testing/guest/$1.sh ]]; then
		run_guest_test "tools/testing/guest/$1.sh"
	elif [[ -e tools/testing/host/$1.sh ]]; then
		"tools/testing/host/$1.sh"
	else
		run_kunit "ktpool_${1#ktpool_}"
	fi
}

# tally SUITE: run it and record its counts. Having no results is a failure.
tally() {
	local status=0 start=$SECONDS ok not_ok skips

	say "Testing $1"
	out=$(mktemp -d "$results/XXXXXX")
	run_suite "$1" | tee "$out/tap" || status=$?
	read -r ok not_ok skips < <(gawk '/^not ok / { bad++ } /^ok / { /# SKIP/ ? skips++ : ok++ }
		END { print +ok, +bad, +skips }' "$out/tap")
	if ((status && !not_ok)); then
		echo "not ok - $1 failed outside its checks"
		not_ok=1
	elif ((ok + not_ok + skips == 0)); then
		echo "not ok - $1 ran no tests"
		not_ok=1
	fi
	echo "$ok $not_ok $skips $1" >>"$results/counts"
	say "$1 took $((SECONDS - start)) s"
}

tally_each() {
	local suite

	for suite; do
		tally "$suite"
	done
}

tally_all() {
	local pid

	(
		# A background command ignores Ctrl-C unless it is told otherwise.
		trap - INT
		# A race is reached only while a guest's CPUs run at once, each on a core.
		chrt --idle --pid 0 $BASHPID
		tally_each tools/testing/host/*.sh
	) >"$results/host" 2>&1 &
	pid=$!
	tally_each kunit tools/testing/guest/*.sh
	say "Waiting for the host's tests"
	tail -n +1 -f --pid=$pid "$results/host"
	wait $pid
}

cd "$TOP"
need gawk
shopt -s nullglob
results=${KTPOOL_RESULTS:-}
if [[ -z $results ]]; then
	results=$(mktemp -d)
	trap 'rm -rf "$results"' EXIT
fi

if (($#)); then tally_each "$@"; else tally_all; fi

passed=0 failed=0 skipped=0 failures=()
while read -r ok not_ok skips suite; do
	((not_ok == 0)) || failures+=("$suite")
	passed=$((passed + ok)) failed=$((failed + not_ok)) skipped=$((skipped + skips))
done <"$results/counts"
((failed == 0)) || echo "Failures in: ${failures[*]}"
((skipped == 0)) || echo "$skipped skipped"
echo "$passed passed, $failed failed"
((failed == 0 && passed > 0))
