map: export.map.yaml
tests:
  - name: each row has the day of its export
    now: "2026-03-02T01:30:00Z"
    inputs:
      invoice: [{id: 1001, customer: Harbour Freight Lines}]
    outputs:
      export:
        text: "id,customer,exported\n1001,Harbour Freight Lines,2026-03-02\n"
