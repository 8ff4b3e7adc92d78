#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [NAME]...: put each fault of faults.sh, or only these, into a copy of the module
# by itself. Its suite must pass without it, and fail or hang with it.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

# A case waits 20 s for what must happen, and no suite takes that long when all is well.
SECONDS_ALLOWED=60

wanted=" $* " survivors=() count=0
copy=$CACHE/mutant log=$CACHE/mutant.log
declare -A passes
export KERNEL=${KERNEL:-next}

# build SUITE: beforehand, so that a mutant that does not compile is not taken for caught.
build() {
	local dir=kunit

	[[ $1 != torture ]] || dir=tools/testing/torture
	tools/testing/vm/build.sh "$KERNEL" "$modules" $dir >"$log" 2>&1 || die "no build; see $log"
}

try() { timeout $SECONDS_ALLOWED tools/testing/vm/test.sh "$1" >"$log" 2>&1; }

# fault NAME SUITE FILE OLD NEW
fault() {
	local file=ktpool/$3 text status=0

	[[ $wanted == '  ' || $wanted == *" $1 "* ]] || return 0
	if [[ ! ${passes[$2]:-} ]]; then
		build "$2"
		try "$2" || die "$2 fails without a fault; see $log"
		passes[$2]=1
	fi
	text=$(<"$file")
	[[ $text == *"$4"* && $text != *"$4"*"$4"* ]] || die "$1: $file does not have this once: $4"
	printf '%s\n' "${text/"$4"/"$5"}" >"$file"
	build "$2"
	try "$2" || status=$?
	cp "$TOP/$file" "$file"

	count=$((count + 1))
	case $status in
	0)	echo "not ok - $1 survives $2"; survivors+=("$1") ;;
	124)	echo "ok - $1 hangs $2" ;;
	*)	echo "ok - $1 fails $(sed -n '0,/^not ok - /s/^not ok - //p' "$log")" ;;
	esac
}

modules=$(mktemp -d)
trap 'rm -rf "$modules"' EXIT
copy_checkout "$copy"
# shellcheck source=tools/testing/mutations/faults.sh
. tools/testing/mutations/faults.sh
((count)) || die "no fault is called '$*'"
((${#survivors[@]} == 0)) || die "these survived: ${survivors[*]}"
echo "All $count faults were noticed."
