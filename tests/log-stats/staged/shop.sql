SET log_min_duration_statement = -1;

CREATE TABLE products AS SELECT id, 'Product ' || id AS name, 100 + id * 37 % 9000 AS cents FROM generate_series(1, 2000) id;
ALTER TABLE products ADD PRIMARY KEY (id);

CREATE UNLOGGED TABLE order_items (order_id int, product_id int, quantity int CHECK (quantity > 0));
INSERT INTO order_items SELECT n / 4, 1 + n % 2000, 1 + n % 3 FROM generate_series(1, 600000) n;
CREATE INDEX order_items_by_order ON order_items (order_id);

VACUUM ANALYZE;
