# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
#
# bash completion for ktpoolctl. Pools, settings and policies come from sysfs.

# _ktpoolctl_values POOL_DIR KEY
_ktpoolctl_values() {
	case $2 in
	policy) tr -d '[]' 2>/dev/null <"$1/policy" ;;
	core_timeout | eager) echo on off ;;
	*) cat "$1/$2" 2>/dev/null ;;
	esac
}

_ktpoolctl() {
	local top=${KTPOOLCTL_ROOT-}/sys/kernel/ktpool current=$2 choices='' word pool
	local line=${COMP_LINE:0:COMP_POINT}
	local whole=${line##*[[:space:]]}
	local -a words operands=()

	# COMP_WORDS is split at "=" too, and at a ":" in a pool's name.
	read -ra words <<<"${line%"$whole"}"
	for word in "${words[@]:1}"; do
		[[ $word == -* ]] || operands+=("$word")
	done

	# The first pool that a pattern matches speaks for them all.
	word=${operands[1]-}
	read -r pool < <(compgen -G "$top/${word//[\'\"\\]/}")

	case ${operands[0]-},${#operands[@]},$whole in
	list,*,-*) choices='--json --help' ;;
	show,*,-*) choices='--json --interval --help' ;;
	set,*,-*) choices='--save --help' ;;
	top,*,-*) choices='--interval --help' ;;
	*,-*) choices='--help --version' ;;
	,0,*) choices='list show top set apply reset metrics' ;;
	show,1,* | set,1,* | apply,* | reset,*) choices=$(ls "$top" 2>/dev/null) ;;
	set,*=*)
		for word in $(_ktpoolctl_values "$pool" "${whole%%=*}"); do
			choices+=" ${whole%%=*}=$word"
		done
		;;
	set,*)
		choices=$(sed 's/=.*/=/' "$pool/settings" 2>/dev/null)
		compopt -o nospace 2>/dev/null
		;;
	metrics,1,*) compopt -o default 2>/dev/null ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$whole")
	COMPREPLY=("${COMPREPLY[@]#"${whole%"$current"}"}")
}

complete -F _ktpoolctl ktpoolctl
