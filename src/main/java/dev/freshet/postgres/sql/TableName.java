package dev.freshet.postgres.sql;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.ErrorCode;
import java.util.Collection;
import java.util.List;

/** A schema and a table, as they are named in PostgreSQL. */
public record TableName(
        @JsonProperty("schema") String schema,
        @JsonProperty("table") String table) implements Comparable<TableName> {
    /** Where readers find the views. */
    public static final String VIEWS = "views";
    /** Where the change logs and hidden tables live. */
    public static final String DATA = "freshet_data";

    /** Where the functions of the triggers on tables in place live. */
    public static final String CAPTURE = "freshet_capture";

    /** Begins the name of each schema in which a table waits to take another's place. */
    public static final String NEXT = "freshet_next_";

    public TableName {
        schema = Sql.fit(schema);
        table = Sql.fit(table);
    }

    /** Splits {@code schema.table} at its first dot. */
    public static TableName parse(String text) {
        int dot = text.indexOf('.');
        if (dot <= 0 || dot == text.length() - 1) {
            throw ErrorCode.INVALID_REQUEST.error("The table name '" + text + "' is not of the form schema.table.");
        }
        return new TableName(text.substring(0, dot), text.substring(dot + 1));
    }

    /** Like {@link #parse}, but both parts may be in double quotes, as SQL has them. */
    public static TableName ofOption(String text) {
        List<Lexer.Token> tokens = text.contains("\"") ? Lexer.tokens(text) : List.of();
        return tokens.size() == 3
                        && tokens.get(0).isName()
                        && tokens.get(1).is(".")
                        && tokens.get(2).isName()
                ? new TableName(tokens.get(0).name(), tokens.get(2).name())
                : parse(text);
    }

    /** What {@link #ofOption} reads. */
    public String asOption() {
        return schema.contains(".") || toString().contains("\"") ? sql() : toString();
    }

    /** The two arrays for {@code unnest(?::text[], ?::text[])}, in an order that is always the same. */
    public static Object[] asParameters(Collection<TableName> names) {
        List<TableName> sorted = names.stream().sorted().toList();
        return new Object[] {
            sorted.stream().map(TableName::schema).toArray(String[]::new),
            sorted.stream().map(TableName::table).toArray(String[]::new)
        };
    }

    public static TableName data(String table) {
        return new TableName(DATA, table);
    }

    /** Whether its schema is the service's or PostgreSQL's, and so holds none of the application's tables. */
    public boolean isInReservedSchema() {
        return List.of("freshet", VIEWS, DATA, CAPTURE, "information_schema").contains(schema)
                || schema.startsWith("pg_")
                || schema.startsWith(NEXT);
    }

    public String sql() {
        return Sql.name(schema) + "." + Sql.name(table);
    }

    @Override
    public int compareTo(TableName other) {
        return sql().compareTo(other.sql());
    }

    @Override
    public String toString() {
        return schema + "." + table;
    }
}
