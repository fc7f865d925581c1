# Prints the table, for those who have no sqlite3.
import: [shared.yaml]
inputs:
  - {name: row, database: sales, query: "select partner, id, cents, invoice from orders order by partner, id"}
outputs:
  - {name: line, file: "-", format: csv, rule: row.value}
