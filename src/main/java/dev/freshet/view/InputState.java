package dev.freshet.view;

import dev.freshet.capture.Capture;
import dev.freshet.capture.CapturedTable;
import dev.freshet.event.Partition;
import dev.freshet.event.Partitioning;
import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.postgres.sql.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A mirror, a view or a table in place that a view reads, in one snapshot.
 *
 * @param shape changes whenever a plan that reads it could
 * @param analyses how often ANALYZE has run on it; 0 for a table in place, whose shape has its crowded columns
 * @param rows an estimate; 0 for a table in place, which a task measures together with its log
 * @param logBytes 0 for a table in place too
 * @param view the name of the view that is stored in it, if it is a view's
 * @param mirror null unless it is one
 * @param capture null unless it is a table in place
 * @param partitionsVersion changes whenever the table's partitions do
 * @param asOf the source's time up to which it is whole, if that is known
 */
public record InputState(
        TableName name,
        ChangeLog log,
        long head,
        long trimmed,
        String shape,
        long analyses,
        long rows,
        long logBytes,
        @Nullable String view,
        @Nullable Mirror mirror,
        @Nullable Capture capture,
        @Nullable UUID partitionsVersion,
        @Nullable Instant asOf,
        boolean loading) {
    /** A log that triggers write has no head. A table in place is whole as of any snapshot. */
    static InputState of(Capture capture, @Nullable Instant now) {
        return new InputState(
                capture.name(),
                capture.log().log(),
                0,
                0,
                capture.shape(),
                0,
                0,
                0,
                null,
                null,
                capture,
                capture.partitionsVersion(),
                now,
                false);
    }

    /** In place of the shape, for a plan that relies on the table's statistics. */
    public String shapeAndAnalyses() {
        return shape + " " + analyses;
    }

    public List<Partition> partitions() {
        return mirror != null ? mirror.partitions() : capture != null ? capture.partitions() : List.of();
    }

    /** The column whose partitions a view can follow. */
    public Optional<String> partitionColumn() {
        return Optional.ofNullable(mirror)
                .map(known -> known.definition().partitioning())
                .or(() -> Optional.ofNullable(capture).map(Capture::table).map(CapturedTable::partitioning))
                .flatMap(Partitioning::followable);
    }

    public List<String> key() {
        return mirror != null
                ? mirror.definition().key()
                : Optional.ofNullable(capture)
                        .map(Capture::table)
                        .map(CapturedTable::keyNames)
                        .orElse(List.of());
    }

    /** Whether a query of it also reads the rows of partitions or heirs, which its log does not keep apart. */
    public boolean hasOtherMembers() {
        return mirror != null
                ? mirror.definition().partitioning() != null
                        || (mirror.origin() != null && mirror.origin().hasHeirs())
                : capture != null && capture.table() != null && capture.table().hasOtherMembers();
    }
}
