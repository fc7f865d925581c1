map: returns.map.yaml
tests:
  - name: each return goes to its warehouse
    inputs:
      parcel:
        - value: {order: 1001, warehouse: north}
        - value: {order: 1002, warehouse: south}
    outputs:
      returns-north: [{key: 1001, value: {order: 1001}}]
      returns-south: [{key: 1002, value: {order: 1002}}]

  - name: a warehouse that makes no topic name
    inputs:
      parcel:
        - value: {order: 1003, warehouse: north and south}
    fails: topic
