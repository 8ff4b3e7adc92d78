#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Give this terminal to a guest that has ktpool loaded, ktpoolctl and the samples.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

[[ -t 0 ]] || die "the guest's shell needs a terminal"
read -r rows columns < <(stty size)
cd "$TOP"
tools/testing/vm/ktpoolctl.sh
tools/testing/vm/run.sh -i -k "${KERNEL:-stock}" -M tools/samples -p tools/ktpoolctl/ktpoolctl \
	-f /lib/terminfo tools/testing/vm/guest/shell.sh "$rows" "$columns"
