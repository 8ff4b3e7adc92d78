#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the Debian packages into dist/, and have lintian check them. Their
# maintainer is DEBFULLNAME and DEBEMAIL, or else the last commit's author.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "$0")/../testing/vm/lib.sh"

need git dpkg-buildpackage:dpkg-dev g++:build-essential dh:debhelper dh_dkms:dh-dkms lintian \
	"${KTPOOLCTL_NEEDS[@]}"
cd "$TOP"
maintainer="${DEBFULLNAME:-$(git log -1 --format=%an)} <${DEBEMAIL:-$(git log -1 --format=%ae)}>"
changelog="ktpool ($(<VERSION)) unstable; urgency=medium

  * Package ktpool $(<VERSION).

 -- $maintainer  $(date -Rud "$(git log -1 --format=%cI)")"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/ktpool" dist
sources | xargs -d '\n' cp --parents -t "$work/ktpool"
cd "$work/ktpool"
mv tools/packaging/debian .
echo "$changelog" >debian/changelog
sed -i "s|@MAINTAINER@|$maintainer|" debian/control

step "Building the packages" env MAKEFLAGS= DEB_BUILD_OPTIONS=noautodbgsym \
	dpkg-buildpackage --build=binary --no-sign
step "Checking them with lintian" lintian --fail-on error,warning "$work"/*.changes
rm -f "$TOP"/dist/ktpool*.deb
cp "$work"/*.deb "$TOP/dist"
cd "$TOP"
ls dist/*.deb
