databases:
  shop: {url: "sqlite:shop.db", setup: schema.sql}
