package dev.freshet.view;

import dev.freshet.event.Dependence;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.postgres.sql.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Which doubts concern a view, and which of those hold it. A view is held only for what its own query uses: one that shows an enum's
 * label is right where the enum's order is lost.
 *
 * @param views by name, at least those that are read at any depth
 * @param ofMirrors by table
 * @param ofViews by a view's id, those of its retained ranges, and of the plain views and the code that its query was resolved through
 * @param standing the ids of the paused views whose rows are older than their inputs'
 * @param paused the ids of all paused views
 */
public record ViewDoubts(
        Map<String, View> views,
        Map<TableName, List<TableDoubt>> ofMirrors,
        Map<Integer, List<TableDoubt>> ofViews,
        Set<Integer> standing,
        Set<Integer> paused) {

    /** What a query does with an input: the columns that it uses, compares and sorts, and what it depends on as a whole. */
    private record Use(
            Collection<String> columns, Collection<String> compared, Collection<String> sorted, Set<Dependence> whole) {
        boolean isConcernedBy(TableDoubt doubt) {
            String column = doubt.column();
            boolean used = column == null || columns.contains(column) || columns.contains("*");
            return switch (doubt.code().concerns()) {
                case VALUES -> used;
                case COMPARISON -> column != null && compared.contains(column);
                case ORDER -> column != null && sorted.contains(column);
                default -> used && whole.contains(doubt.code().concerns());
            };
        }

        Use through(Revision.Input input) {
            return new Use(input.shownBy(columns), input.shownBy(compared), input.shownBy(sorted), whole);
        }
    }

    /** Those of its own query. The views that it reads have theirs. */
    public List<TableDoubt> of(Revision revision) {
        return revision.inputs().stream()
                .flatMap(input -> reached(
                        input, new Use(input.columns(), input.compared(), input.sorted(), revision.dependences())))
                .distinct()
                .toList();
    }

    public List<TableDoubt> of(View view) {
        return Stream.of(
                        of(view.revision()).stream(),
                        ofViews.getOrDefault(view.id(), List.of()).stream(),
                        upstream(view)
                                .filter(any -> view.revision().inputs().size() > 1)
                                .flatMap(this::standingBehind)
                                .map(other ->
                                        new TableDoubt(other.table(), null, DoubtCode.UPSTREAM_PAUSED.of(view.name()))))
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }

    /** Why it must not move. A task takes the views that it reads along, so it cannot move while one of those cannot. */
    public List<TableDoubt> holding(View view) {
        return Stream.concat(
                        of(view).stream().filter(doubt -> holds(doubt, view)),
                        upstream(view)
                                .filter(other -> !paused.contains(other.id()))
                                .flatMap(other -> holding(other).stream()))
                .distinct()
                .toList();
    }

    private boolean holds(TableDoubt doubt, View view) {
        if (doubt.code() == DoubtCode.LOADED_AHEAD) {
            // Tables that were all exported at one position are a state that the source had.
            return !mirrors(view)
                    .allMatch(table -> ofMirrors.getOrDefault(table, List.of()).stream()
                            .anyMatch(other -> other.doubt().equals(doubt.doubt())));
        }
        return doubt.code().effect() == DoubtCode.Effect.WAITS
                || doubt.code().effect() == DoubtCode.Effect.STOPS
                || (doubt.code().effect() == DoubtCode.Effect.HOLDS
                        && !view.options().allowInexact());
    }

    /** Through a view, only what the reader does with the values is new. */
    private Stream<TableDoubt> reached(Revision.Input read, Use use) {
        return view(read)
                .map(view -> view.revision().inputs().stream()
                        .flatMap(input -> reached(input, use.through(input)))
                        .filter(doubt -> doubt.code().concerns() != Dependence.VALUES))
                .orElseGet(() ->
                        ofMirrors.getOrDefault(read.table(), List.of()).stream().filter(use::isConcernedBy));
    }

    private Stream<View> standingBehind(View view) {
        return standing.contains(view.id()) ? Stream.of(view) : upstream(view).flatMap(this::standingBehind);
    }

    private Stream<TableName> mirrors(View view) {
        return view.revision().inputs().stream()
                .flatMap(input -> view(input).map(this::mirrors).orElseGet(() -> Stream.of(input.table())));
    }

    private Stream<View> upstream(View view) {
        return view.revision().inputs().stream().flatMap(input -> view(input).stream());
    }

    private Optional<View> view(Revision.Input input) {
        return Optional.ofNullable(input.view()).map(views::get);
    }
}
