# A topic of Avro or Protobuf to JSON lines.
http: {enabled: false} # or it listens on every interface
metrics: {none: {}}
logger: {level: ERROR}

input:
  kafka_franz:
    seed_brokers: ["${BROKER}"]
    topics: ["${TOPIC}:0"]
    consumer_group: ""
    checkpoint_limit: 100000
    auto_replay_nacks: false
    fetch_max_partition_bytes: 4MiB
    fetch_max_wait: 100ms
    batching: {count: 1000, period: 50ms}

pipeline:
  threads: -1 # one for each core
  processors:
    - schema_registry_decode: {url: "${REGISTRY}", avro_raw_json: true}
    - archive: {format: lines} # one write for each batch

output:
  stdout: {codec: lines}
