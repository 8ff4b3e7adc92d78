#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Render the kernel-doc of the public header into dist/api. A warning fails it.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

need perl sphinx-build:python3-sphinx
kernel=$("$TOP/tools/testing/vm/kernel.sh" stock)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$TOP"

"$kernel/source/scripts/kernel-doc" -rst -Wall -Werror include/linux/ktpool.h |
	awk -f tools/packaging/api-docs.awk >"$work/index.rst"
sphinx-build -q -W -C -d "$work/doctrees" -D project=ktpool -D release="$(<VERSION)" \
	-D primary_domain=c -D highlight_language=c -D html_show_copyright=0 "$work" dist/api
echo "The API reference is dist/api/index.html"
