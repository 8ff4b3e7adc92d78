# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# Take drivers from the kernel's source, convert them, and run them in a guest beside
# their originals. Their code stays in the cache.

# shellcheck source=tools/testing/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../testing/vm/lib.sh"

DRIVERS=(dm-crypt loop wireguard nvmet-tcp)

# describe DRIVER: set its directory in the kernel, the files to convert, the other files
# that those include, the modules and programs that its guest needs, and its test's time limit.
# shellcheck disable=SC2034
describe() {
	seconds=600
	case $1 in
	dm-crypt)
		from=drivers/md converted='dm-crypt.c' headers='dm-audit.h'
		modules='brd dm-mod xts crypto_null' programs='fio dmsetup'
		;;
	loop)
		from=drivers/block converted='loop.c' headers=''
		modules='brd crc32c_generic' programs='fio mkfs.ext4 e2fsck'
		;;
	wireguard)
		from=drivers/net/wireguard converted='*.[ch] selftest' headers='' seconds=2400
		modules='veth dummy iptable_filter iptable_mangle iptable_nat xt_length xt_mark xt_nat'
		modules+=' udp_diag tcp_diag' programs='bash ip ss wg ping iperf3 ncat iptables-legacy'
		;;
	nvmet-tcp)
		from=drivers/nvme/target converted='tcp.c' headers='nvmet.h'
		modules='brd nvmet nvme-tcp' programs=fio
		;;
	*)
		die "no driver is called '$1'; there are: ${DRIVERS[*]}"
		;;
	esac
}

# choose [DRIVER]...: set "chosen" to those, or to all.
choose() {
	local driver

	(($#)) || set -- "${DRIVERS[@]}"
	for driver; do
		describe "$driver"
	done
	# shellcheck disable=SC2034
	chosen=("$@")
}

# copy_driver DRIVER DIR
copy_driver() (
	mkdir -p "$2"
	cd "$linux/$from" || exit
	# shellcheck disable=SC2086
	cp -r $converted $headers "$2"
	cd "$2" || exit
	echo "obj-m := $1.o" >Kbuild
	[[ -e $1.c ]] || echo "$1-y := $(printf '%s ' *.c | sed 's/\.c /.o /g')" >>Kbuild
)

# build_driver DRIVER original|ported: both get the same compiler and the same flags.
build_driver() (
	dir=$ktpool-drivers/$2/$1
	copy_driver "$1" "$work/source"
	cd "$work/source" || exit
	if [[ $2 == ported ]]; then
		# shellcheck disable=SC2086
		"$TOP/tools/port/ktpool-port" --write $converted 2>&1 | sed -n "s|^[^ ]*:[0-9]*: |# $1: &|p" >&2
	fi
	mkdir -p "$dir"
	lock "$dir"
	rsync -rc ./ "$dir"
	cd "$dir" && rm -r "$work/source" || exit
	kbuild "$kernel_dir" KCFLAGS="-Werror -I$ktpool/include" \
		KBUILD_EXTRA_SYMBOLS="$ktpool/Module.symvers" modules >&2 || die "the $2 $1 does not build"
	strip --strip-debug -o "$stage/$2/$1.ko" "$1.ko"
)

dependencies() { grep -aoP '(?<=\x00depends=)[^\x00]*' "$1" | tr , ' ' || true; }

# add_module NAME: stage one of the kernel's own modules, after those that it needs.
# One that is not found is built in.
add_module() {
	local file name copy=$stage/kernel/${1//-/_}.ko

	file=$(grep -m 1 -E "/${1//[-_]/[-_]}\.ko(\.xz)?$" "$work/modules") || return 0
	[[ ! -e $copy ]] || return 0
	if [[ $file == *.xz ]]; then xz -dc "$file" >"$copy"; else cp "$file" "$copy"; fi
	for name in $(dependencies "$copy"); do
		add_module "$name"
	done
	basename "$copy" >>"$stage/kernel/order"
}

# prepare KERNEL DRIVER...: set "options" to what run.sh needs for a guest with those.
prepare() {
	local driver name

	need spatch:coccinelle python3 rsync xz:xz-utils fio dmsetup mkfs.ext4:e2fsprogs ip:iproute2 \
		wg:wireguard-tools ping:iputils-ping iperf3 ncat iptables-legacy:iptables
	linux=$("$TOP/tools/testing/vm/kernel.sh" source)
	kernel_dir=$("$TOP/tools/testing/vm/kernel.sh" "$1")
	ktpool=$(build_dir "$kernel_dir")
	stage=$work/drivers
	rm -rf "$stage"
	mkdir -p "$stage"/{kernel,original,ported}
	: >"$stage/kernel/order"
	find "$kernel_dir/" -name '*.ko' -o -name '*.ko.xz' >"$work/modules"
	"$TOP/tools/testing/vm/build.sh" "$1" "$work" tools/testing/vm/steady
	cp "$TOP"/tools/drivers/guest/*.sh "$stage"
	options=(-k "$1" -m 2048 -f "$stage")

	for driver in "${@:2}"; do
		describe "$driver"
		say "Converting and building $driver"
		build_driver "$driver" original
		build_driver "$driver" ported
		for name in $modules $(dependencies "$stage/original/$driver.ko"); do
			add_module "$name"
		done
		for name in $programs; do
			options+=(-p "$name")
		done
		if [[ $driver == wireguard ]]; then
			cp "$linux/tools/testing/selftests/wireguard/netns.sh" "$stage"
			cp -rL "$(find /usr/lib /usr/lib64 -maxdepth 2 -name xtables -print -quit)" "$stage"
		fi
	done
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
