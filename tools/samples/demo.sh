#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# demo.sh [FILE]: hash FILE, or else the guest's own kernel, on a pool in a guest.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

# The guest holds the file in memory twice over.
MAX_MIB=128

kernel=${KERNEL:-stock}
file=${1:-$("$TOP/tools/testing/vm/kernel.sh" "$kernel")/bzImage}
[[ -e $file ]] || die "no such file: $file"
[[ -f $file && -r $file ]] || die "$file is not a regular file that can be read"
(($(stat -Lc %s -- "$file") <= MAX_MIB << 20)) || die "$file is larger than $MAX_MIB MiB"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -- "$file" "$work/input"
split --bytes=64K --filter=sha256sum "$work/input" | cut -c-64 >"$work/sha256sum"

"$TOP/tools/testing/vm/ktpoolctl.sh"
"$TOP/tools/testing/vm/run.sh" -k "$kernel" -M tools/samples -p "$TOP/tools/ktpoolctl/ktpoolctl" \
	-f "$work/input" -f "$work/sha256sum" "$TOP/tools/samples/demo-guest.sh" "${file##*/}"
