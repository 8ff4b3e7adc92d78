# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -k irqsoff -c 1 -m 256 -t 900 -q -icount -q shift=0,sleep=off -a tsc_early_khz=1000000
# vm: -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
#
# The longest time with interrupts off does not grow with the load. This guest's clock
# counts one nanosecond for each instruction, so the host's own delays do not show.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

TRACING=/sys/kernel/tracing

# measure WHAT N: set $us. The kernel's own stretches count too.
measure() {
	echo 0 >$TRACING/tracing_max_latency
	step "many_$1" "$2" || exit
	read -r us <$TRACING/tracing_max_latency
	echo "# $2 $1: $us us, from $(sed -n 's/.*started at: //p' $TRACING/trace)"
}

# stays_flat WHAT N: sixteen times as many may deepen a tree, but not double the time.
stays_flat() {
	measure "$1" $(($2 / 16))
	few_us=$us
	measure "$1" "$2"
	check "interrupts are off no longer with $2 $1" [ "$us" -lt $((few_us * 2)) ]
}

# The page allocator moves batches with interrupts off. This, and little memory, keep them small.
echo 100000 >/proc/sys/vm/percpu_pagelist_high_fraction || exit
echo 10000 >/proc/sys/kernel/threads-max
echo irqsoff >$TRACING/current_tracer || exit
stays_flat tasks 1000000
stays_flat timers 100000
stays_flat stages 100000
stays_flat workers 4096
check "the modules unload" unload
