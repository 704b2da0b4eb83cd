package dev.freshet.source.inferred;

import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorErrors;
import dev.freshet.mirror.infer.Cascades;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.ExpiredStarts;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.publish.ChangeWriter;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** For a source with no connection. Writes to each mirror what its {@link Coverage} says it does not hold yet. */
final class StreamOnlyWriter implements ChangeWriter {
    /** An incremental snapshot's rows are published ahead of the transactions. For about so long, a mirror may be newer than a change. */
    static final Duration INCREMENTAL_LEAD = Duration.ofHours(1);

    private final MirrorWriter writer;
    private final AtomicLong incrementalRowAt;
    private final @Nullable Position published;
    private final Progress progress;
    private final Supplier<Cascades.Order> arrivalOrder;
    private final ExpiredStarts expiredAtStart;

    /** The progress is still that before this transaction. {@code arrivalOrder} is that of changes which are published as they come. */
    StreamOnlyWriter(
            MirrorWriter writer,
            Progress progress,
            AtomicLong incrementalRowAt,
            Supplier<Cascades.Order> arrivalOrder) {
        this.arrivalOrder = arrivalOrder;
        this.incrementalRowAt = incrementalRowAt;
        this.writer = writer;
        this.progress = progress;
        this.published = progress.reached();
        this.expiredAtStart = progress.expiredStarts();
    }

    @Override
    public void apply(Change change, SpilledEvent event, @Nullable Position committed) {
        Predicate<Mirror> ahead = mirror -> coverage(mirror).holds(committed);
        if (!(change instanceof RowChange row)) {
            boolean createsAfterExpiry = !expiredAtStart.isEmpty()
                    && (change instanceof TableChange.CreateTable || change instanceof TableChange.CreateTableLike)
                    && writer.mirrorTaking(change.table()).isEmpty();
            writer.applyDdl((TableChange) change, ahead);
            if (createsAfterExpiry) {
                writer.mirrorTaking(change.table()).ifPresent(mirror -> judgeCreated(mirror, change, event));
            }
            return;
        }
        Supplier<Cascades.Order> order = () -> progress.isCompacted()
                ? Cascades.Order.UNKNOWN
                : event.turn() == null ? Cascades.Order.EXACT : arrivalOrder.get();
        writer.mirrorTaking(row)
                .ifPresentOrElse(
                        target -> writer.cascading(row, target, order, ahead, () -> writeIfNew(row, event, committed)),
                        () -> writeIfNew(row, event, committed));
    }

    /** Writes a row to its mirror, unless a load or a snapshot has brought it already. */
    private void writeIfNew(RowChange row, SpilledEvent event, @Nullable Position committed) {
        boolean isNew = writer.mirrorTaking(row)
                .map(mirror -> admit(row, committed, mirror))
                .orElse(true);
        if (isNew) {
            // Only Debezium's counted transactions have no turn.
            if (event.turn() != null && row.snapshot() == null) {
                incrementalRowAt.set(System.nanoTime());
            }
            writer.write(
                    row,
                    event.turn() == null
                            && !progress.isCompacted()
                            && System.nanoTime() - incrementalRowAt.get() > INCREMENTAL_LEAD.toNanos());
        }
        if (!expiredAtStart.isEmpty()) {
            writer.mirrorTaking(row)
                    .ifPresent(
                            mirror -> doubtAtFirstRow(mirror, event.kafkaPlace().topic(), isNew));
        }
    }

    /** Doubts a mirror at its first row from a topic that lacks its start. If a load has brought that row already, it has brought the expired ones too. */
    private void doubtAtFirstRow(Mirror mirror, String topic, boolean isNew) {
        if (progress.expiredStarts().concerns(topic, mirror.log().id())) {
            progress.settleExpiredStarts(mirror.log().id());
            if (isNew) {
                writer.addDoubt(mirror, DoubtCode.START_EXPIRED.of(topic));
            }
        }
    }

    /**
     * Settles a new mirror whose table can have had no row in the records that expired, and doubts any other. Only MySQL's DDL tells that a
     * table is new. The source script and other producers also describe old tables again.
     */
    private void judgeCreated(Mirror mirror, Change change, SpilledEvent event) {
        boolean isNew =
                mirror.isOfMysql() && !(change instanceof TableChange.CreateTable create && create.mayDoNothing());
        if (isNew && expiredAtStart.areBefore(event.producedAt())) {
            progress.settleExpiredStarts(mirror.log().id());
        } else if (!mirror.hasDoubt(DoubtCode.ROWS_NOT_SENT)) {
            writer.doubtIfEmpty(mirror.name());
        }
    }

    @Override
    public void restartSnapshot(TableName table, SnapshotMark snapshot) {
        writer.startOver(table, snapshot, "The snapshot started over");
    }

    @Override
    public void warn(OrderDoubt doubt) {
        writer.mirrorTaking(doubt.table())
                .filter(mirror -> !doubt.onlyIfKeyless() || mirror.key().isEmpty())
                .ifPresent(mirror -> writer.addDoubt(mirror, doubt.code().of()));
    }

    @Override
    public boolean holds(TableName table, @Nullable Position committed) {
        return writer.mirrorTaking(table)
                .filter(mirror -> coverage(mirror).holds(committed))
                .isPresent();
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public void forget() {
        writer.forget();
        // The doubts for which mirrors were settled may have been rolled back.
        progress.setExpiredStarts(expiredAtStart);
    }

    /** Prepares a mirror for a row as its coverage demands, such as by emptying it for a new snapshot. Returns whether the row is to be written. */
    private boolean admit(RowChange row, @Nullable Position committed, Mirror mirror) {
        SnapshotMark snapshot = SnapshotMark.of(row, mirror.name());
        Coverage.Admission admission = coverage(mirror)
                .admit(
                        snapshot,
                        committed,
                        published,
                        () -> writer.isEmpty(mirror),
                        () -> writer.mirrors().stream()
                                .map(StreamOnlyWriter::coverage)
                                .toList());
        switch (admission) {
            case WRITE, DROP -> {}
            case FIRST_CHANGE -> writer.noteFirstChange(mirror);
            case START_OVER -> writer.startOver(mirror.name(), snapshot, "A new snapshot began");
            case JOIN_SNAPSHOT -> writer.update(mirror.name(), known -> known.restarted(null, snapshot));
            case HALT ->
                throw MirrorErrors.unreproducible(
                        mirror.name(), "A new snapshot began below the position that is already published");
        }
        return admission != Coverage.Admission.DROP;
    }

    /** Returns what a mirror has from its last load and its last snapshot. */
    private static Coverage coverage(Mirror mirror) {
        return new Coverage(mirror.loadedAt(), mirror.snapshot());
    }
}
