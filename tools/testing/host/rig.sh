#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The rig fails when it should, and for the right reason.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

# guest OPTIONS SCRIPT: run a guest test that is made of these.
guest() {
	printf '# vm: %s\n. /lib.sh\n%s\n' "$1" "$2" >"$tmp/test.sh"
	KERNEL='' KTPOOL_RESULTS='' tools/testing/vm/test.sh "$tmp/test.sh"
}

# verdict LINE...: judge this log of a guest whose script succeeded.
verdict() {
	printf '[    1.000000] %s\n' "$@" 'rig: exit 0' |
		gawk -f tools/testing/vm/verdict.awk && echo passed
}

ktap() { printf '%s\n' '    # Subtest: suite' "$@" | gawk -f tools/testing/vm/ktap.awk; }

fails "a hang fails" 'rig: timed out' guest '-k stock -t 2' 'check passes true; sleep 1000'
fails "a kernel warning fails, beside one that was announced" '^ +faulty: warning 1$' \
	guest '-k stock -M tools/testing/modules/rig' \
	'expect "faulty: warning 0"; check loads insmod /modules/faulty.ko warnings=2'
fails "a leak fails" 'new suspected memory leaks' \
	guest '-k debug -M tools/testing/modules/rig' \
	'check loads insmod /modules/faulty.ko leaks=100'
fails "zero tests fail" 'ran no tests' guest '-k stock' true
fails "a failed check fails, whatever follows it" 'script failed with status 1' \
	guest '-k stock' 'check fails false; check passes true'
passes "the guest's CPU keeps its flags through a compare-and-exchange" '^1 passed, 0 failed' \
	guest '-k stock -M tools/testing/modules/rig' 'check loads insmod /modules/emulator.ko'

warning=('------------[ cut here ]------------' 'ktpool: io: misuse'
	'WARNING: CPU: 0 PID: 1 at ktpool/task.c:1' '---[ end trace 0000000000000000 ]---')
oops=('BUG: kernel NULL pointer dereference' 'Oops: Oops: 0002 [#1] SMP' ' </TASK>'
	'---[ end trace 0000000000000000 ]---')
passes "an announced warning passes" passed verdict 'expect: io: mis+use$' "${warning[@]}"
passes "an announced oops passes" passed verdict 'expect: NULL pointer' "${oops[@]}"
passes "two announcements excuse two reports" passed \
	verdict 'expect: misuse' 'expect: misuse' "${warning[@]}" "${warning[@]}"
fails "one announcement excuses one report" reported \
	verdict 'expect: misuse' "${warning[@]}" "${warning[@]}"
fails "an announcement does not reach back" 'never logged' verdict 'misuse' 'expect: misuse'
fails "a line after a report does not excuse it" reported \
	verdict 'expect: later' "${warning[@]}" later
fails "nor after a report with no end mark" reported \
	verdict 'expect: later' 'kmemleak: 1 new suspected memory leaks' later
fails "nor after a stack with no end mark" reported \
	verdict 'expect: later' 'BUG: x' 'Call trace:' ' f+0x0/0x8' later
oom=('expect: oom-killer' 'dd invoked oom-killer' ' </TASK>' 'Out of memory: Killed process 9 (dd) total-vm')
passes "the OOM killer's victim may fail to allocate" passed \
	verdict "${oom[@]}" 'dd: page allocation failure: order:0'
fails "but no other thread may" reported verdict "${oom[@]}" 'io/0: page allocation failure: order:0'
for headline in 'BUG: KASAN: slab-use-after-free in run' 'BUG: KCSAN: data-race in a / b' \
	'WARNING: possible circular locking dependency detected' '[ BUG: Invalid wait context ]' \
	'INFO: task rmmod:80 blocked for more than 120 seconds.' \
	'rcu: INFO: rcu_preempt self-detected stall on CPU' \
	'watchdog: BUG: soft lockup - CPU#0 stuck for 22s!' \
	'Internal error: Oops: 0000000096000046 [#1] SMP' \
	'general protection fault: 0000 [#1] PREEMPT SMP'; do
	fails "this report fails: $headline" reported verdict "$headline"
done
fails "a guest that dies in silence fails" 'did not finish' \
	gawk -f tools/testing/vm/verdict.awk /dev/null

passes "a failed KUnit case is counted" '^not ok - suite: b' \
	ktap '    1..2' '    ok 1 a' '    not ok 2 b' 'not ok 1 suite'
passes "a KUnit suite that stops early is counted" '^not ok - suite: stopped in case 2 of 2' \
	ktap '    1..2' '    ok 1 a'
passes "so is one that cannot start" '^not ok - suite' ktap '    1..2' 'not ok 1 suite'
