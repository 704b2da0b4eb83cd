package dev.freshet.view.inspect;

import dev.freshet.event.Dependence;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds in a parsed query what its answer depends on besides rows. PostgreSQL has noted in each call which collation it will use, so a
 * column that has the source's own is told from an expression that falls back on this database's.
 */
final class FindDependences {
    private static final String DEFAULT_COLLATION = "100";
    private static final String NO_COLLATION = "0";
    private static final String BYTEA = "17";
    private static final long FIRST_USER_OID = 16_384;

    private static final Pattern ORDERS = Pattern.compile(
            "(text|bpchar|array)_?(lt|le|gt|ge|larger|smaller)|min|max|bttextcmp|citext_(lt|le|gt|ge|cmp)");
    private static final Pattern ORDERS_ANY_TEXT_INSIDE = Pattern.compile("(jsonb|record)_(lt|le|gt|ge|cmp)");
    private static final Pattern KNOWS_LETTERS =
            Pattern.compile("lower|upper|initcap|casefold|(text|bpchar)ic.*|.*regex.*|similar_.*");
    private static final Pattern ALWAYS_KNOWS_LETTERS =
            Pattern.compile("citext_.*|(|plain|phrase|websearch_|jsonb?_)to_ts(query|vector)|ts_(headline|match_t.)");
    private static final Pattern READS_BYTES =
            Pattern.compile("md5|octet_length|bit_length|ascii|hashtext.*|pg_column_size");
    private static final Pattern PRINTS = Pattern.compile(
            "concat|concat_ws|format|anytextcat|textanycat|quote_literal|quote_nullable|array_to_string");

    /** The operators {@code <} and {@code >} of text, character and arrays; and of records and jsonb, which hold text of no collation. */
    private static final Pattern TEXT_SORTS = Pattern.compile("664|666|1058|1060|1072|1073");

    private static final Pattern NESTED_SORTS = Pattern.compile("2990|2991|3242|3243");

    /** date, timestamp and timestamptz, and arrays of them. */
    private static final Pattern DATED = Pattern.compile("1082|1114|1184|1182|1115|1185");

    private final Map<String, FunctionPolicy.Function> functions;
    private final Set<Dependence> found = EnumSet.noneOf(Dependence.class);

    private FindDependences(Map<String, FunctionPolicy.Function> functions) {
        this.functions = functions;
    }

    /** {@code functions} are those that it calls, by their oids. */
    static Set<Dependence> in(String tree, Map<String, FunctionPolicy.Function> functions) {
        FindDependences finder = new FindDependences(functions);
        List<ParsedNode> nodes = ParsedNode.all(tree);
        // The user's query stands in one that names its columns. Its own ORDER BY, with no LIMIT, changes no row.
        List<ParsedNode> outermost = nodes.get(0).nodes("rtable").stream()
                .flatMap(table -> table.nodes("subquery").stream())
                .toList();
        nodes.forEach(node ->
                finder.visit(node, outermost.stream().anyMatch(query -> query.fields() == node.fields())));
        return finder.found;
    }

    private void visit(ParsedNode node, boolean outermost) {
        Optional.ofNullable(functions.get(node.value("funcid", "opfuncid", "aggfnoid", "winfnoid")))
                .ifPresent(function -> call(node, function));
        switch (node.type()) {
            case "QUERY" -> {
                if (!outermost
                        || !node.nodes("limitCount").isEmpty()
                        || !node.nodes("limitOffset").isEmpty()
                        || node.value("hasDistinctOn").equals("true")) {
                    sort(node.nodes("sortClause"), node.nodes("targetList"));
                }
                node.nodes("windowClause")
                        .forEach(window -> sort(window.nodes("orderClause"), node.nodes("targetList")));
            }
            case "AGGREF" -> sort(node.nodes("aggorder"), node.nodes("args"));
            case "MINMAXEXPR" -> order(node.value("inputcollid"));
            case "ROWCOMPAREEXPR" ->
                node.fields().getOrDefault("inputcollids", List.of()).stream()
                        .skip(1)
                        .forEach(collation -> order(collation.type()));
            case "COERCEVIAIO" -> node.nodes("arg").forEach(value -> cast(value.resultType(), node.resultType()));
            default -> {}
        }
    }

    private void call(ParsedNode node, FunctionPolicy.Function function) {
        String name = function.name();
        String collation = node.value("inputcollid");
        if (ORDERS.matcher(name).matches()) {
            order(collation);
        }
        // A function of the user's may do anything with its text. With two collations among its arguments, one of which
        // is the default on the source, a comparison has none here.
        boolean opaque = function.signature() != null && collation.equals(DEFAULT_COLLATION);
        boolean conflict = name.matches("(text|bpchar)_?(eq|ne|lt|le|gt|ge|n?like)") && collation.equals(NO_COLLATION);
        add(opaque || conflict || ORDERS_ANY_TEXT_INSIDE.matcher(name).matches(), Dependence.DEFAULT_ORDER);
        add(
                opaque
                        || ALWAYS_KNOWS_LETTERS.matcher(name).matches()
                        || (KNOWS_LETTERS.matcher(name).matches() && collation.equals(DEFAULT_COLLATION)),
                Dependence.DEFAULT_CASE);
        add(name.startsWith("citext_") || (name.matches("texti.*") && !function.builtIn()), Dependence.CITEXT);
        add(
                name.equals("chr") || (READS_BYTES.matcher(name).matches() && !collation.equals(NO_COLLATION)),
                Dependence.ENCODING);
        add(
                name.matches(".*to_ts(query|vector)|ts_(headline|match_t.)") && function.volatility() == 's',
                Dependence.TEXT_SEARCH);
        add(
                PRINTS.matcher(name).matches()
                        && node.nodes("args").stream()
                                .anyMatch(argument ->
                                        DATED.matcher(argument.resultType()).matches()),
                Dependence.DATE_STYLE);
    }

    private void sort(List<ParsedNode> clauses, List<ParsedNode> targets) {
        for (ParsedNode clause : clauses) {
            add(NESTED_SORTS.matcher(clause.value("sortop")).matches(), Dependence.DEFAULT_ORDER);
            targets.stream()
                    .filter(target -> TEXT_SORTS.matcher(clause.value("sortop")).matches()
                            && target.value("ressortgroupref").equals(clause.value("tleSortGroupRef")))
                    .flatMap(target -> target.nodes("expr").stream())
                    .forEach(value -> order(value.collation().isEmpty() ? DEFAULT_COLLATION : value.collation()));
        }
    }

    /** A collation such as "C" orders by the bytes. */
    private void order(String collation) {
        add(collation.equals(DEFAULT_COLLATION), Dependence.DEFAULT_ORDER);
        add(!collation.equals(NO_COLLATION), Dependence.ENCODING);
    }

    private void cast(String from, String to) {
        add(DATED.matcher(from).matches(), Dependence.DATE_STYLE);
        add(to.equals(BYTEA), Dependence.ENCODING);
        add(
                Stream.of(from, to).anyMatch(type -> type.matches("\\d+") && Long.parseLong(type) >= FIRST_USER_OID),
                Dependence.CAST);
    }

    private void add(boolean applies, Dependence dependence) {
        if (applies) {
            found.add(dependence);
        }
    }
}
