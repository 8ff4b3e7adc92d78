# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# profile.sh PLAN RAW MODULE...: sample.sh under perf, in a guest. It prints each
# function's share of the time that the CPUs were not idle, with and without its callees.

set -eu

plan=$1 raw=$2
shift 2
# perf learns the symbols of the modules that are there when it starts.
for module; do
	insmod "$module"
done
perf record --quiet --all-cpus -g --freq 997 --event cpu-clock:I --output /tmp/profile \
	sh /files/sample.sh "$plan" "$raw"
perf report --input /tmp/profile --stdio --stdio-color never --quiet --call-graph none \
	--sort symbol --percent-limit 2
