# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# Loading the suites runs them; ktap.awk finds their results in the kernel log.

set -e
insmod /modules/ktpool.ko
insmod /modules/ktpool_kunit.ko
rmmod ktpool_kunit
rmmod ktpool
