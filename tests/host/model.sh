#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Check tools/model/pool.pml exhaustively, and that it fails without each safeguard.

# shellcheck source=tools/vm/host-test.sh
. "$(dirname "$0")/../../tools/vm/host-test.sh"

MODEL=$TOP/tools/model/pool.pml

# verify SETTING...: fail on an error, and on a search that was cut short.
verify() {
	env -i -C "$tmp" "$@" ./pan -n -b -w23 | tee "$tmp/verdict"
	grep -q 'errors: 0$' "$tmp/verdict" && ! grep -q 'not completed' "$tmp/verdict"
}

# holds WHAT SETTING...
holds() { passes "the model holds: $1" 'states, stored' verify "${@:2}"; }

# breaks VARIANT SETTING...
breaks() {
	local number

	number=$(awk -v name="$1" '$1 == "#define" && $2 == name { print $3 }' "$MODEL")
	fails "the model fails with $1" 'assertion violated' verify BROKEN="$number" "${@:2}"
}

need spin gcc
env -C "$tmp" spin -a "$MODEL"
gcc -Og -w -DSAFETY -DNOFAIR -DNOBOUNDCHECK -o "$tmp/pan" "$tmp/pan.c"

holds "one lane, workers that retire" PRESTART=1 CORE_TIMEOUT=1
holds "one lane, two submitters" CORE_TIMEOUT=1 SUBMITTERS=2 TASKS=1
holds "one lane, eager growth" CORE=0 EAGER=1 TASKS=3
holds "one lane, a racing shutdown" PRESTART=1 CORE=1 CLOSING=1
holds "one lane, a racing shutdown now" PRESTART=1 CORE=1 CLOSING=2
holds "two lanes, workers that retire" LANES=2 PRESTART=1 CORE_TIMEOUT=1
holds "two lanes, eager growth for two submitters" LANES=2 CORE=0 EAGER=1 SUBMITTERS=2 TASKS=1
holds "two lanes, a racing shutdown" LANES=2 TASKS=1 CLOSING=1
holds "two lanes, a racing shutdown now" LANES=2 TASKS=1 CLOSING=2

breaks NO_BARRIER LANES=2
breaks NO_LAST_LOOK LANES=2
breaks NO_HAND_ON PRESTART=1
breaks NO_SECOND_TRY PRESTART=1 CORE_TIMEOUT=1 SUBMITTERS=2 TASKS=1
breaks NO_PARTING_KICK LANES=2 CORE_TIMEOUT=1
breaks NO_RETIRE_CHECK CORE_TIMEOUT=1
breaks NO_GROWTH_RECHECK LANES=2 CORE=0 EAGER=1
breaks NO_FINAL_NUDGE
breaks NO_LOCKED_LOOK LANES=2 PRESTART=1
