package dev.freshet.plan.tree;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Opaque SQL, in which only columns, brackets and subqueries are known. So every deterministic function works. */
public record Expression(List<Part> parts) {
    public sealed interface Part permits Text, Column, Nested, Subquery {}

    public record Text(String text) implements Part {}

    public record Nested(boolean square, Expression inner) implements Part {}

    /** A parenthesised SELECT. What it is for (EXISTS, ANY, ARRAY) is in the text before it. */
    public record Subquery(Operator query, List<Column> outputs, List<SortKey> order) implements Part {}

    /** The two sides of an {@code =}. */
    public record Equality(Expression left, Expression right) {
        private Equality flipped() {
            return new Equality(/* left= */ right, /* right= */ left);
        }
    }

    /** Builds an expression from text in which each {@code %s} stands for an operand. */
    public static Expression of(String template, Expression... operands) {
        List<Part> parts = new ArrayList<>();
        String[] texts = template.split("%s", -1);
        for (int at = 0; at < texts.length; at++) {
            if (!texts[at].isBlank()) {
                parts.add(new Text(texts[at].strip()));
            }
            if (at < operands.length) {
                parts.add(operands[at].asPart());
            }
        }
        return new Expression(parts);
    }

    public static Expression exists(Operator query) {
        return new Expression(List.of(new Text("EXISTS"), new Subquery(query, List.of(), List.of())));
    }

    /** The expression as one operand, which no operator around it can tear apart. */
    public Part asPart() {
        return parts.size() == 1 && !(parts.get(0) instanceof Text) ? parts.get(0) : new Nested(false, this);
    }

    public Expression unwrapped() {
        return parts.size() == 1 && parts.get(0) instanceof Nested nested && !nested.square()
                ? nested.inner().unwrapped()
                : this;
    }

    public Optional<Column> asColumn() {
        List<Part> bare = unwrapped().parts;
        return bare.size() == 1 && bare.get(0) instanceof Column column ? Optional.of(column) : Optional.empty();
    }

    /** The operand and the type, if this is a cast. */
    public Optional<Map.Entry<Expression, String>> asCast() {
        List<Part> bare = unwrapped().parts;
        boolean cast = bare.size() == 2
                && bare.get(1) instanceof Text type
                && type.text().startsWith("::");
        return cast
                ? Optional.of(Map.entry(
                        new Expression(bare.subList(0, 1)),
                        ((Text) bare.get(1)).text().substring(2)))
                : Optional.empty();
    }

    public Optional<Equality> asEquality() {
        List<Expression> sides = unwrapped().split("=");
        // A column made from a side would lose the precedence of its COLLATE.
        boolean plain = sides.size() == 2
                && !mentions("COLLATE .*")
                && !sides.get(1).parts.isEmpty()
                && !(sides.get(1).parts.get(0) instanceof Text word
                        && word.text().matches("ANY|ALL"));
        return plain ? Optional.of(new Equality(sides.get(0), sides.get(1))) : Optional.empty();
    }

    /** The conditions that are equalities, each both ways round. */
    public static Stream<Equality> equalities(List<Expression> conditions) {
        return conditions.stream()
                .flatMap(condition -> condition.asEquality().stream())
                .flatMap(equality -> Stream.of(equality, equality.flipped()));
    }

    /** The operands of an AND or an OR, however they nest; or the expression alone. */
    public List<Expression> operandsOf(String connective) {
        List<Expression> operands = unwrapped().split(connective);
        return operands.size() == 1
                ? operands
                : operands.stream()
                        .flatMap(operand -> operand.operandsOf(connective).stream())
                        .toList();
    }

    public List<Expression> split(String separator) {
        List<Expression> pieces = new ArrayList<>();
        int start = 0;
        for (int at = 0; at <= parts.size(); at++) {
            if (at == parts.size()
                    || (parts.get(at) instanceof Text text && text.text().equals(separator))) {
                pieces.add(new Expression(parts.subList(start, at)));
                start = at + 1;
            }
        }
        return pieces;
    }

    /** The columns that it reads, with those that its subqueries take from outside. */
    public Set<Column> columns() {
        Set<Column> columns = new LinkedHashSet<>();
        leaves().forEach(part -> {
            if (part instanceof Column column) {
                columns.add(column);
            } else if (part instanceof Subquery subquery) {
                columns.addAll(subquery.query().parameters());
            }
        });
        return columns;
    }

    /** Whether it reads these columns, at least one of them, and nothing else. */
    public boolean isOver(Collection<Column> available) {
        return !hasSubquery() && !columns().isEmpty() && available.containsAll(columns());
    }

    public List<Operator> subqueries() {
        return leaves().filter(Subquery.class::isInstance)
                .map(part -> ((Subquery) part).query())
                .toList();
    }

    /** Whether any piece of its text, outside of subqueries, matches. */
    public boolean mentions(String pattern) {
        return leaves().anyMatch(
                        part -> part instanceof Text text && text.text().matches(pattern));
    }

    public boolean hasSubquery() {
        return leaves().anyMatch(Subquery.class::isInstance);
    }

    /** Replaces columns, outside of subqueries. */
    public Expression replace(Map<Column, Expression> replacements) {
        return new Expression(parts.stream()
                .map(part -> {
                    if (part instanceof Nested nested) {
                        return new Nested(nested.square(), nested.inner().replace(replacements));
                    }
                    Expression replacement = part instanceof Column column ? replacements.get(column) : null;
                    return replacement == null ? part : replacement.asPart();
                })
                .toList());
    }

    /** With other trees for its subqueries. */
    public Expression map(UnaryOperator<Operator> subqueries) {
        return new Expression(parts.stream()
                .map(part -> {
                    if (part instanceof Nested nested) {
                        return new Nested(nested.square(), nested.inner().map(subqueries));
                    }
                    return part instanceof Subquery subquery
                            ? new Subquery(subqueries.apply(subquery.query()), subquery.outputs(), subquery.order())
                            : part;
                })
                .toList());
    }

    /** The columns that it takes from the results of its subqueries. */
    public List<Column> subqueryResults() {
        return leaves().filter(Subquery.class::isInstance)
                .map(Subquery.class::cast)
                .flatMap(subquery -> Stream.concat(
                        subquery.outputs().stream(), subquery.order().stream().map(SortKey::column)))
                .toList();
    }

    public String sql(Function<Operator, String> inputs) {
        StringBuilder sql = new StringBuilder();
        for (Part part : parts) {
            String next = print(part, inputs);
            boolean tight = sql.isEmpty() || next.startsWith("::") || next.startsWith(",") || next.startsWith("[");
            sql.append(tight ? "" : " ").append(next);
        }
        return sql.toString();
    }

    /** For an expression with no subquery. */
    public String sql() {
        return sql(Operator::sql);
    }

    private static String print(Part part, Function<Operator, String> inputs) {
        if (part instanceof Nested nested) {
            return (nested.square() ? "[%s]" : "(%s)").formatted(nested.inner().sql(inputs));
        }
        if (part instanceof Subquery subquery) {
            return "(SELECT %s FROM (%s) t%s)"
                    .formatted(
                            Column.list(subquery.outputs()),
                            inputs.apply(subquery.query()),
                            SortKey.clause(subquery.order()));
        }
        return part instanceof Text text ? text.text() : part.toString();
    }

    private Stream<Part> leaves() {
        return parts.stream()
                .flatMap(part -> part instanceof Nested nested ? nested.inner().leaves() : Stream.of(part));
    }
}
