# Stores each order with its lines, exactly once. An order that the database refuses leaves no row.
import: [shop.yaml]
resources: {brokers: "localhost:9092"}
scope: burst

inputs:
  - name: order
    kafka: -SRV %brokers% -TP web-orders -GID store -ETP web-orders-failed -QTY S -LSN 0
    format: json
  - {name: products, database: shop, query: select * from products, index: sku}

outputs:
  - name: head
    database: shop
    table: orders
    rule: "{id: order.value.id, customer: order.value.customer}"
  - name: lines
    database: shop
    table: order_lines
    split: true
    rule: |
      map(order.value.lines, {{order_id: order.value.id, sku: .sku, quantity: .quantity, cents: .quantity * products[.sku].cents}})
