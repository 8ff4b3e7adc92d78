#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [TEST]...: check these litmus tests, or all of them, against the kernel's
# memory model. The outcome in a test's "exists" clause must be impossible.
#
# A line that ends in the mark "// FUNCTION() has CALL()" stands for that call in
# ktpool/, which must be there. Each mark also gives the test a twin, in which the
# lines with that mark order nothing. The twin must allow the outcome.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

# No stable Debian has herd7. It runs on its own suite's C library.
fetch_herd() { use_archive sid && unpack "$root" herdtools7 libc6 libgmp10; }

find_herd() {
	local root=$CACHE/herd7 loader

	herd=(herd7)
	command -v herd7 >/dev/null && return
	on_debian || die "missing: herd7, of herdtools7"
	cached "$root" fetch_herd
	loader=$(find "$root/usr/lib" -type f -name 'ld-linux*' -print -quit)
	herd=("$loader" --library-path "${loader%/*}" "$root/usr/bin/herd7"
		-set-libdir "$root/usr/share/herdtools7/herd")
}

# observed Never|Sometimes FILE: a flag, such as a data race, fails it too.
observed() {
	env -C "$linux/tools/memory-model" "${herd[@]}" -conf linux-kernel.cfg "$2" |
		tee "$tmp/verdict" &&
		grep -qE "^Observation \S+ $1 [0-9]+ [1-9]" "$tmp/verdict" &&
		! grep -q '^Flag' "$tmp/verdict"
}

# twin FILE MARK: print FILE, with no ordering left in the lines that have MARK.
twin() {
	sed -E "\\|// ${2//()/\\(\\)}\$| {
		/^\s*(smp_r?mb\w*|spin_(un)?lock|synchronize_rcu)\(/d
		s/smp_store_release\(/WRITE_ONCE(*/
		s/smp_store_mb\(/WRITE_ONCE(/
		s/smp_load_acquire\(/READ_ONCE(*/
		s/(atomic_(read|set))_(acquire|release)\(/\1(/
		s/(_return)_release\(/\1_relaxed(/
		s/cmpxchg\(/cmpxchg_relaxed(/
	}" "$1"
}

# body FUNCTION: print its statements. Fails if ktpool/ does not define it.
body() {
	awk -v head="^([a-z].*[ *])?$1[(]" '
		$0 ~ head { named = 1 }
		/;$/ { named = 0 }
		/^}/ { inside = 0 }
		inside && !/^[ \t]*\/?\*[ \/]/
		named && /^{/ { inside = found = 1; named = 0 }
		END { exit !found }' "$TOP"/ktpool/*/*.[ch]
}

marks() { sed -n 's|.*// \(\w*() has \w*()\)$|\1|p' "$1" | sort -u; }

# follows_code FILE: it has a mark, and the functions and calls that it names exist.
follows_code() {
	local function call faults=()

	[[ $(marks "$1") ]] || faults+=("no line is marked")
	while read -r function; do
		body "${function%()}" >/dev/null || faults+=("there is no $function")
	done < <(grep -o '\b_*ktpool_\w*()' "$1" | sort -u)
	while read -r function _ call; do
		[[ $(body "${function%()}") =~ [^[:alnum:]_]"${call%)}" ]] ||
			faults+=("$function lacks $call")
	done < <(marks "$1")
	printf '%s\n' "${faults[@]}"
	((${#faults[@]} == 0))
}

# check WHAT COMMAND...
check() {
	if "${@:2}" >"$tmp/output" 2>&1; then
		echo "ok - $1"
		passed=$((passed + 1))
	else
		echo "not ok - $1"
		sed 's/^/#   /' "$tmp/output"
		failed=$((failed + 1))
	fi
}

(($#)) || set -- "$TOP"/tools/testing/litmus/*.litmus
linux=$("$TOP/tools/testing/vm/kernel.sh" source)
find_herd
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
passed=0 failed=0
for name; do
	name=$(basename "$name" .litmus)
	file=$TOP/tools/testing/litmus/$name.litmus
	[[ -e $file ]] || die "no litmus test is called '$name'"
	check "$name follows the code" follows_code "$file"
	check "$name holds" observed Never "$file"
	while read -r mark; do
		twin "$file" "$mark" >"$tmp/twin.litmus"
		check "$name fails unless $mark" observed Sometimes "$tmp/twin.litmus"
	done < <(marks "$file")
done
echo "$passed passed, $failed failed"
((failed == 0))
