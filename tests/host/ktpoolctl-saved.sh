#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpoolctl's file of saved tuning, on a tree of plain files.

# shellcheck source=tests/fixtures/tree.sh
. "$(dirname "$0")/../fixtures/tree.sh"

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

run_tests save savers_at_once apply
