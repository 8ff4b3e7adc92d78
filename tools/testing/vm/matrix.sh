#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# matrix.sh [KERNEL]...: check ktpool on these kernels, or on all of them. "debug"
# is all of "make test", and "slow" is the tests in tools/testing/slow. "arm64" and
# "i386" are a build without warnings, the samples and a short torture run.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

EVERYWHERE=(kunit samples reload sysfs diagnostics duties misuse torture)

# cross_build ARCH: any warning fails it, and so does a symbol that is missing.
cross_build() {
	local kernel dirs

	kernel=$(tools/testing/vm/kernel.sh "$1") &&
		dirs=$(module_dirs | grep -vx kunit | xargs) || return
	say "Building the modules for $1"
	(copy_checkout "$(build_dir "$kernel")" &&
		silent kbuild "$kernel" KTPOOL_EXTRA="$dirs" W=1 KCFLAGS=-Werror modules) &&
		echo "no warnings"
}

check_kernel() {
	case $1 in
	debug)		KERNEL='' tools/testing/vm/test.sh ;;
	slow)		KERNEL='' tools/testing/vm/test.sh tools/testing/slow/*.sh ;;
	litmus)		tools/testing/litmus/run.sh ;;
	arm64 | i386)	cross_build "$1" && KERNEL=$1 tools/testing/vm/test.sh samples torture ;;
	stock-*)	KERNEL=$1 tools/testing/vm/test.sh "${EVERYWHERE[@]}" server ;;
	*)		KERNEL=$1 tools/testing/vm/test.sh "${EVERYWHERE[@]}" ;;
	esac
}

cd "$TOP"
(($#)) || set -- debug stock stock-6.1 stock-rt kcsan rt up blind next slow litmus arm64 i386
log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0 summary=()
for name; do
	say "The $name kernel"
	result=ok
	check_kernel "$name" | tee "$log" || result=FAILED status=1
	summary+=("$name" "$result" "$(tail -n 1 "$log")")
done
printf '%-10s %-7s %s\n' "${summary[@]}"
exit $status
