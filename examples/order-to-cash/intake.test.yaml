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
