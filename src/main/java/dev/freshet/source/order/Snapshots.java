package dev.freshet.source.order;

import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.source.publish.Batch;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Tells when a snapshot is whole. Its {@code last} row may be read before others, which lie in other Kafka partitions. */
public record Snapshots(ReadMark fence) {
    /** Runs {@code release}, which tells whether it published all that has arrived, between the fence and the verdict. */
    void finishIfRead(Batch batch, BooleanSupplier release) {
        Progress.SnapshotState before = batch.progress().notes().snapshot();
        boolean read = before != null
                && before.sent()
                && !before.finished()
                && fence.isPassed(before.snapshot(), before.snapshot().position(), Duration.ZERO);
        boolean drained = release.getAsBoolean();
        Progress.SnapshotState after = batch.progress().notes().snapshot();
        if (after == null || after.finished() || !after.sent()) {
            return;
        }
        if (!read || !drained || !after.equals(before)) {
            batch.more(!after.equals(before));
            batch.waiting();
            return;
        }
        // A table that is empty by now sent no row to say that it starts over.
        for (Mirror mirror : batch.writer().mirrors()) {
            RowChange.Snapshot own =
                    mirror.snapshot() == null ? null : mirror.snapshot().of();
            if (own != null && after.abandoned().stream().anyMatch(old -> !old.isAfter(own) && !own.isAfter(old))) {
                batch.writer()
                        .startOver(
                                mirror, new SnapshotMark(after.snapshot(), true, false), "The snapshot started over");
            } else if (own != null && batch.progress().published() != null) {
                warnAfterSecond(batch.writer(), mirror, after.snapshot().isAfter(own));
            }
        }
        batch.progress(batch.progress().with(new Progress.SnapshotState(after.snapshot(), true, true, List.of())));
        batch.more(true);
        fence.lift();
    }

    /** A snapshot in mid-stream may follow a gap, or be taken at a later moment than its position says. */
    private static void warnAfterSecond(MirrorWriter writer, Mirror mirror, boolean leftOut) {
        if (leftOut) {
            writer.warn(
                    mirror,
                    "A new snapshot brought no row of the table. If it is empty at the source, its rows here are old.");
        } else {
            writer.warnIfKeyless(
                    mirror.name(), "A snapshot in mid-stream may have doubled rows that were written while it ran.");
        }
    }
}
