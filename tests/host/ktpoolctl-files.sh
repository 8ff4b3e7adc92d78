#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpoolctl on a tree of plain files: its output, the saved file, top in a real
# terminal, and what it installs. A write to such a tree's "settings" is appended,
# and never refused; tests/guest/ktpoolctl.sh has the kernel's side.

# shellcheck source=tools/vm/host-test.sh
. "$(dirname "$0")/../../tools/vm/host-test.sh"
# shellcheck source=tools/vm/guest/lib.sh
. "$TOP/tools/vm/guest/lib.sh"

need jq tmux groff:groff-base
"$TOP/tools/vm/ktpoolctl.sh"
promtool=$(program_of prometheus promtool)

terminal() { tmux -S "$tmp/tmux" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null; rm -rf "$tmp"' EXIT
export KTPOOLCTL_ROOT=$tmp/root PATH=$TOP/tools/ktpoolctl:$PATH
sys=$KTPOOLCTL_ROOT/sys/kernel/ktpool
debug=$KTPOOLCTL_ROOT/sys/kernel/debug/ktpool
conf=$KTPOOLCTL_ROOT/etc/ktpool/pools.conf
sample=$TOP/tests/fixtures/pools-v1.conf

set +e
status=0
fail() { echo "not ok - $1"; status=1; return 1; }

SETTINGS=(core_size=2 max_size=4 keep_alive_ms=60000 core_timeout=0 eager=0 queue_capacity=8
	policy=abort nice=0 rt_priority=0 cpus=3 poll_us=20 stall_ms=30000)

# put POOL FILE=VALUE...
put() {
	local item

	for item in "${@:2}"; do
		echo "${item#*=}" >"$sys/$1/${item%%=*}"
	done
}

# add_pool NAME OWNER
add_pool() {
	mkdir -p "$sys/$1"
	printf '%s\n' "${SETTINGS[@]}" >"$sys/$1/settings"
	put "$1" "base_name=${1%.[0-9]}" "owner=$2" state=running order=fifo limited_by=none \
		pool_size=0 active=0 queued=0 rejected=0 'policy=[abort] caller_runs'
}

# io is in trouble, and the only pool with debugfs files.
new_tree() {
	rm -rf "$KTPOOLCTL_ROOT"
	mkdir -p "$debug/io" "${conf%/*}"
	add_pool io hash_file
	add_pool io.1 other
	add_pool io.2 hash_file
	add_pool system ktpool
	put io limited_by=max_size pool_size=4 active=4 queued=8 rejected=12
	printf '%s\n' 'accepted 1054' 'completed 1042' 'rejected 12' >"$debug/io/stats"
	printf '%s\n' 'setting created current' 'core_size   1   2' >"$debug/io/config"
	printf '%s\n' 'id pid cpu state ms function' '0  212  1  running  5204  hash [hash_file]' \
		'1  213  0  idle  -  -' '2  214  0  running  12  hash [hash_file]' >"$debug/io/workers"
	printf '%s\n' 'waiting 1000' 'listed 256' 'oldest_ms 5120' 'task 250 hash [hash_file]' \
		'task 6 report [hash_file]' 'scheduled 1' 'timer 431200 500000 poll [poller]' \
		>"$debug/io/queue"
	printf '%s\n' 'sampling burst 16 per_us 4000 then_one_in 127' \
		'wait count 1042 sum 31260000 p50 16383 p90 20479 p99 98303 max 98000' \
		'wait_bucket 14336 16383 600' 'wait_bucket 16384 20479 400' \
		'wait_bucket 24576 28671 20' 'wait_bucket 81920 98303 22' \
		'run count 0 sum 0 p50 0 p90 0 p99 0 max 0' >"$debug/io/latency"
}

squeeze() { tr -s ' ' | sed 's/^ //; s/ $//'; }
written() { tail -n +$((${#SETTINGS[@]} + 1)) "$sys/$1/settings" | xargs; }

# shows WHAT LINE ARG...: ktpoolctl prints this line, spacing aside.
shows() { check "$1" grep -qxF -- "$2" <(ktpoolctl "${@:3}" | squeeze); }

# refuses STATUS MESSAGE ARG...: with that one line, and nothing else.
refuses() {
	local said

	said=$(ktpoolctl "${@:3}" 2>&1)
	check_eq "refused: ${2//$tmp/}" "$1 ktpoolctl: $2" "$? $said"
}

test_command_line() {
	check_eq "--version" "ktpoolctl $(<"$TOP/VERSION")" "$(ktpoolctl --version)"
	for word in list show top set apply metrics "${SETTINGS[@]%=*}"; do
		ktpoolctl --help | grep -qw "$word" || echo "$word"
		grep -qw "$word" "$TOP/tools/ktpoolctl/ktpoolctl.8" || echo "$word"
	done >"$tmp/missing"
	check_eq "--help and the manual name each command and setting" "" "$(<"$tmp/missing")"
	refuses 2 "there is no command 'lst'; see 'ktpoolctl --help'" lst
	refuses 2 "usage: ktpoolctl show [--json] POOL" show
	refuses 2 "usage: ktpoolctl list [--json]" list --save
	refuses 2 "the interval is from 0.1 to 3600 seconds, not 'nan'" top -i nan
	refuses 1 "top needs a terminal; for a script, use 'list --json'" top
	refuses 1 "there is no pool named '../ktpool/io'; see 'ktpoolctl list'" show ../ktpool/io
	KTPOOLCTL_ROOT=$tmp refuses 1 \
		"the ktpool module is not loaded: there is no $tmp/sys/kernel/ktpool" list
	check_eq "a full disk is an error" 1 "$(ktpoolctl list 2>/dev/null >/dev/full; echo $?)"
}

test_list() {
	shows "list" "io hash_file running 4 4 4 8 12 98us max_size" list
	shows "list without debugfs" "system ktpool running 0 0 4 0 0 - none" list
	check_eq "list --json has numbers, strings and nulls" '[12,8,"3",98303,null]' \
		"$(ktpoolctl list --json | jq -c '.[0] | [.rejected, .settings.queue_capacity,
			.settings.cpus, .latency.wait.p99, .latency.run.p99]')"
	rm "$sys/io.1/queued"
	check_eq "a pool that is half gone is skipped" "io io.2 system" \
		"$(ktpoolctl list --json | jq -r '.[].name' | xargs)"
	rm -r "${sys:?}"/*
	check_eq "no pool is no error" "" "$(ktpoolctl list || echo failed)"
}

test_show() {
	cp "$sample" "$conf"
	shows "show compares a setting" "core_size 2 1 8" show io
	shows "show sums up by function" "2 5.2s 212 250 hash [hash_file]" show io
	shows "show says that it saw part of the queue" \
		"WAITING counts the first 256 of 1000 tasks." show io
	shows "show lists timers" "431ms 500ms poll [poller]" show io
	shows "show merges buckets into bars" "16us 33us 420 $(printf '#%.0s' {1..35})" show io
	shows "show says what is missing" \
		"No functions or latency are shown: debugfs is not mounted." show system
	shows "advice: both sizes" "Try: ktpoolctl set io core_size=8 max_size=8" show io
	echo eager=1 >>"$sys/io/settings"
	shows "advice: max_size alone when eager" "Try: ktpoolctl set io max_size=8" show io
	put io limited_by=core_size pool_size=3
	shows "advice: core_size within max_size" "Try: ktpoolctl set io core_size=4" show io
	put io limited_by=owner
	check_eq "no advice for a locked pool, and why" '[{},true]' "$(ktpoolctl show io --json |
		jq -c '[.advice.set, (.advice.reason | contains("locked"))]')"
	put io limited_by=ordered
	check_eq "show --json, with no advice for an ordered pool" '[{},"hash [hash_file]",null]' \
		"$(ktpoolctl show io --json | jq -c '[.advice.set, .workers[0, 1].function]')"
}

test_set() {
	ktpoolctl set io Max-Size = 9 nice= -3 2>/dev/null
	check_eq "a stray option changes nothing" "2 " "$? $(written io)"
	ktpoolctl set io Max-Size = 9 'eager =on' nice=-3 >/dev/null
	check_eq "set takes settings as people type them" "max_size=9 eager=on nice=-3" "$(written io)"
	shows "set reports old and new" "system: max_size 4 -> 6" set system 'size_range=3 6'
	refuses 2 "expected KEY=VALUE, not 'nice'" set io.1 max_size=5 nice
	refuses 2 "there is no setting named 'size'; see 'ktpoolctl --help'" set io.1 nice=1 size=5
	refuses 2 "nice has no value" set io.1 nice= eager=1
	refuses 2 "nice is both 1 and 2" set io.1 nice=1 nice=2
	refuses 2 "the value of nice has more than one line" set io.1 $'nice=1\neager=1'
	refuses 1 "io.1: the settings are longer than 4095 bytes; nothing was changed" \
		set io.1 "cpus=$(seq -s, 2000)"
	check_eq "none of those wrote anything" "" "$(written io.1)"
}

test_save() {
	rmdir "${conf%/*}"
	ktpoolctl set --save io core_size=8 max_size=16 >/dev/null
	ktpoolctl set --save system nice=-5 cpus=0,2-3 >/dev/null
	shows "--save names the pools that share an entry" \
		"io shares the entry, and gets it at the next boot or apply" \
		set --save io.2 policy=caller_runs
	check "--save writes version 1 of the file" diff "$sample" "$conf"

	printf '%s\r\n' '; mine' ' [IO]' 'Owner: hash-file' '  NICE=1 # why' '' '[b]' 'nice=2' >"$conf"
	chmod 600 "$conf"
	ktpoolctl set --save io nice=7 max_size=20 >/dev/null
	check_eq "--save edits in place, and saves the sizes as a pair" \
		"; mine| [IO]|Owner: hash-file|nice = 7  # why|core_size = 8|max_size = 20||[b]|nice=2" \
		"$(paste -sd '|' "$conf")"
	check_eq "the mode stays, and no other file" "600 pools.conf" \
		"$(stat -c %a "$conf") $(ls "${conf%/*}")"

	printf '[io]\nnice = 9\n' >>"$conf"
	ktpoolctl set --save io nice=3 >/dev/null
	check_eq "no later section overrides what was saved" 3 \
		"$(ktpoolctl show io --json | jq -r .saved.nice)"

	cp "$conf" "$tmp/before"
	refuses 1 "cpus is too long for a line of 197 characters in $conf; nothing was changed" \
		set --save io.1 "cpus=$(seq -s, 0 2 200)"
	check "then the file is as it was" cmp "$tmp/before" "$conf"
	check_eq "and so is the pool" cpus=3 "$(tail -n 1 "$sys/io.1/settings")"
}

test_savers_at_once() {
	for i in {1..20}; do add_pool "p$i" many; done
	for i in {1..20}; do ktpoolctl set --save "p$i" "poll_us=$i" >/dev/null & done
	wait
	check_eq "20 savers at once lose no entry" 20 "$(ktpoolctl apply | grep -cE '^p(.*): .*=\1$')"
}

# reads_as_sample WHAT: the file on standard input
reads_as_sample() {
	new_tree
	cat >"$conf"
	ktpoolctl apply >/dev/null
	check_eq "apply reads $1" "0 core_size=8 max_size=16 policy=caller_runs||nice=-5 cpus=0,2-3" \
		"$? $(written io.2 | tr '[:upper:]' '[:lower:]')|$(written io.1)|$(written system)"
}

# bad_file TEXT LINE MESSAGE
bad_file() {
	printf '[system]\nnice = 1\n%b\n' "$1" >"$conf"
	refuses 1 "$conf:$2: $3" apply
}

test_apply() {
	check_eq "apply with no file says so" "nothing is saved in $conf" "$(ktpoolctl apply || echo no)"
	reads_as_sample "version 1" <"$sample"
	reads_as_sample "CR LF after a byte order mark" < <(sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$sample")
	reads_as_sample "capitals and indents" < <(sed 's/.*/\t\U& \n/; s/\[/[ /' "$sample")
	reads_as_sample "no-break spaces" < <(sed 's/ /\xc2\xa0/g' "$sample")
	reads_as_sample "quotes and comments" < <(sed 's/ = \(.*\)/="\1"# so/' "$sample")

	new_tree
	printf '[io]\nnice=1\npoll_us=2\n[io.1]\nnice=3\n[oi]\nnice=4' >"$conf"
	shows "apply shows a section that matches nothing" \
		"[oi] on line 6 matches no pool at present" apply
	check_eq "a duplicate can be singled out" "nice=1 poll_us=2|nice=3 poll_us=2" \
		"$(written io)|$(written io.1)"

	bad_file 'max_size 4' 3 "expected 'key = value' or '[pool]'"
	bad_file '\nmax_sise = 4' 4 "there is no setting named 'max_sise'; see 'ktpoolctl --help'"
	bad_file 'max_size =' 3 "max_size has no value"
	bad_file 'NICE = 2' 3 "nice is already set on line 2"
	bad_file 'owner = io.ko' 3 "owner is a module's name as lsmod shows it, not 'io.ko'"
	bad_file '[io' 3 "expected one pool's name in brackets, such as [io]"
	bad_file '[io] nice = 1' 3 "expected one pool's name in brackets, such as [io]"
	bad_file "cpus = $(seq -s, 100)" 3 "the line is longer than 197 characters"
	refuses 1 "$conf:3: the line is longer than 197 characters" set --save system nice=2
	check_eq "a bad file changes no pool" "" "$(written system)"
	echo 'version = 2' >"$conf"
	refuses 1 "$conf:1: this ktpoolctl reads version 1, not '2'" apply
	echo 'nice = 2' >"$conf"
	refuses 1 "$conf:1: nice needs a [pool] line above it" apply
	iconv -t UTF-16 "$sample" >"$conf"
	refuses 1 "$conf is not plain text; save it as UTF-8" apply
}

promtool_accepts() { "$promtool" check metrics <"$1" 2>&1; }

test_metrics() {
	echo queue_capacity=unbounded >>"$sys/system/settings"
	printf '%s 1\n' largest_pool_size scheduled cancelled dropped caller_ran late missed \
		spawn_failures workers_died >>"$debug/io/stats"
	ktpoolctl metrics "$tmp/ktpool.prom"
	check "promtool accepts the metrics" promtool_accepts "$tmp/ktpool.prom"
	check "the file holds what is printed" cmp "$tmp/ktpool.prom" <(ktpoolctl metrics)
	for line in 'rejected_total{pool="io"} 12' 'queue_capacity_tasks{pool="system"} +Inf' \
		'limited_by{pool="io",limited_by="max_size"} 1' 'keep_alive_seconds{pool="io"} 60.000' \
		'queue_wait_seconds_bucket{pool="io",le="1.6384e-05"} 600' \
		'queue_wait_seconds_bucket{pool="io",le="6.5536e-05"} 1020' \
		'queue_wait_seconds_sum{pool="io"} 0.031260000'; do
		shows "metric $line" "ktpool_$line" metrics
	done
	check_eq "what debugfs did not give is left out" 1 "$(grep -c '^ktpool_acc' "$tmp/ktpool.prom")"
	refuses 1 "cannot write $tmp/no/file: No such file or directory" metrics "$tmp/no/file"
}

# on_screen LINE REGEX
on_screen() { terminal capture-pane -p | sed -n "$1p" | squeeze | grep -qE -- "$2"; }
screen_gets() { check "top: $1" wait_for 10 on_screen "$2" "$3" || terminal capture-pane -p; }

# Ten more tasks, which waited 2 ms each.
more_tasks() {
	sed -i 's/^completed .*/completed 1052/' "$debug/io/stats"
	sed -i 's/^wait count 1042/wait count 1052/; /^run /i wait_bucket 1835008 2097151 10' \
		"$debug/io/latency"
}

test_top() {
	for i in {1..30}; do add_pool "a$i" many; done
	terminal new-session -d -x 80 -y 24 'ktpoolctl top -i 2; echo "exit $?"; read -r _'
	screen_gets "totals" 1 '^Pools: 34 Workers: 4, 4 busy Queued: 8$'
	screen_gets "the troubled pool is first, and at rest" 3 '^io 0 4 4 4 8 - 0 max_size'
	more_tasks
	screen_gets "the p99 is the interval's own" 3 '^io [0-9.]+ 4 4 4 8 2.1ms 0 max_size'
	screen_gets "80x24 holds 21 pools" 24 ' 1-21 of 34 '
	terminal send-keys End
	screen_gets "End scrolls" 23 '^system '
	terminal resize-window -x 40 -y 10
	screen_gets "a narrow screen keeps whole columns" 2 '^POOL DONE/s BUSY QUEUED REJECT/s$'
	terminal resize-window -x 120 -y 40
	screen_gets "a wide screen has them all" 3 '^io .* max_size 12 running hash_file$'
	terminal send-keys q
	screen_gets "q quits" 1,40 '^exit 0$'

	terminal resize-window -x 60 -y 40
	terminal respawn-pane -k 'ktpoolctl list; read -r _'
	screen_gets "list drops columns too" 1 '^POOL BUSY SIZE MAX QUEUED REJECTED P99_WAIT LIMITED_BY$'

	terminal respawn-pane -k 'ktpoolctl top -i 0.1; read -r _'
	screen_gets "it starts again" 1 '^Pools: 34'
	rm -r "${sys:?}"/*
	screen_gets "the pools go" 1 '^Pools: 0 '
	rmdir "$sys"
	screen_gets "an error outlives the screen" 1 'module is not loaded'
}

# completions LINE WORD: WORD is the end of LINE that bash would replace.
completions() (
	# shellcheck source=tools/ktpoolctl/completion.bash
	. "$TOP/tools/ktpoolctl/completion.bash"
	COMP_LINE=$1 COMP_POINT=${#1} _ktpoolctl ktpoolctl "$2"
	echo "${COMPREPLY[*]}"
)

test_completion() {
	check_eq "commands complete" "show set" "$(completions 'ktpoolctl s' s)"
	check_eq "options complete" "--save" "$(completions 'ktpoolctl set --s' --s)"
	check_eq "pools complete" "io.1 io.2" "$(completions 'ktpoolctl set --save io.' io.)"
	check_eq "keys complete" "core_size= core_timeout=" "$(completions 'ktpoolctl set io co' co)"
	check_eq "policies complete" "caller_runs" "$(completions 'ktpoolctl set io policy=c' c)"
}

test_install() {
	local make=(env MAKEFLAGS= make -s -C "$TOP/tools/ktpoolctl" "DESTDIR=$tmp/dest" PREFIX=/usr)

	"${make[@]}" install
	check_eq "make install" "bin/ktpoolctl lib/udev/rules.d/90-ktpool.rules $(
		)share/bash-completion/completions/ktpoolctl share/man/man8/ktpoolctl.8" \
		"$(find "$tmp/dest/usr" -type f -printf '%P\n' | sort | xargs)"
	check_eq "no placeholder is left" "" "$(grep -rIE '@[A-Z]+@' "$tmp/dest")"
	check_eq "the manual renders without warnings" "" \
		"$(groff -man -ww -z "$tmp/dest/usr/share/man/man8/ktpoolctl.8" 2>&1)"
	"${make[@]}" uninstall
	check_eq "make uninstall" "" "$(find "$tmp/dest" -type f)"
}

for subject in command_line list show set save savers_at_once apply metrics top completion install; do
	new_tree
	"test_$subject"
done
((status == 0))
