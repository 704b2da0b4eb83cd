-- What makes the shop a source, and the views' own database.
CREATE ROLE freshet LOGIN PASSWORD 'freshet';
CREATE DATABASE freshet OWNER freshet;
CREATE ROLE reader LOGIN PASSWORD 'reader' IN ROLE pg_read_all_data;
ALTER ROLE shop REPLICATION;

-- For Debezium. Freshet makes its own.
CREATE PUBLICATION dbz_publication FOR TABLES IN SCHEMA shop WITH (publish_via_partition_root = true);
