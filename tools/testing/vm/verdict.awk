# SPDX-License-Identifier: GPL-2.0
#
# Judge a guest's kernel log. It passes if the guest said "rig: exit 0", each
# "expect: REGEX" was matched by a later line, and each of the kernel's reports
# holds such a line.

BEGIN {
	CUT = "\\[ cut here \\]"
	OOPS = "^Oops|^Internal error: |: [0-9a-f]{4} \\[#[0-9]+\\]"
	ONE_LINE = "new suspected memory leak|printk messages dropped|^rig: (timed out|kmemleak)"
	HEADLINE = "(^|[:[] )(WARNING|BUG|UBSAN): |^BUG |kernel BUG at|Kernel panic" \
		"|^Unable to handle kernel " \
		"|INFO: (task .* blocked|rcu.* stall|trying to register)" \
		"|page allocation failure|invoked oom-killer|cannot create duplicate filename" \
		"|" ONE_LINE
}

function fail(why) {
	print why
	failed = 1
}

function end_report() {
	if (open && !excused && ++shown <= 3)
		fail("The kernel reported:" report)
	open = excused = framed = titled = oopsed = in_trace = lines = 0
	report = ""
	delete used
}

# A report meets only one of several equal expectations.
function meet_expectations(    i, regex) {
	for (i in expected) {
		regex = expected[i]
		if ($0 !~ regex || (regex in used))
			continue
		delete expected[i]
		if (open)
			excused = used[regex] = 1
	}
}

{ sub(/^\[ *[0-9]+\.[0-9]+\] /, "") }

match($0, /(^| )expect: /) {
	expected[NR] = substr($0, RSTART + RLENGTH)
	# Reports without an end mark must not take the line that is announced.
	if (!framed)
		end_report()
	next
}

/^rig: exit [0-9]+$/ { status = $3 }

# Only x86-64 marks where a stack begins and ends. Elsewhere it ends with its indentation.
in_trace && /^ </ { in_trace = 0 }
in_trace && !/^ / { end_report() }
open && !framed && /^Call [Tt]race:$/ { in_trace = 1 }

# WARN() frames its headline; an oops follows the headline of its cause.
$0 ~ CUT { end_report(); open = framed = 1 }
$0 ~ HEADLINE {
	if (!framed || titled)
		end_report()
	open = titled = 1
}
$0 ~ OOPS {
	if (!open || oopsed)
		end_report()
	open = framed = titled = oopsed = 1
}

# The OOM killer's victim may be refused its last page, which is part of the same event.
match($0, /^Out of memory: Killed process [0-9]+ \(([^)]*)\)/, found) { victim = found[1] }
victim && index($0, victim ": page allocation failure") == 1 { excused = 1; victim = "" }

{ meet_expectations() }
open && ++lines <= 80 { report = report "\n    " $0 }
/^---\[ end trace / || $0 ~ ONE_LINE || (!framed && /<\/TASK>/) { end_report() }

END {
	end_report()
	for (i in expected)
		fail("The kernel never logged what was expected: " expected[i])
	if (status == "")
		fail("The guest did not finish.")
	else if (status != 0)
		fail("The script failed with status " status ".")
	exit failed
}
