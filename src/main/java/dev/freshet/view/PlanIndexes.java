package dev.freshet.view;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Index;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Keeps the indexes that plans need, and only those. */
@Component
public final class PlanIndexes {
    private static final Logger LOG = LoggerFactory.getLogger(PlanIndexes.class);
    /** Up to this size, building an index holds ingest for less time than a concurrent build would wait for readers. */
    private static final long SMALL_TABLE_BYTES = 4 << 20;

    private final Database database;

    PlanIndexes(Database database) {
        this.database = database;
    }

    /** Outside any transaction: makes those on the view's inputs, without blocking their writers. */
    public synchronized void onInputs(PlannedView planned) {
        List<Index> wanted =
                planned.indexes().stream().filter(index -> !planned.owns(index)).toList();
        claim(planned, wanted);
        Set<TableName> unanalyzed = new TreeSet<>();
        for (Index index : wanted) {
            if (!isUsable(index)) {
                build(index);
                unanalyzed.add(index.table());
            }
        }
        planned.inputs().stream()
                .filter(table -> database.exists(
                        "SELECT FROM pg_class WHERE reltuples < 0 AND pg_relation_size(oid) > 0 AND oid = to_regclass("
                                + Sql.literal(table.sql()) + ")"))
                .forEach(unanalyzed::add);
        unanalyzed.forEach(table -> database.execute("ANALYZE (SKIP_LOCKED) " + table.sql()));
    }

    /** In the task's transaction: makes those on the view's own tables, which nobody else writes. */
    public void onOwnTables(PlannedView planned) {
        List<Index> missing = planned.indexes().stream()
                .filter(index -> planned.owns(index) && !database.hasRelation(index.name()))
                .toList();
        missing.forEach(index -> database.execute(index.create(false)));
        missing.stream().map(Index::table).distinct().forEach(table -> database.execute("ANALYZE " + table.sql()));
    }

    /** Outside any transaction: drops those that no view claims. One that is in use just now is left for next time. */
    public synchronized void dropUnclaimed() {
        List<String> unclaimed = database.query("""
                SELECT c.oid::regclass::text FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid
                WHERE c.relname >= 'freshet_' AND c.relname ~ '^freshet_[0-9a-f]{16}$'
                  AND c.relname NOT IN (SELECT name FROM freshet.view_index)
                  AND i.indrelid IN (
                      SELECT to_regclass(format('%I.%I', schema_name, table_name)) FROM freshet.mirror
                      UNION ALL SELECT to_regclass(format('views.%I', name)) FROM freshet.view_definition)""", (row, number) -> row.getString(1));
        for (String index : unclaimed) {
            try {
                database.transaction(
                        () -> database.execute("SET LOCAL lock_timeout = '100ms'; DROP INDEX IF EXISTS " + index));
            } catch (RuntimeException error) {
                LOG.debug("The index {} is in use, and stays for now: {}", index, SqlErrors.message(error));
            }
        }
    }

    /** The claims of a revision that may come back stay. */
    private void claim(PlannedView planned, List<Index> onInputs) {
        String[] names = Stream.concat(
                        onInputs.stream(),
                        planned.indexes().stream()
                                .filter(index ->
                                        index.table().equals(planned.view().table())))
                .map(index -> index.name().table())
                .toArray(String[]::new);
        database.sql("""
                WITH released AS (DELETE FROM freshet.view_index WHERE view_id = :view AND :settled AND name <> ALL (:names::text[]))
                INSERT INTO freshet.view_index SELECT :view, unnest(:names::text[]) ON CONFLICT DO NOTHING""")
                .param("view", planned.view().id())
                .param("settled", planned.view().previous() == null)
                .param("names", names)
                .update();
    }

    private boolean isUsable(Index index) {
        return database.exists("""
                SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indrelid = to_regclass(%s)
                  AND (indisvalid OR indexrelid IN (SELECT index_relid FROM pg_stat_progress_create_index))""".formatted(
                Sql.literal(index.name().sql()), Sql.literal(index.table().sql())));
    }

    /** One of that name may be left from a build that was cut off, or have followed its table to a new name. */
    private void build(Index index) {
        boolean small = database.number(
                        "SELECT pg_relation_size(" + Sql.literal(index.table().sql()) + ")")
                < SMALL_TABLE_BYTES;
        try {
            if (database.hasRelation(index.name())) {
                database.execute(
                        "DROP INDEX CONCURRENTLY IF EXISTS " + index.name().sql());
            }
            database.execute(index.create(!small));
        } catch (RuntimeException error) {
            // Another replica may be making the same one.
            if (!isUsable(index)) {
                throw error;
            }
        }
    }
}
