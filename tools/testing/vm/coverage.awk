# SPDX-License-Identifier: GPL-2.0
#
# Merge gcov's listings of the files under "objects". Print each file's share of
# lines that ran, write those that never did to "list", and fail under "minimum".

function row(name, ran, lines) {
	printf "%-24s %5d of %5d lines  %5.1f%%\n", name, ran, lines, 100 * ran / lines
}

BEGIN { FS = ":" }

$2 == 0 && $3 == "Source" {
	file = index($4, objects) == 1 ? "ktpool/" substr($4, length(objects) + 1) : ""
}

file != "" && $1 ~ /^ *([0-9]+\*?|#####)$/ {
	count[file][+$2] += $1
	text[file][+$2] = gensub(/^[^:]*:[^:]*:/, "", 1)
}

END {
	printf "" >list
	PROCINFO["sorted_in"] = "@ind_num_asc"
	for (file in count) {
		ran = 0
		for (line in count[file]) {
			if (count[file][line])
				ran++
			else
				print file ":" line ":" text[file][line] >list
		}
		row(file, ran, length(count[file]))
		all_ran += ran
		all_lines += length(count[file])
	}
	if (!all_lines) {
		print "No guest sent any counts."
		exit 1
	}
	row("in all", all_ran, all_lines)
	print "The minimum is " minimum "%. The lines that never ran are in " list "."
	exit 100 * all_ran < minimum * all_lines
}
