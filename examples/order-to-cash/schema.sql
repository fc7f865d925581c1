-- An order and its invoice come from two topics, in either order, so each fills in its own columns.
CREATE TABLE orders (
  partner TEXT NOT NULL,
  id      TEXT NOT NULL,
  placed  DATE,
  cents   BIGINT,
  invoice TEXT UNIQUE,
  PRIMARY KEY (partner, id)
);
