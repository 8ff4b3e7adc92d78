#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh KERNEL DEST [DIR]...: build ktpool.ko and the modules of each DIR for
# one of kernel.sh's kernels, and put them in DEST. The build is incremental,
# and happens in a copy of the checkout.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/vm/arch.sh
. "$TOP/tools/testing/vm/arch.sh"

(($# >= 2)) || die "usage: build.sh KERNEL DEST [DIR]..."
dest=$(realpath "$2")
extra=("${@:3}")
for dir in "${extra[@]}"; do
	[[ -e $TOP/$dir/Kbuild ]] || die "$dir/Kbuild is not in the checkout"
done

kernel=$("$TOP/tools/testing/vm/kernel.sh" "$1")
use_arch "$1"
copy_checkout "$(build_dir "$kernel")"
say "Building the modules for the $1 kernel"
kbuild "$kernel" KTPOOL_EXTRA="${extra[*]%/}" modules >&2 || die "the modules do not build"
while read -r object; do
	"$GUEST_STRIP" --strip-debug -o "$dest/$(basename "${object%.*}").ko" "${object%.*}.ko"
done <modules.order
