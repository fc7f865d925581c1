inputs:
  - name: order
    file: orders.edi
    format: x12
    layout: {"850": BEG REF DTM N1(N3 N4) PO1(PID) CTT}
outputs:
  - {file: "-", format: json, rule: order.value}
