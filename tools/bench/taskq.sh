#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# taskq.sh KERNEL_DIR: build OpenZFS's spl.ko, which holds taskq, for a kernel
# from kernel.sh, and print the directory that has it and its Module.symvers.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

build() {
	local tree

	use_archive "$(debian_suite)-backports" contrib
	unpack "$dir/root" zfs-dkms
	tree=$(echo "$dir"/root/usr/src/zfs-*)
	# configure runs a plain make in the build directory, which for unpacked
	# headers would look in /usr/src and want pahole. It gets one that works.
	cp -asfT "$(realpath "$kernel/build")" "$dir/build"
	rm "$dir/build/Makefile"
	echo "modules: ; \$(MAKE) -C $kernel/source O=$kernel/build" \
		"CONFIG_DEBUG_INFO_BTF_MODULES= modules" >"$dir/build/Makefile"
	step "Configuring OpenZFS, once: about 90 s" env -C "$tree" ./configure \
		--with-config=kernel --disable-dependency-tracking \
		--with-linux="$(realpath "$kernel/source")" --with-linux-obj="$dir/build"
	# The rest of ZFS takes minutes to build, and spl.ko needs none of it.
	sed -i '/^obj-/s/ zfs\.o//' "$tree/module/Kbuild"
	cd "$tree/module"
	step "Building spl.ko" kbuild "$kernel" CONFIG_ZFS=m modules
	strip --strip-debug -o "$dir/spl.ko" spl.ko
	cp Module.symvers "$dir"
	ln -sfn "$tree" "$dir/source"
}

kernel=${1:?usage: taskq.sh KERNEL_DIR}
dir=$CACHE/taskq/$(basename "$kernel")
cached "$dir" build
echo "$dir"
