package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.postgres.Index;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.ViewOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the option {@code indexes}: lists of the view's columns, as in {@code (a, b DESC); (c)}. */
final class ReaderIndexes {
    private static final String COLUMN = "\\s*(\"(?:[^\"]|\"\")++\"|[^\\s,;()\"]++)(\\s+(?i:ASC|DESC))?\\s*";
    private static final Pattern NEXT = Pattern.compile("\\G(\\s*\\(|,)" + COLUMN + "(\\)\\s*(?:;\\s*|\\z))?");

    private ReaderIndexes() {}

    static List<Index> parse(@Nullable String option, TableName table, List<TypedColumn> columns) {
        List<Index> indexes = new ArrayList<>();
        String text = option == null ? "" : option.strip();
        List<String> parts = new ArrayList<>();
        Matcher next = NEXT.matcher(text);
        int read = 0;
        while (next.find() && next.group(1).equals(",") != parts.isEmpty()) {
            parts.add(column(next.group(2), columns)
                    + requireNonNullElse(next.group(3), "")
                            .toUpperCase(Locale.ROOT)
                            .replaceAll("\\s+", " "));
            if (next.group(4) != null) {
                indexes.add(new Index(table, "(" + String.join(", ", parts) + ")"));
                parts.clear();
                read = next.end();
            }
        }
        if (read < text.length()) {
            throw ViewOptions.invalid(
                    "The option indexes must be lists of columns, as in (a,b);(c), and '" + text + "' is not");
        }
        return indexes;
    }

    private static String column(String given, List<TypedColumn> columns) {
        String name =
                given.startsWith("\"") ? given.substring(1, given.length() - 1).replace("\"\"", "\"") : given;
        TypedColumn column = columns.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElseThrow(() -> ViewOptions.invalid(
                        "The option indexes names " + name + ", which is not a column of the query"));
        if (column.type().base().matches("json|xml|point")) {
            throw ViewOptions.invalid("The option indexes names " + name + ", whose type "
                    + column.type().name() + " has no order");
        }
        return column.sql();
    }
}
