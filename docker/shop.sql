CREATE ROLE shop LOGIN PASSWORD 'shop';
ALTER DATABASE shop OWNER TO shop;

SET ROLE shop;
CREATE SCHEMA shop;
CREATE TABLE shop.orders (id bigserial, dt date, amount numeric(12,2), PRIMARY KEY (id, dt)) PARTITION BY RANGE (dt);
CREATE TABLE shop.orders_p202601 PARTITION OF shop.orders FOR VALUES FROM ('2026-01-01') TO ('2026-02-01');
CREATE TABLE shop.orders_p202602 PARTITION OF shop.orders FOR VALUES FROM ('2026-02-01') TO ('2026-03-01');
INSERT INTO shop.orders (dt, amount) SELECT date '2026-01-01' + n % 59, n % 100 FROM generate_series(1, 1000) n;
