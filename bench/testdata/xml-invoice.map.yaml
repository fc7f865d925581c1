# examples/invoice, for orders in XML.
inputs:
  - name: document
    kafka: -SRV %brokers% -TP orders -GID billing -AOR earliest
    format: xml
    lists: [item]
  - name: customers
    file: customers.csv
    format: csv
    index: id

outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP invoices
    format: json
    key: document.value.order.customer
    rule: |
      let order = document.value.order;
      {id: number(order["@id"]),
       customer: customers[order.customer]?.name ?? FAIL("unknown customer"),
       total: sum(order.items.item, number(.price) * number(.qty))}
  - name: alert
    when: invoice.total > 1000
    rule: PUT("KAFKA", "-SRV %brokers% -TP alerts-" + document.value.order.region, toJSON(invoice))
