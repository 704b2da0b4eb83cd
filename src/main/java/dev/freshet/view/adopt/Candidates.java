package dev.freshet.view.adopt;

import dev.freshet.FreshetException;
import dev.freshet.event.QuerySettings;
import dev.freshet.plan.delta.Delta;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.OutsideDefinition;
import dev.freshet.view.Resolution;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.definition.Definition;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.inspect.QueryResolver;
import java.util.ArrayList;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The materialized views of the views' database, and what adopting each would come to. Nothing here changes anything. */
@Component
@RequiredArgsConstructor
public final class Candidates {
    public enum Verdict {
        INCREMENTAL,
        RECOMPUTED,
        REFUSED
    }

    /**
     * One materialized view.
     *
     * @param reason why it would be recomputed or refused
     * @param after the materialized views that it reads, which must be adopted first
     * @param triggersOn the tables that it would read in place
     * @param wantedIndexes the statements that would spare it a hidden copy
     */
    public record Candidate(
            String name,
            Verdict verdict,
            @Nullable String reason,
            List<String> after,
            List<String> triggersOn,
            List<String> wantedIndexes) {}

    private final Database database;
    private final Locks locks;
    private final Definitions definitions;
    private final QueryResolver resolver;

    public List<Candidate> all() {
        List<MaterializedView> views = MaterializedView.all(this::select);
        return views.stream()
                .map(view ->
                        judge(view, views.stream().map(MaterializedView::name).toList()))
                .toList();
    }

    public MaterializedView named(String name) {
        return MaterializedView.named(name, this::select);
    }

    private Candidate judge(MaterializedView view, List<TableName> materialized) {
        List<String> after = new ArrayList<>();
        try {
            Resolution through = locks.retryOnLockTimeout(() -> database.callAndRollBack(
                    () -> resolver.resolveThroughMaterializedViews(view.query(), QuerySettings.PLAIN)));
            through.definitions().stream()
                    .map(OutsideDefinition::name)
                    .filter(materialized::contains)
                    .forEach(name -> after.add(name.toString()));
            ViewOptions options = ViewOptions.Given.NOTHING
                    .of(view.query(), view.name(), null)
                    .checked();
            PlannedView planned =
                    definitions.plan(Definition.of(view.viewName(), options, Definition.Purpose.ADOPT, null)
                            .with(after.isEmpty() ? null : through));
            Delta delta = planned.plan().delta();
            return new Candidate(
                    view.name().asOption(),
                    delta == null ? Verdict.RECOMPUTED : Verdict.INCREMENTAL,
                    planned.plan().reason(),
                    after,
                    planned.inPlace().stream().sorted().map(TableName::toString).toList(),
                    delta == null ? List.of() : delta.wantedIndexes());
        } catch (FreshetException refusal) {
            // A line and a column would point into a text that the user has not written.
            String cause = refusal.getMessage().replaceFirst("^Line \\d+, column \\d+: ", "");
            return new Candidate(view.name().asOption(), Verdict.REFUSED, cause, after, List.of(), List.of());
        }
    }

    private String select(String statement) {
        return locks.retryOnLockTimeout(() -> database.callAndRollBack(() -> {
            database.execute("SET LOCAL search_path = pg_catalog");
            return database.text(statement);
        }));
    }
}
