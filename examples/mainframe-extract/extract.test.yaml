map: extract.map.yaml
tests:
  - name: a detail becomes a message, and the trailer does not
    inputs:
      r:
        - value: {DETAIL-REC: {KIND: D, ACCOUNT: A1, AMOUNT: 12.50}}
        - value: {TRAILER-REC: {KIND: T, TOTAL: 12.50}}
    outputs:
      posting:
        - value: {account: A1, amount: 12.50}
