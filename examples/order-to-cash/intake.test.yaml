map: intake.map.yaml
tests:
  - name: each set is an order
    inputs:
      po: {file: deliveries/harbour.edi}
    outputs:
      order:
        - key: HARBOUR/PO-0042
          value:
            placed: "2026-03-01"
            lines: [{sku: PAL-80, quantity: 3, price: 19.99}, {sku: CRT-40, quantity: 2, price: 249.55}]
        - key: HARBOUR/PO-0043

  - name: a resent order is acknowledged, and goes no further
    now: "2026-03-02T08:05:00Z"
    state: {seen: [HARBOUR/PO-0043]}
    inputs:
      po: {file: deliveries/resent.edi}
    outputs:
      order: [{key: HARBOUR/PO-0044}]
      reply:
        text: |
          ISA*00*          *00*          *ZZ*SELLER         *ZZ*HARBOUR        *260302*0805*U*00401*000000001*0*P*>~
          GS*FA*SELLER*HARBOUR*20260302*0805*1*X*004010~
          ST*997*0001~
          AK1*PO*513~
          AK2*850*0001~
          AK5*A~
          AK2*850*0002~
          AK5*A~
          AK9*A*2*2*2~
          SE*8*0001~
          GE*1*1~
          IEA*1*000000001~

  - name: another partner may use the same order number
    state: {seen: [HARBOUR/PO-0042]}
    inputs:
      po: {file: deliveries/sierra.edi}
    outputs:
      order: [{key: SIERRA/PO-0042}]

  - name: a stranger's order is refused
    inputs:
      po:
        text: |
          ISA*00*          *00*          *ZZ*NOBODY         *ZZ*SELLER         *260302*0915*U*00401*000000078*0*P*>~
          GS*PO*NOBODY*SELLER*20260302*0915*78*X*004010~
          ST*850*0001~BEG*00*SA*PO-1**20260302~PO1*1*5*EA*19.99**VP*PAL-80~SE*4*0001~
          GE*1*78~IEA*1*000000078~
    fails: unknown partner NOBODY

  - name: an order for another seller is refused
    inputs:
      po:
        text: |
          ISA*00*          *00*          *ZZ*SIERRA         *ZZ*OTHER          *260302*0915*U*00401*000000078*0*P*>~
          GS*PO*SIERRA*OTHER*20260302*0915*78*X*004010~
          ST*850*0001~BEG*00*SA*PO-1**20260302~PO1*1*5*EA*19.99**VP*PAL-80~SE*4*0001~
          GE*1*78~IEA*1*000000078~
    fails: is for OTHER

  - name: test data is not billed
    inputs:
      po:
        text: |
          ISA*00*          *00*          *ZZ*SIERRA         *ZZ*SELLER         *260302*0915*U*00401*000000078*0*T*>~
          GS*PO*SIERRA*SELLER*20260302*0915*78*X*004010~
          ST*850*0001~BEG*00*SA*PO-1**20260302~PO1*1*5*EA*19.99**VP*PAL-80~SE*4*0001~
          GE*1*78~IEA*1*000000078~
    fails: not marked as production

  - name: another kind of document is not billed
    inputs:
      po:
        text: |
          ISA*00*          *00*          *ZZ*SIERRA         *ZZ*SELLER         *260302*0915*U*00401*000000078*0*P*>~
          GS*PO*SIERRA*SELLER*20260302*0915*78*X*004010~
          ST*860*0001~BEG*00*SA*PO-1**20260302~PO1*1*5*EA*19.99**VP*PAL-80~SE*4*0001~
          GE*1*78~IEA*1*000000078~
    fails: no purchase order
