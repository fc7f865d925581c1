inputs:
  - {name: order, file: orders.dat, format: fixed, copybook: order.cpy, encoding: ibm037}
outputs:
  - {file: "-", format: json, rule: order.value}
