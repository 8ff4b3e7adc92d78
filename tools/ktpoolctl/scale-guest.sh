# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# The guest's side of scale.sh. A listing of the system pool alone gives the cost
# of starting the program, which is left out of the time for each pool.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

# list_us RUNS: the median of three rounds, in microseconds for each listing.
list_us() {
	local start end run

	for _ in 1 2 3; do
		run=0
		read -r start _ </proc/uptime
		while [ $((run += 1)) -le "$1" ]; do
			ktpoolctl list >/tmp/list
		done
		read -r end _ </proc/uptime
		echo $(((${end%.*}${end#*.} - ${start%.*}${start#*.}) * 10000 / $1))
	done | sort -n | sed -n 2p
}

load_modules
set -- "$SYS"/*/state
shared=$# pools=$#
alone=$(list_us 20)
echo "ktpoolctl list takes $((alone / 1000)) ms with the $shared shared pools"
printf '%6s %10s %18s\n' pools ms 'us per added pool'
for size in 10:20 100:5 1000:1; do
	while [ $pools -lt "${size%:*}" ]; do
		pools=$((pools + 1))
		load create p$pools core=0
		load sleep p$pools n=4
		echo 1 >$SYS/p$pools/keep_alive_ms
	done
	wait_for 20 is p$pools pool_size 0
	us=$(list_us "${size#*:}")
	[ "$(wc -l </tmp/list)" = $((pools + 1)) ] || fail "the list does not have $pools pools"
	printf '%6d %10d %18d\n' $pools $((us / 1000)) $(((us - alone) / (pools - shared)))
done
rmmod ktpool_load ktpool
