watches:
  - name: edi-invoices
    map: invoices.map.yaml
