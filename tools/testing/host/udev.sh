#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Boot ktpoolctl as "make install" leaves it, with Debian's udevd for its rule and
# tmux for top. tools/testing/udev/guest.sh has the checks.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

# Beyond what every Debian system has, udevd needs only libkmod.
udevadm=$(program_of udev udevadm)
need tmux kmod infocmp:ncurses-bin
"$TOP/tools/testing/vm/ktpoolctl.sh"

root=$tmp/root
MAKEFLAGS='' make -s -C "$TOP/tools/ktpoolctl" install DESTDIR="$root" PREFIX=/usr
mkdir -p "$root/usr/lib/locale" "$root/etc/terminfo"
cp -r /usr/lib/locale/C.utf8 "$root/usr/lib/locale"
infocmp vt100 | tic -o "$root/etc/terminfo" -

tools/testing/vm/run.sh -k "${KERNEL:-stock}" -M tools/testing/modules/load \
	-f tools/testing/modules/load/load.sh -f "$root" -p "$root/usr/bin/ktpoolctl" \
	-p "$udevadm" -p tmux tools/testing/udev/guest.sh
