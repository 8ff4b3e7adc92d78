# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# nvmet-tcp, serving a RAM disk to this guest's own loopback address.

CONFIG=/sys/kernel/config
SUBSYSTEM=$CONFIG/nvmet/subsystems/ktpool
PORT=$CONFIG/nvmet/ports/1
DISK=/dev/nvme0n1

serve() (
	set -e
	ip link set lo up
	[ -d $CONFIG/nvmet ] || mount -t configfs configfs $CONFIG
	mkdir $SUBSYSTEM $SUBSYSTEM/namespaces/1 $PORT
	echo 1 >$SUBSYSTEM/attr_allow_any_host
	printf /dev/ram0 >$SUBSYSTEM/namespaces/1/device_path
	echo 1 >$SUBSYSTEM/namespaces/1/enable
	echo tcp >$PORT/addr_trtype
	echo ipv4 >$PORT/addr_adrfam
	echo 127.0.0.1 >$PORT/addr_traddr
	echo 4420 >$PORT/addr_trsvcid
	ln -s $SUBSYSTEM $PORT/subsystems/
)

connect() {
	echo transport=tcp,traddr=127.0.0.1,trsvcid=4420,nqn=ktpool,keep_alive_tmo=120 >/dev/nvme-fabrics &&
		wait_for 30 [ -b $DISK ]
}

disconnect() { echo 1 >/sys/class/nvme/nvme0/delete_controller && wait_for 30 [ ! -e /sys/class/nvme/nvme0 ]; }
stop_serving() { rm $PORT/subsystems/ktpool && rmdir $PORT $SUBSYSTEM/namespaces/1 $SUBSYSTEM; }

run_test() {
	load ported && serve || exit
	for connection in first second; do
		check "nvmet-tcp: the $connection connection is made" connect || exit
		check "nvmet-tcp: fio verifies it" verify $DISK
		check_eq "nvmet-tcp: the host sees what is on the disk" "$(digest /dev/ram0)" "$(digest $DISK)"
		check "nvmet-tcp: the connection ends" disconnect
	done
	check "nvmet-tcp: its pool did the work" ran_tasks 50
	stop_serving
}

measure() {
	serve && connect && time_io "$1" '' $DISK read '' $DISK write && disconnect && stop_serving
}
