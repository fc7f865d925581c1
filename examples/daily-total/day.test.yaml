map: day.map.yaml
tests:
  - name: the sales of a day are added up
    now: "2026-03-02T17:00:00Z"
    inputs:
      sales:
        - value: {amount: 60.27}
        - value: {amount: 87.00}
    outputs:
      total: [{value: {day: "2026-03-02", sales: 2, amount: 147.27}}]

  - name: a day without sales has a total
    now: "2026-03-01T17:00:00Z"
    inputs:
      sales: []
    outputs:
      total: [{value: {day: "2026-03-01", sales: 0, amount: 0}}]
