package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.ViewOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads the options that ask for an index on a view: {@code key}, and {@code indexes}, as in {@code (a, b DESC); UNIQUE (lower(c)); USING gin (d)}. */
@Component
@RequiredArgsConstructor
final class ReaderIndexes {
    private static final String COLUMN = "\\s*(\"(?:[^\"]|\"\")++\"|[^\\s,;()\"]++)(\\s+(?i:ASC|DESC))?\\s*";
    private static final Pattern NEXT_COLUMN = Pattern.compile("\\G(\\A\\(|,)" + COLUMN + "(\\)\\z)?");
    private static final Pattern START = Pattern.compile("(?is)(UNIQUE\\s*)?((?:USING\\s|\\().*)");

    /**
     * What the option asks for.
     *
     * @param code a function of a user's that one of them calls
     */
    record Asked(List<String> definitions, @Nullable String code) {}

    private final Database database;

    /** In a transaction. PostgreSQL makes each index on an empty table, and so refuses here what it would refuse of the view. */
    Asked of(ViewOptions options, QuerySettings settings, List<TypedColumn> columns) {
        List<String> parts = split(requireNonNullElse(options.indexes(), ""));
        if (parts.isEmpty() && options.key().isEmpty()) {
            return new Asked(List.of(), null);
        }
        return database.callAndRollBack(() -> {
            database.execute("%s; CREATE TEMP TABLE indexed (%s)"
                    .formatted(settings.statement(), Sql.list(columns, TypedColumn::definition)));
            if (Set.copyOf(options.key()).size() < options.key().size()) {
                throw ViewOptions.invalid("The option key names a column twice");
            } else if (!options.key().isEmpty()) {
                make("key", "(" + Sql.list(options.key(), name -> column("key", name, columns)) + ")", settings);
            }
            List<String> definitions = new ArrayList<>();
            for (String part : parts) {
                Optional<String> plain = plainColumns(part, columns);
                String printed = make("indexes", plain.orElse(part), settings);
                definitions.add(plain.orElse(printed));
            }
            return new Asked(
                    definitions, database.texts("""
                    SELECT 'function ' || d.refobjid::regprocedure FROM pg_index i JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = i.indexrelid
                    WHERE i.indrelid = 'pg_temp.indexed'::regclass AND d.refclassid = 'pg_proc'::regclass
                      AND NOT EXISTS (SELECT FROM pg_depend e WHERE e.classid = d.refclassid AND e.objid = d.refobjid AND e.deptype = 'e')""").stream().findFirst().orElse(null));
        });
    }

    /** Returns the definition with every name qualified. The method is in quotes, which tells it from one that a plan has chosen. */
    private String make(String option, String definition, QuerySettings settings) {
        Matcher parts = START.matcher(definition);
        if (!parts.matches() || !Lexer.isEnclosable(definition)) {
            throw ViewOptions.invalid("The option indexes must be like (a, b); UNIQUE (lower(c)); USING gin (d), and '"
                    + definition + "' is not");
        }
        String unique = parts.group(1) == null ? "" : Index.UNIQUE;
        String name = "index_" + Sql.digest(option + definition).toString().substring(0, 8);
        try {
            database.execute(QueryProbe.searchPath(settings));
            database.execute(
                    "CREATE %sINDEX IF NOT EXISTS %s ON pg_temp.indexed %s".formatted(unique, name, parts.group(2)));
            database.execute("SET LOCAL search_path = pg_catalog");
        } catch (RuntimeException error) {
            throw SqlErrors.isPermanent(error)
                    ? ViewOptions.invalid("PostgreSQL refuses %s of the option %s: %s"
                            .formatted(definition, option, SqlErrors.message(error)))
                    : error;
        }
        return unique
                + database.text("SELECT pg_get_indexdef('pg_temp." + name + "'::regclass)")
                        .replaceFirst("^.*? USING (\\w+) ", "USING \"$1\" ");
    }

    private static List<String> split(String option) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        for (Lexer.Token token : Lexer.tokens(option + "\n;")) {
            if (token.is(";")) {
                parts.add(option.substring(start, Math.min(token.start(), option.length()))
                        .strip());
                start = token.end();
            }
        }
        parts.removeIf(String::isEmpty);
        return parts;
    }

    /** In a plain list, a column's name needs no quotes, whatever its capitals. */
    private static Optional<String> plainColumns(String part, List<TypedColumn> columns) {
        List<MatchResult> found = NEXT_COLUMN.matcher(part).results().toList();
        return found.isEmpty() || found.get(found.size() - 1).group(4) == null
                ? Optional.empty()
                : Optional.of("("
                        + Sql.list(
                                found,
                                entry -> column("indexes", Sql.unquoted(entry.group(2)), columns)
                                        + requireNonNullElse(entry.group(3), "")
                                                .toUpperCase(Locale.ROOT)
                                                .replaceAll("\\s+", " "))
                        + ")");
    }

    private static String column(String option, String name, List<TypedColumn> columns) {
        TypedColumn column = columns.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElseThrow(() -> ViewOptions.invalid(
                        "The option " + option + " names " + name + ", which is not a column of the query"));
        if (column.type().base().matches("json|xml|point")) {
            throw ViewOptions.invalid("The option " + option + " names " + name + ", whose type "
                    + column.type().name() + " has no order");
        }
        return column.sql();
    }
}
