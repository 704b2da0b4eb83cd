package dev.freshet.postgres.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Quoting and lists: the only way by which a user's text enters a statement. */
public final class Sql {
    private static final int NAME_BYTES = 63;
    private static final int SUFFIX_DIGITS = 8;

    public static Template of(String withHoles) {
        return new Template(withHoles);
    }

    public static String name(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    /** A name that may have been typed in double quotes. */
    public static String unquoted(String given) {
        return given.matches("(?s)\".+\"")
                ? given.substring(1, given.length() - 1).replace("\"\"", "\"")
                : given;
    }

    public static String names(Collection<String> identifiers) {
        return list(identifiers, Sql::name);
    }

    /** Relies on standard_conforming_strings, which every connection of the pool sets. */
    public static String literal(@Nullable String text) {
        return text == null ? "NULL" : "'" + text.replace("'", "''") + "'";
    }

    public static <T> String list(Collection<T> items, Function<T, String> printer) {
        return items.stream().map(printer).collect(joining(", "));
    }

    public static <T> String all(Collection<T> items, Function<T, String> condition) {
        return items.isEmpty() ? "true" : items.stream().map(condition).collect(joining(" AND "));
    }

    public static <T> String any(Collection<T> items, Function<T, String> condition) {
        return items.isEmpty() ? "false" : items.stream().map(condition).collect(joining(" OR ", "(", ")"));
    }

    /** PostgreSQL would cut a long name and so merge two that begin alike. This ends it with a digest instead. */
    public static String fit(String identifier) {
        if (identifier.length() * 3 <= NAME_BYTES || identifier.getBytes(UTF_8).length <= NAME_BYTES) {
            return identifier;
        }
        String start = identifier.substring(0, Math.min(identifier.length(), NAME_BYTES));
        while (start.getBytes(UTF_8).length > NAME_BYTES - SUFFIX_DIGITS - 1
                || Character.isHighSurrogate(start.charAt(start.length() - 1))) {
            start = start.substring(0, start.length() - 1);
        }
        return start + "_" + digest(identifier).toString().substring(0, SUFFIX_DIGITS);
    }

    public static UUID digest(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8));
    }

    /** Text that a column can hold: PostgreSQL stores no NUL. */
    public static String storable(String text) {
        return text.replace('\0', '\uFFFD');
    }

    /** As one constant, which the server reads much faster than a list of them. */
    public static String array(Collection<? extends @Nullable String> texts) {
        StringJoiner elements = new StringJoiner(",", "{", "}");
        for (String text : texts) {
            elements.add(
                    text == null ? "NULL" : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
        }
        return literal(elements.toString()) + "::text[]";
    }
}
