# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -k stock -m 4096 -t 1200
# vm: -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
#
# The stated limits at full size, in linear time and memory.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

# scales WHAT N BYTES: N of them work, in at most BYTES each. Eight times as many
# take 8 times as long if that is linear, and 64 times if it is quadratic.
scales() {
	step "many_$1" $(($2 / 8)) && read -r few_ms _ <$PARAMETERS/figures || exit
	check "$2 $1 work" step "many_$1" "$2" || return
	read -r ms kib <$PARAMETERS/figures
	echo "# $(($2 / 8)) $1: $few_ms ms; $2: $ms ms and $kib KiB"
	check "their time is linear" [ "$ms" -le $((few_ms * 24)) ]
	check "each takes at most $3 bytes" [ $((kib * 1024)) -le $(($2 * $3)) ]
}

# A thread is a 16 KiB stack and about as much again; each of these pools has one.
scales workers 4096 40960
scales pools 1000 81920
scales tasks 10000000 1
check "a size or capacity beyond its limit is refused" step beyond_limits
check "the 65536th pool is refused" step too_many_pools
check "the modules unload" unload
