package dev.freshet.plan;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.InputTable;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.UnionAll;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a view's partition column down to the table that it comes from, and decides whether the view's rows in a range
 * depend on that range of the table alone. They do if every read of the table lies on the column's way up, and every
 * operator on that way keeps rows with different values apart.
 */
final class TracePartitionColumn {
    private static final Pattern TIME_TYPE = Pattern.compile("date|timestamp with(out)? time zone");
    private static final Pattern UNIT =
            Pattern.compile("'(hour|day|week|month|quarter|year)s?'::text", Pattern.CASE_INSENSITIVE);

    /** Where a column comes from; {@code columns} are its names on the way. */
    record Trace(
            InputTable table,
            TypedColumn column,
            FollowedPartitions.@Nullable Unit unit,
            boolean local,
            Set<Column> columns) {
        Trace through(Column next, boolean keepsApart) {
            return new Trace(table, column, unit, local && keepsApart, joined(columns, Set.of(next)));
        }

        Trace truncated(FollowedPartitions.Unit to) {
            FollowedPartitions.Unit coarser = unit == null || to.compareTo(unit) > 0 ? to : unit;
            // A week can lie in two months.
            boolean nested = unit == null
                    || unit == to
                    || (unit != FollowedPartitions.Unit.WEEK && to != FollowedPartitions.Unit.WEEK)
                    || coarser == FollowedPartitions.Unit.WEEK;
            return new Trace(table, column, coarser, local && nested, columns);
        }

        boolean isLike(Trace other) {
            return other.local && table.equals(other.table) && column.equals(other.column) && unit == other.unit;
        }
    }

    static Optional<Trace> of(Operator operator, Column column) {
        return trace(operator, column).map(trace -> trace.through(column, !readsAny(operator.subqueries(), trace)));
    }

    private static Optional<Trace> trace(Operator operator, Column column) {
        if (operator instanceof Scan scan) {
            return Optional.ofNullable(scan.stored().get(column))
                    .filter(stored -> stored.name().equals(scan.table().partitionColumn()))
                    .map(stored -> new Trace(scan.table(), stored, null, true, Set.of()));
        } else if (operator instanceof Project project) {
            return Optional.ofNullable(project.values().get(column)).flatMap(value -> computed(project.input(), value));
        } else if (operator instanceof Join join) {
            return joined(join, column);
        } else if (operator instanceof UnionAll union) {
            return united(union, column);
        } else if (operator.inputs().size() != 1
                || !operator.inputs().get(0).columns().contains(column)) {
            return Optional.empty();
        }
        return of(operator.inputs().get(0), column).map(trace -> trace.through(column, operator.keepsApart(column)));
    }

    private static Optional<Trace> computed(Operator input, Expression value) {
        Optional<Column> plain = value.asColumn();
        if (plain.isPresent()) {
            return of(input, plain.get());
        }
        Optional<Map.Entry<Expression, String>> cast = value.asCast();
        if (cast.isPresent()) {
            return computed(input, cast.get().getKey())
                    .flatMap(trace -> cast(trace, cast.get().getValue()));
        }
        List<Expression.Part> parts = value.unwrapped().parts();
        if (parts.size() != 2
                || !parts.get(0).equals(new Expression.Text("date_trunc"))
                || !(parts.get(1) instanceof Expression.Nested call)) {
            return Optional.empty();
        }
        List<Expression> arguments = call.inner().split(",");
        Matcher unit = UNIT.matcher(arguments.get(0).sql());
        if (arguments.size() != 2 || !unit.matches()) {
            return Optional.empty();
        }
        FollowedPartitions.Unit to =
                FollowedPartitions.Unit.valueOf(unit.group(1).toUpperCase(Locale.ROOT));
        return computed(input, arguments.get(1))
                .filter(trace -> TIME_TYPE.matcher(trace.column().type().base()).matches())
                .map(trace -> trace.truncated(
                        to == FollowedPartitions.Unit.HOUR && isDate(trace) ? FollowedPartitions.Unit.DAY : to));
    }

    /** Casts that keep the order, and under which a bound's text means the same. */
    private static Optional<Trace> cast(Trace trace, String type) {
        ColumnType from = trace.column().type();
        if (TIME_TYPE.matcher(from.base()).matches() && TIME_TYPE.matcher(type).matches()) {
            // A local time may come twice or never; a day does neither.
            return Optional.of(
                    isDate(trace) || type.equals(from.base()) ? trace : trace.truncated(FollowedPartitions.Unit.DAY));
        }
        boolean widened = (from.isInteger() && type.matches("bigint|numeric"))
                || (from.base().equals("character varying") && type.equals("text"));
        return widened ? Optional.of(trace) : Optional.empty();
    }

    private static Optional<Trace> joined(Join join, Column column) {
        boolean left = join.left().columns().contains(column);
        Operator other = left ? join.right() : join.left();
        boolean preserved = join.kind() == Join.Kind.INNER || (left && join.kind() == Join.Kind.LEFT);
        return of(left ? join.left() : join.right(), column).map(trace -> {
            if (!readsAny(List.of(other), trace)) {
                return trace.through(column, preserved && (left || !join.isLateral()));
            }
            // A self-join stays within a range if it is on the column itself.
            return Expression.equalities(join.expressions())
                    .filter(equality -> join.kind() == Join.Kind.INNER
                            && !join.isLateral()
                            && equality.left().asColumn().equals(Optional.of(column)))
                    .flatMap(equality -> equality.right().asColumn().filter(other.columns()::contains).stream())
                    .flatMap(twin -> of(other, twin).filter(trace::isLike).stream())
                    .findFirst()
                    .map(twin -> with(trace, twin))
                    .orElse(trace.through(column, false));
        });
    }

    private static Optional<Trace> united(UnionAll union, Column column) {
        List<Optional<Trace>> branches = union.branches().stream()
                .map(branch ->
                        of(branch.input(), branch.columns().get(union.columns().indexOf(column))))
                .toList();
        return branches.stream().flatMap(Optional::stream).findFirst().map(first -> {
            Trace all = first;
            for (Optional<Trace> branch : branches) {
                all = branch.filter(first::isLike).isPresent() ? with(all, branch.get()) : all.through(column, false);
            }
            return all;
        });
    }

    private static Trace with(Trace trace, Trace other) {
        return new Trace(
                trace.table(), trace.column(), trace.unit(), trace.local(), joined(trace.columns(), other.columns()));
    }

    private static Set<Column> joined(Set<Column> first, Set<Column> second) {
        return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
    }

    private static boolean isDate(Trace trace) {
        return trace.column().type().name().equals("date");
    }

    private static boolean readsAny(List<Operator> operators, Trace trace) {
        return operators.stream()
                .anyMatch(operator -> operator.tables().contains(trace.table().name()));
    }
}
