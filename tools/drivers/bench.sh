#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bench.sh [DRIVER]...: time these converted drivers, or all of them, beside their originals
# in one boot of Debian's kernel. The two take turns, ROUNDS (3) times, for MILLISECONDS (600)
# of each load. It prints a Markdown table of medians, and of the spread of the rounds' ratios.

# shellcheck source=tools/drivers/lib.sh
. "$(dirname "$0")/lib.sh"

rounds=${ROUNDS:-3} milliseconds=${MILLISECONDS:-600}
[[ $rounds =~ ^[1-9][0-9]*$ && $milliseconds =~ ^[1-9][0-9]*$ ]] ||
	die "ROUNDS and MILLISECONDS take a positive number"
choose "$@"
need gawk
prepare "${KERNEL:-stock}" "${chosen[@]}"
say "Timing ${chosen[*]}"
"$TOP/tools/testing/vm/run.sh" "${options[@]}" -x -t $((rounds * (120 + milliseconds / 10))) \
	-o "$work/out" "$TOP/tools/drivers/guest/bench.sh" "$rounds" "$milliseconds" "${chosen[@]}" >&2
gawk -f "$TOP/tools/drivers/report.awk" "$work/out/figures"
