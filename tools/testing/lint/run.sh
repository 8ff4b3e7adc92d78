#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [CHECK]...: run these of the check_* functions below, or all of them.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

check_checkpatch() {
	sources '*.[ch]' | xargs -n 8 -P "$JOBS" "$linux/scripts/checkpatch.pl" --quiet --terse --file
}

check_kernel_doc() {
	sources '*.[ch]' | silent xargs "$linux/scripts/kernel-doc" -none -Wall
}

# W=1 and sparse. A sparse that is too old for the kernel's headers can give up
# early, so it must also find the faults that are planted at the end of a file.
check_compiler() {
	local kernel flags=(W=1 KCFLAGS=-Werror C=2)

	need sparse
	kernel=$(tools/testing/vm/kernel.sh debug)
	flags+=(KTPOOL_EXTRA="$(module_dirs | xargs) tools/samples/template")
	copy_checkout "$(build_dir "$kernel")-lint"
	sed -i '/^include /d' tools/samples/template/Kbuild
	silent kbuild "$kernel" "${flags[@]}" modules

	echo 'static int __used planted(int __user *p) { rcu_read_lock(); return *p; }
		int (*planted_at)(int __user *p) = planted;' >>tools/samples/hash_file.c
	[[ $(kbuild "$kernel" "${flags[@]}" tools/samples/hash_file.o 2>&1) == *noderef*imbalance* ]] ||
		die "sparse missed a planted fault"
}

check_ktpoolctl() {
	tools/testing/vm/ktpoolctl.sh O="$(build_dir lint-ktpoolctl)" CFLAGS='-O2 -Werror'
}

# Each ```c block of the manual is compiled as a file of its own; see example.h.
check_examples() {
	local kernel pages

	kernel=$(tools/testing/vm/kernel.sh stock)
	mapfile -t pages < <(sources README.md 'docs/*.md')
	copy_checkout "$(build_dir "$kernel")-examples"
	rm -rf dist
	mkdir dist
	awk -f tools/testing/lint/examples.awk "${pages[@]}"
	silent kbuild "$kernel" KTPOOL_EXTRA=dist KCFLAGS=-Werror dist/
}

check_shellcheck() {
	need shellcheck
	sources '*.sh' '*.bash' '*.postinst' '*.postrm' .ci/run tools/testing/vm/guest/init |
		xargs -n 8 -P "$JOBS" shellcheck --external-sources
}

check_mypy() {
	need mypy
	sources '*.py' | xargs -n 1 mypy --strict --cache-dir "$CACHE/mypy" --no-error-summary
}

cd "$TOP"
need git perl
linux=$(tools/testing/vm/kernel.sh source)
(($#)) || set -- checkpatch kernel-doc shellcheck mypy ktpoolctl examples compiler
failures=()
for check; do
	[[ $(type -t "check_${check//-/_}") ]] || die "no check is called '$check'"
	say "Checking: $check"
	# In the background, because a condition would turn "set -e" off inside it.
	(trap - INT; "check_${check//-/_}") &
	wait $! || failures+=("$check")
done
((${#failures[@]} == 0)) || die "these checks failed: ${failures[*]}"
echo "No findings."
