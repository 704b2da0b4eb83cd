package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.event.DoubtCode;
import dev.freshet.event.Position;
import dev.freshet.mirror.HandEdits;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.MirrorWriter;
import dev.freshet.mirror.MirrorWriters;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.TableName;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.LostRecords;
import dev.freshet.source.intake.SlotIntake;
import dev.freshet.source.kafka.Cursors;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.spill.AppliedSwaps;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.StoredFacts;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.Copies;
import dev.freshet.source.state.Copy;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.Slots;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What an operator can do to a source. Each action holds the source's lock, so no publisher is half way meanwhile. */
@Component
public final class SourceActions {

    private static final Duration DROP_PATIENCE = Duration.ofSeconds(15);
    private static final int DROPPED_AT_ONCE = 50;

    private final Sources sources;
    private final SourceStates states;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final AppliedSwaps swaps;
    private final StoredFacts facts;
    private final DeadLetters deadLetters;
    private final Cursors cursors;
    private final Scheduler scheduler;
    private final LostRecords lostRecords;
    private final Copies copies;
    private final Watches watches;
    private final Slots slots;
    private final SlotIntake slotIntake;
    private final HandEdits edits;

    SourceActions(
            Sources sources,
            SourceStates states,
            Locks locks,
            Mirrors mirrors,
            MirrorWriters writers,
            Spill spill,
            TransactionRecords transactions,
            AppliedSwaps swaps,
            StoredFacts facts,
            DeadLetters deadLetters,
            Cursors cursors,
            Scheduler scheduler,
            LostRecords lostRecords,
            Copies copies,
            Watches watches,
            Slots slots,
            SlotIntake slotIntake,
            HandEdits edits) {
        this.edits = edits;
        this.slotIntake = slotIntake;
        this.slots = slots;
        this.sources = sources;
        this.states = states;
        this.locks = locks;
        this.mirrors = mirrors;
        this.writers = writers;
        this.spill = spill;
        this.transactions = transactions;
        this.swaps = swaps;
        this.facts = facts;
        this.deadLetters = deadLetters;
        this.cursors = cursors;
        this.scheduler = scheduler;
        this.lostRecords = lostRecords;
        this.copies = copies;
        this.watches = watches;
    }

    public void pause(String name) {
        locked(name, (pipeline, state) -> states.set(pipeline.source, true, state.halt()));
    }

    /** Also tries a halting record again. */
    public void resume(String name) {
        locked(name, (pipeline, state) -> states.set(pipeline.source, false, null));
        sources.declareTables(sources.named(name).source);
    }

    /** {@code seen} is the record that the caller means, if it says. */
    public void skip(String name, @Nullable KafkaPlace seen) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            Halt halt = state.halt();
            if (halt != null && seen != null && !seen.equals(halt.place())) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "Nothing was skipped: the source is no longer halted at " + seen + ". " + halt.message());
            }
            if (halt != null && source.readsSlot()) {
                states.set(source, false, null);
                slotIntake.loseLocked(source, "A change that could not be read was skipped");
                return;
            }
            if (halt == null || halt.place() == null) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "The source " + name + " is not halted at a record, so there is nothing to skip.");
            }
            states.set(source, false, null);
            if (LostRecords.isLoss(halt)) {
                lostRecords.giveUp(source, halt, state.progress());
            } else {
                deadLetters.add(source, halt);
                if (!halt.stored()) {
                    source.ordering()
                            .skipped(halt.place(), state.progress(), facts.of(source))
                            .ifPresent(ended -> transactions.store(source, List.of(ended)));
                }
            }
            states.save(source, state.progress());
        });
    }

    /** Lets Debezium transactions go on without events that are not in Kafka, as when they expired before the first start. */
    public void release(String name) {
        locked(name, (pipeline, state) -> {
            String awaited = pipeline.source
                    .ordering()
                    .waitingFor(state.progress(), facts.of(pipeline.source))
                    .filter(what -> pipeline.source.options().transactionTopic() != null)
                    .orElseThrow(() -> new FreshetException(
                            ErrorCode.CONFLICT, "No Debezium transaction of the source " + name + " is waiting."));
            state.progress().acceptLostEvents();
            state.progress().doubt(DoubtCode.SOURCE_RELEASED.of(awaited));
            copies.loadAll(pipeline.source, "The source was released from waiting for events");
            states.save(pipeline.source, state.progress());
        });
    }

    /** Says that the tables have been put right, so that their views move again and stop warning. */
    public void acknowledge(String name) {
        locked(name, (pipeline, state) -> {
            deadLetters.mend(pipeline.source, null);
            writer(pipeline.source).acknowledge();
            for (Mirror mirror : mirrors.ofSource(pipeline.source.id())) {
                edits.settle(mirror, false);
                copies.change(mirror, Copy::acknowledged);
            }
            state.progress().acknowledge();
            states.save(pipeline.source, state.progress());
        });
    }

    public void reset(String name) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            states.set(source, true, null);
            writer(source).reset();
            copies.loadAll(source, "The source was reset");
            forgetStream(source.id());
            slots.lose(source, "The source was reset");
            Progress progress = state.progress().afterReset();
            progress.doubt(DoubtCode.SOURCE_RESET.of(name));
            states.save(source, progress);
            mirrors.ofSource(source.id()).forEach(mirror -> edits.settle(mirror, false));
        });
    }

    /** Also for a source that has left the configuration. Returns what is left on the source's server, if anything is. */
    public Optional<String> detach(String name) {
        int id = states.id(name).orElseGet(() -> sources.named(name).source.id());
        locks.patientlyHolding(() -> mirrors.lockSource(id), () -> {
            states.detach(id);
            forgetStream(id);
            writers.dropSome(id, DROPPED_AT_ONCE);
        });
        while (!mirrors.ofSource(id).isEmpty()) {
            locks.patientlyHolding(() -> mirrors.lockSource(id), () -> writers.dropSome(id, DROPPED_AT_ONCE));
        }
        // The replica that watches the source drops its slot, and keeps trying if the source is away.
        boolean watched =
                sources.all().stream().anyMatch(pipeline -> pipeline.source.id() == id && pipeline.source.readsSlot());
        for (long since = System.nanoTime();
                watched && slots.of(id).isPresent() && System.nanoTime() - since < DROP_PATIENCE.toNanos(); ) {
            Signal.sleep(Duration.ofMillis(50));
        }
        Optional<String> left = slots.of(id)
                .map(slot ->
                        "The replication slot has not been dropped, and keeps the source's WAL. " + slot.removal());
        if (!watched) {
            slots.forget(id);
        }
        return left;
    }

    private void forgetStream(int sourceId) {
        spill.clear(sourceId);
        transactions.clear(sourceId);
        swaps.clear(sourceId);
        watches.clear(sourceId);
        deadLetters.clear(sourceId);
        cursors.deleteAll(cursors.findBySourceId(sourceId));
    }

    /** The position is a commitTs or an LSN, as a number or as PostgreSQL prints it. */
    public void load(String name, TableName table, TableName from, @Nullable String position) {
        locked(name, (pipeline, state) -> {
            Source source = pipeline.source;
            if (source.isConnected()) {
                throw new FreshetException(
                        ErrorCode.INVALID_REQUEST,
                        "The source " + name + " has a connection. Leave from out, and the table is copied from it.");
            }
            if (state.reads()) {
                throw new FreshetException(
                        ErrorCode.CONFLICT, "The source " + name + " is running. Pause it before a load.");
            }
            Position at = position == null ? null : Position.parse(position);
            Position published = state.progress().reached();
            if (at == null && source.options().hasCommitPositions()) {
                throw new FreshetException(
                        ErrorCode.INVALID_REQUEST,
                        "load needs the position at which the export was taken: a commitTs or an LSN.");
            }
            if (at != null && published != null && published.isAfter(at)) {
                throw new FreshetException(
                        ErrorCode.CONFLICT,
                        "The source has published up to %d, past the export's position %d. Take a new export while it is paused."
                                .formatted(published.value(), at.value()));
            }
            try {
                writer(source)
                        .load(
                                table,
                                from,
                                at,
                                source.tables().skippedIn(table),
                                source.options().timeZone().normalized());
            } catch (RuntimeException error) {
                throw error instanceof FreshetException || !SqlErrors.isPermanent(error)
                        ? error
                        : new FreshetException(
                                ErrorCode.INVALID_REQUEST,
                                "%s does not fit %s: %s".formatted(from, table, SqlErrors.message(error)),
                                error);
            }
            Halt halt = state.halt();
            if (!source.options().hasCommitPositions()
                    && halt != null
                    && halt.place() != null
                    && table.toString().equals(halt.table())) {
                // No position will drop the record that asked for this load.
                deadLetters.add(source, halt);
            }
            deadLetters.mend(source, table);
            mirrors.find(table).ifPresent(mirror -> edits.settle(mirror, false));
        });
    }

    private MirrorWriter writer(Source source) {
        return writers.open(source.id(), source.format(), source.declarations(), source.shards());
    }

    private void locked(String name, BiConsumer<Pipeline, SourceStates.State> action) {
        Pipeline pipeline = sources.named(name);
        locks.patientlyHolding(
                () -> {
                    mirrors.lockSource(pipeline.source.id());
                    states.locked(pipeline.source);
                },
                () -> action.accept(pipeline, states.of(pipeline.source)));
        pipeline.wake();
        scheduler.nudge();
    }
}
