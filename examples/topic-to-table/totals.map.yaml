# Prints each order's total.
import: [shop.yaml]
inputs:
  - name: order
    database: shop
    query: select id, customer, sum(cents) as cents from orders left join order_lines on order_id = id group by id order by id
outputs:
  - {file: "-", format: csv, rule: order.value}
