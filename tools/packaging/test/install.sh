# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# install.sh deb|source|released|upgrade: follow docs/install.md inside the Debian system.
# That is not running yet, so each command is told which kernel it has.

set -e
# shellcheck source=tools/testing/vm/guest/lib.sh
. /rig/lib.sh

KVER=$(ls /lib/modules)
export KVER DEBIAN_FRONTEND=noninteractive
version=$(cat /rig/VERSION)
modules=/lib/modules/$KVER

# says passes|fails TEXT COMMAND...: it ends that way, and prints TEXT.
says() {
	local want="$1" text="$2" got=passes

	shift 2
	"$@" >/rig/log 2>&1 || got=fails
	[ "$got" = "$want" ] && grep -qF "$text" /rig/log && return
	tail -n 40 /rig/log
	return 1
}

without_headers() {
	local status=0

	mv "$modules/build" /rig/build
	"$@" || status=$?
	mv /rig/build "$modules/build"
	return $status
}

field() { modinfo -k "$KVER" -F "$@"; }

install_deb() {
	check "without headers, the packages name them" without_headers \
		says passes "install linux-headers-$KVER" apt-get install -y /rig/*.deb
	cp -r /usr/share/ktpool/template /rig/hello
	check "so does the template" without_headers \
		says fails "install linux-headers-$KVER" make -C /rig/hello
	check "a client is told when ktpool is not built for its kernel" \
		says fails "ktpool is not built for Linux $KVER" make -C /rig/hello

	check "with headers, the packages install" quietly apt-get reinstall -y /rig/*.deb
	check_eq "DKMS built the module" "ktpool/$version, $KVER, x86_64: installed" "$(dkms status)"
	check "the template builds" quietly make -C /rig/hello
	check "the template cleans" quietly make -C /rig/hello clean
	check "a client that is a DKMS module installs" \
		quietly env -C /rig/hello dkms install . -k "$KVER"

	dkms unbuild hello/1.0 --all >/dev/null
	dkms unbuild "ktpool/$version" -k "$KVER" >/dev/null
	check "for a new kernel, DKMS builds ktpool and then the client" \
		quietly /etc/kernel/header_postinst.d/dkms "$KVER"
	check_eq "it installed both" 2 "$(dkms status | grep -c ': installed$')"
	check_eq "and signed them" 2 "$(field signer ktpool hello | grep -c DKMS)"
	prefix=/usr module=$modules/updates/dkms/ktpool.ko
}

install_released() {
	check "the released packages install" quietly apt-get install -y /rig/released/*.deb
	cp -r /usr/share/ktpool/template /rig/hello
	check "and their template, as a DKMS module" quietly env -C /rig/hello dkms install . -k "$KVER"
	version=$(dpkg-deb -f /rig/released/ktpoolctl_*.deb Version)
	prefix=/usr module=$modules/updates/dkms/ktpool.ko
}

install_upgrade() {
	cp /etc/ktpool/pools.conf /rig/saved
	check "the packages upgrade" quietly apt-get install -y /rig/*.deb
	check_eq "DKMS has the new module and the client" \
		"hello/1.0 ktpool/$version" "$(dkms status | sed -n 's/,.*: installed$//p' | xargs)"
	check "saved tuning is as it was" cmp /rig/saved /etc/ktpool/pools.conf
	prefix=/usr module=$modules/updates/dkms/ktpool.ko
}

sign() {
	openssl req -x509 -newkey rsa:2048 -nodes -days 36500 -subj '/CN=Local modules/' \
		-addext extendedKeyUsage=codeSigning \
		-keyout /root/modules.key -outform DER -out /root/modules.der &&
		"$modules/build/scripts/sign-file" sha256 \
			/root/modules.key /root/modules.der "$(field filename ktpool)"
}

install_source() {
	check "missing headers are named" without_headers \
		says fails "install linux-headers-$KVER" make -C /rig/ktpool
	check "ktpool builds" quietly make -j"$(nproc)" -C /rig/ktpool module
	check "and installs" quietly make -C /rig/ktpool install
	check "it can be signed" quietly sign
	check_eq "and then has that signer" "Local modules" "$(field signer ktpool)"
	cp -r /usr/local/share/ktpool/template /rig/hello
	check "the template installs" quietly make -C /rig/hello install
	prefix=/usr/local module=$modules/updates/ktpool.ko
}

[ -e /rig/files ] || find /usr ! -type d | sort >/rig/files
"install_$1"
check_eq "the module is where the manual says" "$module" "$(field filename ktpool)"
check "ktpoolctl has its manual and completion" quietly ls \
	"$prefix"/share/man/man8/ktpoolctl.8* \
	"$prefix"/share/bash-completion/completions/ktpoolctl
check_eq "modinfo has the version" "$version" "$(field version ktpool)"
check_eq "so has ktpoolctl" "ktpoolctl $version" "$(ktpoolctl --version)"
