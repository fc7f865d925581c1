# Turns each order into an invoice, with the customer's name from a look-up
# table, and raises an alert for a large one.
resources: {brokers: "localhost:9092"}

inputs:
  - name: order
    kafka: -SRV %brokers% -TP orders -GID billing
    format: json
  - name: customers
    file: customers.csv
    format: csv
    index: id

outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP invoices
    format: json
    key: order.value.customer
    rule: |
      {id: order.value.id,
       customer: customers[order.value.customer]?.name ?? FAIL("unknown customer"),
       total: sum(order.value.items, .price * .qty)}
  - name: alert
    when: invoice.total > 1000
    rule: PUT("KAFKA", "-SRV %brokers% -TP alerts-" + order.value.region, toJSON(invoice))
