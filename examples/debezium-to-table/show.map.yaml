# Prints the copy.
databases:
  replica: {url: "sqlite:replica.db", setup: schema.sql}
inputs:
  - {name: customer, database: replica, query: select * from customers order by id}
outputs:
  - {file: "-", format: csv, rule: customer.value}
