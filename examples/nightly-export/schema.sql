CREATE TABLE invoices (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, issued TIMESTAMP NOT NULL);
INSERT INTO invoices VALUES
  (1001, 'Harbour Freight Lines', '2025-03-01 09:15:00'),
  (1002, 'Sierra Cold Storage', '2025-03-01 16:40:00');
