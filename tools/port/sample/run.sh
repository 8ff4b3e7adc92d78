#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh SEED [COUNT]: convert a random sample of COUNT (60) of Linux's modules that use work
# items, and count those that convert in full and compile with no new warning. The modules
# are those of x86-64's allmodconfig. One that leaves something on the workqueue is
# "partial", and one that the compiler has a new complaint about is "broken".

# shellcheck source=tools/testing/vm/qemu.sh
. "$(dirname "$0")/../../testing/vm/qemu.sh"

here=$TOP/tools/port/sample

kmake() { MAKEFLAGS='' make -s -C "$tree" O="$dir/build" "$@"; }

# The tree's files are links to the cache's. The converter replaces a file, and so
# leaves the original alone.
prepare() {
	local option off=()

	rm -rf "$tree"
	cp -al "$linux" "$tree" || cp -aT "$linux" "$tree"
	kmake allmodconfig
	for option in WERROR DRM_WERROR GCC_PLUGINS KASAN UBSAN KCOV GCOV_KERNEL MODVERSIONS MODULE_SIG; do
		off+=(--disable "$option")
	done
	"$tree/scripts/config" --file "$dir/build/.config" "${off[@]}"
	kmake olddefconfig
	kmake modules_prepare
	python3 "$here/population.py" "$tree" "$dir/build" | LC_ALL=C sort -u >"$dir/population"
}

# Put back each file that is no longer the cache's own.
restore() {
	local file

	for file; do
		cmp -s "$linux/$file" "$file" || cp --remove-destination "$linux/$file" "$file"
	done
}

# compile OBJECT...: print the compiler's complaints, without the places that conversion moves.
compile() {
	kmake KCFLAGS="${KCFLAGS:-} -I$TOP/include" "$@" >"$log.build" 2>&1 || echo "error"
	sed -n 's/.*\(warning\|error\): //p' "$log.build" | sort -u
}

# verdict MODULE FILE...
verdict() {
	local unit complaints='' extent=full objects=("$1.o")

	python3 "$here/unit.py" "${@:2}" >"$log.files"
	mapfile -t unit < <(cut -d ' ' -f 2 "$log.files")
	printf '%s\n' "${unit[@]}" >"$dir/touched"
	"$TOP/tools/port/ktpool-port" --write "${unit[@]}" 2>"$log.port" || { echo failed; return; }
	printf '%s\n' "${unit[@]}" | xargs -I {} diff -u "$linux/{}" {} >"$log.diff" || true
	if sed -n 's/^own \(.*\)/\1:/p' "$log.files" | grep -Ff - "$log.port" | grep -q ': left on'; then
		# These tend to be large, so only what changed is compiled.
		extent=partial
		mapfile -t objects < <(awk '$1 == "+++" { print $2 }' "$log.diff" |
			grep -Fxf <(printf '%s\n' "${@:2}") | sed 's/c$/o/')
	fi
	((${#objects[@]} == 0)) || complaints=$(compile "${objects[@]}")
	if [[ -n $complaints ]]; then
		cp "$log.build" "$log.converted"
		restore "${unit[@]}"
		complaints=$(comm -23 <(sort <<<"$complaints") <(compile "${objects[@]}" | grep -vx error))
	fi
	if [[ -n $complaints ]]; then echo broken; else echo $extent; fi
}

[[ ${1:-} =~ ^[0-9]+$ && ${2:-60} =~ ^[1-9][0-9]*$ ]] || die "usage: run.sh SEED [COUNT]"
need spatch:coccinelle python3 flex bison bc /usr/include/libelf.h:libelf-dev \
	/usr/include/openssl/ssl.h:libssl-dev
linux=$("$TOP/tools/testing/vm/kernel.sh" source)
dir=$CACHE/port-sample
tree=$dir/linux
logs=$dir/seed-$1
step "Configuring every module, once" cached "$dir" prepare
lock "$dir"
rm -rf "$logs"
mkdir "$logs"
cd "$tree"
touch "$dir/touched"

# The modules whose names hash lowest with the seed.
while read -r module files; do
	echo "$(sha256sum <<<"$1 $module" | cut -c-16) $module $files"
done <"$dir/population" | sort | sed -n "1,${2:-60}s/^[^ ]* //p" >"$logs/sample"

while read -ra module; do
	log=$logs/${module[0]//\//-}
	mapfile -t touched <"$dir/touched"
	restore "${touched[@]}"
	# A benchmark must not run beside this, nor wait long for it.
	if ((SECONDS >= ${turn_ends:-0})); then
		take_turn
		turn_ends=$((SECONDS + 30))
	fi
	printf '%-8s %s\n' "$(verdict "${module[@]}" </dev/null)" "${module[0]}"
done <"$logs/sample" | tee "$logs/verdicts"
echo "Seed $1: $(grep -c ^full "$logs/verdicts") of $(wc -l <"$logs/sample") convert in full" \
	"and compile cleanly, from $(wc -l <"$dir/population") modules. See $logs"
