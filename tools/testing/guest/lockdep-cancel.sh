# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/testing/modules/duties -f tools/testing/modules/duties/steps.sh
#
# Lockdep sees a cancel that could deadlock.

# shellcheck source=tools/testing/modules/duties/steps.sh
. /files/steps.sh

lockdep_sees lock_and_cancel ktpool_cancel_sync
