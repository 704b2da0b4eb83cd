package dev.freshet.capture;

import dev.freshet.Resources;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.ChangeLogs;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Finds and stores the control records of tables in place. */
@Component
@RequiredArgsConstructor
public final class Captures {
    /** A SELECT of each record. */
    public static final String RECORDS = "SELECT * FROM freshet.capture";

    /** The same, with the {@code generation} of its log. */
    private static final String ALL =
            "SELECT c.*, l.generation FROM freshet.capture c JOIN (" + ChangeLogs.EXTENTS + ") l ON l.id = c.log_id";

    private static final StoredFormat<CaptureState> STATE = StoredFormat.of("capture", 1, CaptureState.class);
    private static final String NAMED =
            " WHERE (schema_name, table_name) IN (SELECT * FROM unnest((SELECT ?::text[]), (SELECT ?::text[])))";
    private static final String STAMP = Resources.text("capture/stamp.sql");
    private static final String STAMPED = "SELECT c.*, " + STAMP + " AS stamp FROM (" + ALL + NAMED + " OFFSET 0) c";
    private static final String COMPARED = "SELECT c.*, " + STAMP + " AS stamp, catalog IS DISTINCT FROM "
            + TableCatalog.DOCUMENT + " AS outdated FROM (" + ALL + NAMED + " OFFSET 0) c";

    /** A record, and what {@code capture/stamp.sql} gives for its table. */
    record Stamped(Capture capture, @Nullable String stamp) {}

    /** For each table, the last stamp under which its catalog was found to be the record's. */
    private final Map<TableName, Stamped> confirmed = new ConcurrentHashMap<>();

    private final Database database;
    private final ChangeLogs logs;
    private final TableCatalog catalog;

    /**
     * In the transaction that defines a view on the table. A record that exists is written all the same. Whoever is about
     * to stop logging a column, or the table, without having seen the view then fails, and looks again.
     */
    public void want(TableName name) {
        if (database.execute(
                        "UPDATE freshet.capture SET state = state WHERE schema_name = ? AND table_name = ?",
                        name.schema(),
                        name.table())
                == 0) {
            database.execute(
                    "INSERT INTO freshet.capture VALUES (?, ?, ?, NULL, ?, gen_random_uuid())",
                    logs.register().id(),
                    name.schema(),
                    name.table(),
                    STATE.write(CaptureState.NEW));
        }
    }

    public List<Capture> all() {
        return database.sql(ALL + " ORDER BY schema_name, table_name")
                .query(Captures::read)
                .list();
    }

    /** Leaves out the tables that have no record. */
    public List<Capture> of(Collection<TableName> names) {
        return stamped(names).stream().map(Stamped::capture).toList();
    }

    List<Stamped> stamped(Collection<TableName> names) {
        return names.isEmpty()
                ? List.of()
                : database.read(STAMPED, Captures::readStamped, TableName.asParameters(names));
    }

    public Optional<Capture> find(TableName name) {
        return of(List.of(name)).stream().findFirst();
    }

    /** The table as its next task will have it, also if no view reads it yet. Empty if it is no table. */
    public Optional<Capture> foreseen(TableName name) {
        Optional<Capture> known = find(name).filter(capture -> capture.table() != null);
        Capture seen = catalog.read(
                known.orElse(new Capture(name, new CaptureLog(new ChangeLog(0), 0), null, null, CaptureState.NEW)));
        return Optional.ofNullable(seen.table())
                .map(table -> seen.with(seen.state()
                        .compared(List.of(), true, catalog.partitions(table), 0)
                        .crowdedToo(known.isPresent() ? Set.of() : catalog.crowded(table))));
    }

    /** Those whose catalog, in the current snapshot, is not the one that their barriers were raised for. */
    public List<TableName> outdated(Collection<TableName> names) {
        List<TableName> doubted = stamped(names).stream()
                .filter(found -> found.stamp() == null
                        || !found.equals(confirmed.get(found.capture().name())))
                .map(found -> found.capture().name())
                .toList();
        List<TableName> outdated = new ArrayList<>();
        if (!doubted.isEmpty()) {
            for (var compared : database.read(
                    COMPARED,
                    (row, number) -> Map.entry(readStamped(row, number), row.getBoolean("outdated")),
                    TableName.asParameters(doubted))) {
                TableName name = compared.getKey().capture().name();
                if (compared.getValue()) {
                    outdated.add(name);
                } else {
                    confirmed.put(name, compared.getKey());
                }
            }
        }
        return outdated;
    }

    /** The record, which only this transaction may change from now on. */
    Optional<Capture> lock(TableName name) {
        return database.sql(ALL + NAMED + " FOR UPDATE OF c")
                .params(TableName.asParameters(List.of(name)))
                .query(Captures::read)
                .optional();
    }

    void save(Capture capture) {
        database.execute(
                "UPDATE freshet.capture SET catalog = ?, state = ?, partitions_version = ? WHERE log_id = ?",
                capture.catalog(),
                STATE.write(capture.state()),
                capture.partitionsVersion(),
                capture.log().log().id());
    }

    /** Its triggers and its log are left to the {@link CaptureSweeper}. */
    void delete(Capture capture) {
        database.execute(
                "DELETE FROM freshet.capture WHERE log_id = ?",
                capture.log().log().id());
        logs.unregister(capture.log().log());
        confirmed.remove(capture.name());
    }

    private static Stamped readStamped(ResultSet row, int number) throws SQLException {
        return new Stamped(read(row, number), row.getString("stamp"));
    }

    private static Capture read(ResultSet row, int number) throws SQLException {
        String catalog = row.getString("catalog");
        return new Capture(
                name(row),
                new CaptureLog(new ChangeLog(row.getInt("log_id")), row.getInt("generation")),
                catalog,
                catalog == null ? null : TableCatalog.TABLE.read(catalog),
                STATE.read(row.getString("state")));
    }

    private static TableName name(ResultSet row) throws SQLException {
        return new TableName(row.getString("schema_name"), row.getString("table_name"));
    }
}
