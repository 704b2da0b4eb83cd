-- The control tables. A column that holds a document holds JSON text; docs/architecture.md names each one's writer.

CREATE SCHEMA IF NOT EXISTS freshet_data;
CREATE SCHEMA IF NOT EXISTS views;

CREATE FUNCTION inconsistent(cause text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'FR001', MESSAGE = cause;
END $$;

-- Ingest

CREATE TABLE source (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    format text NOT NULL,
    paused boolean NOT NULL,
    halt text
);

-- Written under the source's publisher lock.
CREATE TABLE source_progress (
    source_id integer PRIMARY KEY REFERENCES source,
    published bigint,
    notes text
);

CREATE TABLE kafka_cursor (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id integer NOT NULL REFERENCES source,
    topic text NOT NULL,
    kafka_partition integer NOT NULL,
    topic_id text NOT NULL,
    next_offset bigint NOT NULL,
    watermark bigint,
    retired_at bigint,
    schema_dropped_at bigint,
    version bigint NOT NULL,
    UNIQUE (source_id, topic, kafka_partition)
);

CREATE SEQUENCE spill_turn;

-- Events with one turn are published together, in the order of the turns. One without a turn waits for its transaction.
CREATE TABLE spill (
    turn bigint,
    ordinal bigint NOT NULL,
    position bigint,
    kafka_offset bigint NOT NULL,
    produced_at bigint NOT NULL,
    source_id integer NOT NULL,
    kafka_partition integer NOT NULL,
    identity uuid,
    topic text NOT NULL,
    transaction_id text COLLATE "C",
    changes text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
-- A sample taken during one large transaction would make every later lookup of a small one a scan.
ALTER TABLE spill ALTER transaction_id SET (n_distinct = -0.1);
CREATE INDEX spill_by_turn ON spill (source_id, turn) WHERE turn IS NOT NULL;
CREATE INDEX spill_by_transaction ON spill (source_id, transaction_id) WHERE turn IS NULL;

-- What the events in the spill say of their tables, kept once.
CREATE TABLE spill_shape (
    digest uuid PRIMARY KEY,
    shape text NOT NULL
);

-- What Debezium's transaction topic said. A row at or below the published position marks a replay.
CREATE TABLE spill_transaction (
    source_id integer NOT NULL,
    transaction_id text COLLATE "C" NOT NULL,
    begun_at bigint[] NOT NULL,
    position bigint,
    from_source boolean NOT NULL,
    counts text,
    repeated boolean NOT NULL,
    last_change bigint,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (source_id, transaction_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);
CREATE INDEX spill_transaction_by_position ON spill_transaction (source_id, position);

-- Exchanges and renames of a stream with no commit positions, where a replay would undo them.
CREATE TABLE applied_swap (
    source_id integer NOT NULL REFERENCES source,
    identity uuid NOT NULL,
    PRIMARY KEY (source_id, identity)
);

CREATE TABLE dead_letter (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source_id integer NOT NULL REFERENCES source,
    topic text NOT NULL,
    kafka_partition integer NOT NULL,
    kafka_offset bigint NOT NULL,
    table_name text,
    code text NOT NULL,
    cause text NOT NULL,
    record bytea,
    mended boolean NOT NULL DEFAULT false,
    stored_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (source_id, topic, kafka_partition, kafka_offset)
);

-- Mirrors and change logs

-- The head counts the rows ever written to the log. A view's position is a head that it has seen.
CREATE TABLE change_log (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    head bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE change_log_trim (
    log_id integer PRIMARY KEY REFERENCES change_log ON DELETE CASCADE,
    trimmed bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE mirror (
    log_id integer PRIMARY KEY REFERENCES change_log,
    source_id integer NOT NULL REFERENCES source,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    definition text NOT NULL,
    partitions text NOT NULL,
    described boolean NOT NULL,
    loaded_at bigint,
    snapshot text,
    warnings text NOT NULL,
    UNIQUE (schema_name, table_name)
);

-- Views

CREATE TABLE view_definition (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    log_id integer NOT NULL REFERENCES change_log,
    revision text NOT NULL,
    previous_revision text,
    rejection text,
    configured boolean NOT NULL,
    version bigint NOT NULL
);

-- A view's pin on a table that it reads. It goes by name, so it also holds for a table that is dropped and comes back.
CREATE TABLE view_input (
    view_id integer NOT NULL REFERENCES view_definition ON DELETE CASCADE,
    schema_name text NOT NULL,
    table_name text NOT NULL,
    columns text[] NOT NULL,
    followed boolean NOT NULL,
    excluded boolean NOT NULL,
    pinned_at bigint NOT NULL,
    PRIMARY KEY (view_id, schema_name, table_name)
);
CREATE INDEX view_input_by_table ON view_input (schema_name, table_name);

-- The indexes on other tables that a view's plan needs.
CREATE TABLE view_index (
    view_id integer NOT NULL REFERENCES view_definition ON DELETE CASCADE,
    index_name text NOT NULL,
    PRIMARY KEY (view_id, index_name)
);

-- Written by the view's task alone.
CREATE TABLE baseline (
    view_id integer PRIMARY KEY REFERENCES view_definition ON DELETE CASCADE,
    fingerprint text,
    definition_version bigint,
    positions text NOT NULL,
    followed_partitions text,
    partitions text NOT NULL,
    refreshed_at timestamptz,
    version bigint NOT NULL
) WITH (fillfactor = 50);

CREATE TABLE barrier_entry (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    view_id integer NOT NULL REFERENCES view_definition ON DELETE CASCADE,
    scope text NOT NULL,
    table_name text,
    partition_name text,
    bounds text,
    reason text NOT NULL,
    doubts_rows boolean NOT NULL,
    raised_at timestamptz NOT NULL,
    version bigint NOT NULL
);
CREATE INDEX barrier_entry_by_view ON barrier_entry (view_id);

-- Refresh

-- Never written by a task's transaction.
CREATE TABLE view_schedule (
    view_id integer PRIMARY KEY REFERENCES view_definition ON DELETE CASCADE,
    paused boolean NOT NULL DEFAULT false,
    on_commit boolean NOT NULL,
    deferred boolean NOT NULL,
    next_refresh timestamptz,
    next_audit timestamptz,
    failures integer NOT NULL DEFAULT 0,
    retry_at timestamptz,
    -- When the replica started whose configuration last defined the view.
    configured_at timestamptz
);

CREATE TABLE task (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    view_id integer NOT NULL REFERENCES view_definition ON DELETE CASCADE,
    trigger text NOT NULL,
    request text NOT NULL,
    status text NOT NULL,
    outcome text,
    created_at timestamptz NOT NULL,
    started_at timestamptz,
    finished_at timestamptz,
    version bigint NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX task_by_view ON task (view_id, id);
CREATE INDEX task_open ON task (view_id, id) WHERE status IN ('PENDING', 'RUNNING');
CREATE UNIQUE INDEX task_one_running ON task (view_id) WHERE status = 'RUNNING';
CREATE UNIQUE INDEX task_one_waiting ON task (view_id, (trigger = 'AUDIT'))
    WHERE status = 'PENDING' AND trigger IN ('BUILD', 'ON_COMMIT', 'SCHEDULE', 'AUDIT');

-- What changes while a task runs, apart from the row that its transaction writes.
CREATE TABLE task_progress (
    task_id bigint PRIMARY KEY,
    heartbeat timestamptz NOT NULL DEFAULT now(),
    progress text,
    cancel boolean NOT NULL DEFAULT false
);

-- Numbers the rows of every hidden table.
CREATE SEQUENCE hidden_row CACHE 1000;

-- The ids of the messages that have asked for a task.
CREATE TABLE task_request (
    id uuid PRIMARY KEY,
    stored_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX task_request_by_age ON task_request (stored_at);

-- What is still to be sent to the results topic. A row is written in the transaction that it tells of.
CREATE TABLE announcement (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    view_name text,
    body text NOT NULL
);
