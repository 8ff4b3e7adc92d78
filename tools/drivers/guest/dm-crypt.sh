# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# dm-crypt on RAM disks.

KEY=00112233445566778899aabbccddeeff0f1e2d3c4b5a69788796a5b4c3d2e1f0
export DM_DISABLE_UDEV=1

# map NAME CIPHER KEY DEVICE [OPTION]
map() { dmsetup create "$1" --table "0 $((MIB * 2048)) crypt $2 $3 0 $4 0 ${5:+1 $5}"; }
map_aes() { map aes aes-xts-plain64 $KEY /dev/ram0 "$@"; }
unmap() { dmsetup remove --retry "$@"; }

fill() { quietly dd if="$1" of="$2" bs=256k oflag=direct; }

run_test() {
	dd if=/dev/urandom of=/tmp/plain bs=1M count="$MIB" 2>/dev/null
	plain=$(md5sum </tmp/plain)
	load original && map_aes && fill /tmp/plain /dev/mapper/aes && unmap aes && unload || exit
	cipher=$(digest /dev/ram0)
	check "dm-crypt: the original encrypts" [ "$cipher" != "$plain" ]

	load ported && map_aes || exit
	check_eq "dm-crypt: it reads what the original wrote" "$plain" "$(digest /dev/mapper/aes)"
	check "dm-crypt: fio verifies it" verify /dev/mapper/aes
	check "dm-crypt: its pools did the work" ran_tasks 500
	fill /tmp/plain /dev/mapper/aes && unmap aes || exit
	check_eq "dm-crypt: its ciphertext is the original's" "$cipher" "$(digest /dev/ram0)"

	for option in same_cpu_crypt high_priority no_read_workqueue; do
		map_aes $option || exit
		check "dm-crypt: fio verifies it with $option" verify /dev/mapper/aes
		unmap aes || exit
	done
}

measure() {
	map_aes && map null cipher_null-ecb - /dev/ram1 &&
		time_io "$1" 'AES ' /dev/mapper/aes read 'null-cipher ' /dev/mapper/null read \
			'AES ' /dev/mapper/aes write &&
		unmap aes null
}
