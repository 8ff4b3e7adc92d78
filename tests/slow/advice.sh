# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -x -k stock -M tests/modules/load -f tests/modules/load/load.sh -p tools/ktpoolctl/ktpoolctl
#
# Follow ktpoolctl's advice from one worker until it stops, and time that size against
# others. These are measurements, so the guest runs alone.

# shellcheck source=tests/modules/load/load.sh
. /files/load.sh

TASKS=32
SIZES='1 2 3 4 6 8 12 16 24 32'

# look: the time in hundredths of a second, and the tasks completed, in $now and $count.
look() {
	local key

	while read -r key count && [ "$key" != completed ]; do :; done <$DEBUG/work/stats
	read -r now _ </proc/uptime
	now=${now%.*}${now#*.}
}

# measure: tasks a second, in $rate.
measure() {
	local since before

	look
	since=$now before=$count
	sleep 1
	look
	rate=$(((count - before) * 100 / (now - since)))
}

resize() {
	echo "$1 $1" >$SYS/work/size_range
	wait_for 20 is work pool_size "$1"
}

# follow: until there is no more advice. The commands that it took are counted in $steps.
follow() {
	local advice

	steps=0
	while ktpoolctl show work >/tmp/said && grep -E '^(Limited|Not limited|Try)' /tmp/said |
		sed 's/^/#   /' && advice=$(sed -n 's/^Try: ktpoolctl set //p' /tmp/said) &&
		[ -n "$advice" ] && [ $((steps += 1)) -lt 5 ]; do
		# shellcheck disable=SC2086
		ktpoolctl set $advice >/dev/null
		sleep 0.2
	done
}

# try WHAT OPTION...: with that load of "loop".
try() {
	local what="$1" advised got size rates='' best=0 needed=''

	shift
	load create work
	load loop work n=$TASKS "$@"
	follow
	check "$what: the advice stops" [ $steps -lt 5 ]
	read -r advised <$SYS/work/pool_size
	measure
	got=$rate

	for size in $SIZES; do
		resize "$size"
		measure
		rates="$rates $size:$rate"
		[ "$rate" -le "$best" ] || best=$rate
	done
	for size in $rates; do
		[ $((${size#*:} * 10)) -lt $((best * 9)) ] || needed=${needed:-${size%:*}}
	done
	echo "# $what: $steps steps to $advised workers and $got tasks/s; by size:$rates"
	check "$what: within 10% of the best throughput" [ $((got * 10)) -ge $((best * 9)) ]
	check "$what: with at most twice the workers needed" [ "$advised" -le $((2 * needed)) ]
	load destroy work
}

has_debugfs || skip "the workers' times are in debugfs"
load_modules
try computing cpu_us=2000
try sleeping us=10000
try mixed cpu_us=2000 us=6000
try 'mixed at random' cpu_us=1000 us=2000 vary=1
unload_modules
