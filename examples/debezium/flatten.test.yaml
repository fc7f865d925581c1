map: flatten.map.yaml
tests:
  - name: a deleted row keeps its last values
    inputs:
      change: [{value: {op: d, before: {id: 3, name: Harbour Freight Lines, credit: 0.50}, after: null}}]
    outputs:
      customer: [{key: "3", value: {id: 3, credit: 0.50, deleted: true}}]
