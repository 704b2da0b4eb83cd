package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Generate;
import dev.freshet.plan.tree.Limit;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Recursion;
import dev.freshet.plan.tree.SortKey;
import dev.freshet.plan.tree.Unsupported;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Binds a whole query: its common tables, and then a SELECT, a set operation or VALUES with ORDER BY and LIMIT. */
public final class BindQuery {

    public static Query bind(String definition, Catalog catalog, Column.Allocator columns) {
        if (catalog.outerAggregates()) {
            throw new Unsupported("an aggregate or GROUPING of an enclosing query");
        }
        return bind(Term.parse(definition), new Scope(catalog, columns), false);
    }

    /** The order is bound only where LIMIT, DISTINCT ON or the caller needs it. */
    static Query bind(List<Term> query, Scope outer, boolean ordered) {
        Scope scope = outer.inner();
        List<Term> terms = query.get(0).is("WITH") ? commonTables(Terms.from(query, 1), scope) : query;
        int end = Terms.firstOf(terms, "OFFSET", "LIMIT", "FETCH");
        Expression limit = new BindExpression(scope).bind(Terms.from(terms, end));
        if (limit.hasSubquery()) {
            throw new Unsupported("a subquery in LIMIT or OFFSET");
        }
        boolean limited =
                end < terms.size() && !Terms.text(Terms.from(terms, end)).matches("(OFFSET 0 ?)?(LIMIT ALL)?");
        Map<String, List<Term>> clauses = Terms.clauses(terms.subList(0, end), "ORDER BY");
        List<Sort> order = Terms.items(Terms.clause(clauses, "ORDER BY")).stream()
                .map(Sort::of)
                .toList();
        Query body = body(Terms.clause(clauses, ""), order, scope, ordered || limited);
        if (limited) {
            if (body.sorted() && order.isEmpty()) {
                throw new Unsupported("a LIMIT that takes its order from a subquery; give it an ORDER BY");
            }
            body = new Query(
                    new Limit(body.operator(), body.order(), limit),
                    body.names(),
                    body.outputs(),
                    body.order(),
                    body.sorted());
        } else if (Terms.standAt(terms, end, "OFFSET")) {
            body = body.fenced(scope.columns);
        }
        return ordered ? body : body.withoutOrder();
    }

    /** An item of ORDER BY. */
    record Sort(List<Term> key, String direction) {
        static Sort of(List<Term> item) {
            int end = Terms.firstOf(item, "DESC", "USING", "NULLS");
            return new Sort(item.subList(0, end), Terms.text(Terms.from(item, end)));
        }
    }

    private static Query body(List<Term> terms, List<Sort> order, Scope scope, boolean ordered) {
        int operator = Terms.lastSetOperator(terms);
        if (operator < 0 && terms.get(0).is("SELECT")) {
            return new BindSelect(scope, terms, order).bind(ordered);
        }
        Query query;
        if (operator > 0) {
            boolean all = terms.get(operator + 1).is("ALL");
            query = new SetOperations(scope.columns)
                    .combine(
                            Terms.text(terms.subList(operator, operator + 1)),
                            all,
                            bind(terms.subList(0, operator), scope, false),
                            bind(Terms.from(terms, operator + (all ? 2 : 1)), scope, false));
        } else if (terms.get(0).is("VALUES")) {
            query = values(terms, scope);
        } else if (terms.size() == 1) {
            query = bind(terms.get(0).inner(), scope, false).projected(scope.columns);
        } else {
            throw new Unsupported("a query that begins with " + Terms.text(terms.subList(0, 1)));
        }
        List<SortKey> keys = new ArrayList<>();
        for (Sort sort : order) {
            String last = Terms.text(Terms.from(sort.key(), sort.key().size() - 1));
            if (!last.matches("(column)?\\d+")) {
                throw new Unsupported("ORDER BY an expression over VALUES");
            }
            keys.add(new SortKey(
                    query.columns().get(Integer.parseInt(last.replace("column", "")) - 1), sort.direction()));
        }
        return new Query(query.operator(), query.names(), query.outputs(), keys, query.sorted() || !order.isEmpty());
    }

    private static Query values(List<Term> terms, Scope scope) {
        Map<Column, String> names = new LinkedHashMap<>();
        for (int number = 1; number <= Terms.items(terms.get(1).inner()).size(); number++) {
            names.put(scope.columns.next(), "column" + number);
        }
        Expression rows = Expression.of("%s", new BindExpression(scope).bind(terms));
        Generate generate = new Generate(rows, "", names);
        List<Expression> outputs =
                generate.columns().stream().map(Column::expression).toList();
        return new Query(generate, List.copyOf(names.values()), outputs, List.of(), false);
    }

    /** Registers each {@code name [(columns)] AS [[NOT] MATERIALIZED] (query)}, and returns what follows them. */
    private static List<Term> commonTables(List<Term> clause, Scope scope) {
        boolean recursive = clause.get(0).is("RECURSIVE");
        List<Term> rest = Terms.from(clause, recursive ? 1 : 0);
        while (true) {
            String name = rest.get(0).name();
            List<String> renamed =
                    rest.get(1).isParentheses() ? Terms.names(rest.get(1).inner()) : List.of();
            int body = Terms.find(rest, "AS");
            while (!rest.get(body).isParentheses()) {
                body++;
            }
            List<Term> terms = rest.get(body).inner();
            boolean inlined = Terms.standAt(rest, body - 2, "NOT", "MATERIALIZED");
            if (recursive && mentions(terms, name)) {
                scope.share(name, renamed(recursion(name, renamed, terms, scope), renamed));
            } else if (inlined) {
                Scope here = scope.asItIsNow();
                scope.commonTables.put(name, () -> renamed(bind(terms, here, false), renamed));
            } else {
                Query query = renamed(bind(terms, scope, false), renamed);
                scope.share(name, rest.get(body - 1).is("MATERIALIZED") ? query.fenced(scope.columns) : query);
            }
            if (Terms.standAt(rest, body + 1, "CYCLE") || Terms.standAt(rest, body + 1, "SEARCH")) {
                throw new Unsupported(Recursion.CONSTRUCT);
            }
            if (!Terms.standAt(rest, body + 1, ",")) {
                return Terms.from(rest, body + 1);
            }
            rest = Terms.from(rest, body + 2);
        }
    }

    private static Query recursion(String name, List<String> renamed, List<Term> terms, Scope scope) {
        int union = Terms.lastSetOperator(terms);
        if (union < 0) {
            return bind(terms, scope, false);
        }
        List<String> names =
                renamed(bind(terms.subList(0, union), scope, false), renamed).names();
        List<Column> columns =
                names.stream().map(column -> scope.columns.next()).toList();
        List<Expression> outputs = columns.stream().map(Column::expression).toList();
        scope.share(name, new Query(new Recursion(columns, List.of()), names, outputs, List.of(), false));
        Operator body = bind(terms, scope, false).projected(scope.columns).operator();
        return new Query(new Recursion(columns, List.of(body)), names, outputs, List.of(), false);
    }

    private static boolean mentions(List<Term> terms, String name) {
        return terms.stream()
                .anyMatch(term -> term instanceof Term.Group
                        ? mentions(term.inner(), name)
                        : term.isName() && term.name().equals(name));
    }

    /** A list of column names may be shorter than the query's. */
    private static Query renamed(Query query, List<String> first) {
        List<String> names = Stream.concat(
                        first.stream(), query.names().stream().skip(first.size()))
                .toList();
        return new Query(query.operator(), names, query.outputs(), query.order(), query.sorted());
    }
}
