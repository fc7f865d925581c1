# JSON lines to a topic of Avro or Protobuf.
http: {enabled: false} # or it listens on every interface
metrics: {none: {}}
logger: {level: ERROR}

# Reading the file whole and then splitting it spares an acknowledgement for each line.
input:
  file: {paths: ["${FILE}"], scanner: {to_the_end: {}}, auto_replay_nacks: false}
  processors:
    - mapping: root = content().trim()
    - unarchive: {format: lines}
    - split: {size: 1000}

pipeline:
  threads: -1 # one for each core
  processors:
    - schema_registry_encode: {url: "${REGISTRY}", subject: "${TOPIC}-value", avro_raw_json: true}

output:
  kafka_franz:
    seed_brokers: ["${BROKER}"]
    topic: ${TOPIC}
    compression: none
    max_in_flight: 32
    max_buffered_records: 100000
