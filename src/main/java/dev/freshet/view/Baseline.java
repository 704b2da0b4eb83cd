package dev.freshet.view;

import dev.freshet.event.Partition;
import dev.freshet.postgres.Json;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a view's stored rows reflect. Only a task that holds the view's lock writes it. */
@Entity
public class Baseline {
    /** How far each change log has been applied, by the log's id. */
    private record Positions(Map<Integer, Long> logs) {}

    @Id
    private int viewId;

    private @Nullable String fingerprint;
    private @Nullable Long definitionVersion;
    private String positions;
    /** The followed mirror's partitions as they were stored then, for the scheduler to see a change in. */
    private @Nullable String followedPartitions;

    private String partitions;
    private @Nullable Instant refreshedAt;

    @Version
    private @Nullable Long version;

    protected Baseline() {}

    Baseline(int viewId) {
        this.viewId = viewId;
        this.positions = Json.write(new Positions(Map.of()));
        this.partitions = Json.write(PartitionState.NONE);
    }

    public int viewId() {
        return viewId;
    }

    /** Whether the rows are those of this revision's query. */
    public boolean isBuiltFor(Revision revision) {
        return fingerprint != null && fingerprint.startsWith(revision.meaning());
    }

    /** Whether the hidden tables, too, are those of this plan. */
    public boolean isBuiltBy(PlannedView planned) {
        return planned.fingerprint().equals(fingerprint);
    }

    public boolean hasSeen(View view) {
        return definitionVersion != null && definitionVersion == view.version();
    }

    public Map<Integer, Long> positions() {
        return Json.read(positions, Positions.class).logs();
    }

    public PartitionState partitions() {
        return Json.read(partitions, PartitionState.class);
    }

    public boolean follows(List<Partition> base) {
        return Json.write(base).equals(followedPartitions);
    }

    public @Nullable Instant refreshedAt() {
        return refreshedAt;
    }

    public void advance(
            PlannedView planned, Map<Integer, Long> heads, List<Partition> base, PartitionState state, Instant now) {
        fingerprint = planned.fingerprint();
        definitionVersion = planned.view().version();
        positions = Json.write(new Positions(heads));
        followedPartitions = Json.write(base);
        partitions = Json.write(state);
        refreshedAt = now;
    }
}
