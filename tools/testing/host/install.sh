#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make install" stages all that a client needs, and "make uninstall" removes it.
# "make test-install" goes on from here, in a whole system.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

need "${KTPOOLCTL_NEEDS[@]}"
kernel=$(tools/testing/vm/kernel.sh stock-6.1)
stage=$tmp/stage
copy_checkout "$(build_dir "$kernel")-install"

# The unpacked headers lack the paths of installed ones, so KDIR gets a wrapper.
mkdir "$tmp/kdir"
ln -s "$kernel/build/include" "$tmp/kdir"
printf 'modules:\n\tmake -C %s O=%s modules\n' "$kernel/source" "$kernel/build" >"$tmp/kdir/Makefile"
user_make() { MAKEFLAGS='' make -j"$JOBS" KDIR="$tmp/kdir" PREFIX="$tmp/prefix" "$@"; }
files_left() { find "$stage" -type f | wc -l; }

fails "missing headers are named" 'install linux-headers-6.6.6-other' make KVER=6.6.6-other
passes "make install honours DESTDIR" 'ktpoolctl' user_make install DESTDIR="$stage"
release=$(cut -d '"' -f 2 "$kernel/build/include/generated/utsrelease.h")
passes "the module is where modprobe looks" 'ktpool\.ko$' \
	ls "$stage/lib/modules/$release/updates/ktpool.ko"

ln -s "$stage$tmp/prefix" "$tmp/prefix"
cp -r "$tmp/prefix/share/ktpool/template" "$tmp/hello"
sed -i "s|^include |&$tmp/prefix/include/|" "$tmp/hello/Kbuild"
passes "the template builds against it" 'LD.*hello\.ko' user_make -C "$tmp/hello"
passes "and depends on ktpool" '^depends=ktpool$' strings "$tmp/hello/hello.ko"

passes "make uninstall runs" . user_make uninstall DESTDIR="$stage"
passes "and leaves no file" '^0$' files_left
