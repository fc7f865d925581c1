watches:
  - name: publish
    map: publish.map.yaml
