# Sends the rows of each CSV file in inbox/ to a topic, exactly once, and then
# moves the file to archive/. A file with a bad row sends nothing, and goes to rejected/.
resources: {brokers: "localhost:9092"}

inputs:
  - name: row
    file: inbox/*.csv
    format: csv
    done: archive/
    failed: rejected/
    settle: 200ms # short, for the example; the default is 2s

outputs:
  - kafka: -SRV %brokers% -TP goods-received -TID goods-loader
    format: json
    key: row.value.sku
    rule: |
      {sku: row.value.sku, quantity: number(row.value.quantity), file: row.topic}
