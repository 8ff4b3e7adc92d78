# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -x -k stock -M tools/testing/modules/load -f tools/testing/modules/load/load.sh
# vm: -p tools/ktpoolctl/ktpoolctl
#
# Follow ktpoolctl's advice from one worker until it stops, and time that size against
# others. These are measurements, so the guest runs alone.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

TASKS=32
SMALL_SIZES='1 2 3 4 6'
LARGE_SIZES='8 12 16 24 32'

# look: the time in hundredths of a second, and the tasks completed, in $now and $count.
look() {
	local key

	while read -r key count && [ "$key" != completed ]; do :; done <$DEBUG/work/stats
	read -r now _ </proc/uptime
	now=${now%.*}${now#*.}
}

# measure SIZE: tasks a second, in $rate.
measure() {
	local since before

	echo "$1 $1" >$SYS/work/size_range
	wait_for 20 is work pool_size "$1"
	look
	since=$now before=$count
	sleep 1
	look
	rate=$(((count - before) * 100 / (now - since)))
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
	local what="$1" advised got=0 size rates='' best=0 needed=''

	shift
	load create work
	load loop work n=$TASKS "$@"
	follow
	check "$what: the advice stops" [ $steps -lt 5 ]
	read -r advised <$SYS/work/pool_size

	# A busy host only ever slows a run, so the advised size keeps the best of its three.
	for size in advised $SMALL_SIZES advised $LARGE_SIZES advised; do
		if [ "$size" = advised ]; then
			measure "$advised"
			[ "$rate" -le "$got" ] || got=$rate
		else
			measure "$size"
			rates="$rates $size:$rate"
		fi
		[ "$rate" -le "$best" ] || best=$rate
	done
	rates="$rates $advised:$got"
	for size in $rates; do
		[ $((${size#*:} * 10)) -lt $((best * 9)) ] || needed=${needed:-${size%:*}}
	done
	echo "# $what: $steps steps to $advised workers and $got tasks/s; by size:$rates"
	check "$what: within 10% of the best throughput" [ $((got * 10)) -ge $((best * 9)) ]
	check "$what: with at most twice the workers needed" [ "$advised" -le $((2 * needed)) ]
	load destroy work
}

# Eight tasks come at once, and some of them wait for half of the time.
steady() {
	load create work core=2 max=2
	load feed work period=60 ms=10 n=8
	check_eq "20 verdicts on one load agree" "20 Limited by max_size" \
		"$(for _ in $(seq 20); do ktpoolctl show -i 0.25 work; done |
			grep -oE '^(Limited by [a-z_]+|Not limited)' | sort | uniq -c | xargs)"
	load destroy work
}

has_debugfs || skip "the workers' times are in debugfs"
# The kernel patches its code once it has entropy, which can crash an emulator with busy CPUs.
head -c 1 /dev/random >/dev/null
load_modules
try computing cpu_us=2000
try sleeping us=10000
try mixed cpu_us=2000 us=6000
try 'mixed at random' cpu_us=1000 us=2000 vary=1
steady
unload_modules
