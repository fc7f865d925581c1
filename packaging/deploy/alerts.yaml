# Prometheus alert rules. The first expects the scrape job to be named kafka-adapter.
groups:
  - name: kafka-adapter
    rules:
      - alert: KafkaAdapterDown
        expr: up{job="kafka-adapter"} == 0
        for: 2m
        annotations: {summary: "The launcher is down"}
      - alert: KafkaAdapterNotReady
        expr: kafka_adapter_ready == 0
        for: 5m
        annotations: {summary: "An outage, or a watch that has stopped, say for a wrong password. status has the reason. A stopped watch needs a reload"}
      - alert: KafkaAdapterPartitionBlocked
        expr: kafka_adapter_blocked_partitions > 0
        for: 5m
        annotations: {summary: "A message needs a person; see kafka-adapter status"}
      - alert: KafkaAdapterLate
        expr: max by (watch) (kafka_adapter_lag_seconds) > 300
        for: 5m
        annotations: {summary: "Work is late. Use the delay that your business can bear"}
      - alert: KafkaAdapterErrorTopicWrites
        expr: increase(kafka_adapter_error_topic_writes_total[10m]) > 0
        annotations: {summary: "Messages were set aside, and wait for a replay"}
      - alert: KafkaAdapterRebalancing
        expr: increase(kafka_adapter_rebalances_total[15m]) > 5
        annotations: {summary: "A member of the group keeps coming and going"}
      - alert: KafkaAdapterTableStale
        expr: kafka_adapter_table_stale == 1 or kafka_adapter_table_bad_records > 0
        for: 5m
        annotations: {summary: "A map works from an old or incomplete look-up table"}
      - alert: KafkaAdapterPaused
        expr: kafka_adapter_paused == 1
        for: 1h
        annotations: {summary: "A pause has been forgotten"}
