# Turns each Avro order into a Protobuf invoice. -TID makes that exactly once.
resources: {brokers: "localhost:9092", registry: "http://localhost:8081"}
scope: burst

inputs:
  - name: order
    kafka: -SRV %brokers% -TP typed-orders -GID typed-billing -QTY S -LSN 0 -VHM avro -REGISTRY %registry%

outputs:
  - name: invoice
    kafka: -SRV %brokers% -TP typed-invoices -TID typed-billing -VHM protobuf -VSCHEMA invoice.proto -REGISTRY %registry%
    rule: |
      {
        order_id: order.value.id,
        gross: round(order.value.total * 1.19, 2),
        due: date(order.value.placed) + duration("720h")
      }
