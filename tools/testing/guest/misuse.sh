# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
#
# A client's mistakes are named, and the pool survives them.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

# leak NUMBER WHAT
leak() {
	expect 'ktpool: duty: leaky_task.* returned with '
	check "a task that returns with $2 is named" step leak "$1"
}

no_workers() { ! grep -qs '^forgotten/' /proc/[0-9]*/comm; }

if has_lockdep; then
	leak 0 "a mutex held"
	leak 1 "preemption off"
	leak 2 "an RCU section open"
	expect 'ODEBUG: free active.*ktpool'
	check "debugobjects sees a pending task freed" step free_pending
	expect 'ODEBUG: .* active.*ktpool'
	expect '__ktpool_init_task\+0x'
	check "debugobjects sees a pending task initialised" step init_pending
else
	echo "ok - # SKIP this kernel has no lockdep or debugobjects"
fi
leak 3 "interrupts off"
leak 4 "bottom halves off"

step forget 200 || exit
expect 'ktpool: forgotten: ktpool_duties unloaded without destroying it'
! has_lockdep || expect 'ODEBUG: free active.*ktpool'	# the timer, in the module's memory
check "a client that forgot its pool unloads" rmmod ktpool_duties
check "the pool's workers exit" wait_for 20 no_workers
sleep 0.5	# past the timer's deadline
check "ktpool unloads after that" rmmod ktpool
load || exit

# The first of these turns lockdep off, so they come last.
! has_lockdep || expect 'duty/.* still has locks held'
oops=0
for how in "a thread exit" "an oops"; do
	for case in "future:its future fails, and the worker is replaced" \
		"task:a cancel returns, and the worker is replaced" \
		"in_destroy:destroy runs the rest and returns"; do
		[ $oops = 0 ] || expect 'invalid opcode'
		expect 'ktpool: duty: .* killed worker'
		check "after $how, ${case#*:}" step "kill_${case%%:*}" $oops
	done
	oops=1
done
for case in "caller:a task that its submitter runs" "drop:a drop"; do
	expect 'ktpool: duty: exit_in_.* killed the thread'
	check "a thread that exits in ${case#*:} harms no other thread, nor its pool" \
		step "exit_in_${case%%:*}"
done
check "the modules unload" unload
