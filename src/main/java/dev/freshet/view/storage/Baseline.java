package dev.freshet.view.storage;

import dev.freshet.plan.delta.Delta;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionState;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a view's stored rows reflect, apart from its positions in the logs. Only a task that holds the view's lock writes it.
 *
 * @param meaning of the revision that the rows were computed for; null until the first build
 * @param followedVersion that of the followed mirror's partitions, for the scheduler to see a change in
 * @param asOf the source's time up to which its inputs were whole at {@code refreshedAt}, if that was known
 * @param readsClock whether its query does, and has no delta for that
 * @param clock null unless its query reads it
 * @param structure null too while the view does without its hidden tables
 * @param functions a digest of the users' functions that the rows were computed with, if the query calls any
 */
public record Baseline(
        int viewId,
        @Nullable String meaning,
        int layout,
        @Nullable String structure,
        @Nullable Long definitionVersion,
        boolean readsClock,
        @Nullable UUID followedVersion,
        PartitionState partitions,
        @Nullable Instant refreshedAt,
        @Nullable Instant asOf,
        @Nullable ClockState clock,
        @Nullable String functions,
        Costs costs) {
    /**
     * What the view's tasks last took. Each is null until it has been measured.
     *
     * @param buildMillis to compute the view and its hidden tables
     * @param queryMillis to compute the view alone, as REFRESH would
     * @param millisPerChange for a large delta
     */
    public record Costs(
            @Nullable Double buildMillis,
            @Nullable Double queryMillis,
            @Nullable Double millisPerChange) {
        public static final Costs UNKNOWN = new Costs(null, null, null);
    }
    /**
     * Where the clock stood for the view's rows.
     *
     * @param dueAt when a row may next cross one of its bounds. Where the query has no delta, it is when the view is next recomputed, or null if only a schedule or a request does that.
     */
    public record ClockState(Instant instant, @Nullable Instant dueAt) {}

    /** Whether the rows are those of this revision's query. */
    public boolean isBuiltFor(Revision revision) {
        return revision.meaning().equals(meaning);
    }

    /** Whether the hidden tables, too, are those of this plan. */
    public boolean isBuiltBy(PlannedView planned) {
        return isBuiltFor(planned.view().revision())
                && layout == Delta.LAYOUT
                && planned.structure().equals(structure)
                && (!planned.slides() || (clock != null && clock.dueAt() != null));
    }

    public boolean hasOtherFunctions(@Nullable String digest) {
        return functions != null && digest != null && !functions.equals(digest);
    }

    public boolean hasSeen(View view) {
        return definitionVersion != null && definitionVersion == view.version();
    }

    public boolean follows(@Nullable UUID partitionsVersion) {
        return Objects.equals(followedVersion, partitionsVersion);
    }

    /** Stale partitions are as old as they were. */
    public Baseline advanced(
            PlannedView planned,
            @Nullable UUID partitionsVersion,
            PartitionState state,
            Instant now,
            @Nullable Instant inputsAsOf,
            @Nullable ClockState newClock,
            @Nullable String newFunctions,
            boolean hasHiddenTables,
            Costs newCosts) {
        return new Baseline(
                viewId,
                planned.view().revision().meaning(),
                Delta.LAYOUT,
                hasHiddenTables ? planned.structure() : null,
                planned.view().version(),
                planned.readsClock() && !planned.slides(),
                partitionsVersion,
                state,
                now,
                state.stale().isEmpty() ? inputsAsOf : asOf,
                newClock,
                newFunctions,
                newCosts);
    }
}
