package dev.freshet.log;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;

/**
 * A table's row changes, as rows with weight +1 or -1. One writer at a time appends, and the log's head counts the rows
 * ever appended. Every row of one append carries the number just past the head that it found.
 */
public record ChangeLog(int id) {
    public static final String NUMBER = "\"freshet$position\"";
    public static final String WEIGHT = "\"freshet$weight\"";

    public TableName table() {
        return TableName.data("log_" + id);
    }

    /** Those that follow the position and the weight. */
    public List<TypedColumn> columns(Database database) {
        return database.columns(table().sql()).stream().skip(2).toList();
    }

    /** An INSERT of the rows of a SELECT that gives a weight and then these columns. */
    public String append(String columns, String select) {
        return Sql.of(
                        "INSERT INTO ${log} (${number}, ${weight}, ${columns}) SELECT (${next}), * FROM (${rows}) appended")
                .with("log", table().sql())
                .with("number", NUMBER)
                .with("weight", WEIGHT)
                .with("columns", columns)
                .with("next", ChangeLogs.nextNumber(this))
                .with("rows", select)
                .text();
    }

    /** The rows that come after the head that an expression gives: their weight under the given name, then these columns. With both bounds, the planner takes the range for a small one. */
    public String after(String head, String weight, String columns) {
        return Sql.of(
                        "SELECT ${weight}::int AS ${alias}${columns} FROM ${log} WHERE ${number} > ${head} AND ${number} <= 9223372036854775807")
                .with("weight", WEIGHT)
                .with("alias", weight)
                .with("columns", columns.isEmpty() ? "" : ", " + columns)
                .with("log", table().sql())
                .with("number", NUMBER)
                .with("head", head)
                .text();
    }
}
