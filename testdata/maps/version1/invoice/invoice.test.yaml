map: invoice.map.yaml
tests:
  - name: a known customer
    inputs:
      order:
        - value: {id: 1, customer: C001, region: emea, items: [{price: 2.50, qty: 2}]}
    outputs:
      invoice:
        - {key: C001, value: {id: 1, customer: Harbour Freight Lines, total: 5.00}}
      alerts-emea: []

  - name: a large order raises an alert in its region
    inputs:
      order:
        - value: {id: 2, customer: acme, region: amer, items: [{price: 249.50, qty: 5}]}
      customers:
        - value: {id: acme, name: Acme Corporation}
    outputs:
      alerts-amer:
        - value: {customer: Acme Corporation, total: 1247.50}

  - name: an unknown customer
    inputs:
      order:
        - value: {id: 3, customer: nobody, items: []}
    fails: unknown customer
