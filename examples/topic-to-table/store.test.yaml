map: store.map.yaml
tests:
  - name: each line gets its price
    inputs:
      order: [{value: {id: 1, customer: C001, lines: [{sku: PAL-80, quantity: 3}]}}]
      products: [{sku: PAL-80, cents: 100}]
    outputs:
      head: [{operation: insert, row: {id: 1, customer: C001}}]
      lines: [{row: {order_id: 1, sku: PAL-80, cents: 300}}]
