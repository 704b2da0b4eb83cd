package dev.freshet.mirror;

import dev.freshet.postgres.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A mirror's keys, as lists of their values' texts. The same texts stand for them on the source. */
public final class MirrorKeys {

    /** Returns the SQL expression for an array of the texts of a row's key. */
    public static String asText(Mirror mirror, String alias) {
        return "ARRAY["
                + Sql.list(mirror.key(), column -> "concat(" + alias + "." + Sql.name(column) + ") COLLATE \"C\"")
                + "]";
    }

    /** The condition for a row to have one of the keys whose texts a SELECT gives, in its column {@code key}. */
    public static String amongCondition(Mirror mirror, String select) {
        List<String> key = mirror.key();
        return keyComparison(
                mirror,
                "IN",
                "SELECT "
                        + Sql.list(
                                key,
                                column -> "texts.key[" + (key.indexOf(column) + 1) + "]::"
                                        + mirror.column(column)
                                                .orElseThrow()
                                                .typed()
                                                .type()
                                                .sql())
                        + " FROM (" + select + ") texts");
    }

    /** Reads a key from the array of texts in a row's first column. */
    public static List<String> read(ResultSet row, int number) throws SQLException {
        return List.of((String[]) row.getArray(1).getArray());
    }

    /** The condition for a row to have one of these keys. */
    public static String amongCondition(Mirror mirror, Collection<List<String>> keys) {
        return keys.isEmpty()
                ? "false"
                : keyComparison(mirror, "IN", Sql.list(keys, key -> "(" + Sql.list(key, Sql::literal) + ")"));
    }

    /** The condition for a row's key to be above the first, and not above the second. Null leaves that end open. */
    public static String betweenCondition(Mirror mirror, @Nullable List<String> after, @Nullable List<String> last) {
        return (after == null ? "true" : keyComparison(mirror, ">", Sql.list(after, Sql::literal)))
                + (last == null ? "" : " AND " + keyComparison(mirror, "<=", Sql.list(last, Sql::literal)));
    }

    /** Returns whether a mirror's keys sort here as they do on the source. Text may not, even under collations of one name. */
    public static boolean sortAlike(Mirror mirror) {
        return mirror.columns().stream()
                .filter(column -> mirror.key().contains(column.name()))
                .allMatch(column -> column.type().matches("smallint|integer|bigint|uuid|date|numeric.*|timestamp.*"));
    }

    private static String keyComparison(Mirror mirror, String operator, String values) {
        return "(" + Sql.names(mirror.key()) + ") " + operator + " (" + values + ")";
    }
}
