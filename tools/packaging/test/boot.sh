# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# boot.sh deb|source first|second: what systemd runs in each boot of the system.

exec >/dev/ttyS1 2>&1
# shellcheck source=tools/vm/guest/lib.sh
. /rig/lib.sh

pool=/sys/kernel/ktpool/hello

sizes_are() { [ "$(cat $pool/size_range)" = "$1" ]; }

first_boot() {
	expect 'hello: running on hello/'
	check "modprobe loads the client" modprobe hello
	check "and ktpool with it" [ -d /sys/module/ktpool ]
	check "the pool has the client's sizes" sizes_are "2 2"
	check "ktpoolctl tunes it and saves that" ktpoolctl set --save hello core_size=3 max_size=5
	check "the pool has the new sizes" sizes_are "3 5"
	echo hello >/etc/modules-load.d/hello.conf
}

remove_deb() { dkms remove hello/1.0 --all && dpkg --purge ktpool-dkms ktpoolctl; }

remove_source() {
	rm "/lib/modules/$(uname -r)/updates/hello.ko" && make -C /rig/ktpool uninstall &&
		rm -r /etc/ktpool
}

second_boot() {
	check "the client was loaded at boot" [ -d $pool ]
	check "udev restored its tuning" wait_for 60 sizes_are "3 5"
	check "both modules unload" modprobe -r hello ktpool
	check "ktpool is removed" quietly "remove_$1"
	check_eq "no file is left" "" "$(find / -xdev -path /rig -prune -o -iname '*ktpool*' -print)"
	check_eq "depmod has forgotten it" "" "$(grep -l ktpool /lib/modules/*/modules.*)"
}

dmesg -n 8
"$2_boot" "$1"
[ ! -e /rig/failed ]
echo "rig: exit $?" >/dev/kmsg
