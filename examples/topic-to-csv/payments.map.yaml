# Appends the payments that have come since the last run to a CSV file. The
# group's offsets move only once the rows are on disk.
resources: {brokers: "localhost:9092"}

inputs:
  - name: payment
    kafka: -SRV %brokers% -TP payments -GID ledger -QTY S -LSN 0
    format: json

outputs:
  - name: row
    file: payments.csv
    append: true
    format: csv
    rule: |
      {invoice: payment.value.invoice,
       amount: payment.value.amount,
       reference: payment.value.reference}
