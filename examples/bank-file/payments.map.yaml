# Writes a topic's payments to a bank's fixed-width file, with a header and a trailer.
resources: {brokers: "localhost:9092"}
inputs:
  - {name: payment, kafka: -SRV %brokers% -TP bank-payments -GID bank -QTY S -LSN 0, format: json}
outputs:
  - name: line
    file: outbox/payments.txt
    roll: {every: 24h}
    format: fixed
    records: lines
    fields: {kind: X, account: X(8), amount: 9(6)V99}
    rule: '{kind: "D", account: payment.value.account, amount: payment.value.amount}'
    totals: {amount: line.amount}
    header: '{kind: "H", account: "PAYER01"}'
    trailer: '{kind: "T", amount: file.totals.amount}'
