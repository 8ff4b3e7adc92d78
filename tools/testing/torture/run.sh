#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Torture ktpool in a guest. The environment may set SEED (a random one), MINUTES
# (5), CPUS (2), KERNEL (debug) and FLOOD_MS (the module's flood_ms).

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

: "${SEED:=$((RANDOM * 32768 + RANDOM))}" "${MINUTES:=5}" "${CPUS:=2}" "${KERNEL:=debug}"
for name in SEED MINUTES CPUS ${FLOOD_MS:+FLOOD_MS}; do
	[[ ${!name} =~ ^[0-9]{1,10}$ ]] || die "$name must be a whole number, not '${!name}'"
done
seed=$((10#$SEED % 2 ** 31)) seconds=$((10#$MINUTES * 60))

say "make torture SEED=$seed MINUTES=$MINUTES CPUS=$CPUS KERNEL=$KERNEL${FLOOD_MS:+ FLOOD_MS=$FLOOD_MS}"
cd "$TOP"
exec tools/testing/vm/run.sh -k "$KERNEL" -c $((10#$CPUS)) -t $((seconds + 300)) -w \
	-M tools/testing/torture tools/testing/torture/guest.sh "$seed" "$seconds" harsh \
	${FLOOD_MS:+"flood_ms=$((10#$FLOOD_MS))"}
