# bash completion for kafka-adapter

_kafka_adapter() {
	local IFS=$'\n'
	COMPREPLY=($(kafka-adapter complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}

complete -o default -F _kafka_adapter kafka-adapter
