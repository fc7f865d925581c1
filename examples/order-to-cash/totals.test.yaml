map: totals.map.yaml
tests:
  - name: the invoices are added up
    now: "2026-03-02T18:00:00Z"
    inputs:
      invoices: [{value: {amount: 559.07}}, {value: {amount: 87.00}}]
    outputs:
      total: {text: "time,invoices,amount\n2026-03-02T18:00:00Z,2,646.07\n"}

  - name: no invoice gives no line
    inputs:
      invoices: []
    outputs:
      total: []
