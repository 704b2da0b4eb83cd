package dev.freshet.postgres;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses a date such as {@code 02.03.2026}, which is in March for much of the world. PostgreSQL would take it for February. */
public final class AmbiguousDates {
    /** PostgreSQL reads this pattern as Java does. */
    private static final Pattern NUMBERS = Pattern.compile(
            "(?<![0-9:./+-])0?([1-9]|1[0-2])[./ -]+0?([1-9]|1[0-2])[./ -]+([0-9]{4}|[0-9]{2})(?![0-9:])");

    public static boolean canBeIn(ColumnType type) {
        return type.element().base().matches("date|timestamp.*|(date|ts|tstz)(multi)?range");
    }

    /** The first such date in a text, which may also be that of an array or a range. */
    public static Optional<String> find(String text) {
        boolean yearFirst = text.length() >= 10
                && text.charAt(4) == '-'
                && text.charAt(7) == '-'
                && Character.isDigit(text.charAt(0));
        return yearFirst
                ? Optional.empty()
                : NUMBERS.matcher(text)
                        .results()
                        .filter(date -> !date.group(1).equals(date.group(2))
                                || date.group(3).length() == 2)
                        .map(MatchResult::group)
                        .findFirst();
    }

    public static String cause(String date) {
        return "the date " + date
                + " can be read with the day or the month first; write it year first, as in 2026-03-02";
    }

    public static void refuse(ColumnType type, @Nullable String text) {
        if (text != null && canBeIn(type)) {
            refuse(text);
        }
    }

    public static void refuse(String text) {
        find(text).ifPresent(date -> {
            throw ErrorCode.CANNOT_APPLY.error(cause(date));
        });
    }

    /** Before a table's column of that name is cast to that type. */
    public static void refuseIn(Database database, TableName table, TypedColumn column) {
        if (canBeIn(column.type())) {
            database.stream(
                    Sql.of("SELECT ${column}::text FROM ${table} WHERE ${column}::text ~ ${pattern}")
                            .with("column", column.sql())
                            .with("table", table.sql())
                            .with("pattern", Sql.literal(NUMBERS.pattern()))
                            .text(),
                    1_000,
                    row -> find(row.getString(1)).ifPresent(date -> {
                        throw ErrorCode.CANNOT_APPLY.error(
                                "In the column %s of %s, %s.".formatted(column.name(), table, cause(date)));
                    }));
        }
    }
}
