SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dbz;
CREATE SCHEMA freshet;
CREATE SCHEMA freshet_data;
CREATE SCHEMA halted;
CREATE SCHEMA shop;
CREATE SCHEMA tidb;
CREATE SCHEMA views;
CREATE FUNCTION freshet.inconsistent(cause text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'FR001', MESSAGE = cause;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dbz.t (
    id integer NOT NULL,
    v integer
)
WITH (fillfactor='90');
CREATE TABLE freshet.announcement (
    id bigint NOT NULL,
    view_name text,
    body text NOT NULL
);
ALTER TABLE freshet.announcement ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.announcement_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.applied_swap (
    source_id integer NOT NULL,
    identity uuid NOT NULL
);
CREATE TABLE freshet.barrier_entry (
    id bigint NOT NULL,
    view_id integer NOT NULL,
    scope text NOT NULL,
    table_name text,
    partition_name text,
    bounds text,
    reason text NOT NULL,
    doubts_rows boolean NOT NULL,
    raised_at timestamp with time zone NOT NULL,
    version bigint NOT NULL
);
ALTER TABLE freshet.barrier_entry ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.barrier_entry_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.baseline (
    view_id integer NOT NULL,
    fingerprint text,
    definition_version bigint,
    positions text NOT NULL,
    followed_partitions text,
    partitions text NOT NULL,
    refreshed_at timestamp with time zone,
    version bigint NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE freshet.change_log (
    id integer NOT NULL,
    head bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE freshet.change_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.change_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.change_log_trim (
    log_id integer NOT NULL,
    trimmed bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE freshet.dead_letter (
    id bigint NOT NULL,
    source_id integer NOT NULL,
    topic text NOT NULL,
    kafka_partition integer NOT NULL,
    kafka_offset bigint NOT NULL,
    table_name text,
    code text NOT NULL,
    cause text NOT NULL,
    record bytea,
    mended boolean DEFAULT false NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE freshet.dead_letter ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.dead_letter_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.flyway_schema_history (
    installed_rank integer NOT NULL,
    version character varying(50),
    description character varying(200) NOT NULL,
    type character varying(20) NOT NULL,
    script character varying(1000) NOT NULL,
    checksum integer,
    installed_by character varying(100) NOT NULL,
    installed_on timestamp without time zone DEFAULT now() NOT NULL,
    execution_time integer NOT NULL,
    success boolean NOT NULL
);
CREATE SEQUENCE freshet.hidden_row
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1000;
CREATE TABLE freshet.kafka_cursor (
    id bigint NOT NULL,
    source_id integer NOT NULL,
    topic text NOT NULL,
    kafka_partition integer NOT NULL,
    topic_id text NOT NULL,
    next_offset bigint NOT NULL,
    watermark bigint,
    retired_at bigint,
    schema_dropped_at bigint,
    version bigint NOT NULL
);
ALTER TABLE freshet.kafka_cursor ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.kafka_cursor_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.mirror (
    log_id integer NOT NULL,
    source_id integer NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    definition text NOT NULL,
    partitions text NOT NULL,
    described boolean NOT NULL,
    loaded_at bigint,
    snapshot text,
    warnings text NOT NULL
);
CREATE TABLE freshet.source (
    id integer NOT NULL,
    name text NOT NULL,
    format text NOT NULL,
    paused boolean NOT NULL,
    halt text
);
ALTER TABLE freshet.source ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.source_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.source_progress (
    source_id integer NOT NULL,
    published bigint,
    notes text
);
CREATE TABLE freshet.spill (
    turn bigint,
    ordinal bigint NOT NULL,
    "position" bigint,
    kafka_offset bigint NOT NULL,
    produced_at bigint NOT NULL,
    source_id integer NOT NULL,
    kafka_partition integer NOT NULL,
    identity uuid,
    topic text NOT NULL,
    transaction_id text COLLATE pg_catalog."C",
    changes text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
ALTER TABLE ONLY freshet.spill ALTER COLUMN transaction_id SET (n_distinct=-0.1);
CREATE TABLE freshet.spill_shape (
    digest uuid NOT NULL,
    shape text NOT NULL
);
CREATE TABLE freshet.spill_transaction (
    source_id integer NOT NULL,
    transaction_id text NOT NULL COLLATE pg_catalog."C",
    begun_at bigint[] NOT NULL,
    "position" bigint,
    from_source boolean NOT NULL,
    counts text,
    repeated boolean NOT NULL,
    last_change bigint,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE SEQUENCE freshet.spill_turn
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE freshet.task (
    id bigint NOT NULL,
    view_id integer NOT NULL,
    trigger text NOT NULL,
    request text NOT NULL,
    status text NOT NULL,
    outcome text,
    created_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    version bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000');
ALTER TABLE freshet.task ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.task_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.task_progress (
    task_id bigint NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    progress text,
    cancel boolean DEFAULT false NOT NULL
);
CREATE TABLE freshet.task_request (
    id uuid NOT NULL,
    stored_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE freshet.view_definition (
    id integer NOT NULL,
    name text NOT NULL,
    log_id integer NOT NULL,
    revision text NOT NULL,
    previous_revision text,
    rejection text,
    configured boolean NOT NULL,
    version bigint NOT NULL
);
ALTER TABLE freshet.view_definition ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME freshet.view_definition_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE freshet.view_index (
    view_id integer NOT NULL,
    index_name text NOT NULL
);
CREATE TABLE freshet.view_input (
    view_id integer NOT NULL,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    columns text[] NOT NULL,
    followed boolean NOT NULL,
    excluded boolean NOT NULL,
    pinned_at bigint NOT NULL
);
CREATE TABLE freshet.view_schedule (
    view_id integer NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    on_commit boolean NOT NULL,
    deferred boolean NOT NULL,
    next_refresh timestamp with time zone,
    next_audit timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    retry_at timestamp with time zone,
    configured_at timestamp with time zone
);
CREATE TABLE freshet_data.lock_1 (
);
CREATE TABLE freshet_data.lock_2 (
);
CREATE TABLE freshet_data.lock_3 (
);
CREATE TABLE freshet_data.lock_4 (
);
CREATE TABLE freshet_data.lock_5 (
);
CREATE TABLE freshet_data.lock_6 (
);
CREATE TABLE freshet_data.lock_7 (
);
CREATE TABLE freshet_data.lock_8 (
);
CREATE TABLE freshet_data.log_1 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer,
    v integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_10 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer,
    v integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_11 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    v bigint
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_12 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    n bigint
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_13 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_14 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_15 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    v integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_2 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer,
    dt date,
    amount numeric(9,2)
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_3 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    zone text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_4 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    id integer,
    v integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_7 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    n integer
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_8 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    dt date,
    n bigint,
    total numeric
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.log_9 (
    "freshet$position" bigint NOT NULL,
    "freshet$weight" smallint NOT NULL,
    dt date,
    n bigint,
    total numeric
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);
CREATE TABLE freshet_data.view_1_1 (
    c7 date,
    c20 bigint,
    c21 bigint,
    c22 bigint,
    c23 numeric,
    c25 bigint
)
WITH (fillfactor='70');
CREATE TABLE freshet_data.view_2_1 (
    c7 date,
    c20 bigint,
    c21 bigint,
    c22 bigint,
    c23 numeric,
    c25 bigint
)
WITH (fillfactor='70');
CREATE TABLE freshet_data.view_3_1 (
    c4 integer,
    c5 integer,
    c6 integer,
    c7 integer,
    c14 bigint
);
CREATE TABLE freshet_data.view_4_1 (
    c10 bigint,
    c11 bigint,
    c12 bigint,
    c13 bigint
)
WITH (fillfactor='70');
CREATE TABLE freshet_data.view_5_1 (
    c10 bigint,
    c12 bigint
)
WITH (fillfactor='70');
CREATE TABLE freshet_data.view_8_1 (
    c10 bigint,
    c11 integer,
    c13 bigint
)
WITH (fillfactor='70');
CREATE TABLE halted.t (
    n integer
)
WITH (fillfactor='90');
CREATE TABLE shop.orders (
    id integer NOT NULL,
    dt date,
    amount numeric(9,2)
)
WITH (fillfactor='90');
CREATE TABLE shop.zones (
    zone text
)
WITH (fillfactor='90');
CREATE TABLE tidb.keyed (
    id integer NOT NULL,
    v integer
)
WITH (fillfactor='90');
CREATE TABLE views.automatic (
    v integer
)
WITH (fillfactor='90');
CREATE TABLE views.by_day (
    dt date,
    n bigint,
    total numeric
)
WITH (fillfactor='90');
CREATE TABLE views.joined (
    id integer,
    v integer
)
WITH (fillfactor='90');
CREATE TABLE views.on_top (
    v bigint
)
WITH (fillfactor='90');
CREATE TABLE views.queued (
    n bigint
)
WITH (fillfactor='90');
CREATE TABLE views.recent (
    id integer
)
WITH (fillfactor='90');
CREATE TABLE views.replaced (
    id integer
)
WITH (fillfactor='90');
CREATE TABLE views.windowed (
    dt date,
    n bigint,
    total numeric
)
WITH (fillfactor='90');
INSERT INTO dbz.t VALUES (2, 20);
INSERT INTO dbz.t VALUES (1, 11);
INSERT INTO freshet.barrier_entry OVERRIDING SYSTEM VALUE VALUES (1, 1, 'PARTITION', 'shop.orders', 'jan', '{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false}', 'The partition jan was truncated', false, '2026-12-26 06:50:53.641207+00', 0);
INSERT INTO freshet.barrier_entry OVERRIDING SYSTEM VALUE VALUES (2, 2, 'PARTITION', 'shop.orders', 'jan', '{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false}', 'The partition jan was truncated', false, '2026-12-26 06:50:53.648347+00', 0);
INSERT INTO freshet.barrier_entry OVERRIDING SYSTEM VALUE VALUES (3, 7, 'COMPLETE', 'shop.orders', NULL, NULL, 'The partition jan was truncated', false, '2026-12-26 06:50:53.661696+00', 0);
INSERT INTO freshet.baseline VALUES (8, '1f21ea6c-c8ba-306c-a5ba-1c7e6b9a61e4 766876ad-1a3f-3904-bcda-57c3a00fadb2', 0, '{"logs":{"1":2}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:53.829488+00', 2);
INSERT INTO freshet.baseline VALUES (3, '842198c3-84ac-3886-9b00-9b2f649e7128 bcc711b3-b2be-3733-993c-369baceed594', 0, '{"logs":{"1":0,"4":0}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:52.641294+00', 1);
INSERT INTO freshet.baseline VALUES (4, '55227a5c-440f-3a50-8517-383ee631f56e f0249ad6-5eb5-31b8-8ced-c563722537fc', 0, '{"logs":{"10":2}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:52.666637+00', 1);
INSERT INTO freshet.baseline VALUES (5, 'f73e60a2-5c31-3ef1-b810-d3823a937152 17de7466-0512-3a0f-9d34-80ffaca6f34f', 0, '{"logs":{"1":0}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:52.786037+00', 1);
INSERT INTO freshet.baseline VALUES (6, '7c7f0c1e-7e17-3141-8fd3-b43f51cfcce3 0effb857-9e49-3253-ae52-23e62db715a2', 0, '{"logs":{"1":0}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:52.883745+00', 1);
INSERT INTO freshet.baseline VALUES (7, 'a92e343f-a34d-30cf-b529-014a2724f738 d248b945-b6c1-3960-91d9-6e41b4c22e6a', 0, '{"logs":{"2":0}}', '[]', '{"scheme":"","partitions":[],"stale":[]}', '2026-12-26 06:50:52.95633+00', 1);
INSERT INTO freshet.baseline VALUES (1, '1d3f78fb-e616-3a32-a1de-868960592969 7380e66a-e072-33f0-a92c-a23f6c107c21', 0, '{"logs":{"2":0}}', '[{"name":"jan","bounds":{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false},"leaf":null},{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null},{"name":"mar","bounds":{"kind":"Range","from":["2026-03-01"],"to":["2026-04-01"],"nullsFirst":false},"leaf":null}]', '{"scheme":"\"shop\".\"orders\" \"dt\" date null \"dt\" true","partitions":[{"name":"jan","bounds":{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false},"leaf":null},{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null},{"name":"mar","bounds":{"kind":"Range","from":["2026-03-01"],"to":["2026-04-01"],"nullsFirst":false},"leaf":null}],"stale":[]}', '2026-12-26 06:50:53.044979+00', 2);
INSERT INTO freshet.baseline VALUES (2, '1d3f78fb-e616-3a32-a1de-868960592969 b56e3b79-9d39-3257-b3b2-bb76a847eddc', 0, '{"logs":{"2":2}}', '[{"name":"jan","bounds":{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false},"leaf":null},{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null},{"name":"mar","bounds":{"kind":"Range","from":["2026-03-01"],"to":["2026-04-01"],"nullsFirst":false},"leaf":null}]', '{"scheme":"\"shop\".\"orders\" \"dt\" date null \"dt\" true","partitions":[{"name":"jan","bounds":{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false},"leaf":null},{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null},{"name":"mar","bounds":{"kind":"Range","from":["2026-03-01"],"to":["2026-04-01"],"nullsFirst":false},"leaf":null}],"stale":[{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null}]}', '2026-12-26 06:50:53.552348+00', 2);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (3, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (7, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (8, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (9, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (11, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (12, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (13, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (14, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (10, 2);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (15, 0);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (2, 3);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (4, 1);
INSERT INTO freshet.change_log OVERRIDING SYSTEM VALUE VALUES (1, 2);
INSERT INTO freshet.change_log_trim VALUES (1, 0);
INSERT INTO freshet.change_log_trim VALUES (2, 0);
INSERT INTO freshet.change_log_trim VALUES (3, 0);
INSERT INTO freshet.change_log_trim VALUES (4, 0);
INSERT INTO freshet.change_log_trim VALUES (7, 0);
INSERT INTO freshet.change_log_trim VALUES (8, 0);
INSERT INTO freshet.change_log_trim VALUES (9, 0);
INSERT INTO freshet.change_log_trim VALUES (11, 0);
INSERT INTO freshet.change_log_trim VALUES (12, 0);
INSERT INTO freshet.change_log_trim VALUES (13, 0);
INSERT INTO freshet.change_log_trim VALUES (14, 0);
INSERT INTO freshet.change_log_trim VALUES (10, 2);
INSERT INTO freshet.change_log_trim VALUES (15, 0);
INSERT INTO freshet.dead_letter OVERRIDING SYSTEM VALUE VALUES (1, 2, 'released-topics.plain', 0, 5, NULL, 'BAD_RECORD', 'The record is not valid JSON at line 1, column 1.', '\x6e6f742061207265636f7264', false, '2026-12-26 06:50:50.233426+00');
INSERT INTO freshet.flyway_schema_history VALUES (0, NULL, '<< Flyway Schema Creation >>', 'SCHEMA', '"freshet"', NULL, 'service', '2026-12-26 06:50:42.134462', 0, true);
INSERT INTO freshet.flyway_schema_history VALUES (1, '1', 'control tables', 'SQL', 'V1__control_tables.sql', -1914832549, 'service', '2026-12-26 06:50:42.176958', 94, true);
INSERT INTO freshet.kafka_cursor OVERRIDING SYSTEM VALUE VALUES (1, 2, 'released-topics.plain', 0, 'Xd89EuzhRgiEdSzS2J64hA', 11, NULL, NULL, NULL, 6);
INSERT INTO freshet.kafka_cursor OVERRIDING SYSTEM VALUE VALUES (5, 4, 'released-topics.halted', 0, '5pIyQJtwQQWKGGKQqD1cfQ', 4, NULL, NULL, NULL, 1);
INSERT INTO freshet.kafka_cursor OVERRIDING SYSTEM VALUE VALUES (2, 1, 'released-topics.debezium.shop.t', 0, 'ux90AfscT0aIEGsH49KXFw', 4, 130, NULL, NULL, 3);
INSERT INTO freshet.kafka_cursor OVERRIDING SYSTEM VALUE VALUES (3, 1, 'released-topics.debezium.transaction', 0, 'Q5OnsbKYTXCf_YbuolN9HQ', 4, NULL, NULL, NULL, 2);
INSERT INTO freshet.kafka_cursor OVERRIDING SYSTEM VALUE VALUES (4, 3, 'released-topics.tidb', 0, 'WYx5tJZgTtudgjKvDXMaDA', 6, 21, NULL, NULL, 3);
INSERT INTO freshet.mirror VALUES (2, 2, 'shop', 'orders', '{"columns":[{"name":"id","type":"integer","defaultValue":null,"sourceType":null},{"name":"dt","type":"date","defaultValue":null,"sourceType":null},{"name":"amount","type":"numeric(9,2)","defaultValue":null,"sourceType":null}],"key":["id"],"partitioning":{"kind":"RANGE","columns":["dt"],"function":null}}', '[{"name":"jan","bounds":{"kind":"Range","from":["2026-01-01"],"to":["2026-02-01"],"nullsFirst":false},"leaf":null},{"name":"feb","bounds":{"kind":"Range","from":["2026-02-01"],"to":["2026-03-01"],"nullsFirst":false},"leaf":null},{"name":"mar","bounds":{"kind":"Range","from":["2026-03-01"],"to":["2026-04-01"],"nullsFirst":false},"leaf":null}]', true, NULL, NULL, '[]');
INSERT INTO freshet.mirror VALUES (3, 2, 'shop', 'zones', '{"columns":[{"name":"zone","type":"text","defaultValue":null,"sourceType":null}],"key":[],"partitioning":{"kind":"LIST","columns":["zone"],"function":null}}', '[{"name":"east","bounds":{"kind":"Values","tuples":[["e"],[null]]},"leaf":null},{"name":"others","bounds":{"kind":"Rest"},"leaf":null}]', true, NULL, NULL, '[]');
INSERT INTO freshet.mirror VALUES (4, 3, 'tidb', 'keyed', '{"columns":[{"name":"id","type":"integer","defaultValue":null,"sourceType":null},{"name":"v","type":"integer","defaultValue":null,"sourceType":null}],"key":["id"],"partitioning":null}', '[]', false, NULL, NULL, '[]');
INSERT INTO freshet.mirror VALUES (7, 4, 'halted', 't', '{"columns":[{"name":"n","type":"integer","defaultValue":null,"sourceType":null}],"key":[],"partitioning":null}', '[]', true, NULL, NULL, '[]');
INSERT INTO freshet.mirror VALUES (1, 1, 'dbz', 't', '{"columns":[{"name":"id","type":"integer","defaultValue":null,"sourceType":null},{"name":"v","type":"integer","defaultValue":null,"sourceType":null}],"key":["id"],"partitioning":null}', '[]', true, NULL, '{"of":{"position":100,"attempt":0,"last":false},"fromPartitions":false,"changedSince":true}', '[]');
INSERT INTO freshet.source OVERRIDING SYSTEM VALUE VALUES (1, 'debezium', 'debezium-json', false, NULL);
INSERT INTO freshet.source OVERRIDING SYSTEM VALUE VALUES (3, 'tidb', 'canal-json', false, NULL);
INSERT INTO freshet.source OVERRIDING SYSTEM VALUE VALUES (2, 'plain', 'freshet-json', false, NULL);
INSERT INTO freshet.source OVERRIDING SYSTEM VALUE VALUES (4, 'halted', 'freshet-json', false, '{"code":"CANNOT_APPLY","cause":"The change does not fit halted.t: invalid input syntax for type integer: \"one\"; column n","place":{"topic":"released-topics.halted","partition":0,"offset":2},"table":"halted.t","stored":true}');
INSERT INTO freshet.source_progress VALUES (4, NULL, NULL);
INSERT INTO freshet.source_progress VALUES (2, NULL, '{"snapshot":null,"lostEvents":0,"committedAt":0,"declared":[],"warnings":[]}');
INSERT INTO freshet.source_progress VALUES (3, 20, '{"snapshot":null,"lostEvents":0,"committedAt":0,"declared":[],"warnings":[]}');
INSERT INTO freshet.source_progress VALUES (1, 120, '{"snapshot":{"snapshot":{"position":100,"attempt":0,"last":false},"sent":true,"finished":true,"abandoned":[]},"lostEvents":0,"committedAt":7,"declared":["dbz.t"],"warnings":[]}');
INSERT INTO freshet.spill VALUES (12582914, 0, NULL, 2, 1798267850605, 4, 0, NULL, 'released-topics.halted', NULL, 'I32:ac07754a7b053a9f85faefb0b900823e>0:s3:one.0:');
INSERT INTO freshet.spill VALUES (12582915, 0, NULL, 3, 1798267850605, 4, 0, NULL, 'released-topics.halted', NULL, 'I32:ac07754a7b053a9f85faefb0b900823e>0:j1:2.0:');
INSERT INTO freshet.spill VALUES (NULL, 1, 130, 3, 1798267853944, 1, 0, 'f353a96e-2323-3dc0-a32f-2fd83c657cea', 'released-topics.debezium.shop.t', '8', 'U32:2c15f258645f353ca7bafae46156fd2f>0:j1:2j2:22.0:');
INSERT INTO freshet.spill VALUES (NULL, 9, NULL, 9, 1798267853939, 2, 0, NULL, 'released-topics.plain', 'released-topics.plain/0/open', 'T144:{"change":"AddColumn","table":{"schema":"shop","table":"orders"},"column":{"name":"note","type":"text","defaultValue":"none","sourceType":null}}');
INSERT INTO freshet.spill VALUES (NULL, 10, NULL, 10, 1798267853940, 2, 0, NULL, 'released-topics.plain', 'released-topics.plain/0/open', 'I32:b09f5f452fd43db9b4422dd4f9e7e895>0:j1:5s10:2026-02-07j2:50s3:new.0:');
INSERT INTO freshet.spill VALUES (30, 2, 30, 4, 1798267853961, 3, 0, NULL, 'released-topics.tidb', NULL, 'I32:10c4191977773dbfa72a340ec93f8225>0:s1:3s3:300.0:');
INSERT INTO freshet.spill VALUES (31, 3, 31, 5, 1798267853962, 3, 0, '883278ac-7e07-3409-9796-5665afab14bc', 'released-topics.tidb', NULL, 'S44:ALTER TABLE keyed ADD COLUMN w int DEFAULT 7T141:{"change":"AddColumn","table":{"schema":"tidb","table":"keyed"},"column":{"name":"w","type":"integer","defaultValue":"7","sourceType":"int"}}');
INSERT INTO freshet.spill_shape VALUES ('9a67835f-b5a3-3e39-9202-78529f6010fa', '{"table":{"schema":"shop","table":"orders"},"fields":[{"name":"id","encoding":"","type":null,"filledWithNull":false},{"name":"dt","encoding":"","type":null,"filledWithNull":false},{"name":"amount","encoding":"","type":null,"filledWithNull":false}],"key":null}');
INSERT INTO freshet.spill_shape VALUES ('2c15f258-645f-353c-a7ba-fae46156fd2f', '{"table":{"schema":"dbz","table":"t"},"fields":[{"name":"id","encoding":"","type":null,"filledWithNull":false},{"name":"v","encoding":"","type":null,"filledWithNull":false}],"key":[]}');
INSERT INTO freshet.spill_shape VALUES ('10c41919-7777-3dbf-a72a-340ec93f8225', '{"table":{"schema":"tidb","table":"keyed"},"fields":[{"name":"id","encoding":"int","type":"integer","filledWithNull":false},{"name":"v","encoding":"int","type":"integer","filledWithNull":false}],"key":["id"]}');
INSERT INTO freshet.spill_shape VALUES ('ac07754a-7b05-3a9f-85fa-efb0b900823e', '{"table":{"schema":"halted","table":"t"},"fields":[{"name":"n","encoding":"","type":null,"filledWithNull":false}],"key":null}');
INSERT INTO freshet.spill_shape VALUES ('52c8eafe-181f-3dda-8047-75d3c76276b5', '{"table":{"schema":"shop","table":"orders"},"fields":[{"name":"id","encoding":"","type":null,"filledWithNull":false},{"name":"amount","encoding":"","type":null,"filledWithNull":false}],"key":null}');
INSERT INTO freshet.spill_shape VALUES ('b09f5f45-2fd4-3db9-b442-2dd4f9e7e895', '{"table":{"schema":"shop","table":"orders"},"fields":[{"name":"id","encoding":"","type":null,"filledWithNull":false},{"name":"dt","encoding":"","type":null,"filledWithNull":false},{"name":"amount","encoding":"","type":null,"filledWithNull":false},{"name":"note","encoding":"","type":null,"filledWithNull":false}],"key":null}');
INSERT INTO freshet.spill_transaction VALUES (1, '8', '{1798267853950}', 150, true, '{"tables":{"shop.t":2},"messages":0,"committedAt":8}', false, NULL, '2026-12-26 06:50:54.01066+00');
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (1, 1, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":3,"millis":23}],"audit":null}', '2026-12-26 06:50:52.14582+00', '2026-12-26 06:50:52.1611+00', '2026-12-26 06:50:52.335122+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (2, 2, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":3,"millis":12}],"audit":null}', '2026-12-26 06:50:52.390158+00', '2026-12-26 06:50:52.396342+00', '2026-12-26 06:50:52.482729+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (4, 3, 'DOWNSTREAM', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":2,"millis":17}],"audit":null}', '2026-12-26 06:50:52.615101+00', '2026-12-26 06:50:52.615101+00', '2026-12-26 06:50:52.642293+00', 0);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (3, 4, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":1,"millis":9}],"audit":null}', '2026-12-26 06:50:52.52196+00', '2026-12-26 06:50:52.527252+00', '2026-12-26 06:50:52.671852+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (5, 5, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":1,"millis":9}],"audit":null}', '2026-12-26 06:50:52.711225+00', '2026-12-26 06:50:52.715685+00', '2026-12-26 06:50:52.788737+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (6, 6, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":2,"millis":6}],"audit":null}', '2026-12-26 06:50:52.819857+00', '2026-12-26 06:50:52.823797+00', '2026-12-26 06:50:52.887417+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (7, 7, 'MANUAL', '{"method":"AUTO","fallback":true,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":"COMPLETE","fallbackReason":"PLAN_UNSUPPORTED","errorCode":null,"error":null,"steps":[{"kind":"COMPLETE","partitions":[],"rows":3,"millis":3}],"audit":null}', '2026-12-26 06:50:52.915148+00', '2026-12-26 06:50:52.918318+00', '2026-12-26 06:50:52.961206+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (8, 1, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":true,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"DELTA","partitions":[],"rows":0,"millis":0}],"audit":{"equal":true,"missing":0,"extra":0,"missingRows":[],"extraRows":[],"skippedPartitions":[],"tolerance":1.0E-9}}', '2026-12-26 06:50:52.998284+00', '2026-12-26 06:50:53.005101+00', '2026-12-26 06:50:53.059269+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (9, 8, 'BUILD', '{"method":"AUTO","fallback":true,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"INITIAL_LOAD","partitions":[],"rows":1,"millis":13}],"audit":null}', '2026-12-26 06:50:53.324399+00', '2026-12-26 06:50:53.329405+00', '2026-12-26 06:50:53.401994+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (10, 2, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"DELTA","partitions":[],"rows":0,"millis":15}],"audit":null}', '2026-12-26 06:50:53.511606+00', '2026-12-26 06:50:53.514754+00', '2026-12-26 06:50:53.555064+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (11, 8, 'ON_COMMIT', '{"method":"AUTO","fallback":true,"partitions":[],"audit":false,"id":null}', 'SUCCESS', '{"refreshMode":null,"fallbackReason":null,"errorCode":null,"error":null,"steps":[{"kind":"DELTA","partitions":[],"rows":0,"millis":13}],"audit":null}', '2026-12-26 06:50:53.793714+00', '2026-12-26 06:50:53.795026+00', '2026-12-26 06:50:53.831941+00', 2);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (12, 5, 'MANUAL', '{"method":"INCREMENTAL","fallback":false,"partitions":[],"audit":false,"id":null}', 'RUNNING', NULL, '2026-12-26 06:50:54.142857+00', '2026-12-26 06:50:54.145821+00', NULL, 1);
INSERT INTO freshet.task OVERRIDING SYSTEM VALUE VALUES (13, 5, 'MANUAL', '{"method":"COMPLETE","fallback":false,"partitions":[],"audit":false,"id":null}', 'PENDING', NULL, '2026-12-26 06:50:54.168298+00', NULL, NULL, 0);
INSERT INTO freshet.task_progress VALUES (11, '2026-12-26 06:50:53.79518+00', NULL, false);
INSERT INTO freshet.task_progress VALUES (12, '2026-12-26 06:50:54.518036+00', '{"view":"queued","step":"DELTA","statements":5,"elapsedMillis":366,"bytesWritten":0}', false);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (1, 'by_day', 8, '{"options":{"query":"SELECT dt, count(*) AS n, sum(amount) AS total FROM shop.orders GROUP BY dt","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":"dt","onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":"(total)","auditSchedule":null},"resolved":"SELECT dt,\n    n,\n    total\n   FROM ( SELECT orders.dt,\n            count(*) AS n,\n            sum(orders.amount) AS total\n           FROM shop.orders\n          GROUP BY orders.dt) q","inputs":[{"table":{"schema":"shop","table":"orders"},"columns":["amount","dt"],"followed":true}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (2, 'windowed', 9, '{"options":{"query":"SELECT dt, count(*) AS n, sum(amount) AS total FROM shop.orders GROUP BY dt","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":"dt","onBarrier":"REFUSE","excludedTables":[],"partitionWindow":1,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT dt,\n    n,\n    total\n   FROM ( SELECT orders.dt,\n            count(*) AS n,\n            sum(orders.amount) AS total\n           FROM shop.orders\n          GROUP BY orders.dt) q","inputs":[{"table":{"schema":"shop","table":"orders"},"columns":["amount","dt"],"followed":true}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (3, 'joined', 10, '{"options":{"query":"SELECT d.id, d.v + coalesce(k.v, 0) AS v FROM dbz.t d LEFT JOIN tidb.keyed k ON k.id = d.id","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT id,\n    v\n   FROM ( SELECT d.id,\n            (d.v + COALESCE(k.v, 0)) AS v\n           FROM (dbz.t d\n             LEFT JOIN tidb.keyed k ON ((k.id = d.id)))) q","inputs":[{"table":{"schema":"dbz","table":"t"},"columns":["id","v"],"followed":false},{"table":{"schema":"tidb","table":"keyed"},"columns":["id","v"],"followed":false}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (4, 'on_top', 11, '{"options":{"query":"SELECT sum(v) AS v FROM views.joined","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT v\n   FROM ( SELECT sum(joined.v) AS v\n           FROM views.joined) q","inputs":[{"table":{"schema":"views","table":"joined"},"columns":["v"],"followed":false}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (5, 'queued', 12, '{"options":{"query":"SELECT count(*) AS n FROM dbz.t WHERE v > 10","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT n\n   FROM ( SELECT count(*) AS n\n           FROM dbz.t\n          WHERE (t.v > 10)) q","inputs":[{"table":{"schema":"dbz","table":"t"},"columns":["v"],"followed":false}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (7, 'recent', 14, '{"options":{"query":"SELECT id FROM shop.orders WHERE dt < now()","method":"AUTO","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT id\n   FROM ( SELECT orders.id\n           FROM shop.orders\n          WHERE (orders.dt < now())) q","inputs":[{"table":{"schema":"shop","table":"orders"},"columns":["dt","id"],"followed":false}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (6, 'replaced', 13, '{"options":{"query":"SELECT id, v FROM tidb.keyed","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT id,\n    v\n   FROM ( SELECT keyed.id,\n            keyed.v\n           FROM tidb.keyed) q","inputs":[{"table":{"schema":"tidb","table":"keyed"},"columns":["id","v"],"followed":false}]}', '{"options":{"query":"SELECT id FROM dbz.t","method":"INCREMENTAL","fallback":false,"trigger":"MANUAL","schedule":null,"build":"DEFERRED","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT id\n   FROM ( SELECT t.id\n           FROM dbz.t) q","inputs":[{"table":{"schema":"dbz","table":"t"},"columns":["id"],"followed":false}]}', NULL, false, 1);
INSERT INTO freshet.view_definition OVERRIDING SYSTEM VALUE VALUES (8, 'automatic', 15, '{"options":{"query":"SELECT max(v) AS v FROM dbz.t","method":"AUTO","fallback":false,"trigger":"ON_COMMIT","schedule":null,"build":"IMMEDIATE","partitionBy":null,"onBarrier":"REFUSE","excludedTables":[],"partitionWindow":null,"timeZone":"UTC","indexes":null,"auditSchedule":null},"resolved":"SELECT v\n   FROM ( SELECT max(t.v) AS v\n           FROM dbz.t) q","inputs":[{"table":{"schema":"dbz","table":"t"},"columns":["v"],"followed":false}]}', NULL, NULL, false, 0);
INSERT INTO freshet.view_index VALUES (1, 'freshet_7ec6417bbc403670');
INSERT INTO freshet.view_index VALUES (1, 'freshet_3ebae2a40f9d3081');
INSERT INTO freshet.view_index VALUES (1, 'freshet_1176f7346f3d3433');
INSERT INTO freshet.view_index VALUES (2, 'freshet_6f6817f38b673d44');
INSERT INTO freshet.view_index VALUES (2, 'freshet_4895f99e433c3340');
INSERT INTO freshet.view_index VALUES (3, 'freshet_403ceb86f5fd31ba');
INSERT INTO freshet.view_index VALUES (4, 'freshet_d8039f971ca138fe');
INSERT INTO freshet.view_index VALUES (5, 'freshet_680df78163d93f22');
INSERT INTO freshet.view_index VALUES (6, 'freshet_fb3d1c56dfe339b8');
INSERT INTO freshet.view_index VALUES (8, 'freshet_e2732d01de44327d');
INSERT INTO freshet.view_index VALUES (8, 'freshet_8e2cf022966a31ea');
INSERT INTO freshet.view_input VALUES (1, 'shop', 'orders', '{amount,dt}', true, false, 0);
INSERT INTO freshet.view_input VALUES (2, 'shop', 'orders', '{amount,dt}', true, false, 0);
INSERT INTO freshet.view_input VALUES (3, 'dbz', 't', '{id,v}', false, false, 0);
INSERT INTO freshet.view_input VALUES (3, 'tidb', 'keyed', '{id,v}', false, false, 0);
INSERT INTO freshet.view_input VALUES (4, 'views', 'joined', '{v}', false, false, 0);
INSERT INTO freshet.view_input VALUES (5, 'dbz', 't', '{v}', false, false, 0);
INSERT INTO freshet.view_input VALUES (7, 'shop', 'orders', '{dt,id}', false, false, 0);
INSERT INTO freshet.view_input VALUES (6, 'dbz', 't', '{id}', false, false, 0);
INSERT INTO freshet.view_input VALUES (6, 'tidb', 'keyed', '{id,v}', false, false, 0);
INSERT INTO freshet.view_input VALUES (8, 'dbz', 't', '{v}', false, false, 0);
INSERT INTO freshet.view_schedule VALUES (1, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (2, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (3, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (4, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (5, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (7, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (6, false, false, true, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet.view_schedule VALUES (8, false, true, false, NULL, NULL, 0, NULL, NULL);
INSERT INTO freshet_data.log_1 VALUES (1, -1, 1, 10);
INSERT INTO freshet_data.log_1 VALUES (1, 1, 1, 11);
INSERT INTO freshet_data.log_2 VALUES (1, -1, 2, '2026-02-05', 20.00);
INSERT INTO freshet_data.log_2 VALUES (1, 1, 2, '2026-02-05', 25.00);
INSERT INTO freshet_data.log_2 VALUES (3, 1, 4, '2026-03-06', 40.00);
INSERT INTO freshet_data.log_4 VALUES (1, 1, 2, 200);
INSERT INTO freshet_data.view_1_1 VALUES ('2026-03-05', 1, 1, 0, 30.00, 1);
INSERT INTO freshet_data.view_1_1 VALUES ('2026-02-05', 1, 1, 0, 20.00, 2);
INSERT INTO freshet_data.view_1_1 VALUES ('2026-01-05', 1, 1, 0, 10.00, 3);
INSERT INTO freshet_data.view_2_1 VALUES ('2026-03-05', 1, 1, 0, 30.00, 4);
INSERT INTO freshet_data.view_2_1 VALUES ('2026-02-05', 1, 1, 0, 20.00, 5);
INSERT INTO freshet_data.view_2_1 VALUES ('2026-01-05', 1, 1, 0, 10.00, 6);
INSERT INTO freshet_data.view_3_1 VALUES (1, 10, 1, 100, 1001);
INSERT INTO freshet_data.view_3_1 VALUES (2, 20, NULL, NULL, 1002);
INSERT INTO freshet_data.view_4_1 VALUES (2, 2, 130, 1003);
INSERT INTO freshet_data.view_5_1 VALUES (1, 7);
INSERT INTO freshet_data.view_8_1 VALUES (2, 20, 2001);
INSERT INTO halted.t VALUES (1);
INSERT INTO shop.orders VALUES (3, '2026-03-05', 30.00);
INSERT INTO shop.orders VALUES (2, '2026-02-05', 25.00);
INSERT INTO shop.orders VALUES (4, '2026-03-06', 40.00);
INSERT INTO tidb.keyed VALUES (1, 100);
INSERT INTO tidb.keyed VALUES (2, 200);
INSERT INTO views.automatic VALUES (20);
INSERT INTO views.by_day VALUES ('2026-03-05', 1, 30.00);
INSERT INTO views.by_day VALUES ('2026-02-05', 1, 20.00);
INSERT INTO views.by_day VALUES ('2026-01-05', 1, 10.00);
INSERT INTO views.joined VALUES (1, 110);
INSERT INTO views.joined VALUES (2, 20);
INSERT INTO views.on_top VALUES (130);
INSERT INTO views.queued VALUES (1);
INSERT INTO views.recent VALUES (1);
INSERT INTO views.recent VALUES (2);
INSERT INTO views.recent VALUES (3);
INSERT INTO views.replaced VALUES (1);
INSERT INTO views.replaced VALUES (2);
INSERT INTO views.windowed VALUES ('2026-03-05', 1, 30.00);
INSERT INTO views.windowed VALUES ('2026-02-05', 1, 20.00);
INSERT INTO views.windowed VALUES ('2026-01-05', 1, 10.00);
SELECT pg_catalog.setval('freshet.announcement_id_seq', 1, false);
SELECT pg_catalog.setval('freshet.barrier_entry_id_seq', 3, true);
SELECT pg_catalog.setval('freshet.change_log_id_seq', 15, true);
SELECT pg_catalog.setval('freshet.dead_letter_id_seq', 1, true);
SELECT pg_catalog.setval('freshet.hidden_row', 3000, true);
SELECT pg_catalog.setval('freshet.kafka_cursor_id_seq', 5, true);
SELECT pg_catalog.setval('freshet.source_id_seq', 4, true);
SELECT pg_catalog.setval('freshet.spill_turn', 6, true);
SELECT pg_catalog.setval('freshet.task_id_seq', 13, true);
SELECT pg_catalog.setval('freshet.view_definition_id_seq', 8, true);
ALTER TABLE ONLY dbz.t
    ADD CONSTRAINT "freshet$rows_1" PRIMARY KEY (id);
ALTER TABLE ONLY freshet.announcement
    ADD CONSTRAINT announcement_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.applied_swap
    ADD CONSTRAINT applied_swap_pkey PRIMARY KEY (source_id, identity);
ALTER TABLE ONLY freshet.barrier_entry
    ADD CONSTRAINT barrier_entry_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.baseline
    ADD CONSTRAINT baseline_pkey PRIMARY KEY (view_id);
ALTER TABLE ONLY freshet.change_log
    ADD CONSTRAINT change_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.change_log_trim
    ADD CONSTRAINT change_log_trim_pkey PRIMARY KEY (log_id);
ALTER TABLE ONLY freshet.dead_letter
    ADD CONSTRAINT dead_letter_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.dead_letter
    ADD CONSTRAINT dead_letter_source_id_topic_kafka_partition_kafka_offset_key UNIQUE (source_id, topic, kafka_partition, kafka_offset);
ALTER TABLE ONLY freshet.flyway_schema_history
    ADD CONSTRAINT flyway_schema_history_pk PRIMARY KEY (installed_rank);
ALTER TABLE ONLY freshet.kafka_cursor
    ADD CONSTRAINT kafka_cursor_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.kafka_cursor
    ADD CONSTRAINT kafka_cursor_source_id_topic_kafka_partition_key UNIQUE (source_id, topic, kafka_partition);
ALTER TABLE ONLY freshet.mirror
    ADD CONSTRAINT mirror_pkey PRIMARY KEY (log_id);
ALTER TABLE ONLY freshet.mirror
    ADD CONSTRAINT mirror_schema_name_table_name_key UNIQUE (schema_name, table_name);
ALTER TABLE ONLY freshet.source
    ADD CONSTRAINT source_name_key UNIQUE (name);
ALTER TABLE ONLY freshet.source
    ADD CONSTRAINT source_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.source_progress
    ADD CONSTRAINT source_progress_pkey PRIMARY KEY (source_id);
ALTER TABLE ONLY freshet.spill_shape
    ADD CONSTRAINT spill_shape_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY freshet.spill_transaction
    ADD CONSTRAINT spill_transaction_pkey PRIMARY KEY (source_id, transaction_id);
ALTER TABLE ONLY freshet.task
    ADD CONSTRAINT task_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.task_progress
    ADD CONSTRAINT task_progress_pkey PRIMARY KEY (task_id);
ALTER TABLE ONLY freshet.task_request
    ADD CONSTRAINT task_request_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.view_definition
    ADD CONSTRAINT view_definition_name_key UNIQUE (name);
ALTER TABLE ONLY freshet.view_definition
    ADD CONSTRAINT view_definition_pkey PRIMARY KEY (id);
ALTER TABLE ONLY freshet.view_index
    ADD CONSTRAINT view_index_pkey PRIMARY KEY (view_id, index_name);
ALTER TABLE ONLY freshet.view_input
    ADD CONSTRAINT view_input_pkey PRIMARY KEY (view_id, schema_name, table_name);
ALTER TABLE ONLY freshet.view_schedule
    ADD CONSTRAINT view_schedule_pkey PRIMARY KEY (view_id);
ALTER TABLE ONLY shop.orders
    ADD CONSTRAINT "freshet$rows_2" PRIMARY KEY (id);
ALTER TABLE ONLY tidb.keyed
    ADD CONSTRAINT "freshet$rows_4" PRIMARY KEY (id);
CREATE INDEX freshet_e2732d01de44327d ON dbz.t USING btree (v);
CREATE INDEX barrier_entry_by_view ON freshet.barrier_entry USING btree (view_id);
CREATE INDEX flyway_schema_history_s_idx ON freshet.flyway_schema_history USING btree (success);
CREATE INDEX spill_by_transaction ON freshet.spill USING btree (source_id, transaction_id) WHERE (turn IS NULL);
CREATE INDEX spill_by_turn ON freshet.spill USING btree (source_id, turn) WHERE (turn IS NOT NULL);
CREATE INDEX spill_transaction_by_position ON freshet.spill_transaction USING btree (source_id, "position");
CREATE INDEX task_by_view ON freshet.task USING btree (view_id, id);
CREATE UNIQUE INDEX task_one_running ON freshet.task USING btree (view_id) WHERE (status = 'RUNNING'::text);
CREATE UNIQUE INDEX task_one_waiting ON freshet.task USING btree (view_id, ((trigger = 'AUDIT'::text))) WHERE ((status = 'PENDING'::text) AND (trigger = ANY (ARRAY['BUILD'::text, 'ON_COMMIT'::text, 'SCHEDULE'::text, 'AUDIT'::text])));
CREATE INDEX task_open ON freshet.task USING btree (view_id, id) WHERE (status = ANY (ARRAY['PENDING'::text, 'RUNNING'::text]));
CREATE INDEX task_request_by_age ON freshet.task_request USING btree (stored_at);
CREATE INDEX view_input_by_table ON freshet.view_input USING btree (schema_name, table_name);
CREATE INDEX freshet_16f91532fe723351 ON freshet_data.view_1_1 USING btree (hash_record_extended(ROW(c7), (0)::bigint));
CREATE INDEX freshet_3cd96ef492cd39f6 ON freshet_data.view_3_1 USING btree (c4);
CREATE INDEX freshet_5e4a1875ebcf338e ON freshet_data.view_2_1 USING btree (hash_record_extended(ROW(c7), (0)::bigint));
CREATE INDEX freshet_6551b89499873081 ON freshet_data.view_2_1 USING btree (c7);
CREATE INDEX freshet_d4a6e67e2f2535e9 ON freshet_data.view_1_1 USING btree (c7);
CREATE INDEX "log_10_freshet$position_idx" ON freshet_data.log_10 USING btree ("freshet$position");
CREATE INDEX "log_11_freshet$position_idx" ON freshet_data.log_11 USING btree ("freshet$position");
CREATE INDEX "log_12_freshet$position_idx" ON freshet_data.log_12 USING btree ("freshet$position");
CREATE INDEX "log_13_freshet$position_idx" ON freshet_data.log_13 USING btree ("freshet$position");
CREATE INDEX "log_14_freshet$position_idx" ON freshet_data.log_14 USING btree ("freshet$position");
CREATE INDEX "log_15_freshet$position_idx" ON freshet_data.log_15 USING btree ("freshet$position");
CREATE INDEX "log_1_freshet$position_idx" ON freshet_data.log_1 USING btree ("freshet$position");
CREATE INDEX "log_2_freshet$position_idx" ON freshet_data.log_2 USING btree ("freshet$position");
CREATE INDEX "log_3_freshet$position_idx" ON freshet_data.log_3 USING btree ("freshet$position");
CREATE INDEX "log_4_freshet$position_idx" ON freshet_data.log_4 USING btree ("freshet$position");
CREATE INDEX "log_7_freshet$position_idx" ON freshet_data.log_7 USING btree ("freshet$position");
CREATE INDEX "log_8_freshet$position_idx" ON freshet_data.log_8 USING btree ("freshet$position");
CREATE INDEX "log_9_freshet$position_idx" ON freshet_data.log_9 USING btree ("freshet$position");
CREATE INDEX "freshet$rows_7" ON halted.t USING btree (hash_record_extended(ROW(n), (0)::bigint));
CREATE INDEX "freshet$partitions_2" ON shop.orders USING btree (dt);
CREATE INDEX "freshet$partitions_3" ON shop.zones USING btree (zone);
CREATE INDEX "freshet$rows_3" ON shop.zones USING btree (hash_record_extended(ROW(zone), (0)::bigint));
CREATE INDEX freshet_1176f7346f3d3433 ON views.by_day USING btree (total);
CREATE INDEX freshet_3ebae2a40f9d3081 ON views.by_day USING btree (dt);
CREATE INDEX freshet_403ceb86f5fd31ba ON views.joined USING btree (hash_record_extended(ROW(id, v), (0)::bigint));
CREATE INDEX freshet_4895f99e433c3340 ON views.windowed USING btree (dt);
CREATE INDEX freshet_680df78163d93f22 ON views.queued USING btree (hash_record_extended(ROW(n), (0)::bigint));
CREATE INDEX freshet_6f6817f38b673d44 ON views.windowed USING btree (hash_record_extended(ROW(dt), (0)::bigint));
CREATE INDEX freshet_7ec6417bbc403670 ON views.by_day USING btree (hash_record_extended(ROW(dt), (0)::bigint));
CREATE INDEX freshet_8e2cf022966a31ea ON views.automatic USING btree (hash_record_extended(ROW(v), (0)::bigint));
CREATE INDEX freshet_d8039f971ca138fe ON views.on_top USING btree (hash_record_extended(ROW(v), (0)::bigint));
CREATE INDEX freshet_fb3d1c56dfe339b8 ON views.replaced USING btree (id);
ALTER TABLE ONLY freshet.applied_swap
    ADD CONSTRAINT applied_swap_source_id_fkey FOREIGN KEY (source_id) REFERENCES freshet.source(id);
ALTER TABLE ONLY freshet.barrier_entry
    ADD CONSTRAINT barrier_entry_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.baseline
    ADD CONSTRAINT baseline_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.change_log_trim
    ADD CONSTRAINT change_log_trim_log_id_fkey FOREIGN KEY (log_id) REFERENCES freshet.change_log(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.dead_letter
    ADD CONSTRAINT dead_letter_source_id_fkey FOREIGN KEY (source_id) REFERENCES freshet.source(id);
ALTER TABLE ONLY freshet.kafka_cursor
    ADD CONSTRAINT kafka_cursor_source_id_fkey FOREIGN KEY (source_id) REFERENCES freshet.source(id);
ALTER TABLE ONLY freshet.mirror
    ADD CONSTRAINT mirror_log_id_fkey FOREIGN KEY (log_id) REFERENCES freshet.change_log(id);
ALTER TABLE ONLY freshet.mirror
    ADD CONSTRAINT mirror_source_id_fkey FOREIGN KEY (source_id) REFERENCES freshet.source(id);
ALTER TABLE ONLY freshet.source_progress
    ADD CONSTRAINT source_progress_source_id_fkey FOREIGN KEY (source_id) REFERENCES freshet.source(id);
ALTER TABLE ONLY freshet.task
    ADD CONSTRAINT task_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.view_definition
    ADD CONSTRAINT view_definition_log_id_fkey FOREIGN KEY (log_id) REFERENCES freshet.change_log(id);
ALTER TABLE ONLY freshet.view_index
    ADD CONSTRAINT view_index_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.view_input
    ADD CONSTRAINT view_input_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
ALTER TABLE ONLY freshet.view_schedule
    ADD CONSTRAINT view_schedule_view_id_fkey FOREIGN KEY (view_id) REFERENCES freshet.view_definition(id) ON DELETE CASCADE;
