CREATE TABLE customers (id TEXT PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO customers VALUES ('C001', 'Harbour Freight Lines'), ('C003', 'Sierra Cold Storage');

-- The application adds a row here in the transaction that makes the change.
CREATE TABLE events (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, happened DATE NOT NULL, payload JSON NOT NULL);
INSERT INTO events (customer, happened, payload) VALUES
  ('C001', '2026-03-01', '{"order":1001,"total":60.27}'),
  ('C999', '2026-03-01', '{"order":1002,"total":10.00}'),
  ('C003', '2026-03-02', '{"order":1003,"total":87.00}');
