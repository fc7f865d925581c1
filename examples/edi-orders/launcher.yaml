watches:
  - name: edi-orders
    map: orders.map.yaml
