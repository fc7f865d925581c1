# What the maps have in common. --set overrides a resource.
resources:
  brokers: localhost:9092
  registry: http://localhost:8081
  database: sqlite:sales.db
  setup: schema.sql # only for SQLite
databases:
  sales: {url: "%database%", setup: "%setup%"}
functions:
  # Two partners may use the same order number, so the reference has both parts.
  reference(partner, order): partner + "/" + order
  cents(amount): round(amount * 100, 0)
