map: receipts.map.yaml
tests:
  - name: a message for each row, with its file's name
    inputs:
      row: {file: deliveries/monday.csv}
    outputs:
      goods-received:
        - {key: PAL-80, value: {quantity: 3, file: monday.csv}}
        - {key: CRT-40, value: {quantity: 2, file: monday.csv}}

  - name: a quantity that is no number
    inputs:
      row: {file: deliveries/tuesday.csv}
    fails: a few
