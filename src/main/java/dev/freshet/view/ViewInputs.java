package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.capture.Captures;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.LogReaders;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * The tables that each view reads. From the commit of such a row on, the table's changes are logged and its DDL raises barriers. A
 * publisher that had begun before would know nothing of the view, and commit rows that neither the view's first build nor the log has.
 * So the row is added under the lock of the table's writer.
 */
@Component
@RequiredArgsConstructor
public final class ViewInputs {
    /**
     * A SELECT of each view's inputs, with whether each is {@code followed} or {@code excluded}. Where the input exists, it has its {@code log_id}, says whether it is {@code in_place}, and has a table's {@code partitions_version} or a view's {@code upstream_id}.
     */
    public static final String RESOLVED = Sql.of("""
        SELECT i.view_id, i.schema_name || '.' || i.table_name AS input, i.followed, i.excluded,
            coalesce(m.log_id, v.log_id, c.log_id) AS log_id, c.log_id IS NOT NULL AS in_place,
              coalesce(m.partitions_version, c.partitions_version) AS partitions_version, v.id AS upstream_id
        FROM freshet.view_input i LEFT JOIN (${mirrors}) m USING (schema_name, table_name)
            LEFT JOIN (${captures}) c USING (schema_name, table_name)
        LEFT JOIN (${views}) v USING (schema_name, table_name)""")
            .with("mirrors", Mirrors.ALL)
            .with("captures", Captures.RECORDS)
            .with("views", Views.ALL)
            .text();

    /** A SELECT of the {@code columns} that a view uses of each of its inputs, which has a {@code schema_name} and a {@code table_name}. */
    public static final String USES = "SELECT schema_name, table_name, columns FROM freshet.view_input";

    /** A view that reads a table, and the columns that it uses. A star stands for the whole row. */
    public record Reader(int viewId, List<String> columns, boolean followed, boolean retains) {}

    private final Database database;
    private final Mirrors mirrors;
    private final Views views;
    private final InputStates states;
    private final LogReaders logReaders;
    private final Captures captures;

    /** Views first: waiting for a task must not hold up ingest. A view that it reads already is not waited for. Any other table is in place, and gets its record here. */
    public void lockWriters(Revision revision, List<String> held) {
        revision.upstream().stream()
                .filter(name -> !held.contains(name))
                .map(views::named)
                .sorted(Comparator.comparing(View::id))
                .forEach(view -> database.execute("LOCK TABLE " + view.lock().sql() + " IN EXCLUSIVE MODE"));
        lockSources(revision.inputs().stream());
        revision.inputs().stream()
                .filter(input -> input.view() == null)
                .map(Revision.Input::table)
                .filter(table -> mirrors.find(table).isEmpty())
                .forEach(captures::want);
    }

    public void lockSources(View view) {
        lockSources(inputs(view));
    }

    /** Makes the view a reader of the tables that its revisions read, and of no others. */
    public void store(View view) {
        Map<TableName, List<Revision.Input>> byTable =
                inputs(view).collect(Collectors.groupingBy(Revision.Input::table, TreeMap::new, Collectors.toList()));
        Map<TableName, ChangeLog> logs = states.logs();
        states.logsInPlace(byTable.keySet()).forEach(logs::putIfAbsent);
        logs.keySet()
                .removeIf(table -> !byTable.containsKey(table)
                        && !(table.equals(view.table()) && view.options().topic() != null));
        logReaders.setLogs(view.id(), logs.values());
        database.execute("DELETE FROM freshet.view_input WHERE view_id = %d AND NOT %s"
                .formatted(
                        view.id(),
                        Sql.any(
                                byTable.keySet(),
                                table -> "(schema_name, table_name) = (%s, %s)"
                                        .formatted(Sql.literal(table.schema()), Sql.literal(table.table())))));
        byTable.forEach((table, uses) -> database.execute(
                """
                INSERT INTO freshet.view_input VALUES (?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (view_id, schema_name, table_name) DO UPDATE
                SET (columns, followed, excluded, retains) = (excluded.columns, excluded.followed, excluded.excluded, excluded.retains)""",
                view.id(),
                table.schema(),
                table.table(),
                uses.stream().flatMap(use -> use.columns().stream()).distinct().toArray(String[]::new),
                uses.stream().allMatch(Revision.Input::followed),
                view.options().excludedTables().contains(table.toString()),
                revisions(view)
                        .anyMatch(revision -> revision.options().retain() != null
                                && revision.inputs().stream()
                                        .anyMatch(input -> input.followed()
                                                && input.table().equals(table)))));
    }

    public List<Reader> readersOf(TableName table) {
        return database.read(
                "SELECT view_id, columns, followed, retains FROM freshet.view_input WHERE schema_name = ? AND table_name = ? ORDER BY view_id",
                (row, number) -> new Reader(
                        row.getInt(1),
                        List.of((String[]) row.getArray(2).getArray()),
                        row.getBoolean(3),
                        row.getBoolean(4)),
                table.schema(),
                table.table());
    }

    /** For each table in place, a text that changes when views use other columns of it, or when none reads it any more. */
    public Map<TableName, String> usesInPlace() {
        Map<TableName, String> uses = new TreeMap<>();
        database.sql("""
                SELECT schema_name, table_name, (
                  SELECT concat(c.log_id, array_agg(DISTINCT used)) FROM freshet.view_input i LEFT JOIN unnest(columns) used ON true
                  WHERE (i.schema_name, i.table_name) = (c.schema_name, c.table_name))
                FROM (%s) c""".formatted(Captures.RECORDS)).query(row -> {
            uses.put(new TableName(row.getString(1), row.getString(2)), row.getString(3));
        });
        return uses;
    }

    public void refuseMissingColumns(TableName table, List<TypedColumn> columns) {
        List<String> names = columns.stream().map(TypedColumn::name).toList();
        for (Reader reader : readersOf(table)) {
            for (String column : reader.columns()) {
                if (!column.equals("*") && !names.contains(column)) {
                    throw ErrorCode.VIEW_IN_USE.error(
                            "The view %s reads the column %s, which the new query lacks. Replace that view first."
                                    .formatted(views.nameOf(reader.viewId()), column));
                }
            }
        }
    }

    private void lockSources(Stream<Revision.Input> inputs) {
        inputs.flatMap(input -> mirrors.find(input.table()).stream())
                .map(Mirror::sourceId)
                .distinct()
                .sorted()
                .forEach(mirrors::lockSource);
    }

    private static Stream<Revision.Input> inputs(View view) {
        return revisions(view).flatMap(revision -> revision.inputs().stream());
    }

    private static Stream<Revision> revisions(View view) {
        return Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous()));
    }
}
