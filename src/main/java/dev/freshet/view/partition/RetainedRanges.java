package dev.freshet.view.partition;

import dev.freshet.event.Bounds;
import dev.freshet.event.Partition;
import dev.freshet.mirror.DroppedPartition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The ranges of views whose partitions the source has dropped, and the rows that wait for a view's task to compute such a range. */
@Component
@RequiredArgsConstructor
public final class RetainedRanges {
    /** A SELECT of each range's {@code view_id}. */
    public static final String VIEWS = "SELECT view_id FROM freshet.retained_range";

    /** A SELECT of the views for which rows wait. */
    public static final String WAITING_VIEWS = "SELECT view_id FROM freshet.retained_range WHERE aside_of IS NOT NULL";

    private static final StoredFormat<List<Bounds>> BOUNDS = StoredFormat.listOf("retained-bounds", 1, Bounds.class);

    /**
     * One dropped partition.
     *
     * @param bounds the table's while its rows wait, and then the view's
     * @param asideOf the mirror whose rows wait; null once a task has computed the range
     * @param doubt why its rows may not be those that the source last had
     * @param acknowledged whether an operator has accepted its rows all the same
     * @param discarded whether a new definition cannot keep it
     */
    public record Range(
            long id,
            int viewId,
            String name,
            List<Bounds> bounds,
            @Nullable String asideOf,
            @Nullable String doubt,
            boolean acknowledged,
            boolean discarded) {
        public boolean waits() {
            return asideOf != null;
        }

        public boolean isDoubted() {
            return doubt != null && !acknowledged;
        }

        public TableName aside() {
            return asideTable(id);
        }

        public Range within(List<Bounds> ofView) {
            return new Range(id, viewId, name, ofView, asideOf, doubt, acknowledged, discarded);
        }

        public Stream<Partition> partitions() {
            return bounds.stream().map(each -> new Partition(name, each));
        }
    }

    private final Database database;

    /** In the publisher's transaction, before it deletes the rows. A partition that is known to have none leaves no range. */
    public void setAside(int viewId, TableName mirror, DroppedPartition dropped, @Nullable String doubt) {
        String rows = "SELECT * FROM " + dropped.rows();
        if (doubt != null || dropped.changesOnly() || database.exists(rows)) {
            long id = database.sql(
                            "INSERT INTO freshet.retained_range (view_id, partition_name, bounds, aside_of, doubt, source_oid) VALUES (?, ?, ?, ?, ?, ?) RETURNING id")
                    .params(
                            viewId,
                            dropped.partition().name(),
                            BOUNDS.write(List.of(dropped.partition().bounds())),
                            mirror.sql())
                    .param(doubt)
                    .param(dropped.oid())
                    .query(Long.class)
                    .single();
            database.execute("CREATE TABLE " + asideTable(id).sql() + " AS " + rows);
        }
    }

    /** The ranges that were retained of these tables of the source. */
    public List<Range> ofTables(int viewId, Set<Long> oids) {
        return select("view_id = " + viewId + " AND source_oid = ANY ('{" + Sql.list(oids, String::valueOf) + "}')");
    }

    /** For the ranges that wait, outside the task that has found that it cannot compute them. */
    public void doubt(int viewId, String cause) {
        database.execute(
                "UPDATE freshet.retained_range SET doubt = ? WHERE view_id = ? AND aside_of IS NOT NULL AND doubt IS NULL",
                cause,
                viewId);
    }

    public void acknowledge(int viewId) {
        database.execute(
                "UPDATE freshet.retained_range SET acknowledged = true WHERE doubt IS NOT NULL AND NOT acknowledged AND view_id = ?",
                viewId);
    }

    public List<TableName> asidesOf(TableName mirror) {
        return database.query(
                "SELECT id FROM freshet.retained_range WHERE aside_of = ?",
                (row, number) -> asideTable(row.getLong(1)),
                mirror.sql());
    }

    /** In the order of their drops. */
    public List<Range> of(int viewId) {
        return select("view_id = " + viewId);
    }

    public List<Range> all() {
        return select("true");
    }

    /** The view has its rows now, within these bounds. */
    public void settle(Range range) {
        database.execute(
                "UPDATE freshet.retained_range SET bounds = ?, aside_of = NULL WHERE id = ?",
                BOUNDS.write(range.bounds()),
                range.id());
        database.execute("DROP TABLE " + range.aside().sql());
    }

    public void delete(Range range) {
        database.execute(
                "DELETE FROM freshet.retained_range WHERE id = ?"
                        + (range.waits() ? "; DROP TABLE " + range.aside().sql() : ""),
                range.id());
    }

    public void markDiscarded(int viewId, boolean discarded) {
        database.execute(
                "UPDATE freshet.retained_range SET discarded = ? WHERE view_id = ? AND discarded <> ?",
                discarded,
                viewId,
                discarded);
    }

    private List<Range> select(String condition) {
        return database.query(
                "SELECT * FROM freshet.retained_range WHERE " + condition + " ORDER BY id",
                (row, number) -> new Range(
                        row.getLong("id"),
                        row.getInt("view_id"),
                        row.getString("partition_name"),
                        BOUNDS.read(row.getString("bounds")),
                        row.getString("aside_of"),
                        row.getString("doubt"),
                        row.getBoolean("acknowledged"),
                        row.getBoolean("discarded")));
    }

    private static TableName asideTable(long id) {
        return TableName.data("aside_" + id);
    }
}
