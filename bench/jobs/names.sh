declare -A counts
note() {
	local kind=${1##*.}
	counts[$kind]=$((${counts[$kind]:-0} + ${#1}))
}
kinds=(go md txt json)
for ((i = 0; i < 25000; i++)); do
	name="dir$((i % 13))/file$i.${kinds[i % 4]}"
	if [[ $name != dir7/* ]]; then
		note "${name#*/}"
	fi
done
for kind in "${kinds[@]}"; do
	echo "$kind ${counts[$kind]}"
done
