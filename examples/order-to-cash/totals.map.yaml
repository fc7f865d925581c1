# Adds up the invoices since the last total, as a line of totals.csv.
import: [shared.yaml]
audit:
  kafka: -SRV %brokers% -TP sales-audit -TID sales-totals
  id: invoices.key

inputs:
  - name: invoices
    kafka: -SRV %brokers% -TP sales-invoices -GID sales-totals -ETP sales-failed -VHM avro -REGISTRY %registry%
    fetch: integral

outputs:
  - name: total
    file: totals.csv
    append: true
    format: csv
    when: len(invoices) > 0
    rule: '{time: trigger.time, invoices: len(invoices), amount: sum(invoices, .value.amount)}'
