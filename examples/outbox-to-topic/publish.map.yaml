# Sends each row of the table events exactly once, and deletes it.
resources: {brokers: "localhost:9092"}
databases:
  shop: {url: "sqlite:shop.db", setup: schema.sql}

inputs:
  - {name: event, database: shop, outbox: events, done: delete, failed: order-events-failed}

outputs:
  - name: placed
    kafka: -SRV %brokers% -TP order-events -TID publish
    format: json
    key: event.value.customer
    rule: |
      let customer = DBLOOKUP("select name from customers where id = :id", "shop", {id: event.value.customer}) ?? FAIL("unknown customer");
      let order = event.value.payload;
      {order: order.order, customer: customer.name, total: order.total, due: event.value.happened.AddDate(0, 0, 30).Format("2006-01-02")}
