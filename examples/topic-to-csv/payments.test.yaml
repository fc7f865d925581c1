map: payments.map.yaml
tests:
  - name: a row for each payment, and no formula
    inputs:
      payment:
        - value: {invoice: 1001, amount: 60.27, reference: "March, first half"}
        - value: {invoice: 1002, amount: -1247.50, reference: =1+1}
    outputs:
      row:
        text: |
          invoice,amount,reference
          1001,60.27,"March, first half"
          1002,-1247.50,"'=1+1"
