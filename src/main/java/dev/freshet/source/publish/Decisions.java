package dev.freshet.source.publish;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Change;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Event;
import dev.freshet.event.Position;
import dev.freshet.event.RowChange;
import dev.freshet.event.SnapshotMark;
import dev.freshet.event.TableChange;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.Coverage;
import dev.freshet.source.order.Decision;
import dev.freshet.source.order.MemorySpill;
import dev.freshet.source.order.OrderDoubt;
import dev.freshet.source.order.Ordering;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Progress;
import dev.freshet.source.order.Review;
import dev.freshet.source.order.Selection;
import dev.freshet.source.order.SpilledEvent;
import dev.freshet.source.order.Transaction;
import dev.freshet.source.order.Unpublished;
import dev.freshet.source.spill.AppliedSwaps;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Asks a source's ordering what to publish, and carries that out, in one transaction under the source's lock. */
@Component
public final class Decisions {
    private static final String SETTINGS =
            "SELECT set_config('default_statistics_target', '1', true), set_config('work_mem', '32MB', true), set_config('cursor_tuple_fraction', '1', true)";

    private final Database database;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final AppliedSwaps swaps;
    private final StoredFacts facts;
    private final SourceStates states;
    private final DeadLetters deadLetters;
    private final ChangeWriters changeWriters;
    private final Cuts cuts;
    private final Watches watches;
    private final Copies copies;

    Decisions(
            Database database,
            Locks locks,
            Mirrors mirrors,
            MirrorWriters writers,
            Spill spill,
            TransactionRecords transactions,
            AppliedSwaps swaps,
            StoredFacts facts,
            SourceStates states,
            DeadLetters deadLetters,
            ChangeWriters changeWriters,
            Cuts cuts,
            Watches watches,
            Copies copies) {
        this.copies = copies;
        this.cuts = cuts;
        this.watches = watches;
        this.database = database;
        this.locks = locks;
        this.mirrors = mirrors;
        this.writers = writers;
        this.spill = spill;
        this.transactions = transactions;
        this.swaps = swaps;
        this.facts = facts;
        this.states = states;
        this.deadLetters = deadLetters;
        this.changeWriters = changeWriters;
    }

    /** {@code blocks} are the mirrors to lock before anything is written. Those that are no longer needed leave the list. */
    Publisher.Result carryOutNext(
            Source source, @Nullable SourceAccess access, Ordering.Scope scope, List<CutShort.Blocked> blocks) {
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
            Carrying carrying = new Carrying(source, access, state.progress(), spill.of(source), false);
            // Another replica may have published the record since.
            blocks.removeIf(block -> !spill.holds(source, block.place));
            blocks.forEach(block -> carrying.writer.lock(block.mirror.log()));
            Cuts.Passed passed = carrying.decide(scope);
            long more = access != null && cuts.isDue(source, passed.events(), further(source, access))
                    ? cuts.complete(source, access, further(source, access))
                    : 0;
            database.afterCommit(blocks::clear);
            return new Publisher.Result(passed.events() + more, passed.pace());
        });
    }

    /** What became of a batch that was published as it was stored. */
    record Direct<T>(T stored, Publisher.Result result, boolean leavesWork) {}

    /** Rolls a direct publish back, for a reason that the publisher's own thread must deal with. */
    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Declined(@Nullable Throwable cause) {
            super(null, cause, false, false);
        }
    }

    /**
     * Stores a batch and publishes what is complete, in one transaction, from memory. Only the rest goes to the spill. No
     * other listener stores meanwhile, so the events in memory are all that the cursors have passed. Empty, and nothing is
     * stored, if another replica is at work or the spill holds many events.
     */
    <T> Optional<Direct<T>> storeAndCarryOut(
            Source source, @Nullable SourceAccess access, Function<Consumer<Placement>, T> storing) {
        return database.inTransaction(() -> {
            try {
                return Optional.of(source)
                        .filter(any -> mirrors.tryLockSource(source.id()))
                        .flatMap(states::lockedIfFree)
                        .filter(SourceStates.State::reads)
                        .flatMap(state -> spill.inMemory(source)
                                .map(few -> direct(source, access, state.progress(), few, storing.apply(few::add))));
            } catch (RuntimeException error) {
                throw SqlErrors.isUnreachable(error) ? error : new Declined(error);
            }
        });
    }

    private <T> Direct<T> direct(
            Source source, @Nullable SourceAccess access, Progress progress, Spill.InMemory few, T stored) {
        database.beginBatch();
        database.later(SETTINGS + ", set_config('lock_timeout', '250ms', true)");
        Cuts.Passed passed = new Carrying(source, access, progress, few.events, false)
                .decide(new Ordering.Scope(Integer.MAX_VALUE, false));
        // A fetch waits for the stream, and this is the thread that reads it.
        if (access != null && cuts.isDue(source, passed.events(), further(source, access))) {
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
    <T> T store(Source source, Function<Consumer<Placement>, T> storing) {
        return database.inTransaction(() -> storing.apply(placement -> spill.store(source, placement)));
    }

    boolean awaitsStream(Source source) {
        return cuts.awaitsStream(source);
    }

    private Cuts.Publishing further(Source source, SourceAccess access) {
        return new Cuts.Publishing() {
            @Override
            public Cuts.Passed next(int most, boolean dry) {
                return new Carrying(source, access, states.of(source).progress(), spill.of(source), dry)
                        .decide(new Ordering.Scope(most, true));
            }

            @Override
            public MirrorWriter writer() {
                return Decisions.this.writer(source);
            }
        };
    }

    private MirrorWriter writer(Source source) {
        return writers.open(source.id(), source.format(), source.declarations(), source.shards());
    }

    /** One decision. A dry one takes its events out of the spill, and applies none. */
    private final class Carrying implements Decision.Steps {
        final Source source;
        final @Nullable SourceAccess access;
        final Progress progress;
        final Unpublished unpublished;
        final boolean dry;
        final MirrorWriter writer;
        final ChunkWriter chunks;
        final LockBudget budget = new LockBudget(locks);
        final Set<Long> transactionIds = new LinkedHashSet<>();
        final List<TableChange.Marker> markers = new ArrayList<>();
        SourceAccess.@Nullable Reading reading;
        long events;

        Carrying(
                Source source, @Nullable SourceAccess access, Progress progress, Unpublished unpublished, boolean dry) {
            this.unpublished = unpublished;
            this.source = source;
            this.access = access;
            this.progress = progress;
            this.dry = dry;
            this.writer = writer(source);
            this.chunks = new ChunkWriter(
                    source, database, deadLetters, changeWriters.open(source, writer, progress, this::reading));
        }

        Cuts.Passed decide(Ordering.Scope scope) {
            Position published = progress.published();
            Progress.Notes notes = progress.notes();
            Decision decision = source.ordering().decide(progress, facts.of(source, unpublished), scope);
            decision.carryOut(this);
            if (events > 0) {
                progress.dismiss(DoubtCode.SOURCE_RESET);
            }
            if (access != null && !dry && (events > 0 || !progress.isConfirmed())) {
                confirm();
            }
            if (!Objects.equals(progress.published(), published)
                    || !progress.notes().equals(notes)) {
                states.save(source, progress);
            }
            return new Cuts.Passed(events, decision.pace(), transactionIds, markers);
        }

        /**
         * The stream carries no DDL, so what is published may come after a dropped partition or a swapped table that the mirrors still
         * have. A catalog that is unchanged after the events have come shows that it does not. The views of any other table wait.
         */
        private void confirm() {
            SourceAccess.Reading found = reading();
            progress.confirm(found.changedLogs(), transactionIds, found.unseen());
            // A load reads the catalog by itself.
            if (found.unseen() != null
                    && found.changed().stream()
                            .anyMatch(mirror -> copies.of(mirror).load() == null)) {
                watches.askUnlessAsked(source);
            }
        }

        /** It is first asked for once the decision has chosen its events. */
        private SourceAccess.Reading reading() {
            if (reading == null) {
                reading = requireNonNull(access).read(writer.mirrors());
            }
            return reading;
        }

        @Override
        public void publish(Selection selection, Review review) {
            Judged judged = new Judged(this);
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

        /** DDL may take long, or wait for readers. A tombstone concerns the events that wait in the spill. */
        private static boolean isQuick(SpilledEvent event) {
            return event.ordinal() != Event.Order.TOMBSTONE.ordinal()
                    && event.changes().stream()
                            .allMatch(change -> change instanceof RowChange || change instanceof TableChange.Marker);
        }

        @Override
        public void startOver(TableName table, SnapshotMark snapshot) {
            if (!source.isConnected()) {
                writer.startOver(table, snapshot, "The snapshot started over");
            }
        }

        @Override
        public void warn(OrderDoubt doubt) {
            // With a connection, no mirror has a snapshot's rows.
            writer.receiving(doubt.table())
                    .filter(mirror -> !source.isConnected())
                    .filter(mirror ->
                            !doubt.onlyIfKeyless() || mirror.definition().key().isEmpty())
                    .ifPresent(mirror -> writer.doubt(mirror, doubt.code().of()));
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
    private final class Judged implements Review.Verdicts {
        final Carrying carrying;
        final Set<OrderDoubt> doubts = new LinkedHashSet<>();
        final List<SpilledEvent> tombstones = new ArrayList<>();

        @Nullable
        String unit;

        /** The source's transactions before the one whose events are being judged. */
        int preceding = -1;

        Judged(Carrying carrying) {
            this.carrying = carrying;
        }

        void enter(String next) {
            preceding += next.equals(unit) ? 0 : 1;
            unit = next;
        }

        @Override
        public void apply(SpilledEvent event, @Nullable Position committed) {
            if (carrying.access != null
                    && event.transaction() != null
                    && !event.transaction().equals(Selection.Statements.WAITING)) {
                carrying.transactionIds.add(Long.valueOf(event.transaction()));
            }
            for (Change change : event.changes()) {
                if (change instanceof TableChange.Marker marker) {
                    carrying.markers.add(marker);
                }
                if (carrying.budget.isExceededBy(change) && preceding > 0) {
                    throw new CutShort(preceding);
                }
            }
            if (!carrying.dry) {
                carrying.chunks.add(event, committed, preceding);
            }
        }

        @Override
        public boolean isNew(SpilledEvent event) {
            return swaps.add(carrying.source, requireNonNull(event.identity()));
        }

        @Override
        public void supersede(SpilledEvent tombstone) {
            tombstones.add(tombstone);
        }

        @Override
        public void refuse(SpilledEvent event, String cause) {
            carrying.chunks.refuse(
                    event, event.position(), new FreshetException(ErrorCode.CANNOT_REPRODUCE, cause), preceding);
        }

        @Override
        public void halt(SpilledEvent event, Position committed, String cause) {
            carrying.chunks.refuse(event, committed, new FreshetException(ErrorCode.STREAM_BROKEN, cause), preceding);
        }

        @Override
        public void warn(OrderDoubt doubt) {
            doubts.add(doubt);
        }
    }
}
