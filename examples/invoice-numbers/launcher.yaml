watches:
  - name: numbering
    map: number.map.yaml
