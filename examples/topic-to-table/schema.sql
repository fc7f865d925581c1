CREATE TABLE products (sku TEXT PRIMARY KEY, cents INTEGER NOT NULL);
INSERT INTO products VALUES ('PAL-80', 1999), ('CRT-40', 24955);

CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL);
CREATE TABLE order_lines (
  order_id INTEGER NOT NULL REFERENCES orders,
  sku      TEXT NOT NULL,
  quantity INTEGER NOT NULL CHECK (quantity > 0),
  cents    INTEGER NOT NULL
);
