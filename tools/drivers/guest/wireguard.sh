# shellcheck shell=dash
# SPDX-License-Identifier: GPL-2.0
#
# WireGuard, between network namespaces of this guest. Busybox would take "ip" and "ping" for
# its own, so they go by their paths.

IP=/usr/bin/ip
export XTABLES_LIBDIR="$FILES/xtables"
mkdir -p /var
ln -sf /run /var/
ln -sf ping /usr/bin/ping6
ln -sf iptables-legacy /usr/bin/iptables

# The selftest waits with "read -t", so its input must neither end nor speak.
selftest() {
	mkfifo /tmp/silence
	bash "$FILES/netns.sh" <>/tmp/silence >/tmp/selftest 2>&1
	rm /tmp/silence
	grep -q 'Objects that were created were also destroyed' /tmp/selftest && return
	tail -n 40 /tmp/selftest | sed 's/^/#   /'
	false
}

# end SIDE OTHER: one end of a tunnel, whose packets travel over the first namespace's loopback.
end() {
	$IP netns add "side$1" && $IP link add wg0 netns "side$1" type wireguard &&
		$IP netns exec "side$1" wg set wg0 listen-port "5182$1" private-key "/tmp/key$1" \
			peer "$(wg pubkey <"/tmp/key$2")" allowed-ips "192.168.241.$2" endpoint "127.0.0.1:5182$2" &&
		$IP -n "side$1" address add "192.168.241.$1/24" dev wg0 && $IP -n "side$1" link set wg0 up
}

tunnel_up() {
	(umask 077 && wg genkey >/tmp/key1 && wg genkey >/tmp/key2) && $IP link set lo up && end 1 2 && end 2 1
}

tunnel_down() {
	for side in side1 side2; do
		$IP -n $side link del wg0 && $IP netns del $side || return
	done
}

# ping_rate COUNT: fails unless each is answered.
ping_rate() {
	$IP netns exec side1 /usr/bin/ping -f -q -c "$1" -w 120 192.168.241.2 >/tmp/ping &&
		awk '/received/ { print "round trips/s;" $4 * 1000 / $NF }' /tmp/ping
}

listening() { $IP netns exec side2 ss -tlH | grep -q 5201; }

# tcp_rate LABEL SECONDS STREAMS
tcp_rate() {
	$IP netns exec side2 iperf3 -s -1 >/dev/null &
	wait_for 30 listening && $IP netns exec side1 iperf3 -c 192.168.241.2 -Z -f k -t "$2" -P "$3" >/tmp/iperf &&
		wait $! && awk -v label="$1" '/receiver/ { rate = $(NF - 2) } END { print label ";" rate / 1000 }' /tmp/iperf
}

run_test() {
	load ported && tunnel_up || exit
	check "wireguard: a tunnel carries 1000 pings" quietly ping_rate 1000
	check "wireguard: and four TCP streams" quietly tcp_rate TCP 5 4
	check "wireguard: its pools did the work" ran_tasks 1000
	tunnel_down
	if [ -e /proc/lockdep ]; then
		echo "ok - # SKIP wireguard: netns.sh gives each reply a second, and runs on Debian's kernel"
	else
		check "wireguard: it passes the kernel's netns.sh" selftest
	fi
}

measure() {
	whole_seconds=$((($1 + 999) / 1000))
	tunnel_up && ping_rate 10 >/dev/null && ping_rate "$1" &&
		tcp_rate 'TCP Mbit/s, 1 stream' $whole_seconds 1 &&
		tcp_rate 'TCP Mbit/s, 4 streams' $whole_seconds 4 && tunnel_down
}
