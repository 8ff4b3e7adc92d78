# SPDX-License-Identifier: GPL-2.0
#
# Turn the KTAP in a kernel log into one "ok - " or "not ok - " line for each
# KUnit case. A failed case is shown with what it logged.

function result(ok, what) {
	print (ok ? "ok - " : "not ok - ") suite ": " what
	if (!ok)
		printf "%s", notes
	suite_failed = suite_failed || !ok
	notes = ""
}

{ sub(/^\[ *[0-9]+\.[0-9]+\] /, "") }

/^    # Subtest: / { suite = $3; planned = ran = suite_failed = 0; notes = ""; next }
suite == "" { next }
/^    1\.\.[0-9]+$/ { planned = substr($1, 4) + 0; next }

/^    (not )?ok [0-9]+ / {
	ok = $1 == "ok"
	sub(/^    (not )?ok [0-9]+ (- )?/, "")
	result(ok, $0)
	ran++
	next
}

/^(not )?ok [0-9]+ / {
	if (/# SKIP/ && !ran)
		result(1, "# SKIP the whole suite")
	else if (ran != planned || ($1 == "not" && !suite_failed))
		result(0, "the suite failed after " ran " of " planned " cases")
	suite = ""
	next
}

/^    / { notes = notes "#" $0 "\n" }

END {
	if (suite != "")
		result(0, "stopped in case " ran + 1 " of " planned)
}
