#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The compiler catches a client's mistakes, and a client that was built against
# another layout of the public structures neither builds nor loads.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

HEADER=include/linux/ktpool.h

# client NAME [FLAGS]: add one whose header comes on the standard input.
client() {
	mkdir -p "$tmp/clients/$1/linux"
	cat >"$tmp/clients/$1/linux/ktpool.h"
	cp tools/testing/fixtures/client.c "$tmp/clients/$1.c"
	printf '%s\n' "obj-m += $1.o" "CFLAGS_$1.o := -I\$(src)/$1 ${2:-}" >>"$tmp/clients/Kbuild"
}

# grown STRUCT: the header, with one more field at the end of that structure.
grown() { sed "/^struct $1 {/,/^};/s/^};/\tlong added;\n};/" $HEADER; }

# build ARG...: run the make of $kernel on the clients.
build() (
	cd "$tmp/clients"
	lock "$(build_dir "$kernel")"
	kbuild "$kernel" KBUILD_EXTRA_SYMBOLS="$(build_dir "$kernel")/Module.symvers" "$@"
)

# check_layouts KERNEL: the guest loads what was built in spite of missing symbols.
check_layouts() {
	local name

	kernel=$(tools/testing/vm/kernel.sh "$1")
	tools/testing/vm/build.sh "$1" "$tmp"
	rm -rf "$tmp/clients"
	client same <$HEADER
	for name in "${@:2}"; do
		grown "ktpool_$name" | client "other_$name"
	done
	if git cat-file -e "$RELEASE:$HEADER" 2>/dev/null; then
		git show "$RELEASE:$HEADER" | client other_release
	else
		echo "ok - # SKIP this checkout has no history, and so no header of 0.1"
	fi
	fails "$1: a client of another layout does not build" 'ktpool_layout.*undefined' build modules
	build KBUILD_MODPOST_WARN=1 modules >"$tmp/output" 2>&1 || cat "$tmp/output"
	mkdir "$tmp/clients/built"
	cp "$tmp"/clients/*.ko "$tmp/clients/built"
	tools/testing/vm/run.sh -k "$1" -c 1 -f "$tmp/clients/built" \
		tools/testing/fixtures/load-clients.sh "$1"
}

# Debian's kernel has CONFIG_MODVERSIONS, and the debug kernel does not.
check_layouts stock task timer config ops stats tuning call
check_layouts debug task

rm -rf "$tmp/clients"
kernel=$(tools/testing/vm/kernel.sh stock)
client right '-Werror -DMISTAKE=".allowed_policies = BIT(KTPOOL_BLOCK), .flags = KTPOOL_EAGER"' <$HEADER
client policy '-DMISTAKE=.allowed_policies=KTPOOL_BLOCK' <$HEADER
client order '-DMISTAKE=.flags=KTPOOL_LOCAL' <$HEADER
builds() { build "$1" && echo built; }
passes "a set of policies and a flag draw no warning" built builds right.o
passes "a policy in place of a set draws one" Wenum-conversion build policy.o
passes "and so does an order in place of a flag" Wenum-conversion build order.o
