# Adds VAT with a Python program that starts once and serves every message.
resources: {brokers: "localhost:9092"}
scope: burst

inputs:
  - kafka: -SRV %brokers% -TP net-invoices -GID vat -QTY S -LSN 0 -ETP net-invoices-failed

outputs:
  - kafka: -SRV %brokers% -TP gross-invoices

exec: [python3, vat.py]
persistent: true
pipeline: 16
timeout: 30s
