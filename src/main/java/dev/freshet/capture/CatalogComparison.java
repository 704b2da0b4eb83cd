package dev.freshet.capture;

import static java.util.Objects.requireNonNull;

import dev.freshet.capture.CapturedTable.Member;
import dev.freshet.event.Partition;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.DependentViews;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Raises the barriers for all that has happened to a table in place and that its log's rows do not tell: what its catalog
 * shows, and what markers in the log say. It works in one snapshot, in the transaction that stores the new catalog. So a
 * task sees either the barriers, or a catalog that is not the stored one.
 */
final class CatalogComparison {
    private final Database database;
    private final DependentViews views;
    private final Capture before;
    private final Capture after;
    private final TableName name;
    private final String log;

    /** {@code after} has the catalog, the partitions and the logged columns as they are now. */
    CatalogComparison(Database database, DependentViews views, Capture before, Capture after) {
        this.database = database;
        this.views = views;
        this.before = before;
        this.after = after;
        this.name = before.name();
        this.log = before.log().table().sql();
    }

    /** Returns whether the log is broken. */
    boolean raiseBarriers() {
        CapturedTable table = after.table();
        CapturedTable known = before.table();
        DroppedRanges dropped = new DroppedRanges(database, views, before, after);
        if (before.state().broken() || known == null || table == null) {
            if (!before.state().broken()) {
                views.tableChanged(name, "The table was dropped or renamed");
            }
            dropped.keepUnknown();
            return true;
        }
        CatalogChanges changes = new CatalogChanges(before.log(), before.state().byRow(), known, table);
        Optional<String> cause = changes.breakOfLog();
        if (cause.isPresent()) {
            views.tableChanged(name, cause.get().replaceFirst("\\.\\z", ""));
            dropped.keepUnknown();
            return true;
        }
        boolean rewritten =
                changes.hasAlteredColumns() && changes.refiled().stream().anyMatch(this::isRewritten);
        Map<String, String> columns = changes.ofColumns(rewritten);
        Optional<String> whole = changes.ofWholeTable(rewritten)
                .or(() -> marked(CaptureLog.UNLOGGED).stream()
                        .findAny()
                        .map(any -> "Rows changed while a column that is logged was missing or had another name"));
        whole.ifPresentOrElse(
                reason -> views.tableChanged(name, reason),
                () -> columns.forEach((column, reason) -> views.columnChanged(name, column, reason)));
        Set<String> unreadable = whole.isPresent() ? Set.copyOf(after.state().names()) : columns.keySet();
        compareMembers(changes, table, dropped, unreadable);
        database.execute("DELETE FROM %s WHERE %s%s"
                .formatted(
                        log,
                        CaptureLog.MARKER,
                        before.state().byRow() ? " OR relid <> ALL (" + table.memberOids() + ")" : ""));
        return false;
    }

    /** {@code unreadable} are the columns whose text in the log may not be of their present type. */
    private void compareMembers(
            CatalogChanges changes, CapturedTable table, DroppedRanges dropped, Set<String> unreadable) {
        Set<Long> truncated = marked(CaptureLog.TRUNCATED);
        Map<Long, String> changedTops = new LinkedHashMap<>();
        Set<Long> truncatedTops = requireNonNull(before.table()).members().stream()
                .filter(member -> truncated.contains(member.oid()))
                .map(Member::top)
                .collect(Collectors.toSet());
        Set<Long> retainable = dropped.keep(truncatedTops, unreadable);
        for (Member member : changes.gone()) {
            Partition partition = before.state().partitions().get(member.top());
            String reason = describe(member) + " was dropped or detached";
            if (!retainable.contains(member.top())) {
                raise(partition, reason);
            } else if (member.oid() == member.top()) {
                views.partitionGone(name, requireNonNull(partition), reason);
            }
        }
        Stream.concat(
                        table.members().stream().filter(member -> truncated.contains(member.oid())),
                        changes.perhapsTruncated().stream())
                .forEach(member -> changedTops.putIfAbsent(member.top(), describe(member) + " was truncated"));
        changes.regenerated()
                .forEach(member -> changedTops.putIfAbsent(
                        member.top(), describe(member) + " has a generated column with a new expression"));
        changes.came().stream()
                .filter(member -> member.stores() && !isAllInLog(member, unreadable))
                .forEach(member -> changedTops.putIfAbsent(member.top(), describe(member) + " was attached with rows"));
        if (changedTops.containsKey(0L)) {
            // TRUNCATE of a partitioned table leaves a marker for each partition too.
            changedTops.keySet().retainAll(Set.of(0L));
        }
        changedTops.forEach((top, reason) -> raise(after.state().partitions().get(top), reason));
        if (!changes.came().isEmpty()) {
            views.partitionsAttached(
                    name, changes.came().stream().map(Member::oid).collect(Collectors.toSet()));
        }
    }

    private void raise(@Nullable Partition partition, String reason) {
        if (partition != null && partition.bounds().isExplicit()) {
            views.partitionChanged(name, partition, reason);
        } else {
            views.tableChanged(name, reason);
        }
    }

    private String describe(Member member) {
        return member.top() == 0
                ? "The table"
                : (requireNonNull(after.table()).strategy() == null ? "The heir " : "The partition ")
                        + member.name().table();
    }

    /** The tables for which the log has a marker of this kind. */
    private Set<Long> marked(int kind) {
        return Set.copyOf(database.query(
                "SELECT DISTINCT relid FROM %s WHERE %s AND weight = %d".formatted(log, CaptureLog.MARKER, kind),
                (row, number) -> row.getLong(1)));
    }

    /**
     * VACUUM FULL keeps each row's xmin, and a rewrite by ALTER TABLE gives every row a new one. So one row that is older
     * than the last reading of the catalog shows that there was no rewrite. An age of 32 bits reaches only so far back.
     */
    private boolean isRewritten(Member member) {
        return !database.exists(Sql.of("""
                SELECT FROM ONLY ${table} WHERE age(xmin) > age('${horizon}'::xid8::xid)
                AND pg_snapshot_xmax(pg_current_snapshot())::text::bigint - ${horizon} < 2000000000""")
                .with("table", member.name().sql())
                .with("horizon", before.state().horizon())
                .text());
    }

    /** Whether a new partition has exactly the rows that its triggers have logged. It reads no more of them than the log has. */
    private boolean isAllInLog(Member member, Set<String> unreadable) {
        String logged = "SELECT * FROM %s WHERE relid = %d AND NOT %s".formatted(log, member.oid(), CaptureLog.MARKER);
        return !database.exists(Sql.of("""
                SELECT FROM (
                  SELECT concat(ROW(${columns})), ${weight} FROM (${typed}) t
                  UNION ALL
                  (SELECT concat(ROW(${columns})), -1 FROM ONLY ${table} LIMIT (SELECT count(*) + 1 FROM (${logged}) t))) sides (whole, weight)
                GROUP BY whole COLLATE "C" HAVING sum(weight) <> 0""")
                .with(
                        "columns",
                        Sql.names(after.state().names().stream()
                                .filter(column -> !unreadable.contains(column))
                                .toList()))
                .with("weight", ChangeLog.WEIGHT)
                .with("typed", after.typed(logged))
                .with("table", member.name().sql())
                .with("logged", logged)
                .text());
    }
}
