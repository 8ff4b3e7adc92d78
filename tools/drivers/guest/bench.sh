# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# bench.sh ROUNDS MILLISECONDS DRIVER...: write /out/figures for report.awk.

# shellcheck source=tools/drivers/guest/common.sh
. /files/drivers/common.sh

rounds=$1 milliseconds=$2
shift 2
for name; do
	use "$name"
	for round in $(seq "$rounds"); do
		# Neither always goes first.
		turns='original ported'
		[ $((round % 2)) = 1 ] || turns='ported original'
		for version in $turns; do
			if ! { load "$version" && measure "$milliseconds" >/tmp/figures && unload; }; then
				fail "the $version $name could not be timed"
				exit
			fi
			sed "s|^|$name;$version;$round;|" /tmp/figures >>/out/figures
		done
	done
done
