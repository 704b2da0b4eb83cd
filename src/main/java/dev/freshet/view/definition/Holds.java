package dev.freshet.view.definition;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.capture.Captures;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.TableDoubt;
import dev.freshet.mirror.MirrorDoubts;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.ViewDoubts;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.OutsideDefinitions;
import dev.freshet.view.partition.RetainedRanges;
import dev.freshet.view.storage.Backlogs;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Reads what {@link ViewDoubts} decides by, in the current snapshot. */
@Component
@RequiredArgsConstructor
public final class Holds {
    private final Views views;
    private final MirrorDoubts mirrors;
    private final RetainedRanges retained;
    private final Schedules schedules;
    private final Backlogs backlogs;
    private final Captures captures;
    private final OutsideDefinitions definitions;

    /**
     * For a task, whose own view is the last of those that it refreshes. Any other that they read counts as paused, even if it has just been
     * resumed. That is one statement, unless they read other views, plain views or tables in place, or retain rows.
     */
    public List<TableDoubt> of(List<View> refreshed, Set<TableName> inPlace) {
        View view = refreshed.get(refreshed.size() - 1);
        List<View> all = Stream.concat(views.upstreamOf(view.revision()).stream(), Stream.of(view))
                .toList();
        Set<Integer> paused = all.stream().map(View::id).collect(Collectors.toCollection(HashSet::new));
        refreshed.forEach(each -> paused.remove(each.id()));
        return among(all, List.of(), paused, inPlace).holding(view);
    }

    /** For these views, among which are all that they read. */
    public ViewDoubts among(Collection<View> all) {
        return among(all, List.of(), schedules.paused(), Set.of());
    }

    /** Throws if the revision would be held for a cause that does not pass. */
    void refuseInexact(Revision revision) {
        List<TableDoubt> doubts = among(views.upstreamOf(revision), revision.inputs(), Set.of(), Set.of())
                .of(revision);
        // The view would keep the settings that it gets now.
        doubts.stream()
                .filter(doubt -> doubt.code() == DoubtCode.CATALOG_UNREAD)
                .findFirst()
                .ifPresent(doubt -> {
                    throw ErrorCode.UNAVAILABLE.error(doubt.message() + " Try again once the source runs.");
                });
        List<String> causes = doubts.stream()
                .filter(doubt -> doubt.code().effect() == DoubtCode.Effect.HOLDS
                        && !revision.options().allowInexact())
                .map(doubt -> doubt.message().replaceFirst("\\.?\\z", "."))
                .distinct()
                .toList();
        if (!causes.isEmpty()) {
            throw ErrorCode.INEXACT.error("The view's rows may not be those that the query has on the source. "
                    + String.join(" ", causes) + " The option allowInexact keeps the view all the same.");
        }
    }

    /** {@code inPlace} are tables that are known to be no mirrors. */
    private ViewDoubts among(
            Collection<View> all, List<Revision.Input> more, Set<Integer> paused, Set<TableName> inPlace) {
        Map<String, View> byName =
                all.stream().collect(Collectors.toMap(View::name, Function.identity(), (first, same) -> first));
        Set<TableName> tables = Stream.concat(
                        all.stream().flatMap(view -> view.revision().inputs().stream()), more.stream())
                .map(Revision.Input::table)
                .collect(Collectors.toSet());

        Map<TableName, List<TableDoubt>> ofTables = new HashMap<>(mirrors.of(
                tables.stream().filter(table -> !inPlace.contains(table)).toList()));
        captures.of(tables.stream()
                        .filter(table -> !table.isInReservedSchema() && !ofTables.containsKey(table))
                        .toList())
                .forEach(capture -> ofTables.put(capture.name(), capture.doubts()));
        Map<Integer, List<TableDoubt>> ofViews = new HashMap<>();
        all.forEach(view -> ofViews.put(
                view.id(),
                Stream.concat(ofRetained(view), definitions.doubts(view).stream())
                        .toList()));
        return new ViewDoubts(byName, ofTables, ofViews, standing(all, paused), paused);
    }

    private Stream<TableDoubt> ofRetained(View view) {
        return view.options().retain() == null
                ? Stream.of()
                : retained.of(view.id()).stream()
                        .filter(range -> range.isDoubted() && !range.discarded())
                        .map(range -> new TableDoubt(
                                view.table(),
                                null,
                                DoubtCode.RETAINED_ROWS_UNKNOWN.of(
                                        view.name(), range.name(), requireNonNull(range.doubt()))));
    }

    private Set<Integer> standing(Collection<View> all, Set<Integer> paused) {
        List<View> stopped =
                all.stream().filter(view -> paused.contains(view.id())).toList();
        Map<Integer, Backlogs.Backlog> behind = stopped.isEmpty() ? Map.of() : backlogs.all();
        return stopped.stream()
                .filter(view -> Stream.concat(Stream.of(view), views.upstreamOf(view.revision()).stream())
                        .flatMap(each -> Stream.ofNullable(behind.get(each.id())))
                        .anyMatch(Backlogs.Backlog::hasWork))
                .map(View::id)
                .collect(Collectors.toSet());
    }
}
