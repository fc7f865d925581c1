# The invoice map, at least once. NAMES is the look-up table, as a JSON object.
http: {enabled: false} # or it listens on every interface
metrics: {none: {}}
logger: {level: ERROR}

input:
  kafka_franz:
    seed_brokers: ["${BROKER}"]
    topics: ["${ORDERS}"]
    consumer_group: ${GROUP}
    commit_period: 100ms
    checkpoint_limit: 100000
    auto_replay_nacks: false
    fetch_max_partition_bytes: 4MiB
    fetch_max_wait: 100ms
    batching: {count: 1000, period: 50ms}

pipeline:
  threads: -1 # one for each core
  processors:
    - mapping: |
        root.id = this.id
        root.customer = ${NAMES}.get(this.customer).not_null()
        root.total = this.items.map_each(item -> item.price * item.qty).sum()

output:
  kafka_franz:
    seed_brokers: ["${BROKER}"]
    topic: ${INVOICES}
    key: ${! metadata("kafka_key") }
    compression: none
    max_in_flight: 32
    max_buffered_records: 100000
