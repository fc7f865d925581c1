map: purchase-order.map.yaml
tests:
  - name: the sample order
    outputs:
      line:
        - value: {order: PO-0042, sku: PAL-80, amount: 59.97}
        - value: {order: PO-0042, sku: CRT-40, amount: 499.10}

  - name: an order with one line
    inputs:
      document:
        - value: <order number="7"><buyer>B</buyer><line><sku>A</sku><quantity>2</quantity><price>1.5</price></line></order>
    outputs:
      line:
        - value: {order: "7", buyer: B, sku: A, amount: 3}
