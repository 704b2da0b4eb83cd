package dev.freshet.plan.rewrite;

import static java.util.Objects.requireNonNull;

import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Expression;
import dev.freshet.plan.tree.Filter;
import dev.freshet.plan.tree.InPlace;
import dev.freshet.plan.tree.Join;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Project;
import dev.freshet.plan.tree.Scan;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Leaves out of a correlated aggregate the groups that no outer row can ask for, so that no counters are kept for them.
 *
 * <pre>
 * FROM items i JOIN (parts WHERE brand = 7) p ON i.part = p.id WHERE i.n > (SELECT avg(n) FROM items WHERE part = p.id)
 *   has its subquery read  items JOIN (parts WHERE brand = 7) ON part = id
 * </pre>
 *
 * A part that comes to pass the filter then costs all of its items, and finding those takes an index. So this is done only
 * where the outer query makes the same join, and pays both already.
 */
final class ReachableGroups {

    /** The rows of a subquery, which its conditions tie to the outer rows. */
    static Operator among(
            Operator rows, List<Expression> conditions, Operator outer, ColumnTypes types, Column.Allocator allocator) {
        List<Operator> parts = joined(outer).toList();
        List<Expression> joins = parts.stream()
                .filter(Join.class::isInstance)
                .flatMap(join -> join.expressions().stream())
                .toList();
        for (Expression.Equality match : Expression.equalities(conditions).toList()) {
            Optional<Stored> inner = stored(rows, match.left());
            Column key = match.right().asColumn().orElse(null);
            if (key == null
                    || inner.isEmpty()
                    || !types.compareAlike(match.right(), match.left())
                    || Expression.equalities(joins)
                            .noneMatch(join -> join.right().asColumn().equals(Optional.of(key))
                                    && stored(outer, join.left()).equals(inner))) {
                continue;
            }
            for (Operator part : parts) {
                if (isFilteredByKey(part, key)) {
                    // The new column renumbers those of the hidden tables, so counters that were kept for all groups
                    // are not taken over.
                    Column reached = allocator.next();
                    return new Join(
                            Join.Kind.INNER,
                            rows,
                            new Project(part, Map.of(reached, key.expression()), false),
                            List.of(Expression.of("%s = %s", match.left(), reached.expression())));
                }
            }
        }
        return rows;
    }

    private record Stored(TableName table, TypedColumn column) {}

    /** A view may see only some partitions of a partitioned table at a time, while the counters are those of all. */
    private static boolean isFilteredByKey(Operator operator, Column key) {
        return operator instanceof Filter filter
                && !filter.isCorrelated()
                && filter.subqueries().isEmpty()
                && filter.input() instanceof Scan scan
                && scan.table().partitionColumn() == null
                && scan.stored().containsKey(key)
                && scan.table().key().equals(List.of(scan.stored().get(key).name()));
    }

    private static Optional<Stored> stored(Operator operator, Expression value) {
        return value.asColumn()
                .flatMap(column -> joined(operator)
                        .filter(Scan.class::isInstance)
                        .map(Scan.class::cast)
                        .filter(scan -> scan.stored().containsKey(column)
                                && needsNoCopy(
                                        scan, requireNonNull(scan.stored().get(column))))
                        .map(scan -> new Stored(
                                scan.table().name(),
                                requireNonNull(scan.stored().get(column))))
                        .findFirst());
    }

    /** A further join must not keep more than the counters that it spares. */
    private static boolean needsNoCopy(Scan scan, TypedColumn column) {
        InPlace inPlace = scan.table().inPlace();
        return !scan.table().key().isEmpty()
                && (inPlace == null
                        || inPlace.indexes().stream()
                                .anyMatch(index -> index.get(0).column().equals(column.name())));
    }

    /** The operator, and what it has below through filters and inner joins. */
    private static Stream<Operator> joined(Operator operator) {
        boolean through =
                operator instanceof Filter || (operator instanceof Join join && join.kind() == Join.Kind.INNER);
        return Stream.concat(
                Stream.of(operator),
                through ? operator.inputs().stream().flatMap(ReachableGroups::joined) : Stream.empty());
    }
}
