package dev.freshet.source.publish;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.write.MirrorWriter;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.MemorySpill;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.publish.ValueFetcher.Published;
import dev.freshet.source.spill.AppliedIdentities;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.SourceStates;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/** Asks a source's ordering what to publish, and carries that out, in one transaction under the source's lock. */
@PerSource
@RequiredArgsConstructor
final class PublishTransactions {
    private static final String SETTINGS =
            "SELECT set_config('default_statistics_target', '1', true), set_config('work_mem', '32MB', true), set_config('cursor_tuple_fraction', '1', true)";

    private final Source source;
    private final SourceStore store;
    private final ChangeStream stream;
    private final SourceTables tables;
    private final Optional<ValueFetcher> fetcher;
    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final AppliedIdentities identities;
    private final SourceStates states;
    private final DeadLetters deadLetters;

    /** Publishes what is next in the spill, in one transaction. It first locks the mirrors in {@code blocks}, and takes those off the list that are no longer needed. */
    Publisher.Result publishFromSpill(Decision.Scope scope, List<PublishCutShort.Blocked> blocks) {
        return database.inTransaction(() -> {
            if (scope.thorough()) {
                mirrors.lockSource(source.id());
            } else if (!mirrors.tryLockSource(source.id())) {
                return Publisher.Result.BUSY;
            }
            SourceStates.State state = states.of(source);
            if (!state.publishes()) {
                return Publisher.Result.NOTHING;
            }
            database.execute(SETTINGS);
            Publish carrying = new Publish(state.progress(), spill.of(source), false);
            // Another replica may have published the record since.
            blocks.removeIf(block -> !spill.holds(source, block.place));
            blocks.forEach(block -> carrying.writer.lock(block.mirror.log()));
            Published passed = carrying.decide(scope);
            long more = fetcher.filter(values -> values.isDue(passed.events()))
                    .map(values -> values.fetch(this::publishFurther))
                    .orElse(0L);
            database.afterCommit(blocks::clear);
            return new Publisher.Result(passed.events() + more, passed.pace());
        });
    }

    /** What became of a batch that was published as it was stored. */
    record Direct<T>(T stored, Publisher.Result result, boolean leavesWork) {}

    /** Rolls a direct publish back, for a reason that the publisher's own thread must deal with. */
    static final class Declined extends RuntimeException {

        Declined(@Nullable Throwable cause) {
            super(null, cause, false, false);
        }
    }

    /**
     * Stores a reader's batch and publishes its complete transactions from memory, in one transaction. Only the rest goes to the spill. The
     * result is empty, and nothing is stored, if another replica is at work or the spill holds many events.
     */
    <T> Optional<Direct<T>> storeAndPublish(Function<Consumer<Placement>, T> storing) {
        return database.inTransaction(() -> {
            try {
                return Optional.of(source)
                        .filter(any -> mirrors.tryLockSource(source.id()))
                        .flatMap(states::tryLockExclusively)
                        .filter(SourceStates.State::reads)
                        .flatMap(state -> spill.readIntoMemory(source)
                                .map(few -> publishFromMemory(state.progress(), few, storing.apply(few::add))));
            } catch (RuntimeException error) {
                throw SqlErrors.isUnreachable(error) ? error : new Declined(error);
            }
        });
    }

    /** Publishes the complete transactions among the events in memory, and writes the rest to the spill. */
    private <T> Direct<T> publishFromMemory(Progress progress, Spill.InMemory few, T stored) {
        database.beginBatch();
        database.later(SETTINGS + ", set_config('lock_timeout', '250ms', true)");
        Published passed =
                new Publish(progress, few.events, false).decide(new Decision.Scope(Integer.MAX_VALUE, false));
        // A fetch waits for the stream, and this is the thread that reads it.
        if (fetcher.isPresent() && fetcher.get().isDue(passed.events())) {
            throw new Declined(null);
        }
        boolean leftEvents = few.writeBack();
        database.sendWaiting();
        return new Direct<>(
                stored,
                new Publisher.Result(passed.events(), passed.pace()),
                leftEvents || passed.pace() != Decision.Pace.IDLE || !progress.isConfirmed());
    }

    /** Stores a batch in the spill. */
    <T> T storeInSpill(Function<Consumer<Placement>, T> storing) {
        return database.inTransaction(() -> storing.apply(placement -> spill.store(source, placement)));
    }

    /** Returns whether a publish is waiting for the source's reader to store more. */
    boolean awaitsStream() {
        return fetcher.filter(ValueFetcher::awaitsStream).isPresent();
    }

    /** Publishes more of the spill in the current transaction, for a fetch of missing values. */
    private Published publishFurther(int most, boolean dry) {
        return new Publish(store.state().progress(), spill.of(source), dry).decide(new Decision.Scope(most, true));
    }

    /** One decision. A dry one takes its events out of the spill, and applies none. */
    private final class Publish implements Decision.Steps {
        final Progress progress;
        final Unpublished unpublished;
        final boolean dry;
        final MirrorWriter writer = store.writer();
        final ChangeWriter changes;
        final ChunkWriter chunks;
        final LockBudget budget = new LockBudget(locks);
        final Set<String> transactionIds = new LinkedHashSet<>();
        final List<TableChange.Marker> markers = new ArrayList<>();
        long events;

        Publish(Progress progress, Unpublished unpublished, boolean dry) {
            this.progress = progress;
            this.unpublished = unpublished;
            this.dry = dry;
            this.changes = tables.writer(writer, progress);
            this.chunks = new ChunkWriter(source, database, deadLetters, changes);
        }

        /** Asks the stream's ordering what to publish, publishes that, and stores the progress. */
        Published decide(Decision.Scope scope) {
            Position published = progress.published();
            Progress.Notes notes = progress.notes();
            Decision decision = stream.decide(progress, unpublished, scope);
            decision.carryOut(this);
            if (events > 0) {
                progress.removeDoubts(DoubtCode.SOURCE_RESET);
            }
            if (!dry && (events > 0 || !progress.isConfirmed())) {
                changes.checkForUnseenDdl(progress, transactionIds);
            }
            if (!Objects.equals(progress.published(), published)
                    || !progress.notes().equals(notes)) {
                states.saveProgress(source, progress);
            }
            return new Published(events, decision.pace(), transactionIds, markers);
        }

        @Override
        public void publish(Selection selection, Review review) {
            Verdicts judged = new Verdicts(this);
            events += unpublished.drain(selection, event -> {
                if (unpublished instanceof MemorySpill && !isQuick(event)) {
                    throw new Declined(null);
                }
                judged.enter(selection.unitOf(event));
                review.judge(event, judged);
            });
            chunks.flush();
            judged.doubts.forEach(this::warn);
            spill.dropSuperseded(source, judged.tombstones);
        }

        /** Returns whether an event may be published from memory. DDL may take long or wait for readers, and a tombstone concerns the events in the spill. */
        private static boolean isQuick(SpilledEvent event) {
            return event.ordinal() != Event.Order.TOMBSTONE.ordinal()
                    && event.changes().stream()
                            .allMatch(change -> change instanceof RowChange || change instanceof TableChange.Marker);
        }

        @Override
        public void startOver(TableName table, SnapshotMark snapshot) {
            changes.restartSnapshot(table, snapshot);
        }

        @Override
        public void warn(OrderDoubt doubt) {
            changes.warn(doubt);
        }

        @Override
        public void forgetCoverage() {
            writer.mirrors()
                    .forEach(mirror -> writer.update(
                            mirror.name(),
                            known -> known.restarted(null, Coverage.OF_EARLIER_LOG)
                                    .withDoubts(known.doubts())));
        }

        @Override
        public void keep(List<Transaction> kept) {
            transactions.store(source, kept);
        }

        @Override
        public void forget(List<Transaction> forgotten) {
            transactions.forget(source, forgotten);
        }

        @Override
        public void forgetOld(Position published) {
            transactions.forgetOld(source, published);
        }
    }

    /** The verdicts on one selection. */
    @RequiredArgsConstructor
    private final class Verdicts implements Review.Verdicts {
        final Publish carrying;
        final Set<OrderDoubt> doubts = new LinkedHashSet<>();
        final List<SpilledEvent> tombstones = new ArrayList<>();

        @Nullable
        String unit;

        /** The source's transactions before the one whose events are being judged. */
        int preceding = -1;

        /** Notes which transaction the next event is of, and so counts the transactions before it. */
        void enter(String next) {
            preceding += next.equals(unit) ? 0 : 1;
            unit = next;
        }

        @Override
        public void apply(SpilledEvent event, @Nullable Position committed) {
            if (event.transaction() != null && !event.transaction().equals(Selection.Statements.WAITING)) {
                carrying.transactionIds.add(event.transaction());
            }
            for (Change change : event.changes()) {
                if (change instanceof TableChange.Marker marker) {
                    carrying.markers.add(marker);
                }
                if (carrying.budget.isExceededBy(change) && preceding > 0) {
                    throw new PublishCutShort(preceding);
                }
            }
            if (!carrying.dry) {
                carrying.chunks.add(event, committed, preceding);
            }
        }

        @Override
        public boolean isNew(SpilledEvent event) {
            return identities.add(source, requireNonNull(event.identity()));
        }

        @Override
        public void supersede(SpilledEvent tombstone) {
            tombstones.add(tombstone);
        }

        @Override
        public void refuse(SpilledEvent event, String cause) {
            carrying.chunks.refuse(event, event.position(), ErrorCode.CANNOT_REPRODUCE.error(cause), preceding);
        }

        @Override
        public void halt(SpilledEvent event, Position committed, String cause) {
            carrying.chunks.refuse(event, committed, ErrorCode.STREAM_BROKEN.error(cause), preceding);
        }

        @Override
        public void warn(OrderDoubt doubt) {
            doubts.add(doubt);
        }
    }
}
