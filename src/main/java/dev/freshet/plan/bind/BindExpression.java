package dev.freshet.plan.bind;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Expression.Nested;
import dev.freshet.plan.tree.Expression.Part;
import dev.freshet.plan.tree.Expression.Text;
import dev.freshet.plan.tree.Unsupported;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Finds the columns, aggregates, window calls and subqueries in an expression, and leaves the rest as it is. */
record BindExpression(Scope scope, @Nullable Windows windows) {
    BindExpression(Scope scope) {
        this(scope, null);
    }

    Expression bind(List<Term> terms) {
        return bind(terms, (operand, bound) -> bound);
    }

    /** Lets the caller replace each operand at the top level of the terms. */
    Expression bind(List<Term> terms, BiFunction<List<Term>, Expression, Expression> eachOperand) {
        List<Part> parts = new ArrayList<>();
        for (int at = 0; at < terms.size(); ) {
            Operand operand = Operand.at(terms, at);
            // The name of an argument may be that of a merged column.
            parts.addAll(
                    Terms.standAt(terms, operand.end(), "=>")
                            ? List.of(new Text(Terms.text(operand.primary())))
                            : eachOperand
                                    .apply(operand.upTo(operand.suffixes()), operand(operand))
                                    .parts());
            at = operand.end();
        }
        return new Expression(parts);
    }

    /** The conditions of a WHERE, an ON or a HAVING, in which NULL is as good as false. */
    List<Expression> conditions(List<Term> terms) {
        List<List<Term>> operands = Terms.split(Terms.bare(terms), "AND");
        Optional<Column> key = groupKey(terms);
        if (operands.size() > 1 && key.isEmpty()) {
            return operands.stream()
                    .flatMap(operand -> conditions(operand).stream())
                    .toList();
        }
        if (operands.isEmpty() || Terms.text(Terms.bare(terms)).equals("true")) {
            return List.of();
        }
        return List.of(key.map(Column::expression)
                .or(() -> new BindSubquery(this).test(Terms.bare(terms), true))
                .orElseGet(() -> bind(terms).unwrapped()));
    }

    private Expression operand(Operand operand) {
        int matched = operand.suffixes();
        while (matched >= 0 && groupKey(operand.upTo(matched)).isEmpty()) {
            matched--;
        }
        List<Part> parts = new ArrayList<>(
                matched < 0
                        ? primary(operand).parts()
                        : List.of(groupKey(operand.upTo(matched)).orElseThrow()));
        // An output that is a whole row is printed with a cast to its own type, which the record that stands for it
        // cannot take.
        boolean ownType = operand.primary().size() == 3
                && operand.primary().get(2).is("*")
                && operand.suffixes() > 0
                && operand.suffix(1).get(0).is("::");
        for (int number = Math.max(matched, ownType ? 1 : 0) + 1; number <= operand.suffixes(); number++) {
            List<Term> suffix = operand.suffix(number);
            if (castsToBaseType(new Expression(parts), suffix)) {
                continue;
            }
            boolean subscript = suffix.get(0) instanceof Term.Group;
            if (!subscript || !(parts.get(parts.size() - 1) instanceof Nested)) {
                parts = new ArrayList<>(List.of(enclosed(parts, suffix.get(0).is("::"))));
            }
            parts.add(subscript ? group(suffix.get(0)) : new Text(Terms.text(suffix)));
        }
        return new Expression(parts);
    }

    /** PostgreSQL prints such a cast wherever a domain's value is used. The scan has made it already, and only a bare column is looked up by an index. */
    private boolean castsToBaseType(Expression value, List<Term> suffix) {
        return suffix.get(0).is("::")
                && value.asColumn()
                        .map(scope.baseTypes::get)
                        .filter(type -> Terms.text(suffix).equals("::" + type))
                        .isPresent();
    }

    private static Part enclosed(List<Part> parts, boolean cast) {
        boolean alone = parts.size() == 1 && (cast || parts.get(0) instanceof Nested);
        return alone ? parts.get(0) : new Nested(false, new Expression(parts));
    }

    private Optional<Column> groupKey(List<Term> terms) {
        return scope.grouping == null ? Optional.empty() : scope.grouping.key(terms);
    }

    private Expression primary(Operand operand) {
        List<Term> terms = operand.primary();
        Term first = terms.get(0);
        if (operand.isWindowCall()) {
            return requireIn(windows, "a window function").call(operand).expression();
        }
        if (scope.catalog.isAggregate(operand)) {
            return requireIn(scope.grouping, "an aggregate of an enclosing query")
                    .call(operand)
                    .expression();
        }
        if (first instanceof Term.Group) {
            return new BindSubquery(this)
                    .test(first.inner(), false)
                    .map(test -> new Expression(List.of(test.asPart())))
                    .orElseGet(() -> new Expression(List.of(group(first))));
        }
        if (first.is("CASE")) {
            List<Part> parts = new ArrayList<>(List.of(new Text("CASE")));
            parts.addAll(bind(terms.subList(1, terms.size())).parts());
            return new Expression(List.of(new Nested(false, new Expression(parts))));
        }
        Term last = terms.get(terms.size() - 1);
        if (last instanceof Term.Group) {
            return call(terms.subList(0, terms.size() - 1), last);
        }
        Optional<Expression> column = first.isName() ? scope.resolve(terms) : Optional.empty();
        if (column.isEmpty() && first.isName() && terms.size() > 1) {
            throw new Unsupported("the reference " + Terms.text(terms));
        }
        return new Expression(List.of(column.map(Expression::asPart).orElse(new Text(Terms.text(terms)))));
    }

    private Expression call(List<Term> name, Term arguments) {
        Text function = new Text(Terms.text(name));
        if (arguments.isQuery()) {
            return new Expression(List.of(function, new BindSubquery(this).query(arguments, true)));
        }
        if (name.get(0).is("OPERATOR")) {
            return new Expression(List.of(new Text(function.text() + "(" + Terms.text(arguments.inner()) + ")")));
        }
        if (name.get(0).is("EXTRACT")) {
            List<Part> parts = new ArrayList<>(
                    List.of(new Text(Terms.text(arguments.inner().subList(0, 2)))));
            parts.addAll(bind(Terms.from(arguments.inner(), 2)).parts());
            return new Expression(List.of(function, new Nested(false, new Expression(parts))));
        }
        if (function.text().startsWith("XML") || function.text().startsWith("JSON_")) {
            // Their syntax takes names from columns and holds words that are not in capitals.
            refuseNamedColumns(function.text(), arguments.inner());
        }
        return new Expression(List.of(function, group(arguments)));
    }

    private void refuseNamedColumns(String function, List<Term> arguments) {
        if (!scope.merged.isEmpty() && Terms.firstOf(arguments, "AS", "NAME", "RETURNING") < arguments.size()) {
            throw new Unsupported(function + " beside a join with USING");
        }
    }

    private Part group(Term term) {
        return term.isQuery()
                ? new BindSubquery(this).query(term, false)
                : new Nested(((Term.Group) term).square(), bind(term.inner()));
    }

    private static <T> T requireIn(@Nullable T context, String construct) {
        if (context == null) {
            throw new Unsupported(construct);
        }
        return context;
    }
}
