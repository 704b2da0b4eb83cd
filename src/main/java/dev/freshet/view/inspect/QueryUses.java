package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.event.QuerySettings;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TableReferences;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Which columns of which tables a query uses, itself or through its functions. It needs nothing of the service's own, so it also works on stand-ins. */
@Component
@RequiredArgsConstructor
public final class QueryUses {
    /** Among a table's columns, this stands for the whole row. */
    public static final String WHOLE_ROW = "*";

    private static final Pattern FUNCTIONS = Pattern.compile(" :(?:funcid|opfuncid|aggfnoid|winfnoid) (\\d+)");
    private static final Pattern RELATIONS = Pattern.compile(" :relid (\\d+)");

    /**
     * What one query uses.
     *
     * @param kinds the {@code relkind} of each relation that its text names
     * @param columns of those relations
     * @param byPlace those of them to whose columns it gives other names by their places, as in {@code orders o (a, b)}
     * @param throughFunctions the relations that its functions read, with their kinds
     * @param impurity see {@link FunctionEffects#impurity}
     * @param unknownTables see {@link FunctionEffects#unknownTables}
     */
    public record Uses(
            Map<TableName, String> kinds,
            Map<TableName, List<String>> columns,
            Set<TableName> byPlace,
            Map<TableName, String> throughFunctions,
            @Nullable String impurity,
            @Nullable String unknownTables,
            List<FunctionPolicy.Function> functions) {
        public Stream<TableName> tables() {
            return Stream.concat(kinds.keySet().stream(), throughFunctions.keySet().stream())
                    .distinct();
        }

        /** Whether a mirror of the table must have all of its columns, in their order, although the query may name only some. */
        public boolean needsEveryColumn(TableName table) {
            return byPlace.contains(table) || throughFunctions.containsKey(table);
        }

        /** For a query that reads mirrors, where a table that nobody has asked for is not there. */
        public void refuseUnknownTables() {
            if (unknownTables != null) {
                throw QueryFault.invalid(
                        "The query calls " + unknownTables + ". Nothing tells which tables must be mirrored for it");
            }
        }
    }

    private final Database database;
    private final QueryProbe probe;

    public Uses of(String resolved, QuerySettings settings) {
        return probe.with(resolved, settings, () -> ofProbed(settings));
    }

    /** While a query is probed. */
    Uses ofProbed(QuerySettings settings) {
        String definition = probe.definition();
        String tree = probe.tree();
        Map<TableName, String> kinds = new TreeMap<>();
        Map<TableName, List<String>> columns = new TreeMap<>();
        Predicate<TableName> whole = readWhole(definition);
        database.stream(
                Sql.of("""
                        SELECT n.nspname, c.relname, c.relkind,
                            ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
                            ARRAY(SELECT a.attname::text FROM pg_rewrite r
                                  JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid AND d.refclassid = c.tableoid AND d.refobjid = c.oid
                                  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = d.refobjsubid WHERE r.ev_class = '${probe}'::regclass)
                        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                        WHERE c.oid = ANY (${relations}) AND c.oid <> '${probe}'::regclass""")
                        .with("relations", oids(RELATIONS, tree))
                        .with("probe", QueryProbe.VIEW)
                        .text(),
                0,
                row -> {
                    TableName name = new TableName(row.getString(1), row.getString(2));
                    Stream<String> named = Stream.of((String[]) row.getArray(5).getArray());
                    Stream<String> all =
                            Stream.concat(Stream.of((String[]) row.getArray(4).getArray()), Stream.of(WHOLE_ROW));
                    kinds.put(name, row.getString(3));
                    columns.put(
                            name,
                            (whole.test(name) ? Stream.concat(all, named) : named)
                                    .distinct()
                                    .toList());
                });
        List<FunctionPolicy.Function> functions = functions(tree);
        FunctionEffects effects = new FunctionEffects(
                database,
                definition,
                settings,
                functions.stream().filter(function -> !function.builtIn()).toList());
        Set<TableName> byPlace = TableReferences.in(definition).stream()
                .filter(TableReferences.Reference::namesColumns)
                .flatMap(reference -> kinds.keySet().stream().filter(reference::is))
                .collect(Collectors.toSet());
        return new Uses(
                kinds, columns, byPlace, effects.relations(), effects.impurity(), effects.unknownTables(), functions);
    }

    /** The aliases whose whole rows a printed query reads, as in {@code to_json(o.*)}. */
    static Set<String> wholeRows(List<Lexer.Token> tokens) {
        return IntStream.range(2, tokens.size())
                .filter(at ->
                        tokens.get(at - 1).is(".") && tokens.get(at).text().startsWith("*"))
                .mapToObj(at -> tokens.get(at - 2).name())
                .collect(Collectors.toSet());
    }

    /** An alias of anything but a table may be that of a join, and so stand for any table. */
    private static Predicate<TableName> readWhole(String definition) {
        Set<String> aliases = wholeRows(Lexer.tokens(definition));
        List<TableReferences.Reference> whole = TableReferences.in(definition).stream()
                .filter(reference -> aliases.contains(requireNonNullElse(reference.alias(), reference.table())))
                .toList();
        boolean ofOthers = !whole.stream()
                .map(reference -> requireNonNullElse(reference.alias(), reference.table()))
                .toList()
                .containsAll(aliases);
        return table -> (ofOthers && definition.contains(" JOIN "))
                || whole.stream().anyMatch(reference -> reference.is(table));
    }

    /** pg_depend leaves out built-in functions, so these come from the rule's tree. */
    private List<FunctionPolicy.Function> functions(String tree) {
        return database.query(
                """
                SELECT p.proname, CASE WHEN n.nspname = 'pg_catalog' THEN '' ELSE quote_ident(n.nspname) || '.' END || quote_ident(p.proname),
                    n.nspname = 'pg_catalog', p.provolatile, p.prokind = 'a', p.proretset, p.oid,
                    CASE WHEN p.oid >= 16384 AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
                         THEN p.oid::regprocedure::text END
                FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE p.oid = ANY (%s) ORDER BY 2""".formatted(oids(FUNCTIONS, tree)),
                (row, number) -> new FunctionPolicy.Function(
                        row.getString(7),
                        row.getString(1),
                        row.getString(2),
                        row.getString(8),
                        row.getBoolean(3),
                        row.getString(4).charAt(0),
                        row.getBoolean(5),
                        row.getBoolean(6)));
    }

    private static String oids(Pattern pattern, String tree) {
        return pattern.matcher(tree)
                .results()
                .map(found -> found.group(1))
                .distinct()
                .collect(joining(",", "'{", "}'::oid[]"));
    }
}
