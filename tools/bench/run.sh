#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the benchmark in a guest. docs/performance.md explains the environment:
# ROWS, PEERS, REPEAT, BOOTS, SEED, KERNEL, SHAPES, DETAILS, BASE, HOT, PROFILE and DOCS.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

here=$TOP/tools/bench
kernel=${KERNEL:-stock} boots=${BOOTS:-1} hot=${HOT:-0} cpus=2 script=$here/sample.sh
guest=() modules=(/modules/ktpool.ko /modules/ktpool_bench.ko) planning=(--cpus "$cpus")
export PYTHONDONTWRITEBYTECODE=1

# taskq comes from Debian's archive, and builds for Debian's kernel.
add_taskq() {
	local dir

	[[ $kernel == stock && -z ${KSRC:-} ]] || return 0
	[[ $("$here/plan.py" "${planning[@]}" --taskq) == *' taskq '* ]] || return 0
	if ! dir=$("$here/taskq.sh" "$("$TOP/tools/testing/vm/kernel.sh" "$kernel")"); then
		say "Going on without taskq"
		return
	fi
	export ZFS_SOURCE=$dir/source KBUILD_EXTRA_SYMBOLS=$dir/Module.symvers
	guest+=(-f "$dir/spl.ko")
	modules=(/files/spl.ko "${modules[@]}")
	planning+=(--taskq)
}

# plan ARG...: fails if that boot has nothing to sample.
plan() {
	"$here/plan.py" "${planning[@]}" "$@" >"$out/plan" || die "the samples could not be planned"
	grep -qv '^#' "$out/plan"
}

# boot NAME SECONDS OPTION... SCRIPT: take the planned samples, allowing so long for each.
boot() {
	"$TOP/tools/testing/vm/run.sh" -x -k "$kernel" -m 2048 -M tools/bench -o "$out/$1" \
		-t $((120 + $2 * $(wc -l <"$out/plan"))) -f "$out/plan" -f "$here/sample.sh" \
		"${guest[@]}" "${@:3}" /files/plan /out/raw "${modules[@]}" >&2
}

# The plugin counts for each sample, and its counts join that sample's line.
count_stores() {
	local dir=$out/stores script=$here/sample.sh plugin clients

	if ! qemu-system-x86_64 --version | grep -q 'version [678]\.'; then
		say "Going on without the count of stores, whose plugin is for QEMU 6 to 8"
		return
	fi
	say "Counting stores"
	mkdir "$dir"
	gcc -std=gnu23 -O2 -Wall -shared -fPIC -o "$dir/plugin.so" "$here/stores/foreign-stores.c"
	plugin=$dir/plugin.so,counts=$dir/counts
	((hot == 0)) || plugin+=,sites=$dir/sites script=$here/stores/symbols.sh
	clients=$(grep -om 1 'submitters=[0-9]*' "$out/plan")
	boot stores 30 -c "${clients#*=}" -q -plugin -q "$plugin" "$script"
	if [[ ! -s $dir/counts ]]; then
		say "No stores were counted: that takes emulation, not KVM"
		rm "$dir/raw"
		return
	fi
	{ grep '^#' "$dir/raw"; grep -v '^#' "$dir/raw" | paste -d ' ' - "$dir/counts"; } >"$dir/joined"
	mv "$dir/joined" "$dir/raw"
	((hot == 0)) || "$here/stores/hot.py" "$dir" "$hot"
}

(($# == 0)) || die "run.sh takes its settings from the environment: see docs/performance.md"
[[ $boots =~ ^[1-9][0-9]*$ ]] || die "BOOTS must be a number from 1, not '$boots'"
[[ $hot =~ ^(0|[1-9][0-9]*)$ ]] || die "HOT must be a number, not '$hot'"
if [[ ${DOCS:-0} != 0 ]]; then
	[[ -z ${PEERS:-}${PROFILE:-} ]] || die "DOCS needs a plain run: no PEERS or PROFILE"
	[[ $kernel != stock || -z ${ROWS:-} ]] || die "on the stock kernel, DOCS needs every row"
fi
[[ -z ${BASE:-} || $(compgen -G "$BASE/*/raw") ]] ||
	die "BASE must be the directory of an earlier run's samples"
need python3
"$here/plan.py" "${planning[@]}" --taskq >/dev/null
add_taskq
if [[ ${PROFILE:-0} != 0 ]]; then
	need perf:linux-perf
	guest+=(-p perf)
	script=$here/profile.sh
fi

mkdir -p "$CACHE/bench"
out=$(mktemp -d "$CACHE/bench/$kernel-$(date +%m%d-%H%M)-XXX")
for ((n = 1; n <= boots; n++)); do
	plan --boot $n || break
	say "Boot $n of $boots"
	boot $n 2 -c "$cpus" "$script"
done
if [[ ${PROFILE:-0} == 0 ]] && plan --stores; then
	count_stores
fi

reporting=()
[[ ${SHAPES:-0}${DETAILS:-0} == 00 ]] || reporting+=(--details)
[[ -z ${BASE:-} ]] || reporting+=(--base "$BASE"/*/raw)
[[ ${DOCS:-0} == 0 ]] || reporting+=(--docs "$kernel")
if [[ $kernel == stock && -z ${ROWS:-}${PEERS:-}${PROFILE:-}${KSRC:-} ]]; then
	"$TOP/tools/drivers/bench.sh" >"$out/drivers.md"
	reporting+=(--drivers "$out/drivers.md")
fi
"$here/report.py" "$out"/*/raw "${reporting[@]}"
say "The samples are in $out/*/raw"
[[ ${ROWS:-}${PEERS:-} ]] || "$TOP/tools/ktpoolctl/scale.sh"
