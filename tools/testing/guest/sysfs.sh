# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/testing/modules/load -f tools/testing/modules/load/load.sh -p perl
#
# Every file of /sys/kernel/ktpool/<name>/.

# shellcheck source=tools/testing/modules/load/load.sh
. /files/load.sh

EINVAL='Invalid argument'
ERANGE='Numerical result out of range'
EPERM='Operation not permitted'

# put POOL FILE TEXT: one write, with backslash escapes. Its error is left in $error.
put() {
	error=
	# printf would make a write of each line.
	# shellcheck disable=SC3036
	echo -ne "$3" 2>/tmp/error >"$SYS/$1/$2" && return
	read -r error </tmp/error
	error=${error##*: }
	return 1
}

# takes POOL FILE TEXT [READS]
takes() {
	put "$1" "$2" "$3"
	slurp "$SYS/$1/$2"
	check_eq "$1/$2 takes '$3'" "${4:-$3}" "$error$text"
}

# refuses POOL FILE TEXT ERROR [WORD]: nothing changes, and last_refusal has WORD or else FILE.
refuses() {
	local before outcome

	slurp "$SYS/$1/settings"
	before=$text
	put "$1" "$2" "$3"
	outcome=$error
	is "$1" settings "$before" || outcome="$outcome, and changed the settings"
	slurp "$SYS/$1/last_refusal"
	case $text in *"${5:-$2}"*) ;; *) outcome="$outcome, because: $text" ;; esac
	check_eq "$1/$2 refuses '$3'" "$4" "$outcome"
}

# reads POOL FILE=VALUE...
reads() {
	local pool="$1" item

	shift
	for item; do
		slurp "$SYS/$pool/${item%%=*}"
		check_eq "$pool/${item%%=*} reads '${item#*=}'" "${item#*=}" "$text"
	done
}

test_new_pool() {
	local last=$(($(nproc) - 1))

	load create io core=2 max=4 capacity=8 allow=$((1 << CALLER_RUNS | 1 << DISCARD))
	set -- core_size=2 max_size=4 keep_alive_ms=60000 core_timeout=0 eager=0 queue_capacity=8 \
		nice=0 rt_priority=0 "cpus=$([ $last = 0 ] || echo 0-)$last" poll_us=20 stall_ms=30000
	reads io "$@" 'size_range=2 4' 'policy=[abort] caller_runs discard' last_refusal= \
		state=running order=fifo owner=ktpool_load base_name=io pool_size=0 active=0 queued=0 \
		rejected=0 limited_by=none
	check_eq "settings lists every setting" "$(printf '%s\n' "$@" policy=abort | sort)" \
		"$(sort $SYS/io/settings)"
	check_eq "root may write the 14 tunables, and anyone may read all but reset_latency" \
		"1 200 10 444 14 644" "$(stat -c %a $SYS/io/* | sort | uniq -c | xargs)"
	reads system owner=ktpool eager=1 queue_capacity=unbounded max_size=4096 order=local
}

test_names_and_orders() {
	load create io order=$LIFO
	load create io order=$PRIORITY
	load create .a/b*c order=$LOCAL
	load create 0123456789012345678901234567890123456789
	reads io.1 base_name=io order=lifo
	reads io.2 order=priority
	reads _a_b_c order=local
	reads 0123456789012345678901234567890 state=running
	load destroy io.1
	check "a destroyed pool's directory goes" [ ! -e $SYS/io.1 ]
	load create io
	reads io.1 order=fifo
}

# The first, because the log is rate-limited.
test_logged_causes() {
	expect 'ktpool: io: .*max_size.*4096'
	refuses io max_size 4097 "$ERANGE"
	expect 'ktpool: io: .*nice must be a decimal number'
	refuses io nice lots "$EINVAL"
	expect 'ktpool: io: .*block'
	refuses io policy block "$EPERM"
}

test_good_writes() {
	local word

	takes io max_size 4096
	takes io max_size ' 010\r\n' 10
	takes io core_size '\t0 \n' 0
	takes io size_range '  12 \t 16\r\n' '12 16'
	takes io size_range '2 4'
	takes io keep_alive_ms 250
	takes io keep_alive_ms 0 60000
	for word in 1:1 0:0 On:1 OFF:0 'yes\r\n:1' No:0 TRUE:1 false:0; do
		takes io core_timeout "${word%:*}" "${word#*:}"
	done
	takes io eager on 1
	takes io eager off 0
	takes io queue_capacity 1073741824
	takes io queue_capacity 8
	takes io policy ' Caller_Runs\r\n' 'abort [caller_runs] discard'
	takes io policy abort '[abort] caller_runs discard'
	takes io nice -20
	takes io nice +19 19
	takes io rt_priority 99
	takes io rt_priority 0
	takes io cpus ' 0\r\n' 0
	takes io poll_us 1000
	takes io poll_us 0
	takes io stall_ms 0
	check "settings takes several lines" \
		put io settings 'core_size=6\r\n\r\n  MAX_SIZE = 7 \npolicy=Discard\n'
	reads io 'size_range=6 7' 'policy=abort caller_runs [discard]'
	slurp $SYS/io/settings
	check "settings takes what it reads as" put io settings "$text"
	put io settings 'core_size=2\nmax_size=4\npolicy=abort'
}

test_bad_writes() {
	local file value

	for file in core_size max_size keep_alive_ms queue_capacity nice rt_priority poll_us stall_ms; do
		for value in '\n' 0x2 1.5 '2 3'; do
			refuses io $file "$value" "$EINVAL"
		done
		refuses io $file 99999999999999999999 "$ERANGE"
	done
	# Each would be valid if it were cut to 32 bits, or taken for a special value.
	refuses io max_size 4294967300 "$ERANGE"
	refuses io nice 4294967296 "$ERANGE"
	refuses io queue_capacity 4294967295 "$ERANGE"
	for value in max_size=0 core_size=-1 keep_alive_ms=-1 queue_capacity=0 \
		queue_capacity=1073741825 nice=20 nice=-21 rt_priority=100 poll_us=1001 stall_ms=-1; do
		refuses io "${value%=*}" "${value#*=}" "$ERANGE"
	done
	refuses io core_size 5 "$EINVAL"
	refuses io max_size 1 "$EINVAL"
	refuses io size_range '8 6' "$EINVAL" core_size
	refuses io size_range '8 5000' "$ERANGE" max_size
	refuses io size_range 3 "$EINVAL" size
	refuses io size_range '1 2 3' "$EINVAL" size
	refuses io core_timeout never "$EINVAL"
	refuses io eager 10 "$EINVAL"
	refuses io policy abor "$EINVAL"
	refuses io cpus '\n' "$EINVAL"
	refuses io cpus 1-0 "$EINVAL"
	refuses io cpus 9999 "$ERANGE"
	refuses io settings 'nice=3\nmax_size=9999' "$ERANGE" max_size
	refuses io settings 'nice=3\npolicy=block' "$EPERM" block
	refuses io settings 'nice=3\nsize=1' "$EINVAL" 'unknown setting'
	refuses io settings 'nice=3\neager' "$EINVAL" key=value
	for value in $(seq 50); do
		put io.1 nice 99
	done
	check "the log of refusals is rate-limited" [ "$(dmesg | grep -c 'ktpool: io.1: ')" -le 30 ]
}

test_forbidden_writes() {
	load create open flags=$EAGER
	load create direct capacity=handoff
	load create line flags=$ORDERED
	refuses io queue_capacity unbounded "$EPERM"
	refuses io queue_capacity handoff "$EPERM"
	refuses open queue_capacity 100 "$EPERM"
	refuses direct queue_capacity unbounded "$EPERM"
	refuses open eager 0 "$EPERM"
	refuses line max_size 2 "$EPERM" ordered
	takes open queue_capacity UNBOUNDED unbounded
	takes direct queue_capacity Handoff handoff
	check "only root may write" has /dev/fd/0 'Permission denied' <<-END
		$(as_nobody "echo 1 >$SYS/io/nice" 2>&1)
	END
}

test_no_tune() {
	local item

	load create locked core=1 max=2 capacity=4 allow=$((1 << DISCARD)) flags=$NO_TUNE
	for item in core_size=2 max_size=3 keep_alive_ms=5 core_timeout=1 eager=1 queue_capacity=5 \
		policy=discard; do
		refuses locked "${item%=*}" "${item#*=}" "$EPERM"
	done
	refuses locked size_range '2 3' "$EPERM" size
	refuses locked settings 'nice=1\nmax_size=3' "$EPERM" max_size
	for item in max_size=2 nice=4 rt_priority=1 cpus=0 poll_us=5 stall_ms=9; do
		takes locked "${item%=*}" "${item#*=}"
	done
}

# all_scheduled 'NICE RT_PRIORITY POLICY CPUS': true of each of $pids.
all_scheduled() {
	local want="$1" pid key cpus

	for pid in $pids; do
		while read -r key cpus && [ "$key" != Cpus_allowed_list: ]; do :; done <"/proc/$pid/status"
		slurp "/proc/$pid/stat"
		# shellcheck disable=SC2086
		set -- $text
		[ "${19} ${40} ${41} $cpus" = "$want" ] || return
	done
}

test_live_workers() {
	local last=$(($(nproc) - 1))

	load create live core=2 max=4 flags=$PRESTART
	load hold live
	becomes live active 1
	check "one worker is busy and one idle" has_workers live 2
	put live settings "nice=7\ncpus=$last"
	check "nice and cpus reach both" wait_for 10 all_scheduled "7 0 0 $last"
	put live settings 'rt_priority=12\ncpus=0'
	check "so does rt_priority" wait_for 10 all_scheduled "7 12 1 0"
	put live rt_priority 0
	check "and they return to their nice" wait_for 10 all_scheduled "7 0 0 0"

	load hold live n=4
	becomes live queued 3
	reads live limited_by=core_size
	put live core_size 3
	becomes live active 3
	put live eager 1
	becomes live active 4
	reads live queued=1 pool_size=4 limited_by=max_size
	workers live
	check "new workers are scheduled alike" wait_for 10 all_scheduled "7 0 0 0"

	put live size_range '1 3'
	reads live active=4
	load release live
	becomes live pool_size 3
	put live keep_alive_ms 10
	becomes live pool_size 1
	put live core_timeout 1
	check "with core_timeout, every thread goes" wait_for 10 has_workers live 0
}

test_live_queue() {
	load hold io n=13
	becomes io active 4
	reads io queued=8 rejected=1 limited_by=max_size
	put io queue_capacity 2
	reads io queued=8
	put io queue_capacity 10
	load hold io n=3
	reads io queued=10 rejected=2
	load release io
	becomes io limited_by none
}

test_other_limits() {
	load hold line n=2
	becomes line limited_by ordered
	load hold locked n=3
	becomes locked limited_by owner
	load fail_starts open n=1
	load sleep open
	becomes open limited_by thread_creation
	load fail_starts open n=0
	becomes open limited_by none
}

# polled POOL FILE COMMAND...: once poll() sleeps on the file, give the command.
# Prints the value before and the value after the wake-up.
polled() {
	# shellcheck disable=SC2016
	perl -e '
		open(my $file, "<", shift) or die $!;
		sub woken { vec(my $set = "", fileno($file), 1) = 1; select(undef, undef, $set, $_[0]) }
		sub value { sysseek($file, 0, 0); sysread($file, my $text, 99); print $text }
		value();
		print "woken early\n" if woken(0.05);
		if (!fork) {
			select(undef, undef, undef, 0.1);
			exec "echo @ARGV >/proc/ktpool_load";
		}
		woken(20) ? value() : print "never woken\n";
		wait;
	' "$SYS/$1/$2" "$3" "$1" | xargs
}

test_poll() {
	load create watched capacity=1
	load hold watched n=2
	becomes watched active 1
	check_eq "poll sees a rejection" "0 1" "$(polled watched rejected hold)"
	check_eq "poll sees the next one, though the alarm is silent" "1 2" \
		"$(polled watched rejected hold)"
	check_eq "poll sees a shutdown" "running shutdown" "$(polled watched state shutdown)"
	check_eq "poll sees a stop" "shutdown stop" "$(polled watched state stop)"
	load release watched
	becomes watched state terminated
}

# Appends a line to /tmp/met for each pass that found the pool there.
pester() {
	local file

	while [ ! -e /tmp/enough ]; do
		for file in "$SYS"/brief/* "$DEBUG"/brief/*; do
			slurp "$file"
		done
		echo "$1" >$SYS/brief/settings && echo >>/tmp/met
		echo >$DEBUG/brief/latency
	done 2>/dev/null
}

test_destroy_race() {
	local rounds=0

	: >/tmp/met
	pester "core_size=4${NL}max_size=4${NL}nice=1" &
	pester "core_size=0${NL}max_size=1${NL}cpus=0" &
	while [ $((rounds += 1)) -le 25 ] || [ "$(wc -l </tmp/met)" -lt 10 ]; do
		load create brief core=2 max=2
		load sleep brief n=6 ms=$((rounds % 8))
		usleep $((rounds % 10 * 5000))
		load destroy brief
	done
	: >/tmp/enough
	wait
	check "no thread outlives a pool that is tuned as it goes" has_workers brief 0

	load create brief
	exec 5<$SYS/brief/state 6>$SYS/brief/nice
	load destroy brief
	check_eq "an open file of a destroyed pool gives ENODEV" 2 \
		"$({ cat <&5; echo 1 >&6; } 2>&1 | grep -c 'No such device')"
	exec 5<&- 6>&-
}

load_modules
for subject in new_pool names_and_orders logged_causes good_writes bad_writes forbidden_writes \
	no_tune live_workers live_queue other_limits poll destroy_race; do
	"test_$subject"
done
unload_modules
check "the directory goes with the module" [ ! -e $SYS ]
