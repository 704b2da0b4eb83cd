package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.capture.Capture;
import dev.freshet.event.Dependence;
import dev.freshet.event.QuerySettings;
import dev.freshet.plan.bind.Catalog;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Lexer;
import dev.freshet.postgres.QueryFault;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
import dev.freshet.view.InputState;
import dev.freshet.view.InputStates;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Lets PostgreSQL be the front end: its catalog tells a query's columns, and every relation and function in it. */
@Component
final class QueryInspector {
    private static final String PROBE = QueryProbe.VIEW;
    private static final Pattern OUTER_AGGREGATE = Pattern.compile(" :agglevelsup [1-9]");
    private static final Pattern FUNCTIONS = Pattern.compile(" :(?:funcid|opfuncid|aggfnoid|winfnoid) (\\d+)");
    private static final Pattern RELATIONS = Pattern.compile(" :relid (\\d+)");
    private static final Pattern CLOCK_KEYWORD = Pattern.compile("CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?");
    private static final Pattern SESSION_KEYWORD =
            Pattern.compile("(CURRENT_|SESSION_|SYSTEM_)?USER|CURRENT_(ROLE|CATALOG|SCHEMA)");

    /** {@code inputs} holds what each table looked like. */
    record Inspection(
            String definition,
            List<TypedColumn> columns,
            Catalog catalog,
            @Nullable String clock,
            List<InputState> inputs,
            Set<Dependence> dependences,
            List<String> functions) {
        /** For a new query. A view whose table comes to have such a doubt is held instead. */
        void refuseWhatCannotBeLogged() {
            for (InputState input : inputs) {
                Set<String> used =
                        requireNonNull(catalog.tables().get(input.name())).used();
                Stream.ofNullable(input.capture())
                        .flatMap(capture -> capture.doubts().stream())
                        .filter(doubt -> doubt.column() == null || used.contains(doubt.column()))
                        .findFirst()
                        .ifPresent(doubt -> {
                            throw QueryFault.invalid(
                                    doubt.message().replaceFirst("\\.\\z", ""),
                                    requireNonNullElse(
                                            doubt.column(), input.name().table()));
                        });
            }
        }

        Set<TableName> inPlace() {
            return inputs.stream()
                    .filter(input -> input.capture() != null)
                    .map(InputState::name)
                    .collect(Collectors.toSet());
        }
    }

    private final Database database;
    private final QueryProbe probe;
    private final InputStates states;
    private final TableIndexes indexes;

    QueryInspector(Database database, QueryProbe probe, InputStates states, TableIndexes indexes) {
        this.indexes = indexes;
        this.probe = probe;
        this.database = database;
        this.states = states;
    }

    Inspection inspect(String resolved, QuerySettings settings) {
        return probe.with(resolved, settings, () -> {
            String definition = probe.definition();
            String tree = probe.tree();
            if (tree.contains(" :hasForUpdate true")) {
                throw QueryFault.invalid(
                        "A view's query cannot have a locking clause such as FOR UPDATE", "UPDATE", "SHARE");
            }
            if (tree.contains("{TABLESAMPLECLAUSE")) {
                throw QueryFault.invalid("TABLESAMPLE gives the query no one right result", "TABLESAMPLE");
            }
            List<Lexer.Token> tokens = Lexer.tokens(definition);
            List<FunctionPolicy.Function> functions = functions(tree);
            String clock = FunctionPolicy.check(functions);
            List<InputState> inputs = inputs(tree);
            // Storing a value as a domain would run that domain's checks, which are the application's code.
            List<TypedColumn> columns = inputs.stream().anyMatch(input -> input.capture() != null)
                    ? database.columnsWithoutDomains(PROBE)
                    : database.columns(PROBE);
            if (columns.isEmpty()) {
                throw QueryFault.invalid("The query has no columns");
            }
            for (TypedColumn column : columns) {
                if (column.name().startsWith("freshet$")) {
                    throw QueryFault.invalid(
                            "A column's name cannot begin with freshet$, which the service keeps for its own",
                            column.name());
                }
            }
            refuseOnly(tokens, inputs);
            Map<TableName, InputTable> tables = new TreeMap<>();
            inputs.forEach(input -> tables.put(input.name(), table(input, readsWholeRows(tokens))));
            Catalog catalog = new Catalog(
                    tables,
                    names(functions, FunctionPolicy.Function::aggregate),
                    names(functions, FunctionPolicy.Function::returnsSet),
                    readsWholeRows(tokens),
                    OUTER_AGGREGATE.matcher(tree).find());
            String read = Stream.of(
                            clockKeyword(tokens),
                            clock,
                            TimeLiterals.clock(tokens, tree).orElse(null))
                    .filter(Objects::nonNull)
                    .min(Comparator.comparing(ClockReads::isKnown))
                    .orElse(null);
            return new Inspection(
                    definition,
                    columns,
                    catalog,
                    read,
                    inputs,
                    FindDependences.in(
                            tree,
                            functions.stream()
                                    .collect(Collectors.toMap(FunctionPolicy.Function::oid, function -> function))),
                    functions.stream()
                            .flatMap(function -> Stream.ofNullable(function.signature()))
                            .sorted()
                            .toList());
        });
    }

    /** pg_depend leaves out built-in functions, so these come from the rule's tree. */
    private List<FunctionPolicy.Function> functions(String tree) {
        return database.query(
                """
                SELECT p.proname, CASE WHEN n.nspname = 'pg_catalog' THEN '' ELSE quote_ident(n.nspname) || '.' END || quote_ident(p.proname),
                       n.nspname = 'pg_catalog',
                       greatest(p.provolatile::text, (
                           SELECT max(part.provolatile::text) FROM pg_aggregate a
                           JOIN pg_proc part ON part.oid IN (a.aggtransfn, a.aggfinalfn)
                           WHERE a.aggfnoid = p.oid AND n.nspname <> 'pg_catalog')),
                       p.prokind = 'a', p.proretset, p.oid,
                  CASE WHEN p.oid >= 16384 AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
                    THEN p.oid::regprocedure::text END
                FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
                WHERE p.oid = ANY (%s) ORDER BY 2""".formatted(oids(FUNCTIONS, tree)),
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

    /** The tables and views that a parsed query reads. */
    List<TableName> relations(String tree) {
        return database.query(
                Sql.of("""
                SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE c.oid = ANY (${relations}) AND c.oid <> '${probe}'::regclass""")
                        .with("relations", oids(RELATIONS, tree))
                        .with("probe", PROBE)
                        .text(),
                (row, number) -> new TableName(row.getString(1), row.getString(2)));
    }

    private List<InputState> inputs(String tree) {
        List<TableName> names = relations(tree);
        Map<TableName, InputState> found = states.foreseen(names);
        return names.stream()
                .sorted()
                .map(name -> Optional.ofNullable(found.get(name))
                        .orElseThrow(() -> QueryFault.invalid(
                                "A view can read only tables of the application or of a source, and other views, and "
                                        + name + " is neither",
                                name.table())))
                .toList();
    }

    private InputTable table(InputState input, boolean wholeRows) {
        Capture capture = input.capture();
        List<TypedColumn> declared = database.columns(input.name().sql());
        List<TypedColumn> columns = capture == null
                ? declared
                : database.columnsWithoutDomains(input.name().sql());
        List<String> used = wholeRows
                ? Stream.concat(columns.stream().map(TypedColumn::name), Stream.of("*"))
                        .toList()
                : database.query(
                        Sql.of("""
                        SELECT a.attname FROM pg_rewrite r
                        JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
                        JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
                        WHERE r.ev_class = '${probe}'::regclass AND a.attrelid = ${table}::regclass""")
                                .with("probe", PROBE)
                                .with("table", Sql.literal(input.name().sql()))
                                .text(),
                        (row, number) -> row.getString(1));
        for (String column : used) {
            if (column.matches("ctid|xmin|xmax|cmin|cmax|tableoid")) {
                throw QueryFault.invalid(
                        "The system column " + column
                                + (capture == null
                                        ? " of a mirror says nothing of the source"
                                        : " can change with no trigger firing"),
                        column);
            }
        }
        Set<String> domains = declared.stream()
                .filter(column -> !columns.contains(column))
                .map(TypedColumn::name)
                .collect(Collectors.toCollection(TreeSet::new));
        return new InputTable(
                input.name(),
                columns,
                new TreeSet<>(used),
                input.key(),
                input.partitionColumn().orElse(null),
                capture == null
                        ? null
                        : indexes.of(input.name(), capture.state().crowded(), domains));
    }

    /** A mirror or a log holds the rows of its table's heirs and partitions too. */
    private static void refuseOnly(List<Lexer.Token> tokens, List<InputState> inputs) {
        for (int at = 0; at + 1 < tokens.size(); at++) {
            // A schema that is on the search path is not printed.
            int name = at + 3 < tokens.size() && tokens.get(at + 2).text().equals(".") ? at + 3 : at + 1;
            String printed = tokens.get(name).text();
            if (tokens.get(at).text().equals("ONLY")
                    && inputs.stream()
                            .filter(InputState::hasOtherMembers)
                            .map(input -> input.name().table())
                            .anyMatch(table -> printed.equals(table) || printed.equals(Sql.name(table)))) {
                throw QueryFault.invalid(
                        "ONLY cannot be used on " + printed
                                + ", whose changes are logged together with those of its heirs or partitions",
                        "ONLY");
            }
        }
    }

    private static boolean readsWholeRows(List<Lexer.Token> tokens) {
        return IntStream.range(1, tokens.size())
                .anyMatch(at -> tokens.get(at - 1).text().equals(".")
                        && tokens.get(at).text().startsWith("*"));
    }

    /** These are nodes of their own, not functions. PostgreSQL prints keywords in capitals, and names never. */
    private static @Nullable String clockKeyword(List<Lexer.Token> tokens) {
        String clock = null;
        for (Lexer.Token token : tokens) {
            if (SESSION_KEYWORD.matcher(token.text()).matches()) {
                throw QueryFault.invalid(token.text() + " depends on the session, not on the source", token.text());
            }
            clock = CLOCK_KEYWORD.matcher(token.text()).matches() ? token.text().toLowerCase(Locale.ROOT) : clock;
        }
        return clock;
    }

    private static Set<String> names(List<FunctionPolicy.Function> functions, Predicate<FunctionPolicy.Function> kind) {
        return functions.stream()
                .filter(kind)
                .map(FunctionPolicy.Function::printed)
                .collect(Collectors.toSet());
    }

    private static String oids(Pattern pattern, String tree) {
        return pattern.matcher(tree)
                .results()
                .map(found -> found.group(1))
                .distinct()
                .collect(joining(",", "'{", "}'::oid[]"));
    }
}
