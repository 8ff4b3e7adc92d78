# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
# vm: -M tools/testing/torture -f tools/testing/torture/guest.sh
#
# A short torture run with a fixed seed.

exec sh /files/guest.sh 1 20
