# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tests/modules/duties -f tests/modules/duties/steps.sh
#
# Lockdep sees a destroy that could deadlock.

# shellcheck source=tests/modules/duties/steps.sh
. /files/steps.sh

lockdep_sees lock_and_destroy ktpool_destroy
