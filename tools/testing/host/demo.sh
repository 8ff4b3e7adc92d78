#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The demo works as the README says, and refuses what it cannot hash.

# shellcheck source=tools/testing/vm/host-test.sh
. "$(dirname "$0")/../vm/host-test.sh"

touch "$tmp/an empty file"
truncate -s 129M "$tmp/huge"

passes "the demo widens its pool and checks its digests" '^largest_pool_size 4$' make demo KERNEL=
passes "it takes an empty file" 'ok - all 0 digests match' make demo KERNEL= FILE="$tmp/an empty file"
fails "it names a missing file" "no such file: $tmp/missing" make demo KERNEL= FILE="$tmp/missing"
fails "it refuses an oversized file" 'larger than 128 MiB' make demo KERNEL= FILE="$tmp/huge"
fails "it refuses a directory" 'not a regular file' make demo KERNEL= FILE="$tmp"
