#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ktpoolctl's file of saved tuning, on a tree of plain files.

# shellcheck source=tools/testing/fixtures/tree.sh
. "$(dirname "$0")/../fixtures/tree.sh"

BAD_HEADING="expected one pool's name or a pattern in brackets, such as [io]"

test_save() {
	rmdir "${conf%/*}"
	ktpoolctl set --save io core_size=8 max_size=16 >/dev/null
	ktpoolctl set --save system nice=-5 cpus=0,2-3 >/dev/null
	shows "--save names the pools that share an entry" \
		"io shares the entry, and gets it at the next boot or apply" \
		set --save io.2 policy=caller_runs
	check "--save writes version 1 of the file" diff "$sample" "$conf"

	printf '%s\r\n' '; mine' ' [io]' 'Owner: hash-file' '  NICE=1 # why' '' '[b]' 'nice=2' >"$conf"
	chmod 600 "$conf"
	ktpoolctl set --save io nice=7 max_size=20 >/dev/null
	check_eq "--save edits in place, and saves the sizes as a pair" \
		"; mine| [io]|Owner: hash-file|  NICE=7 # why|core_size = 8|max_size = 20||[b]|nice=2" \
		"$(paste -sd '|' "$conf")"
	check_eq "the mode stays, and no other file" "600 pools.conf" \
		"$(stat -c %a "$conf") $(ls "${conf%/*}")"

	printf '[io]\nnice = 9\n' >>"$conf"
	ktpoolctl set --save io nice=3 >/dev/null
	check_eq "no later section overrides what was saved" 3 \
		"$(ktpoolctl show -i 0.1 io --json | jq -r .saved.nice)"

	cp "$conf" "$tmp/before"
	put io.1 'owner=a+b'
	refuses 1 "$conf could not be read back: owner is a module's name as lsmod shows it, $(
		)not 'a+b'; nothing was changed" set --save io.1 nice=4
	check "then the file is as it was" cmp "$tmp/before" "$conf"
	check_eq "and so is the pool" nice=0 "$(tail -n 1 "$sys/io.1/settings")"
}

# gets POOL...: what a fresh pool of each name is given.
gets() {
	local pool

	for pool; do
		printf '%s\n' "${SETTINGS[@]}" >"$sys/$pool/settings"
		ktpoolctl apply "$pool" >/dev/null
		written "$pool"
	done | paste -sd '|'
}

test_long_masks() {
	ktpoolctl set --save io "cpus=$(seq -s, 0 2 126)" >/dev/null
	check_eq "every other CPU of 128 is saved" "cpus=$(seq -s, 0 2 126)" "$(gets io)"
	ktpoolctl set --save io "cpus=$(seq -s, 1 2 8191)" >/dev/null
	bitmap=cpus=0xaaaaaaaa$(printf ',aaaaaaaa%.0s' {1..255})
	check_eq "and of 8192" "$bitmap" "$(gets io)"
	printf '[io]\ncpus = %s\n' "$(seq -s, 1 2 8191)" >"$conf"
	check_eq "the same list can be typed in the file" "$bitmap" "$(gets io)"
}

test_letter_case() {
	add_pool IO hash_file
	ktpoolctl set --save io nice=1 poll_us=5 >/dev/null
	ktpoolctl set --save IO nice=2 >/dev/null
	ktpoolctl set --save io nice=3 >/dev/null
	check_eq "io and IO have an entry each" "nice=3 poll_us=5|nice=2 2" \
		"$(gets io IO) $(grep -c '^\[' "$conf")"

	cp "$sample" "$conf"
	sizes='core_size=8 max_size=16'
	check_eq "an entry without match_case is for both" \
		"$sizes policy=caller_runs|$sizes policy=caller_runs" "$(gets io IO)"
	mv "$sys/io" "$sys/io.2" "$tmp"
	ktpoolctl set --save IO policy=abort >/dev/null
	mv "$tmp/io" "$sys"
	check_eq "saving IO spares the entry of an io that is away" \
		"$sizes policy=caller_runs|$sizes policy=abort" "$(gets io IO)"

	rm "$conf"
	add_pool io.2 Hash_File
	ktpoolctl set --save io nice=1 >/dev/null
	ktpoolctl set --save io.2 nice=2 >/dev/null
	check_eq "owners that differ in case are kept apart too" "nice=1|nice=2" "$(gets io io.2)"
}

test_patterns() {
	for pool in kcryptd-254:{0-1,0-2,1-1}; do add_pool "$pool" dm_crypt; done
	for pool in disk3 disk4 IO; do add_pool "$pool" hash_file; done
	cp "$TOP/tools/testing/fixtures/pools-v1-patterns.conf" "$conf"
	check_eq "sections take patterns" "nice=1||poll_us=2||stall_ms=3|" \
		"$(gets kcryptd-254:{0-2,1-1} disk3 disk4 IO io)"
	check_eq "so does apply" "kcryptd-254:0-1: nice=1|kcryptd-254:0-2: nice=1" \
		"$(ktpoolctl apply 'kcryptd*' | paste -sd '|')"

	rm "$conf"
	ktpoolctl set --save 'kcryptd-254:0-*' max_size=8 >/dev/null
	ktpoolctl set --save 'kcryptd-254:0-*' max_size=9 >/dev/null
	check_eq "--save keeps the pattern, in one section" \
		"[kcryptd-254:0-*]|owner = dm_crypt|core_size = 2|max_size = 9" \
		"$(sed -n '/^\[/,$p' "$conf" | paste -sd '|')"
	ktpoolctl set --save '*[o1]' nice=4 >/dev/null
	check_eq "a pattern may span owners, and keeps to its case" "nice=4|nice=4|" \
		"$(gets io kcryptd-254:1-1 IO)"

	ktpoolctl set disk3 core_size=1 >/dev/null
	refuses 1 "disk3 and disk4 differ in core_size, which is saved too: give it a value; $(
		)nothing was changed" set --save 'disk?' max_size=7
	check_eq "that pool is as it was" "core_size=2 max_size=4" \
		"$(ktpoolctl show -i 0.1 --json disk4 | jq -r '.settings | "core_size=\(.core_size) max_size=\(.max_size)"')"
}

test_comments() {
	printf '%s\n' '[io] ; a' 'nice = 1; why' 'poll_us = 2#3' 'max_size = 16 ; 8' 'cpus = 0  ;1' \
		'[io]# again' 'owner = other' 'nice = 5' >"$conf"
	check_eq "comments stay comments, and a repeated heading starts a section" \
		"nice=1 poll_us=2 max_size=16 cpus=0|nice=5 poll_us=2 max_size=16 cpus=0" "$(gets io io.1)"
	for value in '0;1' '0; 2-3 # why' '0 ; 1' '"0;1"' '0;nice=1'; do
		bad_file "cpus = $value" 3 "it is not clear whether ';' starts a comment after cpus: $(
			)a list takes commas, each setting a line, and a comment '#'"
	done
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
	bad_file 'match_case = maybe' 3 "match_case is yes or no, not 'maybe'"
	bad_file '\033[2J = 1' 3 "there is no setting named '\\x1b[2j'; see 'ktpoolctl --help'"
	bad_file '[io' 3 "expected 'key = value' or '[pool]'"
	for heading in '[]' '[io[1]' '[a b]' '[io] nice = 1'; do
		bad_file "$heading" 3 "$BAD_HEADING"
	done
	refuses 1 "$conf:3: $BAD_HEADING" set --save system nice=2
	check_eq "a bad file changes no pool" "" "$(written system)"
	echo 'version = 2' >"$conf"
	refuses 1 "$conf:1: this ktpoolctl reads version 1, not '2'" apply
	echo 'nice = 2' >"$conf"
	refuses 1 "$conf:1: nice needs a [pool] line above it" apply
	iconv -t UTF-16 "$sample" >"$conf"
	refuses 1 "$conf is not plain text; save it as UTF-8" apply
}

run_tests save long_masks letter_case patterns comments savers_at_once apply
