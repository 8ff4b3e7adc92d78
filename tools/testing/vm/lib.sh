# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Shared by the scripts that run on the host: messages, packages and the cache.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
CACHE=${KTPOOL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ktpool}
JOBS=$(nproc)
# The commit of the last release.
RELEASE=9f2d4d6
KTPOOLCTL_NEEDS=(make gcc pkgconf /usr/include/libsmartcols/libsmartcols.h:libsmartcols-dev
	/usr/include/curses.h:libncurses-dev /usr/include/ini.h:libinih-dev
	/usr/include/jansson.h:libjansson-dev)
export TOP CACHE JOBS RELEASE KTPOOLCTL_NEEDS
mkdir -p "$CACHE"

say() { printf '== %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

on_debian() { grep -qsx 'ID=debian' /etc/os-release; }

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# lock PATH: wait until no other script holds it, and hold it until this shell exits.
lock() {
	local fd

	exec {fd}>"$1.lock"
	flock "$fd"
}

# silent COMMAND...: for the tools that warn and still succeed.
silent() { "$@" 2>&1 | awk '{ print } END { exit NR > 0 }'; }

# step MESSAGE COMMAND...: run a long command quietly, with a sign of life
# every 20 seconds. Its output is shown if it fails.
step() {
	local message=$1 log pid start=$SECONDS shown=$SECONDS
	shift
	say "$message"
	log=$(mktemp)
	# A background command ignores Ctrl-C unless it is told otherwise.
	(trap - INT; "$@") >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		((SECONDS - shown >= 20)) || continue
		shown=$SECONDS
		printf '   %4ds  %.68s\n' $((SECONDS - start)) "$(tail -n 1 "$log")" >&2
	done
	wait "$pid" || { tail -n 60 "$log" >&2; die "failed: $message (log: $log)"; }
	rm "$log"
}

# need WHAT[:PACKAGE]...: WHAT is a command or an absolute path. Debian installs
# the packages of those that are missing; any other system names them.
need() (
	missing=() packages=()
	lock "$CACHE/packages"
	for item; do
		what=${item%%:*}
		if [[ $what == /* ]]; then
			[[ -e $what ]] && continue
		else
			PATH=$PATH:/usr/sbin:/sbin command -v "$what" >/dev/null && continue
		fi
		missing+=("$what")
		packages+=("${item##*:}")
	done
	((${#missing[@]})) || return 0
	on_debian || die "missing: ${missing[*]} (Debian calls them: ${packages[*]})"
	step "Updating the package lists" as_root apt-get update
	step "Installing ${packages[*]}" as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "${packages[@]}"
)

# The mirror that this system takes Debian's main archive from.
debian_mirror() {
	apt-get indextargets --no-release-info --format "\$(REPO_URI) \$(RELEASE) \$(COMPONENT)" |
		awk -v suite="$(debian_suite)" '$2 == suite && $3 == "main" && !seen++ { print $1 }'
}

debian_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# use_archive [SUITE [COMPONENT]]: point APT, the options for apt-get and
# apt-cache, at fresh private lists: those of this system's sources, or of
# another suite on the same mirror. With ARCHITECTURE set they also hold the
# packages for that one. It needs no root.
use_archive() {
	local dir=$CACHE/apt/${1:-system}${ARCHITECTURE:+-$ARCHITECTURE}

	on_debian || die "this needs Debian's archive; elsewhere, name a kernel tree with KSRC="
	mkdir -p "$dir/lists/partial" "$dir/cache"
	APT=(-o "Dir::State::Lists=$dir/lists" -o "Dir::Cache=$dir/cache"
		-o "APT::Sandbox::User=$(id -un)"
		${ARCHITECTURE:+-o "APT::Architectures=$(dpkg --print-architecture),$ARCHITECTURE"})
	if (($#)); then
		echo "deb $(debian_mirror) $1 ${2:-main}" >"$dir/sources.list"
		APT+=(-o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=-)
	fi
	step "Reading the package lists${1:+ of $1}" flock "$dir.lock" apt-get "${APT[@]}" update
}

# unpack DIR PACKAGE...: extract packages into DIR without installing them.
unpack() {
	local dir=$1 debs deb
	shift
	debs=$(mktemp -d)
	step "Downloading $*" env -C "$debs" apt-get "${APT[@]}" download "$@"
	for deb in "$debs"/*.deb; do
		dpkg -x "$deb" "$dir"
	done
	rm -r "$debs"
}

# cached DIR COMMAND...: have COMMAND fill DIR, unless an earlier call did.
# COMMAND may find what an interrupted call left there.
cached() (
	mkdir -p "$1"
	lock "$1"
	[[ -e $1/.done ]] && return
	"${@:2}"
	touch "$1/.done"
)

# build_dir KERNEL_DIR: where this checkout is built for that kernel.
build_dir() {
	echo "$CACHE/build/$(sha256sum <<<"$TOP" | cut -c-8)/${1##*/}${KTPOOL_GCOV:+-gcov}"
}

# copy_checkout DIR: bring the copy in DIR up to date, enter it, and keep others
# out of it until this shell exits. Only files whose contents changed look new.
copy_checkout() {
	need rsync
	mkdir -p "$1"
	lock "$1"
	rsync -rlpc --delete --include=/.gitignore --exclude='.*' --exclude-from="$TOP/.gitignore" \
		"$TOP/" "$1"
	cd "$1"
}

# kbuild KERNEL_DIR ARG...: run that kernel's make on the current directory.
kbuild() {
	MAKEFLAGS='' make -s -j"$JOBS" -C "$1/source" O="$1/build" M="$PWD" \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}"
}

# The checkout's directories that KTPOOL_EXTRA can name, one a line.
module_dirs() {
	sources '*/Kbuild' ':!ktpool' ':!tools/samples/template' | xargs dirname
}

# sources [PATTERN]...: the project's files, committed or not, one a line.
sources() { git -C "$TOP" ls-files --cached --others --exclude-standard -- "$@"; }
