# Turns an XML purchase order into a JSON message for each of its lines. It
# needs no broker; -IAKAFKA1 and -OAKAFKA1 move it to Kafka.
inputs:
  - name: document
    file: purchase-order.xml
    format: xml
    lists: [line] # a list even when an order has one line

outputs:
  - name: line
    file: "-"
    format: json
    split: true
    key: line.sku
    rule: |
      let order = document.value.order;
      map(order.line, ({
        order: order["@number"],
        buyer: order.buyer,
        sku: .sku,
        amount: number(.price) * number(.quantity)
      }))
