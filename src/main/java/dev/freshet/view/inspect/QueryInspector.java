package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.freshet.ErrorCode;
import dev.freshet.capture.Capture;
import dev.freshet.event.Dependence;
import dev.freshet.event.QuerySettings;
import dev.freshet.plan.bind.Catalog;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Statistics;
import dev.freshet.postgres.sql.Lexer;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.InputState;
import dev.freshet.view.InputStates;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Lets PostgreSQL be the front end: its catalog tells a query's columns, and every relation and function in it. */
@Component
@RequiredArgsConstructor
final class QueryInspector {
    private static final String PROBE = QueryProbe.VIEW;
    private static final Pattern OUTER_AGGREGATE = Pattern.compile(" :agglevelsup [1-9]");
    /** An outer join, a subquery as a value, a window call and the like. */
    private static final Pattern MAKES_NULL = Pattern.compile(
            " :jointype [123] |\\{(SUBLINK|WINDOWFUNC|GROUPINGSET|NULLIFEXPR|FIELDSELECT|SUBSCRIPTINGREF) ");

    private static final Pattern CLOCK_KEYWORD = Pattern.compile("CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?");
    private static final Pattern SESSION_KEYWORD =
            Pattern.compile("(CURRENT_|SESSION_|SYSTEM_)?USER|CURRENT_(ROLE|CATALOG|SCHEMA)");

    /**
     * What PostgreSQL says of a query.
     *
     * @param inputs what each table looked like
     * @param makesNull whether it may give NULL for a column that has none in its table
     */
    record Inspection(
            String definition,
            List<TypedColumn> columns,
            Catalog catalog,
            @Nullable String clock,
            @Nullable String impurity,
            boolean makesNull,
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
                                            doubt.column(), input.name().table()),
                                    "*");
                        });
            }
        }

        /** Against a mirror that lacks some of its table's columns, {@code *} or a name in a subquery would mean something else than on the source. */
        void refuseUnseenColumns(Set<TableName> standIns) {
            for (InputState input : inputs) {
                if (input.mirror() != null && input.mirror().isOnDemand() && !standIns.contains(input.name())) {
                    throw ErrorCode.UNAVAILABLE.error(
                            input.name()
                                    + " is mirrored on demand, and its source cannot be asked what columns it has. Try again once that source runs.");
                }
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

    private final QueryUses queryUses;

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
            QueryUses.Uses uses = queryUses.ofProbed(settings);
            List<FunctionPolicy.Function> functions = uses.functions();
            String clock = FunctionPolicy.check(functions);
            List<InputState> inputs = inputs(uses);
            Map<TableName, InputTable> tables = new TreeMap<>();
            inputs.forEach(input -> tables.put(input.name(), table(input, uses)));
            // Storing a value as a domain would run that domain's checks, which are the application's code.
            List<TypedColumn> columns = tables.values().stream()
                            .anyMatch(table ->
                                    table.inPlace() != null || !table.domains().isEmpty())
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
            Catalog catalog = new Catalog(
                    tables,
                    names(functions, FunctionPolicy.Function::aggregate),
                    names(functions, FunctionPolicy.Function::returnsSet),
                    !QueryUses.wholeRows(tokens).isEmpty(),
                    OUTER_AGGREGATE.matcher(tree).find());
            String read = Stream.of(
                            clockKeyword(tokens),
                            clock,
                            TimeLiterals.clock(tokens, tree).orElse(null))
                    .filter(Objects::nonNull)
                    .min(Comparator.comparing(ClockReads::isKnown))
                    .orElse(null);
            Set<Dependence> dependences = FindDependences.in(
                    tree,
                    functions.stream().collect(Collectors.toMap(FunctionPolicy.Function::oid, function -> function)));
            if (uses.impurity() != null) {
                dependences.add(Dependence.IMPURE_FUNCTION);
            }
            return new Inspection(
                    definition,
                    columns,
                    catalog,
                    read,
                    uses.impurity(),
                    MAKES_NULL.matcher(tree).find(),
                    inputs,
                    dependences,
                    functions.stream()
                            .flatMap(function -> Stream.ofNullable(function.signature()))
                            .sorted()
                            .toList());
        });
    }

    /** A table in place that only a function reads is no input, and gets no triggers. A mirror must be one, or nothing would keep it mirrored. */
    private List<InputState> inputs(QueryUses.Uses uses) {
        Map<TableName, InputState> found =
                new TreeMap<>(states.foreseen(uses.kinds().keySet()));
        uses.kinds().forEach((name, kind) -> {
            if (!found.containsKey(name)) {
                throw QueryFault.invalid(whyNoInput(name, kind), name.table());
            }
        });
        states.of(uses.throughFunctions().keySet()).values().stream()
                .filter(input -> input.capture() == null)
                .forEach(input -> found.putIfAbsent(input.name(), input));
        if (found.values().stream().anyMatch(input -> input.mirror() != null)) {
            uses.refuseUnknownTables();
        }
        return List.copyOf(found.values());
    }

    private static String whyNoInput(TableName name, String kind) {
        if (name.schema().equals("pg_catalog") || name.schema().equals("information_schema")) {
            return name + " is part of PostgreSQL's catalog, whose changes fire no trigger";
        }
        return switch (name.isInReservedSchema() ? "" : kind) {
            case "m" ->
                "%1$s is a materialized view, whose refreshes fire no trigger. Adopt it first: CALL freshet.adopt(%2$s)"
                        .formatted(name, Sql.literal(name.asOption()));
            case "f" -> name + " is a foreign table, whose rows can change with no trigger firing here";
            case "S" -> name + " is a sequence, which changes with no trigger firing";
            default ->
                name + " is in one of the service's own schemas, or is temporary, and so cannot be read by a view";
        };
    }

    /** An adopted view keeps the domains that it had. Its log has their base types, as that of a table in place has. */
    private InputTable table(InputState input, QueryUses.Uses uses) {
        Capture capture = input.capture();
        List<TypedColumn> declared = database.columns(input.name().sql());
        List<TypedColumn> columns = capture != null
                ? database.columnsWithoutDomains(input.name().sql())
                : input.view() != null ? input.log().columns(database) : declared;
        boolean onDemand = input.mirror() != null && input.mirror().isOnDemand();
        List<String> used =
                !uses.columns().containsKey(input.name()) || (onDemand && uses.needsEveryColumn(input.name()))
                        ? Stream.concat(columns.stream().map(TypedColumn::name), Stream.of(QueryUses.WHOLE_ROW))
                                .toList()
                        : requireNonNull(uses.columns().get(input.name()));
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
        Set<String> crowded = capture == null ? Statistics.crowded(database, List.of(input.name())) : Set.of();
        return new InputTable(
                input.name(),
                columns,
                new TreeSet<>(used),
                input.key(),
                input.partitionColumn().orElse(null),
                domains,
                used.stream()
                        .filter(column -> capture == null && !crowded.contains(column))
                        .collect(Collectors.toSet()),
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
}
