# Turns a change record into the row itself, with a field that says whether it was deleted.
resources: {brokers: "localhost:9092", registry: "http://localhost:8081"}
scope: burst

inputs:
  - name: change
    kafka: -SRV %brokers% -TP customer-changes -GID flatten -QTY S -LSN 0 -VHM avro -REGISTRY %registry%

outputs:
  - name: customer
    kafka: -SRV %brokers% -TP customer-rows -TID flatten
    format: json
    when: change.value != nil # Debezium follows each delete with a tombstone
    key: (change.value.after ?? change.value.before).id
    rule: |
      let row = change.value.after ?? change.value.before;
      {id: row.id, name: row.name, credit: row.credit, deleted: change.value.op == "d"}
