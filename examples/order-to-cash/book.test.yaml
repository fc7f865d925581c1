map: book.map.yaml
tests:
  - name: an order and its invoice meet in one row
    inputs:
      event:
        - topic: sales-orders
          value: {partner: HARBOUR, order: PO-0043, placed: "2026-03-01", lines: [{sku: ICE-05, quantity: 12, price: 7.25}]}
        - topic: sales-invoices
          value: {number: INV-000042, partner: HARBOUR, order: PO-0043, amount: 87.00}
    outputs:
      row:
        - {operation: upsert, row: {partner: HARBOUR, id: PO-0043, cents: 8700}}
        - {operation: upsert, row: {partner: HARBOUR, id: PO-0043, invoice: INV-000042}}
