inputs:
  - name: order
    kafka: -SRV %brokers% -TP orders
    format: json
  - name: customers
    file: customers.csv
    index: id
    format: csv
outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP invoices
    format: json
    headers: '{channel: order.headers.channel}'
    rule: |
      {order: order.value.id,
       customer: customers[order.value.customer]?.name ?? FAIL("unknown customer"),
       total: sum(order.value.items, .price * .qty)}
