map: payments.map.yaml
tests:
  - name: every line has 17 characters, and the trailer has the sum
    inputs:
      payment:
        - value: {account: A1, amount: 12.5}
        - value: {account: B2, amount: 100}
    outputs:
      line:
        text: "HPAYER01 00000000\nDA1      00001250\nDB2      00010000\nT        00011250\n"
