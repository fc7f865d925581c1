# Writes the invoices since the last export to a new file in outbox/.
databases:
  shop: {url: "sqlite:shop.db", setup: schema.sql}

inputs:
  - name: invoice
    database: shop
    query: select id, customer from invoices where issued >= :previous and issued < :time order by id

outputs:
  - name: export
    file: outbox/invoices.csv
    format: csv
    roll: {every: 1m} # the file appears within a minute of the run
    rule: '{id: invoice.value.id, customer: invoice.value.customer, exported: trigger.time.Format("2006-01-02")}'
