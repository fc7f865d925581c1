map: ship.map.yaml
tests:
  - name: an order gets its customer's name and a parcel
    inputs:
      order: [{value: {id: 1001, customer: C001, total: 60.20}}]
    responses:
      - {service: crm, path: /customers/C001, body: {name: Harbour Freight Lines}}
      - {service: wms, method: POST, path: /orders/1001, status: 201, body: {parcel: S-1}}
    outputs:
      parcel: [{path: /orders/1001, headers: {Content-Type: application/json}, body: {name: Harbour Freight Lines, total: 60.20}}]
      shipped: [{value: {parcel: S-1}}]

  - name: an unknown customer fails the order
    inputs:
      order: [{value: {id: 1002, customer: C999}}]
    responses: [{service: crm, status: 404}]
    fails: unknown customer

  - name: so does a refusal by the warehouse
    inputs:
      order: [{value: {id: 1003, customer: C001}}]
    responses:
      - {service: crm, body: {name: Harbour Freight Lines}}
      - {service: wms, status: 422, body: no postcode}
    fails: no postcode
