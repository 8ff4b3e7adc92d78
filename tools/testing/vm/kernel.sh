#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kernel.sh NAME: put a kernel in the cache and print its directory, which holds
# "bzImage", "source" and "build" (what "make -C source O=build M=..." takes).
#
#   stock, stock-6.1, stock-rt  Debian's builds of 6.12, 6.1 and 6.12 with PREEMPT_RT
#   debug                       6.12 with KASAN, lockdep, debugobjects, kmemleak, gcov
#   drivers                     debug, with what the drivers of tools/drivers need
#   kcsan, rt, up               6.12 with KCSAN; with PREEMPT_RT; for one CPU
#   blind                       6.12 without preemption notifiers
#   irqsoff                     6.12 with the tracer of that name
#   next                        7.3
#   arm64, i386                 Debian's 6.12 for arm64 and 6.1 for i386, each with a "busybox"
#   source                      the source tree of 6.12 alone
#
# With KSRC set, every kernel is built from that tree; a stock one then gets the
# base configuration alone.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# The packages that PACKAGE depends on, at any depth, that belong to the kernel.
# Kbuild's own programs run here, so they are always this machine's.
kernel_packages() {
	apt-cache "${APT[@]}" depends --recurse --important "$@" |
		grep -E '^linux-(image|headers|kbuild)-[0-9]+\.[0-9]+' | grep -vE -- '-unsigned(:|$)' |
		sed '/kbuild/s/:.*//' | sort -u
}

# unpack_kernel SUFFIX FLAVOUR: Debian's own build, as in linux-image-FLAVOUR. SUFFIX ends
# its release.
unpack_kernel() {
	local packages

	mapfile -t packages < <(kernel_packages "linux-image-$2" "linux-headers-$2")
	((${#packages[@]})) || die "this Debian has no linux-image-$2"
	unpack "$dir/root" "${packages[@]}"
	ln -sfn "$dir"/root/usr/src/linux-headers-*-"$1" "$dir/build"
	ln -sfn "$dir"/root/usr/src/linux-headers-*-common* "$dir/source"
	ln -sfn "$dir"/root/boot/vmlinuz-* "$dir/bzImage"
}

# unpack_stock FLAVOUR
unpack_stock() {
	use_archive
	unpack_kernel amd64 "$1-amd64"
}

# unpack_foreign FLAVOUR: a kernel and a busybox for the architecture that $name is.
unpack_foreign() {
	ARCHITECTURE=$name use_archive
	unpack_kernel "${1##*-}" "$1:$name"
	unpack "$dir/root" "busybox-static:$name"
	ln -sfn root/bin/busybox "$dir/busybox"
}

# unpack_source DIR VERSION [SUITE]
unpack_source() {
	use_archive "${@:3}"
	unpack "$1/deb" "linux-source-$2"
	step "Extracting Linux $2" tar -C "$1" --strip-components=1 -I 'xz -T0' \
		-xf "$1/deb/usr/src/linux-source-$2.tar.xz"
	rm -r "$1/deb"
}

# configure FRAGMENT...: kconfig drops what it cannot satisfy, so check.
configure() {
	local lost

	"${kmake[@]}" tinyconfig
	env -C "$dir/build" "$dir/source/scripts/kconfig/merge_config.sh" -m .config "$@"
	"${kmake[@]}" olddefconfig
	lost=$(awk -F '[= ]' '/^CONFIG_/ { want[$1] = $0 } /^# CONFIG_/ { delete want[$2] }
		END { for (option in want) print want[option] }' "$@" |
		grep -vxFf "$dir/build/.config" || true)
	[[ -z $lost ]] || die "the kernel's configuration lacks: $lost"
}

build() {
	local kmake=(make -C "$tree" O="$dir/build" -j"$JOBS" KBUILD_KCONFIG="$dir/Kconfig")

	need flex bison bc perl /usr/include/libelf.h:libelf-dev
	ln -sfn "$tree" "$dir/source"
	cat "$tree/Kconfig" "$TOP/tools/testing/vm/config/Kconfig" >"$dir/Kconfig"
	step "Configuring the $name kernel" configure "${fragments[@]}"
	step "Building the $name kernel, once: 5 to 8 minutes on 2 cores" \
		"${kmake[@]}" bzImage modules
	ln -sfn build/arch/x86/boot/bzImage "$dir/bzImage"
}

# source_tree VERSION SUITE: print its directory. An empty SUITE is this system's own.
source_tree() {
	local tree=$CACHE/src/linux-$1

	if [[ -n ${KSRC:-} ]]; then
		[[ -e $KSRC/Kconfig ]] || die "KSRC=$KSRC is not a kernel tree"
		tree=$(realpath "$KSRC")
	else
		need xz:xz-utils
		cached "$tree" unpack_source "$tree" "$1" ${2:+"$2"}
	fi
	echo "$tree"
}

# from_source VERSION SUITE CONFIG...
from_source() {
	local config tree fragments=()

	for config in base "${@:3}"; do
		fragments+=("$TOP/tools/testing/vm/config/$config.config")
	done
	tree=$(source_tree "$1" "$2")
	dir+=-$({ echo "$tree"; grep -h CONFIG_ "${fragments[@]}"; } | sha256sum | cut -c-8)
	cached "$dir" build
}

stock() {
	if [[ -n ${KSRC:-} ]]; then
		from_source '' ''
	else
		cached "$dir" unpack_stock "$1"
	fi
}

# foreign FLAVOUR
foreign() {
	dir=$CACHE/kernels/$1
	cached "$dir" unpack_foreign "$1"
}

name=${1:?usage: kernel.sh NAME}
dir=$CACHE/kernels/$name
need make gcc

case $name in
stock)		stock 6.12-cloud ;;
stock-6.1)	stock cloud ;;
stock-rt)	stock 6.12-rt ;;
debug)		from_source 6.12 '' lockdep kasan ;;
drivers)	from_source 6.12 '' lockdep kasan drivers ;;
kcsan)		from_source 6.12 '' kcsan ;;
rt)		from_source 6.12 '' lockdep rt ;;
up)		from_source 6.12 '' lockdep up ;;
blind)		from_source 6.12 '' blind ;;
irqsoff)	from_source 6.12 '' irqsoff ;;
next)		from_source 7.3 trixie-backports next ;;
arm64)		need aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu
		foreign 6.12-cloud-arm64 ;;
i386)		foreign 686-pae ;;
source)		dir=$(source_tree 6.12 '') ;;
*)		die "no kernel is called '$name'" ;;
esac
echo "$dir"
