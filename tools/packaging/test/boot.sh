# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# boot.sh WAY first|second: what systemd runs in each boot of the system.

exec >/dev/ttyS1 2>&1
# shellcheck source=tools/testing/vm/guest/lib.sh
. /rig/lib.sh

pool=/sys/kernel/ktpool/hello

sizes_are() { [ "$(cat $pool/size_range)" = "$1" ]; }

is_listed() { ktpoolctl list | grep -q '^hello  *hello '; }

first_boot() {
	expect 'hello: running on hello/'
	check "ktpool is not loaded yet" [ ! -d /sys/module/ktpool ]
	check "modprobe loads the client" modprobe hello
	check "and ktpool with it" [ -d /sys/module/ktpool ]
	check "ktpoolctl lists its pool" is_listed
	check "the pool has the client's sizes" sizes_are "2 2"
	check "ktpoolctl tunes it and saves that" ktpoolctl set --save hello core_size=3 max_size=5
	check "the pool has the new sizes" sizes_are "3 5"
	echo hello >/etc/modules-load.d/hello.conf
}

remove_deb() {
	dkms remove hello/1.0 --all && rm -r /usr/src/hello-1.0 &&
		apt-get purge -y ktpool-dkms ktpoolctl
}

remove_source() {
	rm "/lib/modules/$(uname -r)/updates/hello.ko" && make -C /rig/ktpool uninstall &&
		rm -r /etc/ktpool
}

reload_client() { udevadm settle && rmmod hello && [ ! -d $pool ] && modprobe hello; }

usr_is_as_before() { find /usr ! -type d | LC_ALL=C sort | diff /rig/files -; }

second_boot() {
	check "the client was loaded at boot" [ -d $pool ]
	check "udev restored its tuning" wait_for 60 sizes_are "3 5"
	check "the client is loaded again" reload_client
	check "and udev tunes the new pool" wait_for 60 sizes_are "3 5"
	check "both modules unload" modprobe -r hello ktpool
	check "ktpool is removed" quietly "remove_$1"
	check_eq "nothing bears its name" "" \
		"$(find / -xdev -path /rig -prune -o -iname '*ktpool*' -print)"
	check "/usr has the files that it had before" usr_is_as_before
	check_eq "depmod has forgotten it" "" "$(grep -l ktpool /lib/modules/*/modules.*)"
}

dmesg -n 8
"$2_boot" "$1"
[ ! -e /rig/failed ]
echo "rig: exit $?" >/dev/kmsg
