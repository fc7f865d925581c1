map: number.map.yaml
tests:
  - name: the numbers go on from the last one
    state: {counters: {invoice: 41}}
    inputs:
      order:
        - value: {id: 1, country: DE, net: 100.00}
        - value: {id: 2, country: GB, net: 10.00}
    outputs:
      invoice:
        - value: {number: INV-000042, vat: 19.00}
        - value: {number: INV-000043, vat: 2.00}

  - name: a country without a rate
    inputs:
      order:
        - value: {id: 3, country: XX, net: 10.00}
    fails: no VAT rate for XX
