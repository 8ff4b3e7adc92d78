#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Time "ktpoolctl list" at 10, 100 and 1,000 pools, in a guest with Debian's kernel.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

cd "$TOP"
tools/testing/vm/ktpoolctl.sh
tools/testing/vm/run.sh -x -k "${KERNEL:-stock}" -M tools/testing/modules/load \
	-f tools/testing/modules/load/load.sh -p tools/ktpoolctl/ktpoolctl tools/ktpoolctl/scale-guest.sh
