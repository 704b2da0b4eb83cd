package dev.freshet.capture;

import dev.freshet.event.Partition;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Statistics;
import dev.freshet.postgres.StoredFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Reads what PostgreSQL's catalog says of the application's tables. It locks none of them. */
@Component
@RequiredArgsConstructor
final class TableCatalog {
    static final StoredFormat<CapturedTable> TABLE = StoredFormat.of("captured-table", 1, CapturedTable.class);

    /** The stored form of a {@link CapturedTable}, for a row {@code c} that names a table and its log. It is NULL if there is no such table. */
    static final String DOCUMENT =
            TABLE.around("freshet.describe_table(c.schema_name::name, c.table_name::name, c.log_id, c.generation)");

    private final Database database;

    /** The record with its table as the current snapshot has it. */
    Capture read(Capture known) {
        String document = database.sql(
                        "SELECT " + DOCUMENT
                                + " FROM (SELECT ?::text, ?::text, ?::int, ?::int OFFSET 0) c (schema_name, table_name, log_id, generation)")
                .params(
                        known.name().schema(),
                        known.name().table(),
                        known.log().log().id(),
                        known.log().generation())
                .query(String.class)
                .optional()
                .orElse(null);
        return new Capture(
                known.name(), known.log(), document, document == null ? null : TABLE.read(document), known.state());
    }

    /** The table's own partitions, by their oids. */
    Map<Long, Partition> partitions(CapturedTable table) {
        Map<Long, Partition> partitions = new TreeMap<>();
        database.sql("""
                SELECT c.oid, c.relname, pg_get_expr(c.relpartbound, 0) FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
                WHERE inhparent = ?::oid AND c.relispartition AND NOT inhdetachpending""").param(table.oid()).query(row -> {
            partitions.put(
                    row.getLong(1),
                    new Partition(row.getString(2), table.partitioning().bounds(row.getString(3))));
        });
        return partitions;
    }

    Set<String> crowded(CapturedTable table) {
        return Statistics.crowded(
                database, table.members().stream().map(member -> member.name()).toList());
    }

    /** The number of each of a table's columns. An heir has other numbers than its parent. */
    Map<String, Integer> numbers(long oid) {
        Map<String, Integer> numbers = new HashMap<>();
        database.sql("SELECT attname, attnum FROM pg_attribute WHERE attrelid = ?::oid AND attnum > 0")
                .param(oid)
                .query(row -> {
                    numbers.put(row.getString(1), row.getInt(2));
                });
        return numbers;
    }
}
