map: vat.map.yaml
tests:
  - name: each country has its rate
    inputs:
      in1:
        - value: {id: 1, country: GB, net: "60.27"}
        - value: {id: 2, country: DE, net: "100.00"}
    outputs:
      out1:
        - value: {vat: "12.05", gross: "72.32"}
        - value: {vat: "19.00", gross: "119.00"}

  - name: an unknown country
    inputs:
      in1:
        - value: {id: 3, country: XX, net: "10.00"}
    fails: KeyError
