# Passes each order on once, however often its partner sends it within 30 days.
# Two partners may use the same order number, so the key has both parts.
resources: {brokers: "localhost:9092"}
state: order-intake

inputs:
  - name: order
    kafka: -SRV %brokers% -TP partner-orders -GID order-intake
    format: json
    unique:
      by: '[order.value.partner, order.value.id]'
      for: 30d

outputs:
  - name: accepted
    kafka: -SRV %brokers% -TP accepted-orders -TID order-intake
    format: json
    rule: order.value
