# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# install.sh deb|source: follow docs/install.md inside the Debian system. That is
# not running yet, so each command is told which kernel it has.

set -e
# shellcheck source=tools/vm/guest/lib.sh
. /rig/lib.sh

KVER=$(ls /lib/modules)
export KVER

# names TEXT COMMAND...: it fails, and says that.
names() {
	local text="$1"

	shift
	! "$@" >/rig/log 2>&1 && grep -qF "$text" /rig/log
}

install_deb() {
	check "the packages install" quietly dpkg -i /rig/*.deb
	check_eq "DKMS built the module" "ktpool/$(cat /rig/VERSION), $KVER, x86_64: installed" \
		"$(dkms status)"
	cp -r /usr/share/ktpool/template /rig/hello
	check "the template builds" quietly make -C /rig/hello
	check "the template cleans" quietly make -C /rig/hello clean
	check "a client that is a DKMS module installs" quietly dkms install /rig/hello -k "$KVER"

	dkms unbuild "ktpool/$(cat /rig/VERSION)" -k "$KVER" >/dev/null
	check "a client is told when ktpool is not built for its kernel" \
		names "ktpool is not built for Linux $KVER" make -C /rig/hello
	dkms unbuild hello/1.0 -k "$KVER" >/dev/null
	check "for a new kernel, DKMS builds ktpool and then the client" \
		quietly dkms autoinstall -k "$KVER"
}

install_source() {
	git clone -q file:///rig/ktpool.git /rig/ktpool
	check "missing headers are named" names "install linux-headers-6.6.6-other" \
		make -C /rig/ktpool KVER=6.6.6-other
	check "ktpool installs" quietly make -j"$(nproc)" -C /rig/ktpool install
	cp -r /usr/local/share/ktpool/template /rig/hello
	check "the template installs" quietly make -C /rig/hello install
}

"install_$1"
check_eq "modinfo has the version" "$(cat /rig/VERSION)" "$(modinfo -k "$KVER" -F version ktpool)"
check_eq "so has ktpoolctl" "ktpoolctl $(cat /rig/VERSION)" "$(ktpoolctl --version)"
