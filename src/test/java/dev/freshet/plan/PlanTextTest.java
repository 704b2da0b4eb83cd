package dev.freshet.plan;

import static java.util.stream.Collectors.joining;

import dev.freshet.plan.bind.BindQuery;
import dev.freshet.plan.bind.Catalog;
import dev.freshet.plan.bind.Query;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.rewrite.Rewrites;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.InPlace;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Scan;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.rig.TextFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Query, operator tree and delta SQL, against the files in {@code plans}. A query there is written as pg_get_viewdef prints it. Where
 * a change shows in a file's hidden tables, see {@link Delta#LAYOUT}.
 */
class PlanTextTest {
    private static final List<InputTable> TABLES = List.of(
            table("orders", List.of("id"), "id bigint", "customer bigint", "amount bigint", "status text"),
            table("customers", List.of("id"), "id bigint", "region text"),
            table("clicks", List.of(), "customer bigint", "millis bigint"));

    @TestFactory
    Stream<DynamicTest> plans() throws IOException {
        return TextFiles.in("plans", (name, query) -> plan(query, null));
    }

    /** Lines such as {@code -- orders index customer, amount DESC} say what a table has besides its primary key. */
    @TestFactory
    Stream<DynamicTest> plansInPlace() throws IOException {
        return TextFiles.in("plans-in-place", (name, text) -> plan(text.replaceAll("(?m)^--.*\n", ""), text));
    }

    /** The tables are mirrors if there are no {@code facts}. */
    private static String plan(String definition, String facts) {
        Map<TableName, InputTable> tables = new HashMap<>();
        for (InputTable table : TABLES) {
            Set<String> used = table.columns().stream()
                    .map(TypedColumn::name)
                    .filter(column -> definition.contains(table.name().table() + "." + column))
                    .collect(Collectors.toSet());
            tables.put(
                    table.name(),
                    new InputTable(
                            table.name(),
                            table.columns(),
                            used,
                            table.key(),
                            null,
                            facts == null ? Set.of() : inPlace(table, facts).domains(),
                            Set.of(),
                            facts == null ? null : inPlace(table, facts)));
        }
        Column.Allocator columns = new Column.Allocator();
        Catalog catalog = new Catalog(
                tables, Set.of("count", "sum", "avg", "max", "array_agg"), Set.of("generate_series"), false, false);
        Query query = BindQuery.bind(definition, catalog, columns).projected(columns);
        TableName retained = TABLES.stream()
                .filter(table -> facts != null
                        && stated(table, "retained", facts).findAny().isPresent())
                .map(InputTable::name)
                .findFirst()
                .orElse(null);
        Delta delta = new Delta(query, Set.of(), retained, columns, PlanTextTest::describe, true, "view_1_");
        List<TypedColumn> outputs = IntStream.range(0, query.names().size())
                .mapToObj(at -> new TypedColumn(
                        query.names().get(at), delta.outputTypes().get(at)))
                .toList();
        return String.join(
                "\n",
                "## As bound",
                tree(query.operator(), ""),
                "## As rewritten",
                tree(Rewrites.apply(query.operator(), query.columns(), new ColumnTypes(PlanTextTest::describe)), ""),
                "## Rules",
                delta.explain().stream()
                        .map(rule -> rule.strategy() + " " + rule.operator() + "\n")
                        .collect(joining()),
                "## Hidden tables, in layout " + Delta.LAYOUT,
                delta.structure().replace("), ", ")\n") + "\n",
                "## Indexes",
                delta.indexes().stream()
                        .map(index -> index.table() + " " + index.definition() + "\n")
                        .collect(joining()),
                (facts == null
                                ? ""
                                : delta.wantedIndexes().stream()
                                        .map(statement -> statement + "\n")
                                        .collect(joining("", "## Wanted indexes\n", "\n")))
                        + "## Delta",
                String.join(";\n\n", delta.statements(new TableName("views", "v"), outputs)));
    }

    private static InPlace inPlace(InputTable table, String facts) {
        Function<String, Set<String>> names =
                fact -> stated(table, fact, facts).flatMap(List::stream).collect(Collectors.toSet());
        return new InPlace(
                Stream.concat(Stream.of(table.key()), stated(table, "index", facts))
                        .map(index -> index.stream()
                                .map(entry -> (entry + " ").split(" ", 2))
                                .map(parts -> new InPlace.Entry(parts[0], parts[1].strip()))
                                .toList())
                        .toList(),
                Stream.concat(table.key().stream(), names.apply("not-null").stream())
                        .collect(Collectors.toSet()),
                names.apply("crowded"),
                names.apply("domain"),
                names.apply("heir").stream()
                        .map(heir -> new TableName("shop", heir))
                        .toList());
    }

    private static Stream<List<String>> stated(InputTable table, String fact, String facts) {
        String start = "-- " + table.name().table() + " " + fact;
        return facts.lines()
                .filter(line -> line.startsWith(start))
                .map(line -> List.of(line.substring(start.length()).strip().split(", ")));
    }

    private static String tree(Operator operator, String indent) {
        String detail = operator instanceof Scan scan
                ? scan.table().name().toString()
                : Sql.list(operator.expressions(), expression -> expression.sql(subquery -> "below"));
        String keys = operator.keyColumns().isEmpty() ? "" : " by " + operator.keyColumns();
        return "%s%s %s%s %s"
                        .formatted(indent, operator.getClass().getSimpleName(), operator.columns(), keys, detail)
                        .stripTrailing()
                + "\n"
                + Stream.concat(operator.inputs().stream(), operator.subqueries().stream())
                        .map(child -> tree(child, indent + "  "))
                        .collect(joining());
    }

    /** In place of PostgreSQL: a column that is passed on keeps its type, and one that is computed is a bigint. */
    private static List<TypedColumn> describe(String select) {
        return Pattern.compile("c\\d+")
                .matcher(select.substring(0, select.indexOf(" FROM ")))
                .results()
                .map(column -> new TypedColumn(column.group(), ColumnType.of(typeOf(column.group(), select))))
                .toList();
    }

    private static String typeOf(String column, String select) {
        Matcher given = Pattern.compile("(?:SELECT|,) (?:NULL::(\\w+)|(c\\d+)) AS " + column + "\\b")
                .matcher(select);
        return !given.find() ? "bigint" : given.group(1) != null ? given.group(1) : typeOf(given.group(2), select);
    }

    private static InputTable table(String name, List<String> key, String... columns) {
        return new InputTable(
                new TableName("shop", name),
                Stream.of(columns)
                        .map(column -> column.split(" ", 2))
                        .map(parts -> new TypedColumn(parts[0], ColumnType.of(parts[1])))
                        .toList(),
                Set.of(),
                key,
                null,
                Set.of(),
                Set.of(),
                null);
    }
}
