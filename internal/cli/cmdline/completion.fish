# fish completion for kafka-adapter

function __kafka_adapter_complete
    set -l before (commandline -opc)
    set -e before[1]
    set -l begun (commandline -ct)
    kafka-adapter complete -- $before "$begun" 2>/dev/null
end

function __kafka_adapter_has_candidates
    count (__kafka_adapter_complete) >/dev/null
end

complete -c kafka-adapter -n __kafka_adapter_has_candidates -f -a '(__kafka_adapter_complete)'
