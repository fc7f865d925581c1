# Writes invoices to a CSV file for each hour, for a partner to collect. A file
# appears in outbox/ only when it is complete, and holds each invoice once.
resources: {brokers: "localhost:9092"}

inputs:
  - name: invoice
    kafka: -SRV %brokers% -TP issued -GID hourly
    format: json

outputs:
  - file: outbox/invoices.csv
    format: csv
    line_end: crlf
    quote: all
    roll: {every: 1h, records: 100000}
    rule: invoice.value
