package dev.freshet.view.storage;

import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.PlannedView;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.springframework.stereotype.Component;

/** Keeps the indexes that plans need, and only those. */
@Component
@RequiredArgsConstructor
@Slf4j
public final class PlanIndexes {
    /** Up to this size, building an index holds ingest for less time than a concurrent build would wait for readers. */
    private static final long SMALL_TABLE_BYTES = 4 << 20;

    private final Database database;
    private final Locks locks;
    private final IndexBuilder builder;

    /** Outside any transaction: makes those on the view's small inputs, and returns those that are still being built. */
    public List<Index> onInputs(PlannedView planned) {
        List<Index> wanted =
                planned.indexes().stream().filter(index -> !planned.owns(index)).toList();
        claim(planned, wanted);
        List<Index> building = wanted.stream()
                .filter(index -> !builder.isBuilt(index) && !buildIfSmall(index))
                .toList();
        building.forEach(builder::ask);
        locks.withLockTimeout(() -> planned.inputs().stream()
                        .filter(table -> !planned.inPlace().contains(table))
                        .filter(table -> database.exists(
                                "SELECT FROM pg_class WHERE reltuples < 0 AND pg_relation_size(oid) > 0 AND oid = to_regclass("
                                        + Sql.literal(table.sql()) + ")"))
                        .toList())
                .forEach(table -> database.execute("ANALYZE (SKIP_LOCKED) " + table.sql()));
        return building;
    }

    /** In the task's transaction: makes those on the view's own tables, which nobody else writes. */
    public void onOwnTables(PlannedView planned) {
        onOwnTables(planned, planned.view().table());
    }

    /** {@code stored} is the table that is to be the view's. */
    void onOwnTables(PlannedView planned, TableName stored) {
        Map<Index, TableName> missing = new LinkedHashMap<>();
        for (Index index : planned.indexes()) {
            TableName target = index.table().equals(planned.view().table()) ? stored : index.table();
            if (planned.owns(index)
                    && database.hasRelation(target)
                    && !database.hasRelation(
                            new TableName(target.schema(), index.name().table()))) {
                missing.put(index, target);
            }
        }
        missing.values().stream().distinct().forEach(locks::cancelIndexBuilds);
        missing.forEach((index, target) -> database.execute(index.createOn(target, false, database::exists)));
        missing.values().stream().distinct().forEach(table -> database.execute("ANALYZE " + table.sql()));
    }

    /** Outside any transaction: drops those that no view claims. One that is in use just now is left for next time. */
    public void dropUnclaimed() {
        List<String> unclaimed = database.query(
                Sql.of("""
                SELECT c.relnamespace::regnamespace::text || '.' || c.relname FROM pg_class c JOIN pg_index i ON i.indexrelid = c.oid
                WHERE c.relname >= 'freshet_' AND c.relname ~ '^freshet_[0-9a-f]{16}$'
                  AND c.relname NOT IN (SELECT name FROM freshet.view_index)
                  AND i.indrelid IN (
                      SELECT to_regclass(format('%I.%I', schema_name, table_name)) FROM (${mirrors}) m
                    UNION ALL SELECT to_regclass(format('%I.%I', schema_name, table_name)) FROM (${views}) v)""")
                        .with("mirrors", Mirrors.ALL)
                        .with("views", Views.ALL)
                        .text(),
                (row, number) -> row.getString(1));
        for (String index : unclaimed) {
            try {
                locks.withLockTimeout(() -> dropIfUnclaimed(index));
            } catch (RuntimeException error) {
                log.debug("The index {} is in use, and stays for now: {}", index, SqlErrors.message(error));
            }
        }
    }

    /** A plan that claimed the index and then saw it, before this commits, would do without it for good. The lock makes the claim wait. */
    private boolean dropIfUnclaimed(String index) {
        database.execute("LOCK TABLE freshet.view_index IN SHARE MODE");
        boolean unclaimed = !database.exists(
                "SELECT FROM freshet.view_index WHERE name = ?", index.substring(index.lastIndexOf('.') + 1));
        if (unclaimed) {
            database.execute("SET LOCAL lock_timeout = '100ms'; DROP INDEX IF EXISTS " + index);
        }
        return unclaimed;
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

    private boolean buildIfSmall(Index index) {
        try {
            return locks.withLockTimeout(() -> {
                boolean small = !database.hasRelation(index.name())
                        && database.number("SELECT pg_relation_size("
                                        + Sql.literal(index.table().sql()) + ")")
                                < SMALL_TABLE_BYTES;
                if (small) {
                    database.execute(index.create(false, database::exists) + "; ANALYZE (SKIP_LOCKED) "
                            + index.table().sql());
                }
                return small;
            });
        } catch (RuntimeException error) {
            // Another task may have made the same one.
            if (!builder.isBuilt(index)) {
                throw error;
            }
            return true;
        }
    }
}
