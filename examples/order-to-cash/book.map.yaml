# Keeps one row for each order, and adds the invoice's number when there is one.
import: [shared.yaml]
audit:
  kafka: -SRV %brokers% -TP sales-audit -TID sales-book
  id: event.key

inputs:
  # No -ETP, so a bad message blocks. A replay from an error topic would reach billing too, and bill the order twice.
  - name: event
    kafka: -SRV %brokers% -TP sales-orders sales-invoices -GID sales-book -VHM avro -REGISTRY %registry%

outputs:
  - name: row
    database: sales
    table: orders
    write: upsert
    rule: |
      let v = event.value;
      if event.topic == "sales-orders" {
        {partner: v.partner, id: v.order, placed: v.placed, cents: cents(sum(v.lines, .quantity * .price))}
      } else {
        {partner: v.partner, id: v.order, invoice: v.number}
      }
