package dev.freshet.log;

import dev.freshet.postgres.TableName;

/**
 * A table's row changes, as rows with weight +1 or -1. One writer at a time appends, so positions are in commit order.
 * Every row of one append carries the position just past the head that it found.
 */
public record ChangeLog(int id) {
    public static final String POSITION = "\"freshet$position\"";
    public static final String WEIGHT = "\"freshet$weight\"";

    public TableName table() {
        return TableName.data("log_" + id);
    }

    /** An INSERT of the rows of a SELECT that gives a weight and then these columns. */
    public String append(String columns, String select) {
        return """
                INSERT INTO %s (%s, %s, %s)
                SELECT (SELECT head + 1 FROM freshet.change_log WHERE id = %d), * FROM (%s) appended""".formatted(table().sql(), POSITION, WEIGHT, columns, id, select);
    }

    /** The rows that a view at this position has not seen: their weight under the given name, then these columns. */
    public String after(long position, String weight, String columns) {
        return "SELECT %s::int AS %s%s FROM %s WHERE %s > %d"
                .formatted(WEIGHT, weight, columns.isEmpty() ? "" : ", " + columns, table().sql(), POSITION, position);
    }
}
