#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpoolctl on a tree of plain files: its output, top in a real terminal, and what
# it installs.

# shellcheck source=tools/testing/fixtures/tree.sh
. "$(dirname "$0")/../fixtures/tree.sh"

need tmux groff:groff-base setfacl:acl
terminal() { tmux -S "$tmp/tmux" -f /dev/null "$@"; }
trap 'terminal kill-server 2>/dev/null; rm -rf "$tmp"' EXIT
promtool=$(program_of prometheus promtool)

test_command_line() {
	check_eq "--version" "ktpoolctl $(<"$TOP/VERSION")" "$(ktpoolctl --version)"
	for word in list show top set apply reset metrics "${SETTINGS[@]%=*}"; do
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

# printed WHAT LINE: the last show printed this line, spacing aside.
printed() { check "$1" grep -qxF -- "$2" "$tmp/said"; }
show() { ktpoolctl show -i 0.1 "$@" | squeeze >"$tmp/said"; }

test_show() {
	cp "$sample" "$conf"
	show io
	printed "show compares a setting" "core_size 2 1 8"
	printed "show has the workers' times" "Time 1.5s computing, 42s asleep in tasks, 250ms waiting for a CPU"
	printed "show sums up by function" "2 5.2s 212 250 hash [hash_file]"
	printed "show says that it saw part of the queue" "WAITING counts the first 256 of 1000 tasks."
	printed "show lists timers" "431ms 500ms poll [poller]"
	printed "show merges buckets into bars" "16us 33us 420 $(printf '#%.0s' {1..35})"
	printed "show points at a stuck task" \
		"hash [hash_file] has run for 5.2s; /proc/212/stack shows where it is."
	printed "show advises from a copy of the files" "Try: ktpoolctl set io core_size=8 max_size=8"
	show system
	printed "show says what is missing" "No functions or latency are shown: debugfs is not mounted."

	add_pool -dash many
	put -dash limited_by=core_size pool_size=2 active=2 queued=9
	show -- -dash
	printed "the advice can be typed as it is" "Try: ktpoolctl set -- -dash core_size=4"

	put io limited_by=ordered
	rm "$debug/io/usage"
	check_eq "show --json, also for a module that counts no times" '[{},null,"hash [hash_file]",null]' \
		"$(ktpoolctl show -i 0.1 io --json |
			jq -c '[.advice.set, .debugfs_error, .workers[0, 1].function]')"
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
	refuses 2 "cpus is '0;1', which has a ';'; a list takes commas, and settings take spaces" \
		set io.1 'cpus=0;1'
	refuses 2 "the value of nice, '1\\xff', is not plain ASCII" set io.1 $'nice=1\xff'
	refuses 1 "io.1: the settings are longer than 4095 bytes; nothing was changed" \
		set io.1 "nice=$(seq -s '' 2000)"
	check_eq "none of those wrote anything" "" "$(written io.1)"

	for dir in "$sys"/*; do echo novelty=0 >>"$dir/settings"; done
	shows "set learns the settings from the module" "io: novelty 0 -> 1" set io novelty=1
}

test_long_masks() {
	ktpoolctl set io "cpus=$(seq -s, 0 2 8190)" >/dev/null
	check_eq "a list that sysfs could not take is written as a bitmap" \
		"cpus=0x55555555$(printf ',55555555%.0s' {1..255})" "$(written io)"
	ktpoolctl set io.1 "cpus=$(seq -s', ' 0 1999),4000-4002" >/dev/null
	check_eq "or as ranges, if those are short" "cpus=0-1999,4000-4002" "$(written io.1)"
}

test_patterns() {
	check_eq "set takes a pattern" "io.1: nice 0 -> 1|io.2: nice 0 -> 1" \
		"$(ktpoolctl set 'io.[0-9]' nice=1 | paste -sd '|')"
	check_eq "and leaves the other pools" "" "$(written io)$(written system)"
	check_eq "show takes one" "io: io.1: io.2:" "$(ktpoolctl show -i 0.1 'i*' | grep -o '^io[^ ]*:' | xargs)"
	check_eq "its JSON is then an array, even of one" '["system"]' \
		"$(ktpoolctl show -i 0.1 --json 's*' | jq -c 'map(.name)')"
	refuses 1 "no pool matches 'x*'; see 'ktpoolctl list'" set 'x*' nice=1

	shows "a name may be typed loosely" "system: nice 0 -> 2" set $' System\r' nice=2
	add_pool IO hash_file
	check_eq "the exact spelling comes first" "IO: nice 0 -> 3" "$(ktpoolctl set 'I*' nice=3)"
	refuses 1 "'Io' could be IO or io; type its capitals as they are" set Io nice=4
}

test_reset() {
	touch "$sys"/{io,io.1,io.2,system}/reset_latency
	check_eq "reset names each pool once" "io.1: latency reset|io.2: latency reset" \
		"$(ktpoolctl reset 'io.*' io.2 | paste -sd '|')"
	check_eq "and writes to those alone" "io.1 io.2" \
		"$(cd "$sys" && grep -lx 1 -- */reset_latency | xargs dirname | xargs)"
	rm "$sys/io/reset_latency"
	refuses 1 "io: the module is older than this ktpoolctl, and has no reset_latency" reset io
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
		'cpu_seconds_total{pool="io"} 1.500000000' 'runnable_seconds_total{pool="io"} 0.250000000' \
		'blocked_seconds_total{pool="io"} 42.000000000' \
		'queue_wait_seconds_sum{pool="io"} 0.031260000'; do
		shows "metric $line" "ktpool_$line" metrics
	done
	check_eq "what debugfs did not give is left out" 1 "$(grep -c '^ktpool_acc' "$tmp/ktpool.prom")"
	refuses 1 "cannot write $tmp/no/file: No such file or directory" metrics "$tmp/no/file"
}

test_metrics_file() {
	local file=$tmp/kept.prom before

	# Without root, only a group of one's own can be given away.
	touch "$file"
	if ((EUID)); then chgrp "$(id -G | sed 's/.* //')" "$file"; else chown 65534:65533 "$file"; fi
	chmod 640 "$file"
	setfacl -m u:65532:r "$file"
	before=$(getfacl -pn "$file")
	ktpoolctl metrics "$file"
	check "metrics FILE replaces a file" grep -q ^ktpool_workers "$file"
	check_eq "and keeps its owner, group, mode and ACL" "$before" "$(getfacl -pn "$file")"
}

test_wide_numbers() {
	sed -i 's/ sum 31260000 / sum 18000000000000000000 /' "$debug/io/latency"
	echo 'late 10000000000000000000' >>"$debug/io/stats"
	shows "a sum goes past 2^63" \
		'ktpool_queue_wait_seconds_sum{pool="io"} 18000000000.000000000' metrics
	shows "so does a counter" 'ktpool_late_total{pool="io"} 10000000000000000000' metrics
	check_eq "and JSON has a number" true \
		"$(ktpoolctl list --json | jq '.[0].latency.wait.sum == 1.8e19')"
}

test_unreadable_file() {
	rm "$debug/io/latency"
	mkdir "$debug/io/latency"
	show io
	printed "a file that cannot be read hides no other" "2 5.2s 212 250 hash [hash_file]"
	printed "and show names it" "Some figures are missing: cannot read latency: Is a directory."
}

test_text() {
	put io $'owner=a"b\\c\e[2J\xff'
	shows "metrics escapes a label" \
		'ktpool_info{pool="io",owner="a\"b\\c\\x1b[2J\\xff",order="fifo",policy="abort"} 1' \
		metrics
	check_eq "JSON holds any bytes as text" 'a"b\c\x1b[2J\xff' \
		"$(ktpoolctl list --json | jq -r '.[0].owner')"
	shows "so does show" 'io: running, fifo order, owned by a"b\c\x1b[2J\xff' show -i 0.1 io
	refuses 1 "no pool matches 'é\\x1b[2J\\xc2\\x9b'; see 'ktpoolctl list'" \
		show $'\xc3\xa9\e[2J\xc2\x9b'
	refuses 2 "there is no option '--\\x1b[2J'; see 'ktpoolctl --help'" $'--\e[2J'
}

# on_screen LINE REGEX
on_screen() { terminal capture-pane -p | sed -n "$1p" | squeeze | grep -qE -- "$2"; }
screen_gets() { check "top: $1" wait_for 10 on_screen "$2" "$3" || terminal capture-pane -p; }

# Ten more tasks, which waited 2 ms each and slept for 6 s in all.
more_tasks() {
	sed -i 's/^blocked_ns .*/blocked_ns 48000000000/' "$debug/io/usage"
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
	screen_gets "the p99 and the times are the interval's own" 3 '^io [0-9.]+ 4 4 4 8 2.1ms 0 max_size 0 [23]\.[0-9] 0$'
	screen_gets "80x24 holds 21 pools" 24 ' 1-21 of 34 '
	terminal send-keys End
	screen_gets "End scrolls" 23 '^system '
	terminal resize-window -x 40 -y 10
	screen_gets "a narrow screen keeps whole columns" 2 '^POOL DONE/s BUSY QUEUED REJECT/s$'
	terminal resize-window -x 120 -y 40
	screen_gets "a wide screen has them all" 3 '^io .* max_size 0 [0-9.]+ 0 12 running hash_file$'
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
	check_eq "so do those to reset" "system" "$(completions 'ktpoolctl reset io s' s)"
	check_eq "keys complete for a pattern" "nice=" "$(completions "ktpoolctl set 'io*' ni" ni)"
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

run_tests command_line list show set long_masks patterns reset metrics metrics_file wide_numbers \
	unreadable_file text top completion install
