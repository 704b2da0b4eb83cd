package dev.freshet.plan;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.plan.bind.BindQuery;
import dev.freshet.plan.bind.Catalog;
import dev.freshet.plan.bind.Query;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.rewrite.ExtractClockComparisons;
import dev.freshet.plan.tree.ClockReads;
import dev.freshet.plan.tree.Column;
import dev.freshet.plan.tree.ColumnTypes;
import dev.freshet.plan.tree.Operator;
import dev.freshet.plan.tree.Scan;
import dev.freshet.plan.tree.Unsupported;
import dev.freshet.postgres.sql.ColumnType;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a view is kept.
 *
 * @param delta null where the query has none, and then {@code refusal} names the construct
 * @param query as it is bound; null where the planner cannot read it
 */
public record Plan(
        @Nullable FollowedPartitions following,
        @Nullable Delta delta,
        @Nullable String refusal,
        @Nullable Query query) {
    /**
     * What is planned.
     *
     * @param definition the query as pg_get_viewdef prints it
     * @param clock the function by which the query reads the clock, if it does
     * @param impurity a function whose result depends on more than its arguments, and on what, if the query calls one
     * @param utc whether the query runs in UTC
     * @param retains whether the view keeps the rows of partitions that its table drops
     * @param tablePrefix begins the name of each hidden table
     */
    public record Request(
            String definition,
            List<TypedColumn> columns,
            Catalog catalog,
            @Nullable String clock,
            @Nullable String impurity,
            boolean utc,
            @Nullable String partitionBy,
            boolean retains,
            String tablePrefix) {}

    /** A statement that PostgreSQL refuses must make the describer throw {@link Unsupported}. */
    public static Plan of(Request request, ColumnTypes.Describer describer) {
        try {
            return planned(request, describer);
        } catch (StackOverflowError deep) {
            throw QueryFault.about(
                    ErrorCode.LIMIT_EXCEEDED,
                    "The query nests too deeply. A long chain of operators nests one level for each");
        }
    }

    private static Plan planned(Request request, ColumnTypes.Describer describer) {
        Column.Allocator columns = new Column.Allocator();
        Query query;
        try {
            query = BindQuery.bind(
                            request.clock() == null ? request.definition() : ClockReads.plain(request.definition()),
                            request.catalog(),
                            columns)
                    .projected(columns);
        } catch (Unsupported | IndexOutOfBoundsException unread) {
            String construct =
                    unread instanceof Unsupported ? unread.getMessage() : "syntax that the planner does not know";
            if (request.partitionBy() != null) {
                throw invalid(request, "partitionBy cannot be traced through " + construct);
            }
            return new Plan(null, null, construct, null);
        }

        TracePartitionColumn.Trace trace =
                request.partitionBy() == null ? null : trace(request, query, request.partitionBy());
        FollowedPartitions following = trace == null
                ? null
                : new FollowedPartitions(
                        trace.table().name(),
                        trace.column(),
                        requireNonNull(request.partitionBy()),
                        trace.unit(),
                        trace.local());
        if (request.impurity() != null) {
            return new Plan(following, null, request.impurity(), query);
        }
        if (request.clock() != null && !ClockReads.isKnown(request.clock())) {
            return new Plan(following, null, "the clock (" + request.clock() + ")", query);
        }
        try {
            Set<Column> ranged = trace != null && trace.local() ? trace.columns() : Set.of();
            TableName vanishing =
                    request.retains() && trace != null && trace.table().inPlace() != null
                            ? trace.table().name()
                            : null;
            Delta delta = new Delta(query, ranged, vanishing, columns, describer, request.utc(), request.tablePrefix());
            confirm(request, delta, query, describer);
            return new Plan(following, delta, null, query);
        } catch (ExtractClockComparisons.OtherRead read) {
            return new Plan(following, null, "the clock (" + request.clock() + ") in " + read.getMessage(), query);
        } catch (Unsupported unsupported) {
            return new Plan(following, null, unsupported.getMessage(), query);
        }
    }

    /** The sentence that says why it has no delta, if it has none. */
    public @Nullable String reason() {
        return refusal == null ? null : "The query has no delta, because of " + refusal + ".";
    }

    public @Nullable ComparedColumns compared() {
        return query == null ? null : new ComparedColumns(query);
    }

    /** A SELECT of the view's rows, with these rows in place of the followed table's. For a plan with a delta. */
    public String overOtherRows(String rows) {
        Query bound = requireNonNull(query);
        return "SELECT %s FROM (%s) t".formatted(Column.list(bound.columns()), over(bound.operator(), rows));
    }

    private String over(Operator operator, String rows) {
        return operator instanceof Scan scan
                        && scan.table().name().equals(requireNonNull(following).table())
                ? "SELECT %s FROM (%s) t".formatted(scan.selectList(), rows)
                : operator.sql(child -> over(child, rows));
    }

    /** Whether the view's partitions can be rebuilt, and passed over, one by one. */
    public boolean hasLocalPartitions() {
        return following != null && following.local();
    }

    /** Guards the binder: PostgreSQL must accept the tree, printed back, and give it the view's columns. */
    private static void confirm(Request request, Delta delta, Query query, ColumnTypes.Describer describer) {
        List<String> expected =
                request.columns().stream().map(column -> column.type().base()).toList();
        List<String> printed = describer.describe(query.operator().sql()).stream()
                .map(column -> column.type().base())
                .toList();
        if (!printed.equals(expected)
                || !delta.outputTypes().stream().map(ColumnType::base).toList().equals(expected)) {
            throw new Unsupported(
                    "a construct that the planner reads with the types " + printed + " instead of " + expected);
        }
    }

    private static TracePartitionColumn.Trace trace(Request request, Query query, String partitionBy) {
        int at = request.columns().stream().map(TypedColumn::name).toList().indexOf(partitionBy);
        if (at < 0) {
            throw invalid(request, "partitionBy names " + partitionBy + ", which is not a column of the query");
        }
        return TracePartitionColumn.of(query.operator(), query.columns().get(at))
                .orElseThrow(
                        () -> invalid(
                                request,
                                "partitionBy names " + partitionBy + ", which is neither a table's partition column "
                                        + "nor date_trunc of one. If the table is partitioned at the source, announce or declare its partitions"));
    }

    private static QueryFault invalid(Request request, String cause) {
        return QueryFault.invalid(cause, requireNonNull(request.partitionBy()));
    }
}
