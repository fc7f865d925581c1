map: copy.map.yaml
tests:
  - name: an update, a delete and its tombstone
    inputs:
      change:
        - value: {op: u, before: {id: 7}, after: {id: 7, name: Sierra Cold Storage}}
        - value: {op: d, before: {id: 3}, after: null}
        - value: null
    outputs:
      customer:
        - {operation: upsert, row: {id: 7, name: Sierra Cold Storage}}
        - {operation: delete, row: {id: 3}}
