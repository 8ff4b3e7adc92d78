#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the benchmark in this machine's own kernel. It reads ROWS, PEERS, REPEAT
# and SEED as run.sh does.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

here=$TOP/tools/bench
kdir=/lib/modules/$(uname -r)/build
out=$CACHE/bench/hardware-$(date +%m%d-%H%M%S)
export PYTHONDONTWRITEBYTECODE=1

confirm() {
	local answer=

	cat >&2 <<-END
	WARNING: this loads ktpool.ko and ktpool_bench.ko, as root, into the kernel that
	is running on $(uname -n). It taints that kernel until the next boot, keeps every
	CPU busy for minutes and takes about 500 MiB. A fault in either module can hang or
	crash the machine, and lose unsaved data. Use a machine that you can reboot.
	"make bench" takes the same measurements in a guest, at no such risk.

	END
	read -r -p 'Type "yes" to go on: ' answer || true
	[[ ${answer,,} =~ ^yes[[:space:]]*$ ]] || die "nothing was loaded"
}

(($# == 0)) || die "hardware.sh takes its settings from the environment: see docs/performance.md"
[[ -d $kdir ]] || die "$kdir is missing: install the headers of the running kernel"
[[ ! -d /sys/module/ktpool ]] || die "ktpool is loaded already: unload it and its clients first"
confirm
need make gcc python3
plan=$("$here/plan.py" --cpus "$(getconf _NPROCESSORS_ONLN)")

copy_checkout "$(build_dir "hardware-$(uname -r)")"
step "Building the modules for $(uname -r)" make -j"$JOBS" -C "$kdir" M="$PWD" \
	KTPOOL_EXTRA=tools/bench CONFIG_DEBUG_INFO_BTF_MODULES= modules
mkdir -p "$out"
echo "$plan" >"$out/plan"
as_root "$here/sample.sh" "$out/plan" "$out/raw" \
	"$PWD/ktpool/ktpool.ko" "$PWD/tools/bench/ktpool_bench.ko" >&2
"$here/report.py" "$out/raw"
say "The samples are in $out/raw"
