#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kernel.sh NAME: put a kernel in the cache and print its directory, which holds
# "bzImage", "source" and "build" (what "make -C source O=build M=..." takes).
#
# With KSRC set, every kernel is built from that tree; a stock one then gets the
# base configuration alone.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# The packages that PACKAGE depends on, at any depth, that belong to the kernel.
kernel_packages() {
	apt-cache "${APT[@]}" depends --recurse --important "$@" |
		grep -E '^linux-(image|headers|kbuild)-[0-9]+\.[0-9]+' | grep -v -- '-unsigned$' | sort -u
}

# unpack_stock FLAVOUR: Debian's own build, as in linux-image-FLAVOUR-amd64.
unpack_stock() {
	local packages

	use_archive
	mapfile -t packages < <(kernel_packages "linux-image-$1-amd64" "linux-headers-$1-amd64")
	((${#packages[@]})) || die "this Debian has no linux-image-$1-amd64"
	unpack "$dir/root" "${packages[@]}"
	ln -sfn "$dir"/root/boot/vmlinuz-* "$dir/bzImage"
	ln -sfn "$dir"/root/usr/src/linux-headers-*-amd64 "$dir/build"
	ln -sfn "$dir"/root/usr/src/linux-headers-*-common* "$dir/source"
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
	local kmake=(make -C "$tree" O="$dir/build" -j"$JOBS")

	need flex bison bc perl /usr/include/libelf.h:libelf-dev
	ln -sfn "$tree" "$dir/source"
	step "Configuring the $name kernel" configure "${fragments[@]}"
	step "Building the $name kernel, once: about 5 minutes on 2 cores" \
		"${kmake[@]}" bzImage modules
	ln -sfn build/arch/x86/boot/bzImage "$dir/bzImage"
}

# from_source VERSION SUITE CONFIG...: an empty SUITE is this system's own.
from_source() {
	local config tree=${KSRC:-$CACHE/src/linux-$1} fragments=()

	for config in base "${@:3}"; do
		fragments+=("$TOP/tools/vm/config/$config.config")
	done
	if [[ -n ${KSRC:-} ]]; then
		[[ -e $tree/Kconfig ]] || die "KSRC=$tree is not a kernel tree"
		tree=$(realpath "$tree")
	else
		need xz:xz-utils
		cached "$tree" unpack_source "$tree" "$1" ${2:+"$2"}
	fi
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

name=${1:?usage: kernel.sh NAME}
dir=$CACHE/kernels/$name
need make gcc flock:util-linux

case $name in
stock)		stock 6.12-cloud ;;
stock-6.1)	stock cloud ;;
stock-rt)	stock 6.12-rt ;;
debug)		from_source 6.12 '' lockdep kasan ;;
kcsan)		from_source 6.12 '' kcsan ;;
rt)		from_source 6.12 '' lockdep rt ;;
up)		from_source 6.12 '' lockdep up ;;
next)		from_source 7.3 trixie-backports ;;
*)		die "no kernel is called '$name'" ;;
esac
echo "$dir"
