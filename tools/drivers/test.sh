#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# test.sh [DRIVER]...: test these converted drivers, or all of them, on Debian's kernel and
# then on one with KASAN and lockdep; or only on KERNEL. On that second kernel, their pools
# are retuned and a CPU comes and goes meanwhile.

# shellcheck source=tools/drivers/lib.sh
. "$(dirname "$0")/lib.sh"

choose "$@"
failures=()
for kernel in ${KERNEL:-stock drivers}; do
	[[ $kernel =~ ^(stock|stock-rt|drivers)$ ]] || die "KERNEL must be stock, stock-rt or drivers"
	weather=calm
	[[ $kernel != drivers ]] || weather=disturbed
	for driver in "${chosen[@]}"; do
		prepare "$kernel" "$driver"
		say "Testing $driver on the $kernel kernel"
		"$TOP/tools/testing/vm/run.sh" "${options[@]}" -t "$seconds" \
			"$TOP/tools/drivers/guest/test.sh" "$driver" "$weather" | tee -a "$work/tap" || failures+=("$driver/$kernel")
	done
done
echo "$(grep -c '^ok - [^#]' "$work/tap") passed, $(grep -c '^not ok' "$work/tap") failed"
((${#failures[@]} == 0)) || die "failures in: ${failures[*]}"
