inputs:
  - name: order
    file: orders.edi
    format: edifact
    layout: {ORDERS: BGM DTM NAD LIN(IMD QTY PRI) UNS CNT}
outputs:
  - {file: "-", format: json, rule: order.value}
