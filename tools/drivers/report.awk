# SPDX-License-Identifier: GPL-2.0
#
# Turn lines of "DRIVER;original|ported;ROUND;LOAD;RATE" into a table, and list the missed targets.

function median(values,    sorted, n) {
	n = asort(values, sorted)
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

BEGIN {
	FS = ";"
	LEAST = 0.95
	targets["dm-crypt | AES reads/s, depth 1"] = 1.35
	targets["dm-crypt | AES reads/s, depth 32"] = 1
	targets["dm-crypt | null-cipher reads/s, depth 1"] = 2.7
	targets["dm-crypt | null-cipher reads/s, depth 32"] = 1.15
	targets["dm-crypt | AES writes/s, depth 1"] = 1.1
	targets["dm-crypt | AES writes/s, depth 32"] = 1
}

{
	row = $1 " | " $4
	if (!(row in rates))
		rows[++count] = row
	rates[row][$2][$3] = $5 + 0
}

END {
	print "| Driver | Load | Original | On ktpool | Ratio | Lowest to highest |"
	print "|---|---|--:|--:|--:|--:|"
	for (i = 1; i <= count; i++) {
		row = rows[i]
		delete ratios
		for (round in rates[row]["original"])
			ratios[round] = rates[row]["ported"][round] / rates[row]["original"][round]
		n = asort(ratios)
		printf "| %s | %.0f | %.0f | %.2fx | %.2f to %.2f |\n", row, median(rates[row]["original"]),
			median(rates[row]["ported"]), median(ratios), ratios[1], ratios[n]
		target = row in targets ? targets[row] : LEAST
		if (median(ratios) < target)
			missed = missed sprintf("\nMissed: %s should reach %.2fx", row, target)
	}
	if (missed)
		print gensub(/ \|/, ",", "g", missed)
}
