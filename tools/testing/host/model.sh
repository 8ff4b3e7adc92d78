#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Check tools/testing/model/pool.pml exhaustively, and that it fails without each safeguard.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

MODEL=$TOP/tools/testing/model

# verify SETTING...: fail on an error, and on a search that was cut short.
# Processes may wait for ever (-E), since the model checks each such state itself.
verify() {
	env -i -C "$tmp" "$@" ./pan -n -b -E -w22 | uniq | tee "$tmp/verdict"
	grep -q 'errors: 0$' "$tmp/verdict" && ! grep -q 'not completed' "$tmp/verdict"
}

# holds WHAT SETTING...
holds() {
	settings=("${@:2}")
	passes "the model holds: $1" 'a run passed every check' verify "${settings[@]}"
}

# breaks VARIANT...: each must fail with the settings that have just held.
breaks() {
	local variant number

	for variant; do
		number=$(awk -v name="$variant" '$2 == name { print $3 }' "$MODEL/state.pml")
		fails "the model fails with $variant" 'assertion violated' \
			verify BROKEN="$number" "${settings[@]}"
	done
}

need spin gcc
env -C "$tmp" spin -a "$MODEL/pool.pml"
gcc -Og -w -DSAFETY -DNOFAIR -o "$tmp/pan" "$tmp/pan.c"

holds "real-time, one lane, two submitters" SUBMITTERS=2 CORE_TIMEOUT=1
breaks NO_HAND_ON NO_RETIRE_CHECK
holds "real-time, one lane, a racing shutdown" TASKS=3 RACING=1
breaks NO_FINAL_NUDGE NO_FINAL_LOCK
holds "real-time, two lanes, workers that retire" LANES=2 TASKS=3 CORE_TIMEOUT=1
breaks NO_OFFER_CHECK NO_NEED_CHECK NO_ONE_HOLD
holds "real-time, two lanes, two submitters" \
	LANES=2 SUBMITTERS=2 TASKS=1 PRESTARTED=2 CORE_TIMEOUT=1
holds "real-time, two lanes, eager growth" LANES=2 CORE=0 EAGER=1 SUBMITTERS=2 TASKS=1
breaks NO_NEXT_GROWTH
holds "real-time, two lanes, eager growth to three" LANES=2 CORE=1 MAX=3 EAGER=1 TASKS=4
breaks NO_ARRIVAL_GROWTH
holds "real-time, two lanes, a racing shutdown" LANES=2 RACING=1
holds "guessing, one lane, a racing shutdown" GUESSING=1 CORE=0 EAGER=1 TASKS=3 RACING=1
breaks NO_BACKSTOP
holds "guessing, two lanes that starve" GUESSING=1 LANES=2 CORE=1 EAGER=1 TASKS=4
