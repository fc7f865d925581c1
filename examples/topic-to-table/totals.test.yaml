map: totals.map.yaml
tests:
  - name: each row is a line
    inputs:
      order: [{id: 1, customer: C001, cents: 300}]
    outputs:
      out1: {text: "id,customer,cents\n1,C001,300\n"}
