package dev.freshet.control.http;

import dev.freshet.control.ViewRequests;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.plan.Plan;
import dev.freshet.plan.delta.Delta;
import dev.freshet.plan.delta.rule.Explanation;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.report.SourceReport;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.Plans;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/plans} */
@Component
@Endpoint(id = "plans")
@RequiredArgsConstructor
class PlansEndpoint {
    record OperatorReport(
            String operator,
            Explanation.Strategy strategy,
            @Nullable String hiddenTable,
            List<String> indexes,
            List<String> warnings) {}

    /** {@code reason} says why there is no delta. Each operator comes after those that it reads. */
    record PlanReport(
            String view,
            boolean incremental,
            @Nullable String reason,
            List<SourceReport.Column> columns,
            @Nullable String follows,
            Delta.@Nullable Key suggestedKey,
            List<OperatorReport> operators,
            List<String> hiddenTables,
            List<String> indexes,
            List<String> wantedIndexes,
            List<String> warnings,
            @Nullable String retainedLoss,
            List<String> sql) {}

    private final Views views;
    private final Plans plans;
    private final Locks locks;

    private final ViewRequests requests;
    private final Definitions definitions;

    @ReadOperation
    public PlanReport read(@Selector String view) {
        return report(locks.retryOnLockTimeout(() -> plans.fresh(views.named(view))), null);
    }

    /** A dry run of the same request to the endpoint views. It saves nothing. */
    @WriteOperation
    public PlanReport preview(
            @Selector String view,
            ViewOptions.@Nullable Given options,
            @Nullable Long version,
            SecurityContext security) {
        PlannedView planned = requests.plan(ViewsEndpoint.definition(view, options, version, security));
        return report(planned, definitions.retainedLoss(planned.view()).orElse(null));
    }

    private static PlanReport report(PlannedView planned, @Nullable String retainedLoss) {
        Plan plan = planned.plan();
        Delta delta = plan.delta();
        FollowedPartitions following = plan.following();
        List<OperatorReport> operators = delta == null
                ? List.of()
                : delta.explain().stream()
                        .map(each -> operator(each, planned.indexes()))
                        .toList();
        List<String> warnings = new ArrayList<>(operators.stream()
                .flatMap(operator -> operator.warnings().stream())
                .distinct()
                .toList());
        if (following != null && !following.local()) {
            warnings.add("A partition does not depend on its own range of " + following.table()
                    + " alone, so every barrier is complete and no partition is passed over.");
        }
        return new PlanReport(
                planned.view().name(),
                delta != null,
                plan.reason(),
                planned.columns().stream()
                        .map(column -> new SourceReport.Column(
                                column.name(), column.type().name()))
                        .toList(),
                following == null ? null : following.table().toString(),
                delta == null ? null : delta.key(planned.columns()).orElse(null),
                operators,
                delta == null
                        ? List.of()
                        : delta.hiddenTables().stream().map(TableName::toString).toList(),
                planned.indexes().stream()
                        .map(index -> index.create(false, select -> false))
                        .toList(),
                delta == null ? List.of() : delta.wantedIndexes(),
                warnings,
                retainedLoss,
                delta == null
                        ? List.of(planned.view().revision().resolved())
                        : delta.statements(planned.view().table(), planned.columns()));
    }

    private static OperatorReport operator(Explanation explained, Set<Index> indexes) {
        return new OperatorReport(
                explained.operator(),
                explained.strategy(),
                explained.table() == null ? null : explained.table().toString(),
                indexes.stream()
                        .filter(index -> index.table().equals(explained.table()))
                        .map(Index::definition)
                        .toList(),
                explained.warnings());
    }
}
