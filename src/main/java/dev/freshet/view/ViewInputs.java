package dev.freshet.view;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.LogReaders;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * A view's hold on the tables that it reads. From the commit of a pin on, the table's changes are logged and its DDL
 * raises barriers. The writer's lock makes sure that no transaction is under way that began without knowing of it.
 */
@Component
public final class ViewInputs {
    public record Reader(String view, List<String> columns) {}

    private final Database database;
    private final Mirrors mirrors;
    private final Views views;
    private final InputStates states;
    private final LogReaders logReaders;

    ViewInputs(Database database, Mirrors mirrors, Views views, InputStates states, LogReaders logReaders) {
        this.logReaders = logReaders;
        this.database = database;
        this.mirrors = mirrors;
        this.views = views;
        this.states = states;
    }

    /** Views first: waiting for a task must not hold up ingest. A view that is pinned already is not waited for. */
    public void lockWriters(Revision revision, List<String> pinned) {
        revision.upstream().stream()
                .filter(name -> !pinned.contains(name))
                .map(views::named)
                .sorted(Comparator.comparing(View::id))
                .forEach(view -> database.execute("LOCK TABLE " + view.lock().sql() + " IN EXCLUSIVE MODE"));
        lockSources(revision.inputs().stream());
    }

    public void lockSources(View view) {
        lockSources(inputs(view));
    }

    /** Pins what the view's revisions read, and nothing else. */
    public void store(View view) {
        Map<TableName, List<Revision.Input>> byTable =
                inputs(view).collect(Collectors.groupingBy(Revision.Input::table, TreeMap::new, Collectors.toList()));
        Map<TableName, ChangeLog> logs = states.logs();
        logs.keySet().retainAll(byTable.keySet());
        logReaders.setLogs(view.id(), logs.values());
        database.execute("DELETE FROM freshet.view_input WHERE view_id = %d AND NOT %s"
                .formatted(
                        view.id(),
                        Sql.any(
                                byTable.keySet(),
                                table -> "(schema_name, table_name) = (%s, %s)"
                                        .formatted(Sql.literal(table.schema()), Sql.literal(table.table())))));
        byTable.forEach((table, uses) -> database.sql("""
                INSERT INTO freshet.view_input VALUES (?, ?, ?, ?, ?, ?)
                ON CONFLICT (view_id, schema_name, table_name) DO UPDATE
                SET (columns, followed, excluded) = (excluded.columns, excluded.followed, excluded.excluded)""")
                .params(view.id(), table.schema(), table.table())
                .param(uses.stream()
                        .flatMap(use -> use.columns().stream())
                        .distinct()
                        .toArray(String[]::new))
                .param(uses.stream().allMatch(Revision.Input::followed))
                .param(view.options().excludedTables().contains(table.toString()))
                .update());
    }

    public List<Reader> readersOf(TableName table) {
        return database.sql("""
                SELECT v.name, i.columns FROM freshet.view_input i JOIN freshet.view_definition v ON v.id = i.view_id
                WHERE i.schema_name = ? AND i.table_name = ? ORDER BY v.name""")
                .params(table.schema(), table.table())
                .query((row, number) -> new Reader(
                        row.getString(1), List.of((String[]) row.getArray(2).getArray())))
                .list();
    }

    public void refuseMissingColumns(TableName table, List<TypedColumn> columns) {
        List<String> names = columns.stream().map(TypedColumn::name).toList();
        for (Reader reader : readersOf(table)) {
            for (String column : reader.columns()) {
                if (!column.equals("*") && !names.contains(column)) {
                    throw new FreshetException(
                            ErrorCode.VIEW_IN_USE,
                            "The view %s reads the column %s, which the new query lacks. Replace that view first."
                                    .formatted(reader.view(), column));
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
        return Stream.concat(Stream.of(view.revision()), Stream.ofNullable(view.previous()))
                .flatMap(revision -> revision.inputs().stream());
    }
}
