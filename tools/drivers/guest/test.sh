# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# test.sh DRIVER calm|disturbed

# shellcheck source=tools/drivers/guest/common.sh
. /files/drivers/common.sh

CPU1=/sys/devices/system/cpu/cpu1/online

retune() {
	for pool in $(pools); do
		for setting in "size_range=$(($1 % 2)) $(($1 % 4 + 1))" "nice=$(($1 % 3 * 5 - 5))" \
			"poll_us=$(($1 % 3 * 20))" "keep_alive_ms=$(($1 % 5 * 20 + 1))" \
			"cpus=$(($1 % 3 / 2))-$((($1 % 3 + 1) / 2))"; do
			echo "${setting#*=}" >"$pool/${setting%%=*}" && echo >>/tmp/retuned
		done
	done 2>/dev/null
}

disturb() {
	turn=0
	while [ ! -e /tmp/done ]; do
		turn=$((turn + 1))
		retune $turn
		case $((turn % 4)) in
		0) echo 1 >$CPU1 ;;
		3) echo 0 >$CPU1 && echo >>/tmp/unplugged ;;
		esac 2>/dev/null
		sleep 1
	done
	echo 1 >$CPU1
}

use "$1"
if [ "$2" = disturbed ]; then
	disturb &
	disturber=$!
fi
run_test
if [ "$2" = disturbed ]; then
	: >/tmp/done
	wait "$disturber"
	check "$1: $(wc -l </tmp/retuned) settings were changed meanwhile" [ -s /tmp/retuned ]
	check "$1: a CPU went offline $(wc -l </tmp/unplugged) times" [ -s /tmp/unplugged ]
fi
check "$1: it unloads" unload
check "$1: and so does ktpool" rmmod ktpool
