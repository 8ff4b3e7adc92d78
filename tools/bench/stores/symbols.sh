# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# symbols.sh PLAN RAW MODULE...: sample.sh, in a guest that also sends home the
# symbols of its kernel and of these modules.

set -eu

plan=$1 raw=$2
shift 2
for module; do
	insmod "$module"
done
sh /files/sample.sh "$plan" "$raw"
grep ' [tT] ' /proc/kallsyms | grep -v ' __pfx_' >/out/symbols
