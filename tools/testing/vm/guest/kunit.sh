# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# Loading the suites runs them; ktap.awk finds their results in the kernel log.

set -e

# Some cases ask for their own allocations to fail, GFP_KERNEL ones included.
failslab=/sys/kernel/debug/failslab
if [ -d $failslab ]; then
	echo N >$failslab/ignore-gfp-wait
	echo 0 >$failslab/verbose
fi

insmod /modules/ktpool.ko
insmod /modules/ktpool_kunit.ko
rmmod ktpool_kunit
rmmod ktpool
