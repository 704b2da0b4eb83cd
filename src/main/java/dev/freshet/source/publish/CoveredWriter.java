package dev.freshet.source.publish;

import dev.freshet.event.Change;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.postgres.TableName;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.spill.StoredFacts;
import org.jspecify.annotations.Nullable;

/** Writes to each mirror what its {@link Coverage} says it does not hold yet. */
final class CoveredWriter {
    private final MirrorWriter writer;
    private final @Nullable Position published;

    /** The position is the one that was published before this transaction. */
    CoveredWriter(MirrorWriter writer, @Nullable Position published) {
        this.writer = writer;
        this.published = published;
    }

    void apply(Change change, @Nullable Position committed) {
        if (!(change instanceof RowChange row)) {
            writer.apply(
                    (TableChange) change, mirror -> StoredFacts.coverage(mirror).holds(committed));
        } else if (writer.receiving(row)
                .map(mirror -> admit(row, committed, mirror))
                .orElse(true)) {
            writer.write(row);
        }
    }

    boolean holds(TableName table, @Nullable Position committed) {
        return writer.receiving(table)
                .filter(mirror -> StoredFacts.coverage(mirror).holds(committed))
                .isPresent();
    }

    void flush() {
        writer.flush();
    }

    void forget() {
        writer.forget();
    }

    private boolean admit(RowChange row, @Nullable Position committed, Mirror mirror) {
        SnapshotMark snapshot = SnapshotMark.of(row, mirror.name());
        Coverage.Admission admission = StoredFacts.coverage(mirror)
                .admit(
                        snapshot,
                        committed,
                        published,
                        () -> writer.isEmpty(mirror),
                        () -> writer.mirrors().stream()
                                .map(StoredFacts::coverage)
                                .toList());
        switch (admission) {
            case WRITE, DROP -> {}
            case FIRST_CHANGE -> writer.update(mirror.name(), Mirror::changedSinceSnapshot);
            case START_OVER -> writer.startOver(mirror.name(), snapshot, "A new snapshot began");
            case JOIN_SNAPSHOT -> writer.update(mirror.name(), known -> known.restarted(null, snapshot));
            case HALT ->
                throw MirrorWriter.unreproducible(
                        mirror, "A new snapshot began below the position that is already published");
        }
        return admission != Coverage.Admission.DROP;
    }
}
