# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# The guest's side of tools/testing/host/udev.sh. Loading the modules afresh stands for a reboot.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

udevd_start() {
	systemd-udevd --resolve-names=never >>/tmp/udevd.log 2>&1 &
	udevd=$!
	check "udevd starts" wait_for 30 udevadm control --ping 2>/dev/null || cat /tmp/udevd.log
}

# Not "udevadm control --exit": udevd 252 ignores a message that it gets without credentials.
udevd_stop() {
	kill $udevd
	wait $udevd
}

reload_modules() {
	rmmod ktpool_load ktpool
	load_modules
}

test_hotplug() {
	load create io core=2 max=4
	load create io core=2 max=4
	load create system
	ktpoolctl set --save io.1 max_size=16 core_size=8 >/dev/null
	ktpoolctl set --save system nice=5 >/dev/null
	ktpoolctl set --save system.1 poll_us=7 >/dev/null

	reload_modules
	becomes system nice 5
	load create other core=2 max=4
	load create io core=2 max=4
	load create io core=2 max=4
	load create system
	becomes io size_range '8 16'
	becomes io.1 size_range '8 16'
	becomes system.1 poll_us 7
	udevadm settle
	check "a pool with no entry is left alone" is other size_range '2 4'
	check "another module's pool of the same name keeps its own tuning" is system.1 nice 0
	check "and so does this one" is system poll_us 20
}

test_live_tuning_stays() {
	printf '[tight]\nnice = 1\n[-dash]\nnice = 2\n' >>/etc/ktpool/pools.conf
	load create tight capacity=1
	becomes tight nice 1
	ktpoolctl set tight nice=9 >/dev/null
	load hold tight n=3
	load create -dash
	becomes -dash nice 2
	udevadm settle
	check "an alarm or a new pool does not undo a live change" is tight nice 9
}

test_coldplug() {
	udevd_stop
	reload_modules
	load create io core=2 max=4
	udevd_start
	udevadm settle
	check "a pool from before udevd has missed its event" is io size_range '2 4'
	# As systemd-udev-trigger.service does.
	udevadm trigger --type=all --action=add --prioritized-subsystem=module
	becomes io size_range '8 16'
	becomes system nice 5
}

terminal() { LC_ALL=C.utf8 tmux -S /tmp/tmux "$@"; }
on_screen() { terminal capture-pane -p | tr -s ' ' >/tmp/screen && grep -qE "$1" /tmp/screen; }
screen_gets() { check "$1" wait_for 30 on_screen "$2" || cat /tmp/screen; }

test_top() {
	load create full capacity=1
	load hold full n=2
	load feed full period=20
	load feed io period=20 ms=1
	terminal new-session -d -x 80 -y 24 'TERM=vt100 ktpoolctl top -i 0.5'
	screen_gets "top shows a rate of rejections" '^full [0-] 1 1 - [1-9][0-9.]* max_size'
	! has_debugfs ||
		screen_gets "and of work" '^io [1-9][0-9.]* [0-9] 0 [0-9.]+[num]s 0 none [0-9.]+ [0-9.]+ [0-9.]+$'
	terminal kill-server
}

cp -r /files/root/* /
ln -s udevadm /usr/bin/systemd-udevd
load_modules
udevd_start
test_hotplug
test_live_tuning_stays
test_coldplug
udevd_stop
test_top
unload_modules
