#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# coverage.sh [SUITE]...: measure which lines of ktpool/ the debug kernel's tests
# reach, and list the others in dist/uncovered.txt.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

MINIMUM_PERCENT=95

cd "$TOP"
if (($# == 0)); then
	mapfile -t tests < <(grep -LP '^# vm:.* -k (?!debug)' tools/testing/guest/*.sh)
	set -- kunit "${tests[@]}"
fi
export KERNEL=debug KTPOOL_GCOV=1 KTPOOL_RESULTS
KTPOOL_RESULTS=$(mktemp -d)
trap 'rm -rf "$KTPOOL_RESULTS"' EXIT
status=0
tools/testing/vm/test.sh "$@" || status=$?

objects=$(build_dir "$(tools/testing/vm/kernel.sh debug)")/ktpool
mkdir -p dist
shopt -s nullglob
for counts in "$KTPOOL_RESULTS"/*/gcov; do
	find "$objects" -name '*.gcno' -exec cp -t "$counts" {} +
	gcov --stdout "$counts"/*.gcda
done | gawk -v objects="$objects/" -v minimum=$MINIMUM_PERCENT -v list=dist/uncovered.txt \
	-f tools/testing/vm/coverage.awk
((status == 0)) || die "some tests failed"
