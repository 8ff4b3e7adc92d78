# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# For the tests that run on the host. They start in the checkout, and have a
# directory $tmp of their own.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cd "$TOP" || exit

# shellcheck disable=SC2119
fetch_package() { use_archive && unpack "$CACHE/$1" "$1"; }

# program_of PACKAGE NAME: print the path of a program whose package would start a
# service. Debian's is only unpacked; any other system must have it installed.
program_of() {
	if on_debian; then
		cached "$CACHE/$1" fetch_package "$1"
		find "$CACHE/$1" -type f -path "*bin/$2"
	else
		need "$2:$1"
		command -v "$2"
	fi
}

# outcome passes|fails WHAT REGEX COMMAND...: COMMAND must end that way, and
# print a line that matches REGEX.
outcome() {
	local got=passes

	"${@:4}" >"$tmp/output" 2>&1 || got=fails
	if [[ $got == "$1" ]] && grep -qE -- "$3" "$tmp/output"; then
		echo "ok - $2"
	else
		echo "not ok - $2"
		tail -n 40 "$tmp/output" | sed 's/^/#   /'
	fi
}

passes() { outcome passes "$@"; }
fails() { outcome fails "$@"; }
