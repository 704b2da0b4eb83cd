package dev.freshet.source.state;

import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.view.ViewInputs;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Which tables and columns a source is to mirror on demand. Those are what views use, and what is reserved for a view that is being defined or tried.
 *
 * <p>A view goes by a table's name. So a row also remembers which source that name is of, for when the table is dropped and made again.
 */
@Component
@RequiredArgsConstructor
public final class TableDemands {
    /** Stands for no table, in the reservation that only keeps the source's code here. */
    private static final TableName CODE = new TableName("", "");

    /** A dry run is mostly followed by the real request, and a request that has failed is tried again. */
    private static final Duration RESERVED_FOR = Duration.ofMinutes(5);

    /** A mirror that is whole has a whole successor. */
    private static final String REMEMBER = """
            INSERT INTO freshet.table_demand
            SELECT source_id, schema_name, table_name, '', CASE WHEN log_id = ANY (?::int[]) THEN '{}' ELSE '{*}' END::text[], '-infinity'
            FROM (%s) m WHERE source_id = ? AND (schema_name, table_name) IN (SELECT schema_name, table_name FROM (%s) u)
            ON CONFLICT DO NOTHING""".formatted(Mirrors.ALL, ViewInputs.USES);

    private static final String WANTED =
            Sql.of("""
            WITH ended AS (
                DELETE FROM freshet.table_demand WHERE source_id = :source AND kept_until < now()
                    AND (schema_name, table_name) NOT IN (SELECT schema_name, table_name FROM (${uses}) u))
            SELECT schema_name, table_name, columns FROM freshet.table_demand WHERE source_id = :source AND kept_until >= now()
            UNION ALL
            SELECT schema_name, table_name, u.columns || CASE view_name WHEN '' THEN d.columns END
            FROM freshet.table_demand d JOIN (${uses}) u USING (schema_name, table_name) WHERE source_id = :source""").with("uses", ViewInputs.USES).text();

    /** By their mirrors' names. {@code reserved} says that a definition may be under way. */
    public record Wanted(Map<TableName, Set<String>> columns, boolean reserved) {}

    private final Database database;

    /** Returns the tables and columns that views use or have reserved. It also deletes the reservations that have run out. */
    public Wanted readWanted(Source source, List<Mirror> mirrors) {
        database.execute(
                REMEMBER,
                mirrors.stream()
                        .filter(Mirror::isOnDemand)
                        .mapToInt(mirror -> mirror.log().id())
                        .toArray(),
                source.id());
        Map<TableName, Set<String>> columns = new HashMap<>();
        database.sql(WANTED).param("source", source.id()).query(row -> {
            columns.computeIfAbsent(new TableName(row.getString(1), row.getString(2)), table -> new HashSet<>())
                    .addAll(List.of((String[]) row.getArray(3).getArray()));
        });
        return new Wanted(columns, columns.remove(CODE) != null);
    }

    /** Keeps these tables and columns mirrored for a few minutes, for a view that is being defined or tried. */
    public void reserve(Source source, String view, Map<TableName, List<String>> columns) {
        Map<TableName, List<String>> all = new TreeMap<>(columns);
        all.put(CODE, List.of());
        all.forEach((table, names) -> database.sql("""
                INSERT INTO freshet.table_demand AS d VALUES (?, ?, ?, ?, ?, now() + ? * interval '1 s') ON CONFLICT (source_id, schema_name, table_name, view_name)
                DO UPDATE SET kept_until = excluded.kept_until,
                    columns = ARRAY(SELECT unnest(excluded.columns) UNION SELECT unnest(d.columns) WHERE d.kept_until >= now())""")
                .params(
                        source.id(),
                        table.schema(),
                        table.table(),
                        Sql.storable(view),
                        names.toArray(String[]::new),
                        RESERVED_FOR.toSeconds())
                .update());
    }

    /** Ends a view's reservations, once it is defined and so says itself what it uses. */
    public void release(String view) {
        database.execute(
                "UPDATE freshet.table_demand SET kept_until = '-infinity' WHERE view_name = ?", Sql.storable(view));
    }
}
