package dev.freshet.view;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.capture.Capture;
import dev.freshet.capture.Captures;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.SourceNames;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.Template;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads the state of views' inputs: of mirrors and views in one statement, and of tables in place in another. */
@Component
public final class InputStates {
    private static final Template STATES =
            Sql.of("""
        SELECT m.*, t.nspname, t.relname, v.name AS view, l.id, l.head, l.trimmed, c.oid, s.as_of, s.loading,
            CASE WHEN c.relpages > 0 THEN c.reltuples / c.relpages ELSE 80 END * pg_relation_size(c.oid) / 8192 AS rows
        FROM unnest((SELECT ?::text[]), (SELECT ?::text[])) t (nspname, relname)
        LEFT JOIN (${mirrors}) m ON m.schema_name = t.nspname AND m.table_name = t.relname
        LEFT JOIN (${views}) v ON v.schema_name = t.nspname AND v.table_name = t.relname
        LEFT JOIN (${sources}) s ON s.log_id = m.log_id
JOIN (${logs}) l ON l.id = coalesce(m.log_id, v.log_id)
        JOIN pg_class c ON c.oid = to_regclass(format('%I.%I', t.nspname, t.relname))""").with("mirrors", Mirrors.ALL).with("views", Views.ALL).with("logs", ChangeLogs.EXTENTS);

    private final Database database;

    private final String states;
    private final Captures captures;

    InputStates(Database database, SourceNames sources, Captures captures) {
        this.captures = captures;
        this.states = STATES.with("sources", sources.times()).text();
        this.database = database;
    }

    /** The log of every mirror and view. Unlike {@link #of}, this waits for no table's lock. */
    public Map<TableName, ChangeLog> logs() {
        Map<TableName, ChangeLog> logs = new HashMap<>();
        database.stream(
                "SELECT schema_name, table_name, log_id FROM (%s) m UNION ALL SELECT schema_name, table_name, log_id FROM (%s) v"
                        .formatted(Mirrors.ALL, Views.ALL),
                0,
                row -> logs.put(new TableName(row.getString(1), row.getString(2)), new ChangeLog(row.getInt(3))));
        return logs;
    }

    /** Those of these tables that are the application's own, and their logs. */
    Map<TableName, ChangeLog> logsInPlace(Collection<TableName> tables) {
        return captures.of(tables).stream().collect(Collectors.toMap(Capture::name, capture -> capture.log().log()));
    }

    @Nullable
    public TableName tableOf(ChangeLog log) {
        return logs().entrySet().stream()
                .filter(table -> table.getValue().equals(log))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(null);
    }

    /** For a task. Leaves out what is no input of any view. */
    public Map<TableName, InputState> of(Collection<TableName> tables) {
        Map<TableName, InputState> found = ownTables(tables);
        List<Capture> inPlace = captures.of(
                tables.stream().filter(table -> !found.containsKey(table)).toList());
        Instant now = inPlace.isEmpty() ? null : database.transactionStart();
        inPlace.forEach(capture -> found.put(capture.name(), InputState.of(capture, now)));
        return found;
    }

    /** For a plan. A table in place is as its next task will have it, also if no view reads it yet. Leaves out what is no table. */
    public Map<TableName, InputState> foreseen(Collection<TableName> tables) {
        Map<TableName, InputState> found = ownTables(tables);
        tables.stream()
                .filter(table -> !found.containsKey(table) && !table.isInReservedSchema())
                .toList()
                .forEach(table ->
                        captures.foreseen(table).ifPresent(capture -> found.put(table, InputState.of(capture, null))));
        return found;
    }

    /** Mirrors and views. */
    private Map<TableName, InputState> ownTables(Collection<TableName> tables) {
        Map<TableName, InputState> found = new TreeMap<>();
        database.sql(states)
                .param(tables.stream().map(TableName::schema).toArray(String[]::new))
                .param(tables.stream().map(TableName::table).toArray(String[]::new))
                .query(row -> {
                    TableName name = new TableName(row.getString("nspname"), row.getString("relname"));
                    // A view whose columns change gets a new table.
                    String shape = row.getLong("oid") + requireNonNullElse(row.getString("definition"), "");
                    Mirror mirror = row.getString("definition") == null ? null : Mirrors.read(row, 0);
                    found.put(
                            name,
                            new InputState(
                                    name,
                                    new ChangeLog(row.getInt("id")),
                                    row.getLong("head"),
                                    row.getLong("trimmed"),
                                    shape,
                                    row.getLong("rows"),
                                    row.getString("view"),
                                    mirror,
                                    null,
                                    row.getObject("partitions_version", UUID.class),
                                    Optional.ofNullable(row.getTimestamp("as_of"))
                                            .map(Timestamp::toInstant)
                                            .orElse(null),
                                    row.getBoolean("loading")));
                });
        return found;
    }
}
