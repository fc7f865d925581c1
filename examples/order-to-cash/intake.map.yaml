# Takes X12 850s from inbox/, answers each interchange with a 997, and passes each order on once, as Avro.
import: [shared.yaml]
state: sales-intake
functions:
  require(condition, reason): 'condition ? true : FAIL(reason)'
audit:
  kafka: -SRV %brokers% -TP sales-audit -TID sales-intake
  id: reference(po.value.ISA.ISA06, po.value.BEG.BEG03)

inputs:
  - name: po
    file: inbox/*.edi
    done: archive/
    failed: rejected/
    format: x12
    layout:
      "850": BEG REF DTM N1(N3 N4 REF) PO1(PID REF) CTT
    unique:
      by: reference(po.value.ISA.ISA06, po.value.BEG.BEG03)
      for: 30d

outputs:
  - name: order
    kafka: -SRV %brokers% -TP sales-orders -TID sales-intake -VHM avro -VSCHEMA order.avsc -REGISTRY %registry%
    key: reference(order.partner, order.order)
    rule: |
      let isa = po.value.ISA;
      require(isa.ISA06 in ["HARBOUR", "SIERRA"], "unknown partner " + isa.ISA06);
      require(isa.ISA08 == "SELLER", "the interchange is for " + isa.ISA08);
      require(isa.ISA15 == "P", "the interchange is not marked as production data");
      require(po.value.ST.ST01 == "850", "the set is no purchase order");
      {partner: isa.ISA06,
       order: po.value.BEG.BEG03,
       placed: date(po.value.BEG.BEG05),
       lines: map(po.value.PO1, {{sku: .PO107, quantity: number(.PO102), price: number(.PO104)}})}

  - name: reply
    file: outbox/997-{number}.edi
    roll: {records: 1}
    acknowledge: po
    # The invoices to the same partners have the numbers above these.
    control: {from: 1, to: 499999999}
