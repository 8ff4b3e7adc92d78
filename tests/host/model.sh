#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Check tools/model/pool.pml exhaustively, and that it fails without each safeguard.

# shellcheck source=tools/vm/host-test.sh
. "$(dirname "$0")/../../tools/vm/host-test.sh"

MODEL=$TOP/tools/model

# verify SETTING...: fail on an error, and on a search that was cut short.
verify() {
	env -i -C "$tmp" "$@" ./pan -n -b -w23 | uniq | tee "$tmp/verdict"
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
		number=$(awk -v name="$variant" '$2 == name { print $3 }' "$MODEL/broken.pml")
		fails "the model fails with $variant" 'assertion violated' \
			verify BROKEN="$number" "${settings[@]}"
	done
}

need spin gcc
env -C "$tmp" spin -a "$MODEL/pool.pml"
gcc -Og -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -o "$tmp/pan" "$tmp/pan.c"

holds "one lane, no intake" LIVE=2 INTAKE=0 TASKS=3
breaks NO_HAND_ON
holds "one lane, workers that retire" LIVE=2 CORE_TIMEOUT=1 TASKS=3
breaks NO_INTAKE_BARRIER NO_INTAKE_LOOK NO_SEARCHER_COLLECT
holds "one lane, an onlooker that closes the intake" LIVE=2 CORE_TIMEOUT=1 ONLOOKER=1
holds "one lane, two submitters" LIVE=2 CORE_TIMEOUT=1 SUBMITTERS=2 TASKS=1
breaks NO_SECOND_TRY NO_RETIRE_CHECK
holds "one lane, two submitters that start the workers" CORE_TIMEOUT=1 SUBMITTERS=2
holds "one lane, eager growth" CORE=0 EAGER=1 TASKS=3
breaks NO_INTAKE_GROWTH
holds "one lane, a racing shutdown" LIVE=2 CLOSING=1
holds "one lane, a shutdown that races with a start" CORE=1 TASKS=3 CLOSING=1
holds "one lane, a racing shutdown now" LIVE=1 CORE=1 CLOSING=2

holds "two lanes, no intake" LANES=2 LIVE=2 INTAKE=0
breaks NO_BARRIER NO_LAST_LOOK NO_LOCKED_LOOK
holds "two lanes, workers that start" LANES=2 UNBORN=2
holds "two lanes, workers that retire" LANES=2 LIVE=2 CORE_TIMEOUT=1
breaks NO_PARTING_KICK NO_LANE_HAND_ON
holds "two lanes, workers on one CPU" LANES=2 HOMES=1 LIVE=2
holds "two lanes, eager growth for two submitters" LANES=2 CORE=0 EAGER=1 SUBMITTERS=2 TASKS=1
breaks NO_GROWTH_RECHECK
holds "two lanes, eager growth under a stream" LANES=2 CORE=0 EAGER=1 LIVE=1 TASKS=3
breaks NO_FREE_SEARCHER
holds "two lanes, eager growth to a third worker" LANES=2 CORE=0 EAGER=1 STUCK=1 UNBORN=1
breaks NO_STARTING_KICK
holds "two lanes, a racing shutdown" LANES=2 LIVE=1 CORE=1 CLOSING=1
breaks NO_FINAL_NUDGE NO_FINAL_CLOSE
holds "two lanes, a racing shutdown now" LANES=2 LIVE=1 CORE=1 CLOSING=2
