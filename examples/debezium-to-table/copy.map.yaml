# Keeps a table the same as the one whose changes Debezium sends.
resources: {brokers: "localhost:9092"}
databases:
  replica: {url: "sqlite:replica.db", setup: schema.sql}
scope: burst

inputs:
  - name: change
    kafka: -SRV %brokers% -TP crm-changes -GID replica -QTY S -LSN 0
    format: json

outputs:
  - name: customer
    database: replica
    table: customers
    write: upsert
    when: change.value != nil # Debezium follows each delete with a tombstone
    delete: change.value.op == "d"
    rule: change.value.after ?? change.value.before
