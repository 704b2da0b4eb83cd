package dev.freshet.plan.bind;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.bind.Scope.Slot;
import dev.freshet.plan.rewrite.ArrangeJoins;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Generate;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Binds a FROM clause, and enters its names in the scope. */
record BindFrom(Scope scope) {
    /**
     * A table, a subquery, a function or a join.
     *
     * @param columns in the order of {@code SELECT *}
     * @param slots those and every other slot within it
     */
    record Item(Operator operator, List<Slot> columns, List<Slot> slots, boolean sorted) {}

    Item bind(List<Term> clause) {
        return Terms.items(clause).stream()
                .map(this::item)
                .reduce((left, right) -> join(Join.Kind.INNER, left, right, List.of(), List.of()))
                .orElseGet(() -> new Item(Generate.oneRow(), List.of(), List.of(), false));
    }

    private Item item(List<Term> item) {
        List<Term> terms =
                Terms.from(item, item.get(0).is("LATERAL") || item.get(0).is("ONLY") ? 1 : 0);
        Term first = terms.get(0);
        if (first.isQuery()) {
            return derived(BindQuery.bind(first.inner(), scope, false), Terms.from(terms, 1));
        }
        if (first.isParentheses()) {
            Item joined = joined(first.inner());
            return terms.size() == 1 ? joined : aliased(joined, Terms.from(terms, 1));
        }
        Operand source = Operand.at(terms, 0);
        if (source.arguments() > 0 || !first.isName()) {
            return function(terms);
        }
        List<Term> alias = Terms.from(terms, source.end() == terms.size() ? source.end() - 1 : source.end());
        if (source.end() == 1) {
            Query common =
                    scope.commonTable(first.name()).orElseThrow(() -> new Unsupported("the table " + first.name()));
            // Each reference gets columns of its own over the one shared tree.
            return derived(common.projected(scope.columns), alias);
        }
        return table(new TableName(first.name(), terms.get(2).name()), alias);
    }

    private Item table(TableName name, List<Term> alias) {
        InputTable table = requireNonNull(scope.catalog.tables().get(name));
        Map<Column, TypedColumn> stored = new LinkedHashMap<>();
        List<Slot> slots = new ArrayList<>();
        for (TypedColumn column : table.columns()) {
            boolean read = table.used().contains(column.name()) || table.key().contains(column.name());
            Column bound = read ? scope.columns.next() : null;
            if (bound != null) {
                stored.put(bound, column);
                table.baseType(column).ifPresent(type -> scope.baseTypes.put(bound, type));
            }
            slots.add(new Slot(column.name(), bound == null ? null : bound.expression()));
        }
        Item item = aliased(new Item(new Scan(table, stored), slots, List.of(), false), alias);
        List<Slot> key = IntStream.range(0, slots.size())
                .filter(at -> table.key().contains(slots.get(at).name))
                .mapToObj(item.columns()::get)
                .toList();
        for (int at = 0; at < slots.size(); at++) {
            item.columns().get(at).key = key;
            item.columns().get(at).type = table.columns().get(at).type();
        }
        return item;
    }

    private Item derived(Query query, List<Term> alias) {
        List<Slot> slots = IntStream.range(0, query.names().size())
                .mapToObj(at -> new Slot(query.names().get(at), query.outputs().get(at)))
                .toList();
        return aliased(new Item(query.operator(), slots, List.of(), query.sorted()), alias);
    }

    /** PostgreSQL always prints a function's alias with all its columns. */
    private Item function(List<Term> terms) {
        int alias = terms.size() - 2;
        if (alias < 1
                || !terms.get(alias + 1).isArguments()
                || terms.get(0).is("XMLTABLE")
                || terms.get(0).is("JSON_TABLE")) {
            throw new Unsupported(Terms.text(terms.subList(0, 1)) + " in FROM");
        }
        if (Terms.standAt(terms, 0, "ROWS", "FROM") && Terms.find(terms.get(2).inner(), "AS") >= 0) {
            throw new Unsupported("ROWS FROM with a list of column definitions");
        }
        Map<Column, String> names = new LinkedHashMap<>();
        Terms.names(terms.get(alias + 1).inner()).forEach(name -> names.put(scope.columns.next(), name));
        Expression call = new BindExpression(scope).bind(terms.subList(0, alias));
        Generate generate =
                new Generate(call, "(" + Terms.text(terms.get(alias + 1).inner()) + ")", names);
        List<Expression> outputs =
                generate.columns().stream().map(Column::expression).toList();
        return derived(
                new Query(generate, List.copyOf(names.values()), outputs, List.of(), false),
                terms.subList(alias, alias + 1));
    }

    private Item aliased(Item item, List<Term> alias) {
        if (alias.size() > 2) {
            throw new Unsupported(Terms.text(alias) + " in FROM");
        }
        List<String> renamed = alias.size() == 2 ? Terms.names(alias.get(1).inner()) : List.of();
        List<Slot> columns = new ArrayList<>();
        for (Slot slot : item.columns()) {
            columns.add(
                    new Slot(columns.size() < renamed.size() ? renamed.get(columns.size()) : slot.name, slot.value));
            columns.get(columns.size() - 1).renamed =
                    !columns.get(columns.size() - 1).name.equals(slot.name);
        }
        scope.aliases.put(alias.get(0).name(), columns);
        List<Slot> slots = new ArrayList<>(columns);
        if (scope.catalog.wholeRows()) {
            slots.add(new Slot("", Expression.of("true")));
            scope.present.put(alias.get(0).name(), slots.get(slots.size() - 1));
        }
        return new Item(item.operator(), columns, slots, item.sorted());
    }

    /** {@code left [LEFT|RIGHT|FULL|CROSS] JOIN right [ON (condition) | USING (columns) [AS alias]]} */
    private Item joined(List<Term> terms) {
        int join = Terms.find(terms, "JOIN");
        if (join < 1) {
            throw new Unsupported("(" + Terms.text(terms) + ") in FROM");
        }
        String kind = Terms.text(terms.subList(join - 1, join));
        boolean stated = kind.matches("LEFT|RIGHT|FULL|CROSS");
        Map<String, List<Term>> clauses = Terms.clauses(Terms.from(terms, join + 1), "ON", "USING");
        Item left = item(terms.subList(0, stated ? join - 1 : join));
        left = kind.matches("RIGHT|FULL") ? nullable(left) : left;
        Item right = item(Terms.clause(clauses, ""));
        right = kind.matches("LEFT|FULL") ? nullable(right) : right;
        Item preserved = kind.equals("RIGHT") ? right : left;
        Item other = kind.equals("RIGHT") ? left : right;

        List<Expression> conditions =
                new ArrayList<>(new BindExpression(scope).conditions(Terms.clause(clauses, "ON")));
        List<Term> using = Terms.clause(clauses, "USING");
        List<Slot> merged = new ArrayList<>();
        for (String name :
                using.isEmpty() ? List.<String>of() : Terms.names(using.get(0).inner())) {
            conditions.add(Expression.of("%s = %s", column(left, name), column(right, name)));
            merged.add(new Slot(name, Expression.of("COALESCE(%s, %s)", column(preserved, name), column(other, name))));
            scope.merged.put(name, merged.get(merged.size() - 1));
        }
        if (using.size() == 3) {
            scope.aliases.put(using.get(2).name(), merged);
        }
        Join.Kind joinKind =
                kind.equals("FULL") ? Join.Kind.FULL : kind.matches("LEFT|RIGHT") ? Join.Kind.LEFT : Join.Kind.INNER;
        Item item = join(joinKind, preserved, other, conditions, merged);
        return new Item(item.operator(), visible(left, right, merged), item.slots(), item.sorted());
    }

    private Item join(Join.Kind kind, Item left, Item right, List<Expression> conditions, List<Slot> merged) {
        return new Item(
                new ArrangeJoins(scope.columns).join(kind, left.operator(), right.operator(), conditions),
                visible(left, right, merged),
                Stream.of(left.slots(), right.slots(), merged)
                        .flatMap(List::stream)
                        .toList(),
                left.sorted() || right.sorted());
    }

    private static List<Slot> visible(Item left, Item right, List<Slot> merged) {
        Stream<Slot> others = Stream.concat(left.columns().stream(), right.columns().stream())
                .filter(slot -> merged.stream().noneMatch(shared -> shared.name.equals(slot.name)));
        return Stream.concat(merged.stream(), others).toList();
    }

    /** An expression must be computed below the join, or it would not turn NULL with its row. */
    private Item nullable(Item item) {
        Map<Column, Expression> computed = new LinkedHashMap<>();
        for (Slot slot : item.slots()) {

            if (slot.value != null && slot.value.asColumn().isEmpty()) {
                Column column = scope.columns.next();
                computed.put(column, slot.value);
                slot.value = column.expression();
            }
        }
        return new Item(Project.adding(item.operator(), computed), item.columns(), item.slots(), item.sorted());
    }

    private static Expression column(Item item, String name) {
        return item.columns().stream()
                .filter(slot -> slot.name.equals(name))
                .findFirst()
                .orElseThrow(() -> new Unsupported("USING (" + name + ")"))
                .expression();
    }
}
