watches:
  - name: receipts
    map: receipts.map.yaml
    retry: {attempts: 1}
