package dev.freshet.view.inspect;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.plan.ComparedColumns;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.plan.Plan;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.QueryFault;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import dev.freshet.view.Resolution;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Plans views, and keeps each plan until its definition or one of its inputs changes. */
@Component
@RequiredArgsConstructor
public final class Plans {
    private final Locks locks;
    private final QueryResolver resolver;
    private final QueryInspector inspector;
    private final QueryProbe probe;
    private final RetainPolicy retainPolicy;
    private final DefaultSettings defaults;
    private final UserFunctions functions;
    private final ReaderIndexes readerIndexes;
    private final Map<Integer, PlannedView> cached = new ConcurrentHashMap<>();

    /** The plan may be for inputs that have changed since: check it with {@link PlannedView#fits}. */
    public Optional<PlannedView> known(View view) {
        return Optional.ofNullable(cached.get(view.id()))
                .filter(planned -> planned.view().equals(view));
    }

    /**
     * Fails rather than wait for an input on which DDL is under way. What the query depends on follows its columns' types and collations, so
     * the plan's view may have a revision that says so anew.
     */
    public PlannedView fresh(View view) {
        return locks.withLockTimeout(() -> {
            resolver.refuseMisprint(view.revision());
            QueryInspector.Inspection inspection = inspector.inspect(
                    view.revision().resolved(), view.revision().querySettings());
            PlannedView planned = plan(view, inspection);
            Revision restated = restated(view.revision(), planned, inspection);
            return planned.of(view.with(restated), functions.digest(restated));
        });
    }

    public PlannedView remember(PlannedView planned) {
        cached.put(planned.view().id(), planned);
        return planned;
    }

    public void forget(View view) {
        cached.remove(view.id());
    }

    /** How a query would be kept, without making the view. */
    public PlannedView preview(String name, Revision revision) {
        return fresh(View.draft(name, revision));
    }

    /**
     * Checks the options against PostgreSQL and against each other. A view that exists keeps the settings that they leave out.
     *
     * @param resolution that of the query, where it cannot simply be resolved in this database
     */
    public PlannedView revise(
            String name, ViewOptions options, @Nullable View existing, @Nullable Resolution resolution) {
        try {
            return locks.withLockTimeout(() -> {
                QuerySettings taken = existing == null
                        ? defaults.of(options, resolution == null ? options.query() : resolution.text())
                        : existing.revision().querySettings();
                ViewOptions settled = options.over(taken);
                QuerySettings settings = new QuerySettings(settled.timeZone(), settled.searchPath(), taken.others());
                Resolution resolved = resolution == null ? resolver.resolve(options.query(), settings) : resolution;
                Revision draft = new Revision(
                        settled,
                        resolved.text(),
                        List.of(),
                        taken.others(),
                        Set.of(),
                        List.of(),
                        resolved.definitions().isEmpty() ? null : resolved.unexpanded(),
                        resolved.definitions());
                return checked(existing == null ? View.draft(name, draft) : existing.with(draft), resolved.standIns());
            });
        } catch (QueryFault fault) {
            throw fault.in(options.query());
        }
    }

    private PlannedView checked(View view, Set<TableName> standIns) {
        Revision draft = view.revision();
        ViewOptions options = draft.options();
        QueryInspector.Inspection inspection = inspector.inspect(draft.resolved(), draft.querySettings());
        inspection.refuseUnseenColumns(standIns);
        inspection.refuseWhatCannotBeLogged();
        PlannedView planned = plan(view, inspection);
        Plan plan = planned.plan();
        if (plan.delta() == null && options.method() == ViewOptions.Method.INCREMENTAL && !options.fallback()) {
            // A refusal names its construct in capitals, or the clock's function in parentheses.
            throw QueryFault.about(
                    ErrorCode.PLAN_UNSUPPORTED,
                    "The query has no delta, because of " + plan.refusal() + ". Under the method AUTO it is recomputed",
                    Pattern.compile("(?<=clock \\()[\\w']+|(?<=\\.)\\w+(?=\\()|RECURSIVE|\\b(?!WITH)[A-Z_]{4,}")
                            .matcher(String.valueOf(plan.refusal()))
                            .results()
                            .map(MatchResult::group)
                            .toArray(String[]::new));
        }
        if (options.retain() != null) {
            retainPolicy.check(planned, inspection.inputs());
        }

        List<String> read = planned.inputs().stream().map(TableName::toString).toList();
        for (String excluded : options.excludedTables()) {
            if (!read.contains(excluded)) {
                throw ViewOptions.invalid("excludedTables names " + excluded + ", and the query reads only " + read);
            }
        }
        FollowedPartitions following = plan.following();
        List<Revision.Input> inputs = inspection.inputs().stream()
                .map(state -> input(
                        state.name(),
                        state.view(),
                        List.copyOf(requireNonNull(inspection.catalog().tables().get(state.name()))
                                .used()),
                        following != null
                                && following.local()
                                && following.table().equals(state.name()),
                        planned))
                .toList();
        Revision revision = draft.with(inputs, inspection.dependences(), inspection.functions());
        functions.unwatched(revision).ifPresent(function -> {
            throw ErrorCode.UNAVAILABLE.error(
                    "The function " + function
                            + " has come from a source, which does not have it any more, cannot be asked just now, or has none of the query's tables.");
        });
        return planned.of(view.with(revision), null);
    }

    private static Revision restated(Revision revision, PlannedView planned, QueryInspector.Inspection inspection) {
        return revision.with(
                revision.inputs().stream()
                        .map(input -> input(input.table(), input.view(), input.columns(), input.followed(), planned))
                        .toList(),
                inspection.dependences(),
                inspection.functions());
    }

    /** Where the planner cannot read the query, or a function may read the table, it may do anything with any column. */
    private static Revision.Input input(
            TableName table, @Nullable String view, List<String> columns, boolean followed, PlannedView planned) {
        boolean opaque =
                planned.readsClock() && planned.plan().delta() == null && columns.contains(QueryUses.WHOLE_ROW);
        ComparedColumns compared = opaque ? null : planned.plan().compared();
        Map<String, List<String>> shown = new TreeMap<>();
        for (int output = 0; compared != null && output < planned.columns().size(); output++) {
            shown.put(planned.columns().get(output).name(), compared.shownOf(table, output));
        }
        shown.values().removeIf(List::isEmpty);
        return new Revision.Input(
                table,
                view,
                columns,
                followed,
                compared == null ? columns : compared.comparedOf(table),
                compared == null ? columns : compared.sortedOf(table),
                shown);
    }

    private PlannedView plan(View view, QueryInspector.Inspection inspection) {
        Plan.Request request = new Plan.Request(
                inspection.definition(),
                inspection.columns(),
                inspection.catalog(),
                inspection.clock(),
                inspection.impurity(),
                view.options().timeZone().equals("UTC"),
                view.options().partitionBy(),
                view.options().retain() != null,
                view.hiddenPrefix());
        Plan plan = Plan.of(request, probe::describe);
        Map<TableName, String> shapes = new TreeMap<>();
        inspection
                .inputs()
                .forEach(input -> shapes.put(
                        input.name(),
                        plan.delta() != null && plan.delta().expectsSmallGroupsIn(input.name())
                                ? input.shapeAndAnalyses()
                                : input.shape()));
        String structure = Sql.list(inspection.columns(), TypedColumn::definition)
                + (plan.delta() == null ? "" : plan.delta().structure());
        return new PlannedView(
                view,
                inspection.columns(),
                plan,
                inspection.clock() != null || inspection.impurity() != null,
                inspection.makesNull(),
                readerIndexes.of(view.options(), view.revision().querySettings(), inspection.columns()),
                Sql.digest(structure).toString(),
                shapes,
                inspection.inPlace(),
                null);
    }
}
