package dev.freshet.view.barrier;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.Partition;
import dev.freshet.event.TableDoubt;
import dev.freshet.log.ChangeLog;
import dev.freshet.log.LogReaders;
import dev.freshet.mirror.DependentViews;
import dev.freshet.mirror.DroppedPartition;
import dev.freshet.mirror.MirrorDoubts;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.View;
import dev.freshet.view.ViewInputs;
import dev.freshet.view.partition.RetainedRanges;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Raises and clears barrier entries. They are raised in the transaction that breaks the baseline. */
@Component
@RequiredArgsConstructor
public final class Barriers implements DependentViews {
    private static final int MOST_ENTRIES = 1_000;

    /** A SELECT of each entry's {@code view_id} and {@code table_name}. */
    public static final String PENDING = "SELECT view_id, table_name FROM freshet.barrier_entry";

    private final Database database;
    private final BarrierRepository entries;
    private final LogReaders logReaders;
    private final Clock clock;
    private final ViewInputs inputs;
    private final RetainedRanges retained;
    private final MirrorDoubts doubts;

    public List<BarrierEntry> of(View view) {
        return entries.findByViewIdOrderById(view.id());
    }

    public List<BarrierEntry> all() {
        return entries.findAll();
    }

    /** Compare-and-clear: deletes these entries, by id and version. One raised since they were read stays. */
    public void clear(List<BarrierEntry> read) {
        if (!read.isEmpty()) {
            entries.deleteAll(read);
            entries.flush();
        }
    }

    /** With no partition, the barrier is complete. */
    public void raise(
            int viewId,
            @Nullable TableName table,
            @Nullable Partition partition,
            BarrierEntry.Cause cause,
            String reason) {
        entries.save(new BarrierEntry(viewId, table, partition, Sql.storable(reason), cause, clock.instant()));
    }

    /**
     * Keeps the entries of a view that runs no task within bounds. Repeats go, and too many ranges of one table become one complete
     * entry. That takes the view's lock: a task that had read the entry which stays, and not its repeat, would clear both.
     */
    public void compact() {
        for (int view : database.query(
                "SELECT view_id FROM freshet.barrier_entry GROUP BY view_id HAVING count(*) > 2 * count(DISTINCT (table_name, partition_name, bounds, doubts_rows)) + 20 OR count(*) > "
                        + MOST_ENTRIES,
                (row, number) -> row.getInt(1))) {
            try {
                database.transaction(() -> compact(view));
            } catch (RuntimeException error) {
                LoggerFactory.getLogger(Barriers.class)
                        .debug("A view's barrier entries stay as they are: {}", SqlErrors.message(error));
            }
        }
    }

    private void compact(int viewId) {
        database.execute(Sql.of("""
            LOCK TABLE ${lock} IN EXCLUSIVE MODE NOWAIT;
            DELETE FROM freshet.barrier_entry WHERE view_id = ${view} AND id NOT IN (
                    SELECT min(id) FROM freshet.barrier_entry WHERE view_id = ${view} GROUP BY table_name, partition_name, bounds, doubts_rows);
                WITH merged AS (
                DELETE FROM freshet.barrier_entry WHERE view_id = ${view} AND (SELECT count(*) FROM freshet.barrier_entry WHERE view_id = ${view}) > ${most}
                RETURNING *)
            INSERT INTO freshet.barrier_entry (view_id, scope, table_name, reason, doubts_rows, raised_at, version)
            SELECT view_id, 'COMPLETE', table_name, (array_agg(reason ORDER BY id))[1] || ', and more than ${most} entries were pending', bool_or(doubts_rows), min(raised_at), 0
            FROM merged GROUP BY view_id, table_name""")
                .with("lock", View.lock(viewId).sql())
                .with("view", viewId)
                .with("most", MOST_ENTRIES));
    }

    @Override
    public boolean anyReads(TableName table) {
        return !readers(table, null).isEmpty();
    }

    @Override
    public Optional<Predicate<String>> usedColumns(TableName table) {
        List<ViewInputs.Reader> all = readers(table, null);
        Set<String> used =
                all.stream().flatMap(reader -> reader.columns().stream()).collect(Collectors.toSet());
        return all.isEmpty() ? Optional.empty() : Optional.of(column -> used.contains(column) || used.contains("*"));
    }

    @Override
    public void partitionChanged(TableName table, Partition partition, String reason) {
        readers(table, null).forEach(reader -> raise(reader, table, partition, reason));
    }

    @Override
    public void partitionGoing(TableName table, DroppedPartition dropped) {
        for (ViewInputs.Reader reader :
                readers(table, null).stream().filter(ViewInputs.Reader::retains).toList()) {
            Optional<String> doubt = Optional.ofNullable(dropped.doubt())
                    .or(() -> (dropped.changesOnly()
                                    ? List.<TableDoubt>of()
                                    : doubts.ofPartition(table, dropped.partition()))
                            .stream()
                                    .filter(each -> each.column() == null
                                            || reader.columns().contains(each.column())
                                            || reader.columns().contains("*"))
                                    .findFirst()
                                    .map(each -> each.code() == DoubtCode.LOADING
                                            ? table + " was being loaded when the partition was dropped"
                                            : table + " was in doubt (" + each.code()
                                                    + ") when the partition was dropped"));
            retained.setAside(reader.viewId(), table, dropped, doubt.orElse(null));
        }
    }

    @Override
    public boolean retains(TableName table) {
        return !retaining(table).isEmpty();
    }

    @Override
    public void partitionsAttached(TableName table, Set<Long> oids) {
        for (int viewId : retaining(table)) {
            for (RetainedRanges.Range range : retained.ofTables(viewId, oids)) {
                retained.delete(range);
                raise(
                        viewId,
                        table,
                        null,
                        BarrierEntry.Cause.UNLOGGED_CHANGE,
                        "The partition " + range.name() + " was attached again");
            }
        }
    }

    @Override
    public void acknowledged(TableName table) {
        retaining(table).forEach(retained::acknowledge);
    }

    @Override
    public void tableWasWrong(TableName table, String reason) {
        readers(table, null)
                .forEach(reader -> raise(reader.viewId(), table, null, BarrierEntry.Cause.WRONG_ROWS, reason));
    }

    private List<Integer> retaining(TableName table) {
        return readers(table, null).stream()
                .filter(ViewInputs.Reader::retains)
                .map(ViewInputs.Reader::viewId)
                .toList();
    }

    @Override
    public void partitionGone(TableName table, Partition partition, String reason) {
        readers(table, null).stream()
                .filter(reader -> !reader.retains())
                .forEach(reader -> raise(reader, table, partition, reason));
    }

    @Override
    public List<TableName> asidesOf(TableName table) {
        return retained.asidesOf(table);
    }

    private void raise(ViewInputs.Reader reader, TableName table, Partition partition, String reason) {
        raise(reader.viewId(), table, reader.followed() ? partition : null, BarrierEntry.Cause.UNLOGGED_CHANGE, reason);
    }

    @Override
    public void tableChanged(TableName table, String reason) {
        readers(table, null)
                .forEach(reader -> raise(reader.viewId(), table, null, BarrierEntry.Cause.UNLOGGED_CHANGE, reason));
    }

    @Override
    public void tableReplaced(TableName table, ChangeLog log, String reason) {
        logReaders.setReaders(
                log,
                readers(table, null).stream().map(ViewInputs.Reader::viewId).toList());
        tableChanged(table, reason);
    }

    @Override
    public void columnChanged(TableName table, String column, String reason) {
        readers(table, column)
                .forEach(reader -> raise(reader.viewId(), table, null, BarrierEntry.Cause.UNLOGGED_CHANGE, reason));
    }

    private List<ViewInputs.Reader> readers(TableName table, @Nullable String column) {
        return inputs.readersOf(table).stream()
                .filter(reader -> column == null
                        || reader.columns().contains(column)
                        || reader.columns().contains("*"))
                .toList();
    }
}
