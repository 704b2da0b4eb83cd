package dev.freshet.postgres.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * An index that the service keeps.
 *
 * @param definition what follows the table's name in CREATE INDEX, with {@link #UNIQUE} in front for such an index
 */
public record Index(TableName table, String definition) {
    /** Begins the name of every index that is kept for a plan or for a view's readers. */
    public static final String PREFIX = "freshet_";

    public static final String UNIQUE = "UNIQUE ";

    private static final int LONG_TEXT = 2_000;
    private static final int MOST_COLUMNS = 4;

    /** Indexes that find rows by equality on these columns, and that accept a value of any size. */
    public static List<Index> forEquality(TableName table, List<TypedColumn> columns) {
        List<Index> indexes = new ArrayList<>();
        List<TypedColumn> ordered = columns.stream()
                .filter(column -> column.type().isAlwaysShort())
                .limit(MOST_COLUMNS)
                .toList();
        if (!ordered.isEmpty()) {
            indexes.add(new Index(table, "(" + TypedColumn.names(ordered) + ")"));
        }
        Stream.concat(
                        columns.stream()
                                .filter(column -> column.type().isUnboundedNumeric())
                                .limit(MOST_COLUMNS),
                        columns.stream()
                                .filter(column -> !column.type().isShort()
                                        && column.type().isHashable())
                                .limit(1))
                .forEach(
                        column -> indexes.add(new Index(table, "USING " + method(column) + " (" + column.sql() + ")")));
        return indexes;
    }

    /** A hash index slows down on values that repeat, as text often does; a radix tree does not. */
    private static String method(TypedColumn column) {
        return column.type().isExact() && column.type().base().matches("text|character varying") ? "spgist" : "hash";
    }

    /** The same index on only the rows that meet a condition. */
    public Index where(String condition) {
        return new Index(table, definition + " WHERE " + condition);
    }

    /** Two plans that need the same index arrive at the same name, and so share it. */
    public TableName name() {
        String digest = Sql.digest(table.sql() + definition).toString().replace("-", "");
        return new TableName(table.schema(), PREFIX + digest.substring(0, 16));
    }

    /** A radix tree takes time in the square of a value's length, so a table that has long values gets a hash index in its place. */
    public String create(boolean concurrently, Predicate<String> exists) {
        return createOn(table, concurrently, exists);
    }

    /** Under its own name, on a table that is to take its table's place. */
    public String createOn(TableName target, boolean concurrently, Predicate<String> exists) {
        String radix = "USING spgist ";
        boolean hashed = definition.startsWith(radix)
                && exists.test("SELECT FROM %s WHERE octet_length%s > %d"
                        .formatted(target.sql(), definition.substring(radix.length()), LONG_TEXT));
        String unique = definition.startsWith(UNIQUE) ? UNIQUE : "";
        return Sql.of("CREATE ${unique}INDEX ${concurrently}${name} ON ${table} ${definition}")
                .with("unique", unique)
                .with("concurrently", concurrently ? "CONCURRENTLY " : "")
                .with("name", Sql.name(name().table()))
                .with("table", target.sql())
                .with(
                        "definition",
                        hashed
                                ? "USING hash " + definition.substring(radix.length())
                                : definition.substring(unique.length()))
                .text();
    }
}
