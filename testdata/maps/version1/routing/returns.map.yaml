# Sends each return to the topic of its warehouse. One that names no usable
# warehouse goes to the error topic, and the map goes on.
resources: {brokers: "localhost:9092"}
scope: burst

inputs:
  - name: parcel
    kafka: -SRV %brokers% -TP returns -GID routing -QTY S -LSN 0 -ETP returns-failed
    format: json

outputs:
  - name: routed
    rule: |
      PUT("KAFKA",
          "-SRV %brokers% -TP returns-" + parcel.value.warehouse + " -KEY " + parcel.value.order,
          toJSON(parcel.value))
