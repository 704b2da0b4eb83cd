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
    private final boolean sendsOnlyOriginalDdl;
    private final ExpiredStarts expiredAtStart;

    /**
     * The progress is still that before this transaction.
     *
     * @param arrivalOrder that of changes which are published as they come
     * @param sendsOnlyOriginalDdl false if the producer may send a CREATE TABLE to describe an old table
     */
    StreamOnlyWriter(
            MirrorWriter writer,
            Progress progress,
            AtomicLong incrementalRowAt,
            Supplier<Cascades.Order> arrivalOrder,
            boolean sendsOnlyOriginalDdl) {
        this.sendsOnlyOriginalDdl = sendsOnlyOriginalDdl;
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
            applyDdl((TableChange) change, event, ahead);
            if (!expiredAtStart.isEmpty()) {
                writer.mirrorTaking(change.table())
                        .filter(Mirror::hasLeaves)
                        .ifPresent(mirror -> doubtIfStartExpired(mirror, false, event));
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

    /** Applies DDL. If a topic lacks its start, a mirror that the DDL creates is doubted while it is empty, unless its table is known to be new. */
    private void applyDdl(TableChange change, SpilledEvent event, Predicate<Mirror> ahead) {
        if (expiredAtStart.isEmpty()
                || !(change instanceof TableChange.CreateTable || change instanceof TableChange.CreateTableLike)) {
            writer.applyDdl(change, ahead);
            return;
        }
        boolean isNew = sendsOnlyOriginalDdl
                && change instanceof TableChange.CreateTable create
                && !create.mayDoNothing()
                && expiredAtStart.areBefore(event.producedAt());
        writer.applyCreate(change, ahead).ifPresent(created -> {
            if (isNew) {
                progress.settleExpiredStarts(created.log().id());
            } else {
                writer.doubtIfEmpty(created);
            }
        });
    }

    /** Writes a row to its mirror, unless a load or a snapshot has brought it already. */
    private void writeIfNew(RowChange row, SpilledEvent event, @Nullable Position committed) {
        if (writer.mirrorTaking(row)
                .map(mirror -> admit(row, committed, mirror))
                .orElse(true)) {
            // Only Debezium's counted transactions have no turn.
            if (event.turn() != null && row.snapshot() == null) {
                incrementalRowAt.set(System.nanoTime());
            }
            writer.write(
                    row,
                    event.turn() == null
                            && !progress.isCompacted()
                            && System.nanoTime() - incrementalRowAt.get() > INCREMENTAL_LEAD.toNanos());
            if (!expiredAtStart.isEmpty()) {
                writer.mirrorTaking(row)
                        .ifPresent(mirror -> doubtIfStartExpired(mirror, row.snapshot() != null, event));
            }
        }
    }

    /**
     * Doubts a mirror at its first row from a topic that lacks its start. If its partitions may have topics of their own, any such topic
     * counts, since all of a partition's records may be gone. A snapshot ends the doubt, so one that may itself lack rows brings it back.
     */
    private void doubtIfStartExpired(Mirror mirror, boolean ofSnapshot, SpilledEvent event) {
        String topic = mirror.hasLeaves()
                ? expiredAtStart.lastFoundTopic()
                : event.kafkaPlace().topic();
        boolean first = progress.expiredStarts().concerns(topic, mirror.log().id());
        if (first || (ofSnapshot && expiredAtStart.wasFoundAfter(topic, event.producedAt()))) {
            writer.addDoubt(mirror, DoubtCode.START_EXPIRED.of(topic));
        }
        if (first) {
            progress.settleExpiredStarts(mirror.log().id());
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
