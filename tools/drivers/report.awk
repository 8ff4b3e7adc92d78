# SPDX-License-Identifier: GPL-2.0
#
# Turn lines of "DRIVER;original|ported;ROUND;LOAD;RATE" into a table.

function median(values,    sorted, n) {
	n = asort(values, sorted)
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

BEGIN { FS = ";" }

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
	}
}
