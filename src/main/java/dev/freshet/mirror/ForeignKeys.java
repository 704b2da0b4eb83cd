package dev.freshet.mirror;

import dev.freshet.event.DoubtCode;
import dev.freshet.event.ForeignKey;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.TableName;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import lombok.RequiredArgsConstructor;

/** The foreign keys of one source's mirrors, as MySQL's DDL has stated them. A parent goes by its name, since it may be made after its child. */
@RequiredArgsConstructor
public final class ForeignKeys {
    /** A SELECT of the {@code log_id} of each mirror whose rows follow those of a parent, with its {@code parent_schema} and {@code parent_table}. */
    public static final String ACTING =
            "SELECT * FROM freshet.foreign_key WHERE (on_delete, on_update) <> ('NONE', 'NONE')";

    public record OfChild(Mirror child, ForeignKey key) {}

    private final Database database;
    private final CachedMirrors mirrors;

    /** Reads the foreign keys that cascade or set NULL, each with its child's mirror. */
    public List<OfChild> withActions() {
        Map<Integer, Mirror> byLog = mirrors.all().stream()
                .collect(Collectors.toMap(mirror -> mirror.log().id(), Function.identity()));
        List<OfChild> found = new ArrayList<>();
        database.stream(ACTING + " ORDER BY log_id, name", 0, row -> {
            Mirror child = byLog.get(row.getInt("log_id"));
            if (child != null) {
                found.add(new OfChild(
                        child,
                        new ForeignKey(
                                row.getString("name"),
                                List.of((String[]) row.getArray("columns").getArray()),
                                new TableName(row.getString("parent_schema"), row.getString("parent_table")),
                                List.of((String[])
                                        row.getArray("parent_columns").getArray()),
                                ForeignKey.Action.valueOf(row.getString("on_delete")),
                                ForeignKey.Action.valueOf(row.getString("on_update")))));
            }
        });
        return found;
    }

    /** Doubts a table that a cascade could not be repeated on, and its own children too, which lack what its lost changes did to them. */
    public void doubt(Mirror child, String cause) {
        if (!mirrors.find(child.name()).orElseThrow().hasDoubt(DoubtCode.CASCADE_UNKNOWN)) {
            mirrors.addDoubt(child, DoubtCode.CASCADE_UNKNOWN.of(cause));
            withActions().stream()
                    .filter(each -> each.key().parent().equals(child.name()))
                    .forEach(each -> doubt(each.child(), cause));
        }
    }

    /** Doubts the children of a new mirror that have rows already, since they lack what its changes until now did to them. */
    public void afterParentCreated(Mirror parent) {
        if (database.exists(
                ACTING + " AND (parent_schema, parent_table) = (?, ?)",
                parent.name().schema(),
                parent.name().table())) {
            withActions().stream()
                    .filter(each -> each.key().parent().equals(parent.name()) && !mirrors.isEmpty(each.child()))
                    .forEach(each -> doubt(each.child(), parent.name() + " was not mirrored until now"));
        }
    }

    /** Returns whether any foreign key has been stored for this table. */
    public boolean areKnown(Mirror child) {
        return database.exists(
                "SELECT FROM freshet.foreign_key WHERE log_id = ?", child.log().id());
    }

    public void replaceAll(Mirror child, List<ForeignKey> keys) {
        database.execute(
                "DELETE FROM freshet.foreign_key WHERE log_id = ?", child.log().id());
        keys.forEach(key -> add(child, key));
    }

    /** Stores a foreign key. One with no name gets the server's: the table's, {@code _ibfk_} and the next number. A replay of the statement adds nothing. */
    public void add(Mirror child, ForeignKey key) {
        database.sql("""
                INSERT INTO freshet.foreign_key
                SELECT :log, coalesce(lower(:name), lower(:table) || '_ibfk_' || coalesce(max(substring(name FROM '_ibfk_([0-9]{1,9})$')::int) + 1, 1)),
                    :columns::text[], :parentSchema, :parentTable, :parentColumns::text[], :onDelete, :onUpdate
                FROM freshet.foreign_key WHERE log_id = :log
                HAVING bool_or(name = coalesce(lower(:name), name) AND (columns, parent_table, on_delete, on_update) = (:columns::text[], :parentTable, :onDelete, :onUpdate)) IS NOT TRUE""")
                .param("log", child.log().id())
                .param("name", key.name(), Types.VARCHAR)
                .param("table", child.name().table())
                .param("columns", toLowerCase(key.columns()))
                .param("parentSchema", key.parent().schema())
                .param("parentTable", key.parent().table())
                .param("parentColumns", toLowerCase(key.parentColumns()))
                .param("onDelete", key.onDelete().name())
                .param("onUpdate", key.onUpdate().name())
                .update();
    }

    /** Marks the table's foreign key of this name as dropped, and returns whether it had one. */
    public boolean drop(Mirror child, String name) {
        return database.execute(
                        "UPDATE freshet.foreign_key SET name = NULL, on_delete = 'NONE', on_update = 'NONE' WHERE log_id = ? AND name = lower(?)",
                        child.log().id(),
                        name)
                > 0;
    }

    /** Follows the rename of a table in the keys that refer to it, and in the names that MySQL has given its own keys. */
    public void tableRenamed(Mirror mirror, TableName to) {
        TableName old = mirror.name();
        database.execute(
                "UPDATE freshet.foreign_key SET name = lower(?) || substr(name, length(?) + 1) WHERE log_id = ? AND starts_with(name, lower(?) || '_ibfk_')",
                to.table(),
                old.table(),
                mirror.log().id(),
                old.table());
        database.execute(
                "UPDATE freshet.foreign_key SET parent_schema = ?, parent_table = ? WHERE (parent_schema, parent_table) = (?, ?)",
                to.schema(),
                to.table(),
                old.schema(),
                old.table());
    }

    /** Follows the rename of a column in the table's own keys, and in those that refer to it. */
    public void columnRenamed(Mirror mirror, String column, String to) {
        database.execute(
                "UPDATE freshet.foreign_key SET columns = array_replace(columns, lower(?), lower(?)) WHERE log_id = ?",
                column,
                to,
                mirror.log().id());
        database.execute(
                "UPDATE freshet.foreign_key SET parent_columns = array_replace(parent_columns, lower(?), lower(?)) WHERE (parent_schema, parent_table) = (?, ?)",
                column,
                to,
                mirror.name().schema(),
                mirror.name().table());
    }

    private static String[] toLowerCase(List<String> columns) {
        return columns.stream().map(column -> column.toLowerCase(Locale.ROOT)).toArray(String[]::new);
    }
}
