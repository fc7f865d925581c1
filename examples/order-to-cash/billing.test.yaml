map: billing.map.yaml
tests:
  - name: the topic and the 810 have the same number and amount
    now: "2026-03-02T09:30:00Z"
    state: {counters: {invoice: 41}}
    inputs:
      order:
        - key: HARBOUR/PO-0043
          value: {partner: HARBOUR, order: PO-0043, placed: "2026-03-01", lines: [{sku: ICE-05, quantity: 12, price: 7.25}]}
    outputs:
      invoice: [{key: HARBOUR/PO-0043, value: {number: INV-000042, amount: 87.00}}]
      bill:
        text: |
          ISA*00*          *00*          *ZZ*SELLER         *ZZ*HARBOUR        *260302*0930*U*00401*500000000*0*P*>~
          GS*IN*SELLER*HARBOUR*20260302*0930*500000000*X*004010~
          ST*810*0001~
          BIG*20260302*INV-000042**PO-0043~
          IT1*1*12*EA*7.25**VP*ICE-05~
          TDS*8700~
          CTT*1~
          SE*6*0001~
          GE*1*500000000~
          IEA*1*500000000~
