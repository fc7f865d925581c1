# Adds the customer's name from one service, hands the order to another, and publishes the parcel that this answers with.
resources: {brokers: "localhost:9092", crm: "http://localhost:8080/crm", wms: "http://localhost:8080/wms"}
services:
  crm: {url: "%crm%", bearer: "%env:CRM_TOKEN%", rate: 50/s, cache: 5m}
  wms: {url: "%wms%", timeout: 10s}

inputs:
  - {name: order, kafka: -SRV %brokers% -TP paid-orders -GID ship -ETP paid-orders-failed, format: json}

outputs:
  - name: customer
    rule: fromJSON(GET("HTTP", "crm:/customers/" + order.value.customer) ?? FAIL("unknown customer"))
  - name: parcel
    service: wms
    path: '"/orders/" + string(order.value.id)'
    format: json
    rule: "merge(order.value, {name: customer.name})"
  - {name: shipped, kafka: -SRV %brokers% -TP parcels -TID ship, format: json, rule: parcel.body}
