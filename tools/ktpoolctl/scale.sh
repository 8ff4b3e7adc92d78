#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Time "ktpoolctl list" at 10, 100 and 1,000 pools, in a guest with Debian's kernel.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

cd "$TOP"
tools/vm/ktpoolctl.sh
tools/vm/run.sh -x -k "${KERNEL:-stock}" -M tests/modules/load -f tests/modules/load/load.sh \
	-p tools/ktpoolctl/ktpoolctl tools/ktpoolctl/scale-guest.sh
