package dev.freshet.view.inspect;

import dev.freshet.ErrorCode;
import dev.freshet.event.QuerySettings;
import dev.freshet.log.ChangeLog;
import dev.freshet.plan.ComparedColumns;
import dev.freshet.plan.FollowedPartitions;
import dev.freshet.plan.Plan;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.QueryFault;
import dev.freshet.postgres.Sql;
import dev.freshet.postgres.TableName;
import dev.freshet.postgres.TypedColumn;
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
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Plans views, and keeps each plan until its definition or one of its inputs changes. */
@Component
public final class Plans {
    private final Locks locks;
    private final QueryResolver resolver;
    private final QueryInspector inspector;
    private final QueryProbe probe;
    private final RetainPolicy retainPolicy;
    private final DefaultSettings defaults;
    private final UserFunctions functions;
    private final Map<Integer, PlannedView> cached = new ConcurrentHashMap<>();

    Plans(
            Locks locks,
            QueryResolver resolver,
            QueryInspector inspector,
            QueryProbe probe,
            RetainPolicy retainPolicy,
            DefaultSettings defaults,
            UserFunctions functions) {
        this.functions = functions;
        this.defaults = defaults;
        this.resolver = resolver;
        this.probe = probe;
        this.locks = locks;
        this.inspector = inspector;
        this.retainPolicy = retainPolicy;
    }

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
        return locks.briefly(() -> {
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

    public List<TypedColumn> columns(Revision revision) {
        return inspector.inspect(revision.resolved(), revision.querySettings()).columns();
    }

    public void forget(View view) {
        cached.remove(view.id());
    }

    /** How a query would be kept, without making the view. */
    public PlannedView preview(String name, ViewOptions options) {
        return preview(name, revise(options, null));
    }

    public PlannedView preview(String name, Revision revision) {
        return fresh(new View(0, name, new ChangeLog(0), revision, null, null, false, 0));
    }

    /** Checks the options against PostgreSQL and against each other. A view that exists keeps the settings that they leave out. */
    public Revision revise(ViewOptions options, @Nullable Revision existing) {
        try {
            return locks.briefly(() -> {
                QuerySettings settings = existing == null ? defaults.of(options) : existing.querySettings();
                return checked(options.over(settings), settings.others());
            });
        } catch (QueryFault fault) {
            throw fault.in(options.query());
        }
    }

    private Revision checked(ViewOptions options, Map<String, String> others) {
        QuerySettings settings = new QuerySettings(options.timeZone(), options.searchPath(), others);
        String resolved = resolver.resolve(options.query(), settings);
        QueryInspector.Inspection inspection = inspector.inspect(resolved, settings);
        inspection.refuseWhatCannotBeLogged();
        Revision draft = new Revision(options, resolved, List.of(), others, Set.of(), List.of());
        PlannedView planned = plan(new View(0, "draft", new ChangeLog(0), draft, null, null, false, 0), inspection);
        Plan plan = planned.plan();
        if (plan.delta() == null && options.method() == ViewOptions.Method.INCREMENTAL && !options.fallback()) {
            // A refusal names its construct in capitals, or the clock's function in parentheses.
            throw QueryFault.about(
                    ErrorCode.PLAN_UNSUPPORTED,
                    "The query has no delta, because of " + plan.refusal() + ". Under the method AUTO it is recomputed",
                    Pattern.compile("(?<=clock \\()[\\w']+|RECURSIVE|\\b(?!WITH)[A-Z_]{4,}")
                            .matcher(String.valueOf(plan.refusal()))
                            .results()
                            .map(MatchResult::group)
                            .toArray(String[]::new));
        }
        if (options.retain() != null) {
            retainPolicy.check(planned, inspection.inputs());
        }
        ReaderIndexes.parse(options.indexes(), planned.view().table(), planned.columns());
        ReaderIndexes.checkKey(options.key(), planned.columns());
        List<String> read = planned.inputs().stream().map(TableName::toString).toList();
        for (String excluded : options.excludedTables()) {
            if (!read.contains(excluded)) {
                throw ViewOptions.invalid("excludedTables names " + excluded + ", and the query reads only " + read);
            }
        }
        FollowedPartitions following = plan.following();
        List<Revision.Input> inputs = inspection.catalog().tables().values().stream()
                .map(table -> input(
                        table.name(),
                        List.copyOf(table.used()),
                        following != null
                                && following.local()
                                && following.table().equals(table.name()),
                        planned))
                .toList();
        return new Revision(options, resolved, inputs, others, inspection.dependences(), inspection.functions());
    }

    private static Revision restated(Revision revision, PlannedView planned, QueryInspector.Inspection inspection) {
        return new Revision(
                revision.options(),
                revision.resolved(),
                revision.inputs().stream()
                        .map(input -> input(input.table(), input.columns(), input.followed(), planned))
                        .toList(),
                revision.settings(),
                inspection.dependences(),
                inspection.functions());
    }

    /** Where the planner cannot read the query, it may do anything with any column. */
    private static Revision.Input input(TableName table, List<String> columns, boolean followed, PlannedView planned) {
        ComparedColumns compared = planned.plan().compared();
        Map<String, List<String>> shown = new TreeMap<>();
        for (int output = 0; compared != null && output < planned.columns().size(); output++) {
            shown.put(planned.columns().get(output).name(), compared.shownOf(table, output));
        }
        shown.values().removeIf(List::isEmpty);
        return new Revision.Input(
                table,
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
                view.options().timeZone().equals("UTC"),
                view.options().partitionBy(),
                view.options().retain() != null,
                view.hiddenPrefix());
        Plan plan = Plan.of(request, probe::describe);
        Map<TableName, String> shapes = new TreeMap<>();
        inspection.inputs().forEach(input -> shapes.put(input.name(), input.shape()));
        String structure = Sql.list(inspection.columns(), TypedColumn::definition)
                + (plan.delta() == null ? "" : plan.delta().structure());
        return new PlannedView(
                view,
                inspection.columns(),
                plan,
                inspection.clock() != null,
                Sql.digest(structure).toString(),
                shapes,
                inspection.inPlace(),
                null);
    }
}
