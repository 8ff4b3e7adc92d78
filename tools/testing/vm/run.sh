#!/bin/bash
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=tools/testing/vm/qemu.sh
. "$(dirname "$0")/qemu.sh"

usage() {
	cat >&2 <<-'END'
	usage: run.sh [OPTION]... SCRIPT [ARG]...
	Run SCRIPT in a busybox guest that has ktpool.ko in /modules. Fail if it fails or
	times out, or if the kernel reports a fault or a leak.

	  -k KERNEL   one of kernel.sh's (debug)
	  -c CPUS     (2)
	  -m MIB      (1024)
	  -t SECONDS  the time that SCRIPT may take (300)
	  -a ARGS     more kernel arguments
	  -q ARG      one more argument for QEMU
	  -M DIR      also build the modules of this directory of the checkout
	  -p PROGRAM  put a host program on the guest's PATH
	  -f FILE     put a file in /files
	  -o DIR      receives the guest's /out, and its kernel log as console.log
	  -w          wake the guest from a suspend to RAM, within a second
	  -x          run while no other guest does
	  -i          give SCRIPT this terminal, and all the time that it wants
	END
	exit 2
}

# add_program PROGRAM DIR: copy it into the guest's DIR, with its libraries.
add_program() {
	local path

	path=$(PATH=$PATH:/usr/sbin:/sbin type -P "$1") || die "no such program: $1"
	cp "$path" "$root$2"
	{ ldd "$path" 2>/dev/null || true; } | awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' |
		xargs -r cp -L --parents -t "$root"
	# Only this finds a library outside the usual places, such as a newer compiler's.
	cp /etc/ld.so.cache "$root/etc"
}

# make_initramfs SCRIPT [ARG]...
make_initramfs() {
	local item

	mkdir -p "$root"/{bin,usr/bin,dev,etc,proc,sys,run,tmp,modules,files,out,rig}
	for item in "${files[@]}"; do
		[[ -e $item ]] || die "no such file: $item"
		cp -rL "$item" "$root/files/"
	done
	if is_foreign; then cp "$kernel_dir/busybox" "$root/bin"; else add_program busybox /bin; fi
	for item in "${programs[@]}"; do
		add_program "$item" /usr/bin
	done
	cp "$TOP"/tools/testing/vm/guest/{init,lib.sh} "$root"
	cp "$1" "$root/rig/script"
	echo "seconds=$seconds; set -- $( (($# == 1)) || printf '%q ' "${@:2}")" >"$root/rig/settings"
	"$TOP/tools/testing/vm/build.sh" "$kernel" "$root/modules" tools/testing/vm/steady \
		"${module_dirs[@]}"
	mv "$root/modules/steady.ko" "$root/rig"
	(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$work/initramfs"
}

# The serial ports carry the kernel log, the script's terminal and /out. The
# guest times the script; the limit here is for a kernel that no longer can.
boot() {
	local port ports=()

	for port in console terminal out; do
		ports+=("${GUEST_PORT[0]}" "${GUEST_PORT[1]}$port")
	done
	qemu $((seconds ? seconds + 120 : 0)) -smp "$cpus" -m "$memory" \
		-kernel "$kernel_dir/bzImage" -initrd "$work/initramfs" -append "$(kernel_args)$append" \
		-chardev "file,id=console,path=$work/console.log" -chardev stdio,id=terminal,signal=off \
		-chardev "file,id=out,path=$work/out.tgz" "${ports[@]}" "${machine[@]}"
}

# Emulation on several threads can run a stale copy of code that the kernel is patching,
# and so hit its breakpoint. Before any module but the rig's, that says nothing about ktpool.
hit_stale_breakpoint() {
	grep -q 'int3: 0000 \[#1\]' "$work/console.log" &&
		grep -m 1 'Modules linked in:' "$work/console.log" | grep -qE 'in:( steady[(A-Z+)]*)?\s*$'
}

# Through QEMU's monitor, which refuses while the guest is awake.
keep_waking() {
	mkfifo "$work/monitor.in"
	ln -s /dev/null "$work/monitor.out"
	machine+=(-monitor "pipe:$work/monitor")
	while sleep 1 && [[ -d $work ]]; do echo system_wakeup; done 1<>"$work/monitor.in" 2>&- &
}

collect() {
	mkdir -p "$out"
	tr -d '\r' <"$work/console.log" >"$out/console.log"
	[[ ! -s $work/out.tgz ]] || tar -C "$out" -xzmf "$work/out.tgz" --no-same-owner ||
		die "the guest's /out arrived cut short"
}

kernel=debug cpus=2 memory=1024 seconds=300 append='' out='' interactive=false wakes=false
module_dirs=() programs=() files=() machine=()
while getopts k:c:m:t:a:q:M:p:f:o:wxi option; do
	case $option in
	k) kernel=$OPTARG ;;
	c) cpus=$OPTARG ;;
	m) memory=$OPTARG ;;
	t) seconds=$OPTARG ;;
	a) append+=" $OPTARG" ;;
	q) machine+=("$OPTARG") ;;
	M) module_dirs+=("$OPTARG") ;;
	p) programs+=("$OPTARG") ;;
	f) files+=("$OPTARG") ;;
	o) out=$OPTARG ;;
	w) wakes=true ;;
	x) GUEST_LOCK=--exclusive ;;
	i) interactive=true seconds=0 ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
(($#)) || usage
[[ -f $1 ]] || die "no such script: $1"
for number in "$cpus" "$memory" "$seconds"; do
	[[ $number =~ ^(0|[1-9][0-9]*)$ ]] || die "-c, -m and -t take a number, not '$number'"
done

use_arch "$kernel"
if is_foreign; then
	((${#programs[@]} == 0)) || die "an $kernel guest cannot run this machine's ${programs[*]}"
	cached "$QEMU_BACKPORT" unpack_qemu
fi
need busybox:busybox-static cpio
kernel_dir=$("$TOP/tools/testing/vm/kernel.sh" "$kernel")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
make_initramfs "$@"
touch "$work/console.log"
! $wakes || keep_waking
# QEMU makes its output non-blocking, so it gets a pipe of its own.
for attempt in 1 2 3; do
	if $interactive; then boot; else boot </dev/null | cat; fi || say "QEMU was stopped, or failed"
	hit_stale_breakpoint || break
	say "Boot $attempt crashed in the emulator before ktpool was loaded"
done
[[ -z $out ]] || collect
judge "$work/console.log"
