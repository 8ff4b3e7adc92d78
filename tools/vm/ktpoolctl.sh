#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build ktpoolctl in the checkout, after installing what that takes.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "$0")/lib.sh"

need make gcc pkg-config /usr/include/libsmartcols/libsmartcols.h:libsmartcols-dev \
	/usr/include/curses.h:libncurses-dev /usr/include/ini.h:libinih-dev \
	/usr/include/jansson.h:libjansson-dev
step "Building ktpoolctl" env MAKEFLAGS= make -C "$TOP/tools/ktpoolctl" -j"$JOBS"
