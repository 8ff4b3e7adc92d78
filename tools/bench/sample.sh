#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# sample.sh PLAN RAW MODULE...: load the modules into the kernel that this runs
# on, take the samples that plan.py listed, write them to RAW, and unload.
# run.sh runs it in a guest, and hardware.sh on the machine itself.

set -eu

plan=$1 raw=$2
shift 2
sample=/sys/module/ktpool_bench/parameters/sample
sampling=/sys/module/ktpool/parameters/sampling
loaded='' shown=' '

unload() {
	for name in $loaded; do
		rmmod "$name"
	done
}

# show_progress ROW: its name the first time, and a dot for each later round.
show_progress() {
	case $shown in
	*" $1 ") return ;;
	*" $1 "*) printf . ;;
	*) printf '%s ' "$1" ;;
	esac
	shown="$shown$1 "
}

trap unload EXIT
trap 'exit 1' HUP INT TERM

for module; do
	insmod "$module"
	loaded="$(basename "$module" .ko) $loaded"
done
as_shipped=$(cat $sampling)

exec 5>"$raw"
grep '^#' "$plan" >&5
echo "# kernel $(uname -r)" >&5
echo "# machine $(sed -n '/^model name/ { s/.*: //p; q; }' /proc/cpuinfo)" >&5

while read -r row variant sampled request; do
	[ "$row" != '#' ] || continue
	show_progress "$row"
	[ "$sampled" = 0 ] || sampled=$as_shipped
	echo "$sampled" >$sampling
	if ! echo "$request" >$sample; then
		echo "error: row $row failed on $variant ($request)" >&2
		dmesg | grep ktpool | tail -n 3 >&2
		exit 1
	fi
	read -r result <$sample
	echo "$row $variant $result" >&5
done <"$plan"
echo
