map: invoice.map.yaml
tests:
  - name: tax is added, and payment is due in 30 days
    inputs:
      order: [{value: {id: 1, total: 100.00, placed: "2026-03-01T08:00:00Z"}}]
    outputs:
      invoice: [{value: {order_id: 1, gross: 119.00, due: "2026-03-31T08:00:00Z"}}]
