#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [deb|source|upgrade]...: install ktpool into a copy of a Debian system as a user
# would, boot that twice, and remove ktpool again. "source" clones the last commit.
# "upgrade" starts with the packages of the last release, and upgrades between the boots.
#
# Whatever compiles runs in a chroot, for speed. Modules load only in the guest.

# shellcheck source=tools/testing/vm/qemu.sh
. "$(dirname "$0")/../../testing/vm/qemu.sh"

# in_root COMMAND...: its mounts are private, and end with it.
in_root() {
	as_root unshare --mount --pid --fork --root "$work/root" --mount-proc \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@"
}

# packages CHECKOUT DIR
packages() {
	"$1/tools/packaging/deb.sh" >&2
	mkdir -p "$2"
	cp "$1"/dist/ktpool*.deb "$2"
}

clone() { rm -rf "$1" && git clone -q --no-hardlinks "$TOP" "$1"; }

# The system's own compiler is for its kernel, and too old for ktpoolctl.
pack_source() {
	clone "$work/test/ktpool"
	"$work/test/ktpool/tools/testing/vm/ktpoolctl.sh"
}

pack_deb() { packages "$TOP" "$work/test"; }

pack_upgrade() {
	local release=$CACHE/release

	clone "$release"
	git -C "$release" checkout -q "$RELEASE" -- tools/samples
	say "Running the released samples on today's module"
	KERNEL=stock "$release/tools/testing/vm/test.sh" samples
	git -C "$release" checkout -qf "$RELEASE"
	packages "$release" "$work/test/released"
	pack_deb
}

# install_and_image STEP: one of install.sh's.
install_and_image() {
	say "Installing ktpool and a client: $1"
	in_root sh /rig/install.sh "$1"
	: >"$work/disk"
	step "Making a disk of it" as_root /sbin/mkfs.ext4 -q -d "$work/root" "$work/disk" 2G
}

# make_disk WAY
make_disk() {
	mkdir "$work/test"
	cp "$TOP"/tools/packaging/test/{install,boot}.sh "$TOP/tools/testing/vm/guest/lib.sh" \
		"$TOP/VERSION" "$work/test"
	"pack_$1"
	step "Copying the Debian system" as_root cp -a "$debian" "$work/root"
	as_root cp -r --preserve=timestamps "$work/test" "$work/root/rig"
	install_and_image "${1/upgrade/released}"
}

# What the first boot wrote comes back into the chroot, where the upgrade is quick.
upgrade_disk() {
	as_root rm -rf "$work"/root/etc/{ktpool,modules-load.d}
	as_root /sbin/debugfs -R "rdump /etc/ktpool /etc/modules-load.d $work/root/etc" "$work/disk"
	install_and_image upgrade
}

# boot_disk WAY first|second
boot_disk() {
	say "Booting it for the $2 time"
	qemu 900 -smp 2 -m 1024 -kernel "$debian"/boot/vmlinuz-* -initrd "$debian"/boot/initrd.img-* \
		-drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" \
		-append "$(kernel_args) root=/dev/vda rw systemd.show_status=0 \
			systemd.run=\"/bin/sh /rig/boot.sh $1 $2\" \
			systemd.run_success_action=poweroff systemd.run_failure_action=poweroff" \
		-serial "file:$work/console" -serial stdio </dev/null | tr -d '\r' ||
		say "QEMU was stopped, or failed"
	judge "$work/console"
}

(($#)) || set -- deb source upgrade
need git mkfs.ext4:e2fsprogs
debian=$("$TOP/tools/packaging/test/root.sh")
work=$(mktemp -d "$CACHE/install-XXXX")
trap 'as_root rm -rf --one-file-system "$work"' EXIT
for way; do
	[[ $way =~ ^(deb|source|upgrade)$ ]] || die "usage: run.sh [deb|source|upgrade]..."
	make_disk "$way"
	boot_disk "$way" first
	[[ $way != upgrade ]] || upgrade_disk
	boot_disk "${way/upgrade/deb}" second
	as_root rm -rf --one-file-system "$work"/{root,disk,test}
done
echo "ktpool installs, works and goes away: $*"
