# Turns each X12 850 in inbox/ into an order, and answers each interchange with
# a 997 in outbox/. The orders and the answer commit together.
resources: {brokers: "localhost:9092"}
state: edi-orders

inputs:
  - name: po
    file: inbox/*.edi
    done: archive/
    failed: rejected/
    format: x12
    layout:
      "850": BEG REF DTM N1(N3 N4 REF) PO1(PID REF) CTT

outputs:
  - name: order
    kafka: -SRV %brokers% -TP purchase-orders -TID edi-orders
    format: json
    key: order.id
    rule: |
      {id: po.value.BEG.BEG03, from: po.value.ISA.ISA06,
       city: find(po.value.N1, .N101 == "ST").N4.N401,
       total: sum(po.value.PO1, .PO102 * .PO104)}

  - name: answer
    file: outbox/ack.edi
    roll: {records: 1}
    acknowledge: po
    control: {from: 1, to: 499999999}
