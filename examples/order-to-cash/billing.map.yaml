# Gives each order an invoice with the next number, on a topic and in an X12 810 file for its partner.
import: [shared.yaml]
state: sales-billing
audit:
  kafka: -SRV %brokers% -TP sales-audit -TID sales-billing
  id: order.key

inputs:
  - name: order
    kafka: -SRV %brokers% -TP sales-orders -GID sales-billing -ETP sales-failed -VHM avro -REGISTRY %registry%

outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP sales-invoices -TID sales-billing -VHM avro -VSCHEMA invoice.avsc -REGISTRY %registry%
    rule: |
      {number: "INV-" + padLeft(next("invoice"), 6, "0"),
       partner: order.value.partner,
       order: order.value.order,
       amount: sum(order.value.lines, .quantity * .price)}

  - name: bill
    file: outbox/{by}/810-{number}.edi
    roll: {every: 5s, by: invoice.partner} # a real partner might get a file each hour
    format: x12
    line_end: lf
    control: {from: 500000000, to: 999999999}
    rule: |
      let lines = order.value.lines;
      {ISA: {ISA05: "ZZ", ISA06: "SELLER", ISA07: "ZZ", ISA08: invoice.partner},
       GS: {GS01: "IN", GS08: "004010"},
       ST: {ST01: "810"},
       BIG: {BIG01: now().Format("yyyyMMdd"), BIG02: invoice.number, BIG04: invoice.order},
       IT1: map(lines, {{IT101: #index + 1, IT102: .quantity, IT103: "EA", IT104: .price, IT106: "VP", IT107: .sku}}),
       TDS: {TDS01: cents(invoice.amount)},
       CTT: {CTT01: len(lines)}}
