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
    delete: (change.value.payload ?? change.value).op == "d"
    rule: |
      // A connector that sends schemas with its JSON puts the change under payload.
      let event = change.value.payload ?? change.value;
      let row = event.after ?? event.before ?? FAIL("the change has no row, as with a truncate");
      // PostgreSQL leaves out a large value that has not changed, so its column keeps the old one.
      fromPairs(filter(toPairs(row), #[1] != "__debezium_unavailable_value"))
