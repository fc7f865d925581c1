map: shipments.map.yaml
tests:
  - name: the sample file keeps its leading zeros and quotes
    outputs:
      shipment:
        - {key: S-0001, value: {postcode: "07105", weight_kg: 120.50}}
        - {key: S-0002, value: {consignee: "Nordlicht Möbel, GmbH"}}
        - {key: S-0003, value: {consignee: Sierra "Cold" Storage}}

  - name: a row of totals
    inputs:
      row:
        text: |
          shipment,consignee,postcode,weight_kg
          Total,,,1967.75
    fails: the row has no consignee
