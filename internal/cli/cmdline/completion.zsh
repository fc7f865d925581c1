#compdef kafka-adapter

_kafka-adapter() {
	local -a candidates
	candidates=(${(f)"$(kafka-adapter complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#candidates )); then
		compadd -M 'm:{a-zA-Z}={A-Za-z}' -a candidates
	else
		_files
	fi
}

# Loaded from fpath, this file is the function's first call. Sourced, it only registers it.
if [[ $funcstack[1] == _kafka-adapter ]]; then
	_kafka-adapter "$@"
else
	compdef _kafka-adapter kafka-adapter
fi
