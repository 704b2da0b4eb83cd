package dev.freshet.view.storage;

import dev.freshet.plan.delta.Delta;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.view.Revision;
import dev.freshet.view.View;
import dev.freshet.view.inspect.PlannedView;
import dev.freshet.view.partition.PartitionState;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What a view's stored rows reflect, apart from its positions in the logs. Only a task that holds the view's lock writes it. */
@Entity
public class Baseline {
    private static final StoredFormat<PartitionState> PARTITIONS =
            StoredFormat.of("partition-state", 1, PartitionState.class);

    @Id
    private int viewId;

    /** Of the revision that the rows were computed for; null until the first build. */
    private @Nullable String meaning;

    private int layout;
    private @Nullable String structure;
    private @Nullable Long definitionVersion;
    private boolean readsClock;

    /** That of the followed mirror's partitions, for the scheduler to see a change in. */
    private @Nullable UUID followedVersion;

    private String partitions;

    @SuppressWarnings("UnusedVariable") // The scheduler's query reads it.
    private boolean stale;

    private @Nullable Instant refreshedAt;

    /** The source's time up to which its inputs were whole then, if that was known. */
    private @Nullable Instant asOf;

    @Version
    private @Nullable Long version;

    protected Baseline() {}

    public Baseline(int viewId) {
        this.viewId = viewId;
        this.partitions = PARTITIONS.write(PartitionState.NONE);
    }

    public int viewId() {
        return viewId;
    }

    /** Whether the rows are those of this revision's query. */
    public boolean isBuiltFor(Revision revision) {
        return revision.meaning().equals(meaning);
    }

    /** Whether the hidden tables, too, are those of this plan. */
    public boolean isBuiltBy(PlannedView planned) {
        return isBuiltFor(planned.view().revision())
                && layout == Delta.LAYOUT
                && planned.structure().equals(structure);
    }

    /** If this replica rebuilt such a view, the two releases of a rollout would undo each other's builds. */
    public boolean isOfLaterRelease() {
        return layout > Delta.LAYOUT;
    }

    public boolean hasSeen(View view) {
        return definitionVersion != null && definitionVersion == view.version();
    }

    public boolean readsClock() {
        return readsClock;
    }

    public PartitionState partitions() {
        return PARTITIONS.read(partitions);
    }

    public boolean follows(@Nullable UUID partitionsVersion) {
        return Objects.equals(followedVersion, partitionsVersion);
    }

    public @Nullable Instant refreshedAt() {
        return refreshedAt;
    }

    public @Nullable Instant asOf() {
        return asOf;
    }

    public void advance(
            PlannedView planned,
            @Nullable UUID partitionsVersion,
            PartitionState state,
            Instant now,
            @Nullable Instant inputsAsOf) {
        // Stale partitions are as old as they were.
        asOf = state.stale().isEmpty() ? inputsAsOf : asOf;
        meaning = planned.view().revision().meaning();
        layout = Delta.LAYOUT;
        structure = planned.structure();
        definitionVersion = planned.view().version();
        readsClock = planned.readsClock();
        followedVersion = partitionsVersion;
        partitions = PARTITIONS.write(state);
        stale = !state.stale().isEmpty();
        refreshedAt = now;
    }
}
