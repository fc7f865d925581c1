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

  - name: a change with its schema, and without a value that has not changed
    inputs:
      change:
        - value: {schema: {type: struct}, payload: {op: u, after: {id: 7, name: __debezium_unavailable_value, country: CA}}}
        - value: {schema: {type: struct}, payload: {op: d, before: {id: 3}, after: null}}
    outputs:
      customer:
        - {operation: upsert, row: {id: 7, country: CA}}
        - {operation: delete, row: {id: 3}}

  - name: a truncate does not pass unnoticed
    inputs:
      change:
        - value: {op: t, before: null, after: null}
    fails: the change has no row
