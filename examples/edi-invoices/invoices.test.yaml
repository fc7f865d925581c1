map: invoices.map.yaml
tests:
  - name: the total is in cents, and the envelope is added
    now: "2026-03-02T09:30:00Z"
    inputs:
      invoice:
        - value: {id: INV-3, partner: HARBOUR, order: PO-0043, date: "2026-03-02", lines: [{sku: ICE-05, quantity: 12, price: 7.25}]}
    outputs:
      bill:
        text: |
          ISA*00*          *00*          *ZZ*SELLER         *ZZ*HARBOUR        *260302*0930*U*00401*500000000*0*P*>~
          GS*IN*SELLER*HARBOUR*20260302*0930*500000000*X*004010~
          ST*810*0001~
          BIG*20260302*INV-3**PO-0043~
          IT1*1*12*EA*7.25**VP*ICE-05~
          TDS*8700~
          CTT*1~
          SE*6*0001~
          GE*1*500000000~
          IEA*1*500000000~

  - name: a delimiter in the data
    inputs:
      invoice:
        - value: {id: INV*4, partner: HARBOUR, order: PO-0044, date: "2026-03-02", lines: []}
    fails: BIG02 has the delimiter
