map: orders.map.yaml
tests:
  - name: each set is an order, and one 997 accepts both
    now: "2026-03-01T08:05:00Z"
    inputs:
      po: {file: deliveries/po.edi}
    outputs:
      order:
        - value: {id: PO-0042, from: HARBOUR, city: Elizabeth, total: 559.07}
        - value: {id: PO-0043, from: HARBOUR, city: Newark, total: 87.00}
      answer:
        text: |
          ISA*00*          *00*          *ZZ*SELLER         *ZZ*HARBOUR        *260301*0805*U*00401*000000001*0*P*>~
          GS*FA*SELLER*HARBOUR*20260301*0805*1*X*004010~
          ST*997*0001~
          AK1*PO*512~
          AK2*850*0001~
          AK5*A~
          AK2*850*0002~
          AK5*A~
          AK9*A*2*2*2~
          SE*8*0001~
          GE*1*1~
          IEA*1*000000001~
