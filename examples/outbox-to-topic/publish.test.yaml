map: publish.map.yaml
tests:
  - name: an event gets its customer's name
    inputs:
      event: [{id: 1, customer: C001, happened: 2026-03-01, payload: {order: 1001, total: 60.27}}]
    queries:
      - {sql: from customers, with: {id: C002}, rows: []}
      - {sql: from customers, with: {id: C001}, rows: [{name: Harbour Freight Lines}]}
    outputs:
      placed: [{key: C001, value: {customer: Harbour Freight Lines, due: "2026-03-31"}}]

  - name: an unknown customer is bad data
    inputs:
      event: [{id: 1, customer: C999, happened: 2026-03-01, payload: {order: 1002, total: 10}}]
    queries: [{rows: []}]
    fails: unknown customer
