package dev.freshet.source.code;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.Resources;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QualifiedNames;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * A table, a view or a piece of code, as {@code source/objects.sql} reads it. All of its text is data until {@link Imports} makes it.
 *
 * @param arguments the types that tell it from others of its name, in parentheses
 * @param definition what follows its name in CREATE; for a view, its query
 * @param path a function's own search path
 * @param mappings of a text search configuration
 * @param filtered for a view, a table under it of which row-level security hides rows from its owner
 * @param takesOwnType whether it is an extension's, and applies only to a type of that extension
 */
public record SourceObject(
        Kind kind,
        long oid,
        TableName name,
        String arguments,
        @Nullable String definition,
        @Nullable String body,
        @Nullable String path,
        List<String> mappings,
        @Nullable Extension extension,
        boolean takesOwnType,
        @Nullable String filtered,
        @Nullable String comment) {
    private static final String OBJECTS = Resources.text("source/objects.sql");
    private static final Pattern WORD = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_$]*+");

    /** Each name's stamp changes with any catalog row that its definitions are read from. */
    private static final String STAMPS = """
            SELECT coalesce(array_agg((SELECT coalesce(sum(hashint8(stamp::text::bigint)), 0) FROM (
                SELECT xmin FROM pg_proc WHERE proname = name AND pronamespace = n.oid
                UNION ALL SELECT r.xmin FROM pg_class c JOIN pg_rewrite r ON ev_class = c.oid WHERE relname = name AND relnamespace = n.oid
                UNION ALL SELECT xmin FROM pg_operator WHERE oprname = name AND oprnamespace = n.oid
                UNION ALL SELECT m.xmin FROM pg_ts_config c JOIN pg_ts_config_map m ON mapcfg = c.oid WHERE cfgname = name AND cfgnamespace = n.oid
                UNION ALL SELECT xmin FROM pg_ts_dict WHERE dictname = name AND dictnamespace = n.oid) rows (stamp)) ORDER BY place), '{}')
            FROM unnest(%s::name[], %s::name[]) WITH ORDINALITY names (schema, name, place) LEFT JOIN pg_namespace n ON n.nspname = schema""";

    public enum Kind {
        TABLE,
        PARTITION,
        FOREIGN_TABLE,
        MATERIALIZED_VIEW,
        VIEW,
        FUNCTION,
        AGGREGATE,
        OPERATOR,
        TEXT_SEARCH_CONFIGURATION,
        TEXT_SEARCH_DICTIONARY,
        TYPE,
        OPERATOR_CLASS;

        public boolean isRelation() {
            return compareTo(VIEW) <= 0;
        }

        String sql() {
            return name().replace('_', ' ');
        }
    }

    public record Extension(String name, String schema) {}

    /** Reads the objects that have these names, in any schema. {@code select} runs a statement in a session with only pg_catalog on its path. */
    public static List<SourceObject> readNamed(Collection<String> names, UnaryOperator<String> select) {
        return names.isEmpty()
                ? List.of()
                : List.of(JsonMapper.shared()
                        .readValue(
                                select.apply(Sql.of(OBJECTS)
                                        .with("names", Sql.array(names))
                                        .text()),
                                SourceObject[].class));
    }

    /** All that has a name which stands in these texts, or in the definitions of what is found so. That is more than they reach, and never less. */
    public static List<SourceObject> readAllNamedIn(Collection<String> texts, UnaryOperator<String> select) {
        List<SourceObject> found = new ArrayList<>();
        Set<String> asked = new HashSet<>();
        for (Collection<String> next = texts; !next.isEmpty(); ) {
            List<SourceObject> more = readNamed(
                    next.stream()
                            .flatMap(text -> words(text).stream())
                            .filter(asked::add)
                            .toList(),
                    select);
            found.addAll(more);
            next = more.stream()
                    .filter(SourceObject::isDefinition)
                    .flatMap(SourceObject::texts)
                    .toList();
        }
        found.sort(Comparator.comparing(SourceObject::oid));
        return found;
    }

    /** Reads for each name a number that changes whenever a definition of that name does. */
    public static List<Long> readStamps(List<TableName> names, UnaryOperator<String> select) {
        String array = names.isEmpty()
                ? ""
                : select.apply(STAMPS.formatted(
                        Sql.array(names.stream().map(TableName::schema).toList()),
                        Sql.array(names.stream().map(TableName::table).toList())));
        return Pattern.compile("-?\\d+")
                .matcher(array)
                .results()
                .map(number -> Long.valueOf(number.group()))
                .toList();
    }

    /** Returns a digest of all the definitions with one name, which is empty if there are none. */
    public static String digest(TableName name, Collection<SourceObject> among) {
        String texts = among.stream()
                .filter(object -> object.isDefinition() && object.name.equals(name))
                .map(object -> object.kind + object.texts().collect(joining("\0")) + object.path)
                .sorted()
                .collect(joining("\0"));
        return texts.isEmpty() ? "" : Sql.digest(texts).toString();
    }

    /** The names and operators in a text, also those within its strings. A body in another language is only split into words. */
    public static Set<String> words(String text) {
        Set<String> words = new TreeSet<>();
        List<String> loose = new ArrayList<>();
        try {
            for (Lexer.Token token : Lexer.tokens(text)) {
                if (token.kind() == Lexer.Kind.LITERAL) {
                    loose.add(token.text());
                } else if (token.isName()) {
                    words.add(token.name());
                } else if (token.kind() == Lexer.Kind.OPERATOR) {
                    // PostgreSQL ends most operators before a sign.
                    Collections.addAll(
                            words,
                            token.text(),
                            token.text().replaceFirst("(?<=.)[-+]+$", ""),
                            token.text().replace("!=", "<>"));
                }
            }
        } catch (QueryFault unreadable) {
            loose.add(text);
        }
        loose.forEach(part -> WORD.matcher(part)
                .results()
                .forEach(word ->
                        Collections.addAll(words, word.group(), word.group().toLowerCase(Locale.ROOT))));
        return words;
    }

    /** Whether it is a plain view or code that a user has made. */
    public boolean isDefinition() {
        return definition != null && extension == null;
    }

    /** Why a view would have more rows here than on the source, if it would. */
    public Optional<String> hiddenRows() {
        return Optional.ofNullable(filtered)
                .map(table ->
                        "Row-level security hides rows of %s from the owner of %s, and the service would show them"
                                .formatted(table, name));
    }

    /** Returns the SQL texts that define it. */
    public Stream<String> texts() {
        return Stream.of(Stream.ofNullable(definition), Stream.ofNullable(body), mappings.stream())
                .flatMap(Function.identity());
    }

    /** Names it for a message, as in {@code the function shop.tax(numeric)}. */
    public String describe() {
        return "the " + kind.sql().toLowerCase(Locale.ROOT) + " " + name + arguments;
    }

    /** Returns it with each name in the schema that {@code schemas} gives, and with its search path changed by {@code paths}. */
    public SourceObject withSchemasMoved(Function<TableName, @Nullable String> schemas, UnaryOperator<String> paths) {
        UnaryOperator<String> move = text -> QualifiedNames.moved(text, schemas).text();
        boolean inSql = definition != null && definition.matches("(?s).* LANGUAGE (sql|plpgsql) .*");
        return new SourceObject(
                kind,
                oid,
                new TableName(requireNonNullElse(schemas.apply(name), name.schema()), name.table()),
                move.apply(arguments),
                definition == null ? null : move.apply(definition),
                body == null || !inSql ? body : move.apply(body),
                path == null ? null : paths.apply(path),
                mappings.stream().map(move).toList(),
                extension,
                takesOwnType,
                filtered,
                comment);
    }
}
