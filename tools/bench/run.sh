#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the benchmark in a guest. docs/performance.md explains the environment:
# ROWS, PEERS, REPEAT, BOOTS, SEED, KERNEL, SHAPES, DETAILS, BASE, PROFILE and DOCS.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

here=$TOP/tools/bench
kernel=${KERNEL:-stock} boots=${BOOTS:-1} cpus=2 script=$here/sample.sh
guest=() modules=(/modules/ktpool.ko /modules/ktpool_bench.ko) planning=(--cpus "$cpus")
export PYTHONDONTWRITEBYTECODE=1

# taskq comes from Debian's archive, and builds for Debian's kernel.
add_taskq() {
	local dir

	[[ $kernel == stock && -z ${KSRC:-} ]] || return 0
	[[ $("$here/plan.py" "${planning[@]}" --taskq) == *' taskq '* ]] || return 0
	if ! dir=$("$here/taskq.sh" "$("$TOP/tools/vm/kernel.sh" "$kernel")"); then
		say "Going on without taskq"
		return
	fi
	export ZFS_SOURCE=$dir/source KBUILD_EXTRA_SYMBOLS=$dir/Module.symvers
	guest+=(-f "$dir/spl.ko")
	modules=(/files/spl.ko "${modules[@]}")
	planning+=(--taskq)
}

# boot N: the time limit allows two seconds for each sample.
boot() {
	"$here/plan.py" "${planning[@]}" --boot "$1" >"$out/plan"
	say "Boot $1 of $boots"
	"$TOP/tools/vm/run.sh" -x -k "$kernel" -c "$cpus" -m 2048 -M tools/bench -o "$out/$1" \
		-t $((120 + 2 * $(wc -l <"$out/plan"))) -f "$out/plan" "${guest[@]}" \
		"$script" /files/plan /out/raw "${modules[@]}" >&2
}

(($# == 0)) || die "run.sh takes its settings from the environment: see docs/performance.md"
[[ $boots =~ ^[1-9][0-9]*$ ]] || die "BOOTS must be a number from 1, not '$boots'"
[[ ${DOCS:-0} == 0 || -z ${ROWS:-}${PEERS:-}${PROFILE:-} ]] ||
	die "DOCS needs a full, plain run: no ROWS, PEERS or PROFILE"
[[ -z ${BASE:-} || -f $BASE/1/raw ]] || die "BASE must be the directory of an earlier run's samples"
need python3
"$here/plan.py" "${planning[@]}" --taskq >/dev/null
add_taskq
if [[ ${PROFILE:-0} != 0 ]]; then
	need perf:linux-perf
	guest+=(-p perf -f "$script")
	script=$here/profile.sh
fi

mkdir -p "$CACHE/bench"
out=$(mktemp -d "$CACHE/bench/$kernel-$(date +%m%d-%H%M)-XXX")
for ((n = 1; n <= boots; n++)); do
	boot $n
done

reporting=()
[[ ${SHAPES:-0}${DETAILS:-0} == 00 ]] || reporting+=(--details)
[[ -z ${BASE:-} ]] || reporting+=(--base "$BASE"/*/raw)
[[ ${DOCS:-0} == 0 ]] || reporting+=(--docs "$kernel")
"$here/report.py" "$out"/*/raw "${reporting[@]}"
say "The samples are in $out/*/raw"
[[ ${ROWS:-}${PEERS:-} ]] || "$TOP/tools/ktpoolctl/scale.sh"
