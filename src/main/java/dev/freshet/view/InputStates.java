package dev.freshet.view;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.capture.Capture;
import dev.freshet.capture.Captures;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.SourceNames;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.Template;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        SELECT m.*, t.nspname, t.relname, v.name AS view, l.id, l.head, l.trimmed, c.oid, c.relnatts, s.as_of, s.loading,
            CASE WHEN c.relpages > 0 THEN c.reltuples / c.relpages ELSE 80 END * pg_relation_size(c.oid) / 8192 AS rows,
                pg_relation_size(to_regclass('freshet_data.log_' || l.id)) AS log_bytes,
              pg_stat_get_analyze_count(c.oid) + pg_stat_get_autoanalyze_count(c.oid) AS analyses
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
        return database.map(
                "SELECT schema_name, table_name, log_id FROM (%s) m UNION ALL SELECT schema_name, table_name, log_id FROM (%s) v"
                        .formatted(Mirrors.ALL, Views.ALL),
                (row, number) -> new TableName(row.getString(1), row.getString(2)),
                (row, number) -> new ChangeLog(row.getInt(3)));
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

    /** Leaves out what is no input of any view. */
    public Map<TableName, InputState> of(Collection<TableName> tables) {
        return of(tables, Set.of());
    }

    /** For a task. No mirror is looked for where its plan has a table in place, since that would be another table, which its record shows. */
    public Map<TableName, InputState> of(Collection<TableName> tables, Set<TableName> expectedInPlace) {
        Map<TableName, InputState> found = ownTables(tables.stream()
                .filter(table -> !expectedInPlace.contains(table))
                .toList());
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
        if (!tables.isEmpty()) {
            database.read(states, InputStates::read, TableName.asParameters(tables))
                    .forEach(state -> found.put(state.name(), state));
        }
        return found;
    }

    /** A view whose columns change gets a new table, or more columns in the one that it has. */
    private static InputState read(ResultSet row, int number) throws SQLException {
        String definition = row.getString("definition");
        return new InputState(
                new TableName(row.getString("nspname"), row.getString("relname")),
                new ChangeLog(row.getInt("id")),
                row.getLong("head"),
                row.getLong("trimmed"),
                row.getLong("oid") + requireNonNullElse(definition, " " + row.getInt("relnatts")),
                row.getLong("analyses"),
                row.getLong("rows"),
                row.getLong("log_bytes"),
                row.getString("view"),
                definition == null ? null : Mirrors.read(row, 0),
                null,
                row.getObject("partitions_version", UUID.class),
                Database.instant(row, "as_of"),
                row.getBoolean("loading"));
    }
}
