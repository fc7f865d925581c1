watches:
  - name: hourly
    map: invoices.map.yaml
