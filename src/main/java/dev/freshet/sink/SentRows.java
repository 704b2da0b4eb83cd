package dev.freshet.sink;

import dev.freshet.format.debezium.ViewShape;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.View;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a view's topic holds, as their JSON. What goes out is always the difference between these and the view's.
 * So a rebuild sends only what it changed, and each record's old row is the one that its readers have.
 */
public final class SentRows {
    private static final int FETCHED = 500;

    /** Takes each change. Those that delete come first. */
    public interface Changes {
        void accept(String key, @Nullable String before, @Nullable String after);
    }

    private final Database database;
    private final String table;

    public SentRows(Database database, int viewId) {
        this.database = database;
        this.table = TableName.data("sent_" + viewId).sql();
    }

    void create() {
        database.execute(
                "CREATE TABLE " + table
                        + " (key text COLLATE \"C\" PRIMARY KEY, value text NOT NULL) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05)");
    }

    void drop() {
        database.execute("DROP TABLE " + table);
    }

    public void forget() {
        database.execute("DELETE FROM " + table);
    }

    /** For rows that were found in the topic, by key. An empty one was deleted. */
    public void learn(Map<String, Optional<String>> rows) {
        database.execute(writing("SELECT key, NULL, value FROM unnest(%s, %s) found (key, value)"
                        .formatted(
                                Sql.array(rows.keySet()),
                                Sql.array(rows.values().stream()
                                        .<@Nullable String>map(row -> row.orElse(null))
                                        .toList())))
                + "SELECT");
    }

    public void deleteAll(Changes changes) {
        send("SELECT key, value, NULL::text FROM " + table, changes);
    }

    public void compareWithView(View view, ViewShape shape, Changes changes) {
        send(
                Sql.of("""
                SELECT key, s.value, v.value FROM (SELECT ${key} AS key, ${row} AS value FROM ${view} v OFFSET 0) v FULL JOIN ${sent} s USING (key)
                WHERE s.value IS DISTINCT FROM v.value""")
                        .with("key", shape.keyJson())
                        .with("row", shape.rowJson())
                        .with("view", view.table().sql())
                        .with("sent", table)
                        .text(),
                changes);
    }

    /** Of the rows of one append, one that came outranks one that went. */
    public void compareWithLog(View view, ViewShape shape, long after, Changes changes) {
        send(
                Sql.of("""
                SELECT key, s.value, l.value FROM (
                    SELECT DISTINCT ON (1) ${key} AS key, CASE WHEN ${weight} > 0 THEN ${row} END AS value
                    FROM ${log} v WHERE ${number} > ${after} ORDER BY 1, ${number} DESC, ${weight} DESC) l
                LEFT JOIN LATERAL (SELECT value FROM ${sent} WHERE key = l.key OFFSET 0) s ON true
                WHERE s.value IS DISTINCT FROM l.value""")
                        .with("key", shape.keyJson())
                        .with("row", shape.rowJson())
                        .with("weight", ChangeLog.WEIGHT)
                        .with("number", ChangeLog.NUMBER)
                        .with("log", view.log().table().sql())
                        .with("after", after)
                        .with("sent", table)
                        .text(),
                changes);
    }

    private void send(String difference, Changes changes) {
        database.stream(
                writing(difference) + "SELECT * FROM difference ORDER BY after IS NOT NULL",
                FETCHED,
                row -> changes.accept(row.getString(1), row.getString(2), row.getString(3)));
    }

    private String writing(String difference) {
        return Sql.of("""
                WITH difference (key, before, after) AS MATERIALIZED (${difference}),
                gone AS (DELETE FROM ${sent} WHERE key = ANY (ARRAY(SELECT key FROM difference WHERE after IS NULL))),
                came AS (INSERT INTO ${sent} SELECT key, after FROM difference WHERE after IS NOT NULL ON CONFLICT (key) DO UPDATE SET value = excluded.value)
                """).with("difference", difference).with("sent", table).text();
    }
}
