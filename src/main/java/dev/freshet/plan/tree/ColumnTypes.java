package dev.freshet.plan.tree;

import static java.util.Objects.requireNonNull;

import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.RowMatch;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** The type of each column. PostgreSQL works them out, one operator at a time, from typed NULLs for its inputs. */
@RequiredArgsConstructor
public final class ColumnTypes {
    /** Asks PostgreSQL for the columns of a SELECT, without running it. */
    public interface Describer {
        List<TypedColumn> describe(String select);
    }

    private static final String LITERAL = "(?s)'.*'|[\\d.]+|NULL|true|false";
    private static final String WORD = "(?:AND|OR|NOT|IS|CASE|WHEN|THEN|ELSE|END|COALESCE|NULL)";
    private static final String HARMLESS = LITERAL + "|[=<>,]|<=|>=|<>|::text|" + WORD + "(?: " + WORD + ")*";

    private final Describer describer;
    private final Map<Expression, Optional<ColumnType>> probed = new HashMap<>();
    private final Map<Column, ColumnType> known = new HashMap<>();

    public void learn(Operator operator) {
        if (operator instanceof Scan scan) {
            scan.stored().forEach((column, stored) -> known.put(column, stored.type()));
        } else if (operator instanceof Filter || operator instanceof Fence || operator instanceof Join) {
            operator.inputs().stream().filter(input -> !input.isCorrelated()).forEach(this::learn);
        }
        if (!known.keySet().containsAll(operator.columns())) {
            List<Column> columns = operator.columns();
            List<TypedColumn> described = describer.describe(
                    "SELECT %s FROM (%s) t".formatted(Column.list(columns), operator.sql(this::shape)));
            for (int at = 0; at < columns.size(); at++) {
                known.putIfAbsent(columns.get(at), described.get(at).type());
            }
        }
    }

    /** Of an expression over the input's columns. Empty where no table can hold it. */
    public Optional<ColumnType> of(Expression value, Operator input, Column.Allocator allocator) {
        learn(input);
        return value.asColumn()
                .map(this::of)
                .or(() -> probed.computeIfAbsent(value, same -> {
                    Column probe = allocator.next();
                    try {
                        learn(new Project(input, Map.of(probe, value), false));
                        return Optional.of(of(probe));
                    } catch (Unsupported pseudoType) {
                        return Optional.empty();
                    }
                }));
    }

    /** Whether it may be evaluated for rows that the query passes over, since no value makes it fail. Integers can overflow, and infinite dates cannot be subtracted. */
    public boolean isHarmless(Expression expression) {
        List<Expression.Part> parts = expression.parts();
        return IntStream.range(0, parts.size()).allMatch(at -> {
            if (!(parts.get(at) instanceof Expression.Text word)) {
                return !(parts.get(at) instanceof Expression.Nested nested)
                        || isLiteral(nested.inner())
                        || isHarmless(nested.inner());
            }
            Expression before = new Expression(parts.subList(Math.max(0, at - 1), at));
            return word.text().matches(HARMLESS)
                    || (word.text().matches("ANY|ALL") && !expression.hasSubquery())
                    // A pattern fails only if it ends in the escape character.
                    || (word.text().matches("!?~~")
                            && new Expression(parts.subList(at + 1, parts.size()))
                                    .sql()
                                    .matches("\\(?'[^\\\\']*'\\)?(::text)?\\)?"))
                    || (word.text().matches("[-+*]") && isNumeric(new Expression(parts.subList(0, at))))
                    || (word.text().startsWith("::")
                            && before.unwrapped().sql().matches("'(?:[^']|'')*+'|NULL|\\d{1,9}"))
                    || (word.text().matches("::(numeric|double precision)")
                            && typeOf(before).filter(ColumnType::isInteger).isPresent());
        });
    }

    /** Whether it has only literals, casts and operators. PostgreSQL works it out before it reads any row. */
    private static boolean isLiteral(Expression expression) {
        return expression.columns().isEmpty()
                && !expression.hasSubquery()
                && !expression.mentions("(?s)(?!ARRAY$|NULL$)[A-Za-z_\"].*");
    }

    /** PostgreSQL prints both operands of its arithmetic in one type, so the first tells. */
    private boolean isNumeric(Expression operand) {
        Expression bare = operand.unwrapped();
        return typeOf(bare).filter(type -> type.base().equals("numeric")).isPresent()
                || bare.asCast()
                        .filter(cast -> cast.getValue().equals("numeric"))
                        .isPresent()
                || (bare.parts().size() == 1 && bare.mentions("\\d+\\.\\d+"))
                || Stream.of("+", "-", "*")
                        .map(bare::split)
                        .anyMatch(sides -> sides.size() == 2 && isNumeric(sides.get(0)));
    }

    /** Of a column, or of a subquery that gives one. */
    private Optional<ColumnType> typeOf(Expression operand) {
        List<Expression.Part> bare = operand.unwrapped().parts();
        return (bare.size() == 1 && bare.get(0) instanceof Expression.Subquery subquery
                        ? subquery.outputs().stream().findFirst()
                        : operand.asColumn())
                .map(this::of);
    }

    /** Whether the two are columns, and a value of the second can equal only such values of the first as one group holds. */
    public boolean compareAlike(Expression own, Expression other) {
        return indexable(own)
                .flatMap(first -> indexable(other).filter(second -> of(first).comparesAs(of(second))))
                .isPresent();
    }

    public void put(Column column, ColumnType type) {
        known.put(column, type);
    }

    public ColumnType of(Column column) {
        return requireNonNull(known.get(column));
    }

    public List<TypedColumn> typed(List<Column> columns) {
        return columns.stream()
                .map(column -> new TypedColumn(column.toString(), of(column)))
                .toList();
    }

    public RowMatch match(List<Column> columns) {
        return new RowMatch(typed(columns));
    }

    public Expression nullFor(Column column) {
        return new Expression(List.of(new Expression.Text("NULL::" + of(column).sql())));
    }

    /** The column whose index serves an equality on this expression. A varchar is compared as text. */
    public Optional<Column> indexable(Expression expression) {
        return expression
                .asColumn()
                .or(() -> expression
                        .asCast()
                        .filter(cast -> cast.getValue().equals("text"))
                        .flatMap(cast -> cast.getKey().asColumn())
                        .filter(column -> of(column).base().equals("character varying")));
    }

    private String shape(Operator input) {
        if (input.isCorrelated()) {
            return input.sql(this::shape);
        }
        learn(input);
        return "SELECT " + Sql.list(input.columns(), column -> nullFor(column).sql() + " AS " + column);
    }
}
