# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -k stock -M tools/testing/modules/load -f tools/testing/modules/load/load.sh
# vm: -p tools/ktpoolctl/ktpoolctl
# vm: -p flock
#
# ktpoolctl against the module: a bad night from start to end, then each command's
# errors. The output is left in /out/transcript. tools/testing/host/udev.sh has top.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

CONF=/etc/ktpool/pools.conf

# ctl ARG...: the output, spacing aside, goes to /tmp/said. It must succeed.
ctl() {
	ktpoolctl "$@" >/tmp/raw || fail "ktpoolctl $* failed"
	printf '# ktpoolctl %s\n' "$*" | cat - /tmp/raw >>/out/transcript
	sed -E 's/ +/ /g; s/^ | $//g' /tmp/raw >/tmp/said
}

said() { check "$1" has /tmp/said "$2"; }

# refuses WHAT REGEX COMMAND...: with status 1 and that one line.
refuses() {
	local what="$1" regex="$2" said

	shift 2
	said=$("$@" 2>&1)
	echo "$? $said" | paste -sd '|' >/tmp/said
	printf '# %s\n' "$*$NL$said" >>/out/transcript
	said "$what" "^1 ktpoolctl: $regex\$"
}

start_service() {
	load create io core=2 max=4 capacity=64 allow=$((1 << CALLER_RUNS))
	load create events core=1 max=2
}

rejecting() { ! is io rejected 0; }
no_backlog() { is io queued 0 && is io limited_by none; }

# A task of 300 ms comes every 50 ms, which takes six workers.
test_bad_night() {
	local advice rejected size

	start_service
	load sleep events n=20 ms=1
	expect 'ktpool: io: saturated: .* at max_size 4 and queue_capacity 64, the latest load_sleep'
	load feed io period=50 ms=300
	load sleep io n=56 ms=300
	check "the pool starts to reject" wait_for 30 rejecting

	ctl list
	said "list finds the pool" '^io ktpool_load running [34] 4 4 [56][0-9] [1-9][0-9]* [^ ]+ max_size$'
	said "and clears its neighbour" '^events ktpool_load running 0 1 2 0 0 [^ ]+ none$'
	ctl show io
	if has_debugfs; then
		said "show finds the function" '^[34] [0-9.]+m?s [0-9]+ [56][0-9] load_sleep \[ktpool_load\]$'
		said "and draws its run time" '^268ms 537ms [0-9]+ #{50}$'
	fi
	said "and the setting" '^Limited by max_size'
	advice=$(sed -n 's/^Try: ktpoolctl set //p' /tmp/said)
	size=${advice##*=}
	said "and a size from six to twelve" '^Try: ktpoolctl set io core_size=([6-9]|1[0-2]) max_size=\1$'

	# shellcheck disable=SC2086
	ctl set $advice
	said "set reports the change" "^io: max_size 4 -> $size\$"
	check "the backlog clears under the same load" wait_for 60 no_backlog
	read -r rejected <$SYS/io/rejected
	ctl reset io
	sleep 1
	ctl list
	said "and the rejections end" "^io ktpool_load running [0-9]+ $size $size [0-9] $rejected "
	! has_debugfs || said "after a reset, so do the long waits" '^io .* [0-9.]+[num]s [a-z_]+$'

	ctl set --save io "max_size=$size"
	cat $CONF >>/out/transcript
	dmesg | grep '] ktpool: io' >>/out/transcript

	rmmod ktpool_load ktpool
	load_modules
	start_service
	check "a new pool starts as it was created" is io size_range '2 4'
	ctl apply
	check "apply restores both sizes" is io size_range "$size $size"
}

test_set() {
	local before

	ctl set io size_range='1 2' Policy=CALLER_RUNS eager=on keep_alive_ms=0 nice=-3 cpus=0
	said "set shows a value as the kernel took it" '^io: eager 0 -> 1$'
	said "and one that did not change" '^io: keep_alive_ms stays 60000$'
	check "set reaches sysfs" is io policy 'abort [caller_runs]'

	before=$(cat $SYS/io/settings $CONF)
	refuses "set explains a range" 'io: .*max_size.*4096.*; nothing was changed' \
		ktpoolctl set io nice=5 max_size=5000
	refuses "set explains a bad word" 'io: eager must be 0 or 1; nothing was changed' \
		ktpoolctl set io nice=5 eager=maybe
	refuses "set --save explains a ban" 'io: .*discard.*; nothing was changed' \
		ktpoolctl set --save io nice=5 policy=discard
	refuses "set needs root" 'io: permission denied: only root may change a pool; nothing was changed' \
		as_nobody 'ktpoolctl set io nice=5'
	refuses "so does reset" 'io: permission denied: only root may change a pool' \
		as_nobody 'ktpoolctl reset io'
	refuses "set needs a pool" "there is no pool named 'oi'; see 'ktpoolctl list'" \
		ktpoolctl set oi nice=5
	mount --bind /etc/ktpool /etc/ktpool
	mount -o remount,bind,ro /etc/ktpool
	refuses "what cannot be saved is undone" \
		"cannot write $CONF: Read-only file system; nothing was changed" \
		ktpoolctl set --save io nice=5 max_size=9
	umount /etc/ktpool
	check_eq "none of those changed the pool or the file" "$before" "$(cat $SYS/io/settings $CONF)"
}

test_patterns() {
	load create crypt-254:0-1 max=4
	load create crypt-254:1-1 flags=$ORDERED
	refuses "one pool of a pattern refuses" 'crypt-254:1-1: .*ordered.*; nothing was changed' \
		ktpoolctl set 'crypt-*' max_size=6
	check "and the other is put back" is crypt-254:0-1 max_size 4

	ctl set --save 'crypt-254:0-*' max_size=6 cpus=0x1
	load destroy crypt-254:0-1
	load destroy crypt-254:1-1
	load create crypt-254:0-2
	ctl apply 'crypt-*'
	said "saved tuning outlives a change of name" '^crypt-254:0-2: core_size=1 max_size=6 cpus=0$'
	ctl set crypt-254:0-2 "cpus=$(seq -s, 3000 | sed 's/[0-9]*/1/g')"
	check "a list of more than a page reaches the kernel" is crypt-254:0-2 cpus 1
	load destroy crypt-254:0-2
}

waiting_for_lock() { [ "$(grep -c -- '-> FLOCK' /proc/locks)" = "$1" ]; }

# Both commands are held at the pool's lock, and let go together.
test_refusals_at_once() {
	local first second

	exec 9>$SYS/io/reset_latency
	flock 9
	ktpoolctl set io nice=99 2>/tmp/first 9>&- &
	first=$!
	ktpoolctl set io poll_us=9999 2>/tmp/second 9>&- &
	second=$!
	check "writers to one pool take turns" wait_for 20 waiting_for_lock 2
	exec 9>&-
	wait $first $second
	check "one is told its own reason" has /tmp/first '^ktpoolctl: io: nice must'
	check "and so is the other" has /tmp/second '^ktpoolctl: io: poll_us must'
}

test_apply() {
	printf '%s\r\n' '[events]' 'poll_us = 7' 'nice = 99' 'stall_ms = 5' '' '[IO]' ' Nice=11' >$CONF
	refuses "apply names the line of a refused value" \
		"$CONF:3: events: .*nice.*; the pool was not changed\\|io: nice=11" ktpoolctl apply
	check "that pool stays as it was" is events poll_us 20
	check "and the other is tuned" is io nice 11
	refuses "apply needs root" "$CONF:7: io: permission denied.*" as_nobody 'ktpoolctl apply io'
	rm $CONF
}

test_other_views() {
	load hold io n=70
	wait_for 20 is io active 2
	ctl list --json
	said "list --json" '^"limited_by": "max_size",$'
	ctl metrics
	said "metrics" '^ktpool_rejected_total\{pool="io"\} 4$'
	has_debugfs || return
	said "metrics from debugfs" '^ktpool_queue_wait_seconds_count\{pool="system"\} 0$'
	ctl show --json io
	said "show --json" '^"function": "load_hold \[ktpool_load\]"$'
	as_nobody 'ktpoolctl show io' >/tmp/said
	said "anyone may look" 'shown: debugfs is for root'

	umount /sys/kernel/debug
	ctl list
	said "list without debugfs" '^io ktpool_load running 2 2 2 64 4 - max_size$'
	ctl show io
	said "show without debugfs says so" 'shown: debugfs is not mounted'
	said "and still advises" '^Try: ktpoolctl set io max_size=4$'
	ctl metrics
	said "metrics without debugfs" '^ktpool_queued_tasks\{pool="io"\} 64$'
	mount -t debugfs debugfs /sys/kernel/debug
}

# These loads give their verdict however slow the machine is.
test_verdicts() {
	has_debugfs || return
	load create narrow core=2 max=2
	ctl set narrow cpus=0
	load loop narrow n=8 cpu_us=2000
	ctl show narrow
	said "show sees that workers compute" '^Workers [0-9.]+ busy, [01]\.[0-9] computing'
	said "and that their mask is the limit" '^Limited by cpus: '
	said "and advises no more of them" '^Try: ktpoolctl set narrow cpus=0-1$'
	ctl metrics
	said "metrics has their time" '^ktpool_cpu_seconds_total\{pool="narrow"\} [0-9]+\.[0-9]*[1-9]'
	load destroy narrow

	load create jam
	load hold jam n=2
	wait_for 20 is jam active 1
	ctl show -i 1.2 jam
	said "show finds a stuck task" '^Limited by stuck: '
	said "and its thread" '^load_hold \[ktpool_load\] has run for .*/proc/[0-9]+/stack'
	load destroy jam
}

test_vanishing_pools() {
	local pass churner

	while :; do
		load create brief
		load create brief
		load destroy brief
		load destroy brief.1
		[ ! -e /tmp/enough ] || break
	done &
	churner=$!
	for pass in $(seq 15); do
		ktpoolctl list || echo "failed in pass $pass"
	done >/tmp/said 2>&1
	: >/tmp/enough
	wait $churner
	check_eq "pools that vanish disturb no listing" "15 0" \
		"$(grep -c '^system ' /tmp/said) $(grep -cvE '^(POOL|brief|events|io|system)' /tmp/said)"
}

test_million() {
	has_debugfs || return
	load create deep
	load hold deep
	wait_for 20 is deep active 1
	load flood deep n=1000000

	check_eq "queue looks at 256 of 1,000,000 tasks" \
		"waiting 1000000|listed 256|task 256 load_empty [ktpool_load]|scheduled 0" \
		"$(grep -v oldest_ms $DEBUG/deep/queue | paste -sd '|')"
	ctl show deep
	said "show says so" '^WAITING counts the first 256 of 1000000 tasks\.$'
	load stop deep
}

# Last, since no module can be loaded afterwards.
test_lockdown() {
	mount -t securityfs securityfs /sys/kernel/security 2>/dev/null
	if [ ! -e /sys/kernel/security/lockdown ]; then
		echo "ok - # SKIP this kernel has no lockdown"
		return
	fi
	echo integrity >/sys/kernel/security/lockdown
	ctl show -i 0.1 --json io
	said "under lockdown, show has the functions" '^"function": "load_hold \[ktpool_load\]",?$'
	check_eq "and all other figures" "" "$(grep debugfs_error /tmp/said)"
	ctl reset io
	check "and reset works" has $DEBUG/io/latency '^run count 0 '
}

refuses "no module" "the ktpool module is not loaded: there is no $SYS" ktpoolctl list
load_modules
for subject in bad_night set patterns refusals_at_once apply other_views verdicts vanishing_pools \
	million lockdown; do
	"test_$subject"
done
unload_modules
