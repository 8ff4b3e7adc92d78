#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpoolctl.sh [MAKE ARG]...: build ktpoolctl, after installing what that takes.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

need "${KTPOOLCTL_NEEDS[@]}"
lock "$CACHE/ktpoolctl"
step "Building ktpoolctl" env MAKEFLAGS= make -C "$TOP/tools/ktpoolctl" -j"$JOBS" "$@"
