# Sends each row of a CSV file to a topic as JSON. With -TID, readers see all
# of the rows or none.
resources: {brokers: "localhost:9092"}

inputs:
  - name: row
    file: shipments.csv
    format: csv

outputs:
  - name: shipment
    kafka: -SRV %brokers% -TP shipments -TID shipment-loader
    format: json
    key: row.value.shipment
    rule: |
      {shipment: row.value.shipment,
       consignee: row.value.consignee,
       postcode: row.value.postcode,
       weight_kg: number(row.value.weight_kg)}
  - when: row.value.consignee == "" # a row of totals, for example
    rule: FAIL("the row has no consignee")
