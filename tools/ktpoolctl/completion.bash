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
	local top=${KTPOOLCTL_ROOT-}/sys/kernel/ktpool current=$2 choices='' word
	local line=${COMP_LINE:0:COMP_POINT}
	local whole=${line##*[[:space:]]}
	local -a words operands=()

	# COMP_WORDS is split at "=" too, and at a ":" in a pool's name.
	read -ra words <<<"${line%"$whole"}"
	for word in "${words[@]:1}"; do
		[[ $word == -* ]] || operands+=("$word")
	done

	case ${operands[0]-},${#operands[@]},$whole in
	list,*,-* | show,*,-*) choices='--json --help' ;;
	set,*,-*) choices='--save --help' ;;
	top,*,-*) choices='--interval --help' ;;
	*,-*) choices='--help --version' ;;
	,0,*) choices='list show top set apply metrics' ;;
	show,1,* | set,1,* | apply,*) choices=$(ls "$top" 2>/dev/null) ;;
	set,*=*)
		for word in $(_ktpoolctl_values "$top/${operands[1]}" "${whole%%=*}"); do
			choices+=" ${whole%%=*}=$word"
		done
		;;
	set,*)
		choices=$(sed 's/=.*/=/' "$top/${operands[1]}/settings" 2>/dev/null)
		compopt -o nospace 2>/dev/null
		;;
	metrics,1,*) compopt -o default 2>/dev/null ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$whole")
	COMPREPLY=("${COMPREPLY[@]#"${whole%"$current"}"}")
}

complete -F _ktpoolctl ktpoolctl
