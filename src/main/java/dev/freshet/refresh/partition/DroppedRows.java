package dev.freshet.refresh.partition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.Bounds;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.InputState;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.RetainedRanges.Range;
import dev.freshet.view.storage.Baseline;
import dev.freshet.view.storage.UnappliedChanges;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import lombok.RequiredArgsConstructor;

/** The rows of dropped partitions that wait for a view's task, and whether it can compute their ranges from them. */
@RequiredArgsConstructor
final class DroppedRows {
    private final Database database;
    private final PlannedView planned;
    private final List<Range> waiting;

    /**
     * Says why the view's rows cannot be computed from the dropped rows, if they cannot. Orders and their items lose January together. Joined
     * to the items that are left, January's orders would give no row at all. The same goes for a joined table that a reset or a load has
     * emptied.
     */
    Optional<String> obstacle(Baseline baseline, UnappliedChanges unapplied, PendingBarrier barrier) {
        List<TypedColumn> used = usedColumns();
        if (waiting.stream()
                .anyMatch(range -> !database.columns(range.aside().sql()).containsAll(used))) {
            return Optional.of("the dropped rows do not fit the new columns of " + followedTable());
        }
        return unapplied.inputs().stream()
                .filter(input -> !input.name().equals(followedTable()))
                .filter(input -> input.loading() || (baseline.meaning() != null && hasBarrierOn(barrier, input.name())))
                .map(input -> "rows of " + input.name() + " were dropped or being loaded at the same time")
                .findFirst();
    }

    /** Whether the view has taken all the changes to these rows already. */
    boolean areInView(Baseline baseline, UnappliedChanges unapplied, PendingBarrier barrier) {
        return baseline.meaning() != null
                && baseline.partitions().stale().isEmpty()
                && !hasBarrierOn(barrier, followedTable())
                && unapplied.inputs().stream().noneMatch(InputState::loading)
                && unapplied
                        .unapplied(followedTable(), "w", partitionColumnSql() + " AS value")
                        .filter(log -> database.exists("SELECT FROM (%s) log WHERE %s"
                                .formatted(log, inFirstRangesCondition(waiting.size(), "value"))))
                        .isEmpty();
    }

    /**
     * Returns the text of a SELECT of the table's rows with the dropped ones put back. The mirror's own rows count too, since the table's
     * bounds may have come to lie within one of the view's buckets. Rows that came to a range after its drop do not, nor do those of a later
     * drop of the same range.
     */
    String selectRowsSql() {
        List<TypedColumn> used = usedColumns();
        String columns = Sql.list(
                database.columns(followedTable().sql()),
                column -> used.contains(column)
                        ? column.sql()
                        : "NULL::" + column.type().name() + " AS " + column.sql());
        return IntStream.rangeClosed(0, waiting.size())
                .mapToObj(at -> "SELECT %s FROM %s WHERE %s IS NOT TRUE"
                        .formatted(
                                columns,
                                (at < waiting.size() ? waiting.get(at).aside() : followedTable()).sql(),
                                inFirstRangesCondition(at, partitionColumnSql())))
                .collect(joining(" UNION ALL "));
    }

    /** Returns the SQL condition that a column's value lies within the first so many waiting ranges. */
    private String inFirstRangesCondition(int first, String column) {
        return Bounds.predicate(
                Bounds.joined(waiting.stream()
                        .limit(first)
                        .flatMap(range -> range.bounds().stream())
                        .toList()),
                List.of(column));
    }

    private List<TypedColumn> usedColumns() {
        List<String> names = planned.view().revision().inputs().stream()
                .filter(input -> input.table().equals(followedTable()))
                .flatMap(input -> input.columns().stream())
                .toList();
        return database.columns(followedTable().sql()).stream()
                .filter(column -> names.contains("*") || names.contains(column.name()))
                .toList();
    }

    private static boolean hasBarrierOn(PendingBarrier barrier, TableName table) {
        return barrier.entries().stream().anyMatch(entry -> table.toString().equals(entry.table()));
    }

    private TableName followedTable() {
        return requireNonNull(planned.plan().following()).table();
    }

    private String partitionColumnSql() {
        return requireNonNull(planned.plan().following()).column().sql();
    }
}
