#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Put a small Debian system in the cache, and print its directory. It has a
# kernel, that kernel's headers, and what a user needs to install ktpool.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../../testing/vm/lib.sh"

PACKAGES=systemd-sysv,udev,kmod,linux-image-cloud-amd64,linux-headers-cloud-amd64,dkms,git,openssl
PACKAGES+=,make,gcc,libc6-dev,pkgconf,libsmartcols-dev,libncurses-dev,libinih-dev,libjansson-dev

bootstrap() {
	need debootstrap
	as_root rm -rf "$dir/root"
	step "Installing Debian into $dir, once: a few minutes" as_root unshare --mount \
		debootstrap --variant=minbase --include="$PACKAGES" \
		"$(debian_suite)" "$dir/root" "$(debian_mirror)"
	as_root find "$dir/root/var/cache/apt" -name '*.deb' -delete
}

on_debian || die "this needs Debian"
dir=$CACHE/debian-$(debian_suite)-$(sha256sum <<<"$PACKAGES" | cut -c-8)
cached "$dir" bootstrap
echo "$dir/root"
