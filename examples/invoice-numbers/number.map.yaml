# Numbers invoices without a gap. An order that fails after it has taken a
# number gives that number back, and goes to the error topic.
resources: {brokers: "localhost:9092"}
import: [billing.yaml]
state: invoice-numbers
scope: burst

inputs:
  - name: order
    kafka: -SRV %brokers% -TP shipped-orders -GID numbering -ETP shipped-orders-failed
    format: json

outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP numbered-invoices -TID numbering
    format: json
    rule: |
      {number: invoiceNumber(),
       order: order.value.id,
       net: order.value.net,
       vat: vat(order.value.net, order.value.country)}
