# Writes invoices as X12 810, in a file for each partner and hour. Each file is
# one interchange, and each partner's control numbers have no gap.
resources: {brokers: "localhost:9092"}
state: edi-invoices

inputs:
  - name: invoice
    kafka: -SRV %brokers% -TP invoices-to-send -GID edi-invoices
    format: json

outputs:
  - name: bill
    file: outbox/{by}/810-{number}.edi
    roll: {every: 1h, by: invoice.value.partner}
    format: x12
    line_end: lf
    # The map that sends 997s to the same partners has the numbers below these.
    control: {from: 500000000, to: 999999999}
    rule: |
      let i = invoice.value;
      {ISA: {ISA05: "ZZ", ISA06: "SELLER", ISA07: "ZZ", ISA08: i.partner},
       GS: {GS01: "IN", GS08: "004010"},
       ST: {ST01: "810"},
       BIG: {BIG01: date(i.date).Format("yyyyMMdd"), BIG02: i.id, BIG04: i.order},
       IT1: map(i.lines, {{IT101: #index + 1, IT102: .quantity, IT103: "EA", IT104: .price, IT106: "VP", IT107: .sku}}),
       TDS: {TDS01: round(sum(i.lines, .quantity * .price) * 100, 0)},
       CTT: {CTT01: len(i.lines)}}
