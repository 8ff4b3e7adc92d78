#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh [deb|source]...: install ktpool into a copy of a Debian system as a user
# would, boot that twice, and remove ktpool again. "source" clones the last commit.
#
# Whatever compiles runs in a chroot, for speed. Modules load only in the guest.

# shellcheck source=tools/testing/vm/qemu.sh
. "$(dirname "$0")/../../testing/vm/qemu.sh"

# in_root COMMAND...: its mounts are private, and end with it.
in_root() {
	as_root unshare --mount --pid --fork --root "$work/root" --mount-proc \
		env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@"
}

# make_disk WAY
make_disk() {
	mkdir "$work/test"
	cp "$TOP"/tools/packaging/test/{install,boot}.sh "$TOP/tools/testing/vm/guest/lib.sh" \
		"$TOP/VERSION" "$work/test"
	if [[ $1 == deb ]]; then
		"$TOP/tools/packaging/deb.sh" >&2
		cp "$TOP"/dist/ktpool*.deb "$work/test"
	else
		git clone -q --bare --no-hardlinks "$TOP" "$work/test/ktpool.git"
	fi
	step "Copying the Debian system" as_root cp -a "$debian" "$work/root"
	as_root cp -r "$work/test" "$work/root/rig"
	say "Installing ktpool and a client, the $1 way"
	in_root sh /rig/install.sh "$1"
	touch "$work/disk"
	step "Making a disk of it" as_root /sbin/mkfs.ext4 -q -d "$work/root" "$work/disk" 2G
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

(($#)) || set -- deb source
need git mkfs.ext4:e2fsprogs
debian=$("$TOP/tools/packaging/test/root.sh")
work=$(mktemp -d "$CACHE/install-XXXX")
trap 'as_root rm -rf --one-file-system "$work"' EXIT
for way; do
	[[ $way =~ ^(deb|source)$ ]] || die "usage: run.sh [deb|source]..."
	make_disk "$way"
	boot_disk "$way" first
	boot_disk "$way" second
	as_root rm -rf --one-file-system "$work"/{root,disk,test}
done
echo "ktpool installs, works and goes away: $*"
