package dev.freshet.source;

import dev.freshet.ErrorCode;
import dev.freshet.event.DoubtCode;
import dev.freshet.mirror.HandEdits;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.mirror.write.MirrorWriters;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.refresh.queue.Scheduler;
import dev.freshet.source.backfill.CatalogBackedTables;
import dev.freshet.source.config.Source;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Progress;
import dev.freshet.source.parts.ChangeStream;
import dev.freshet.source.parts.SourceStore;
import dev.freshet.source.parts.StreamCleanup;
import dev.freshet.source.publish.SourceTables;
import dev.freshet.source.spill.AppliedIdentities;
import dev.freshet.source.spill.Spill;
import dev.freshet.source.spill.TransactionRecords;
import dev.freshet.source.state.Backfill;
import dev.freshet.source.state.Backfills;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.DeadLetters;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** What an operator can do to a source. Each action holds the source's lock, so no publisher is half way meanwhile. */
@Component
@RequiredArgsConstructor
public final class SourceActions {

    private static final int DROPPED_AT_ONCE = 50;

    private final Sources sources;
    private final SourceStates states;
    private final Locks locks;
    private final Mirrors mirrors;
    private final MirrorWriters writers;
    private final Spill spill;
    private final TransactionRecords transactions;
    private final AppliedIdentities identities;
    private final DeadLetters deadLetters;
    private final Scheduler scheduler;
    private final Backfills backfills;
    private final CatalogWatches watches;
    private final HandEdits edits;
    private final List<StreamCleanup> cleanups;

    /** Stops the source from reading and publishing, on all replicas. */
    public void pause(String name) {
        withLocks(name, (running, state) -> states.setPausedAndHalt(running.source, true, state.halt()));
    }

    /** Ends a pause or a halt. A record that has halted the source is tried again. */
    public void resume(String name) {
        withLocks(name, (running, state) -> states.setPausedAndHalt(running.source, false, null));
        sources.named(name).part(SourceTables.class).createDeclared();
    }

    /** Goes on past the record that has halted the source. If {@code seen} is given, that must be this record. */
    public void skip(String name, @Nullable KafkaPlace seen) {
        withLocks(name, (running, state) -> {
            Halt halt = state.halt();
            if (halt == null) {
                throw Halt.nothingToSkip(running.source);
            }
            if (seen != null && !seen.equals(halt.place())) {
                throw ErrorCode.CONFLICT.error(
                        "Nothing was skipped: the source is no longer halted at " + seen + ". " + halt.message());
            }
            states.setPausedAndHalt(running.source, false, null);
            running.part(ChangeStream.class).skip(halt);
        });
    }

    /** Lets Debezium transactions go on without events that are not in Kafka, as when they expired before the first start. */
    public void release(String name) {
        withLocks(name, (running, state) -> {
            String awaited = running.part(ChangeStream.class)
                    .waitingFor(state.progress())
                    .filter(what -> running.source.options().transactionTopic() != null)
                    .orElseThrow(() ->
                            ErrorCode.CONFLICT.error("No Debezium transaction of the source " + name + " is waiting."));
            state.progress().acceptLostEvents();
            state.progress().addDoubt(DoubtCode.SOURCE_RELEASED.of(awaited));
            running.part(SourceTables.class).reloadAll("The source was released from waiting for events");
            states.saveProgress(running.source, state.progress());
        });
    }

    /** Takes the operator's word that the mirrors are right, so that their views move again and stop warning. */
    public void acknowledge(String name) {
        withLocks(name, (running, state) -> {
            deadLetters.markMended(running.source, null);
            running.part(SourceStore.class).writer().acknowledge();
            for (Mirror mirror : mirrors.ofSource(running.source.id())) {
                edits.settle(mirror, false);
                backfills.change(mirror, Backfill::acknowledged);
                state.progress().settleExpiredStarts(mirror.log().id());
            }
            state.progress().acknowledge();
            states.saveProgress(running.source, state.progress());
        });
    }

    /** Empties the source's mirrors, forgets how far its stream was read, and leaves it paused. */
    public void reset(String name) {
        withLocks(name, (running, state) -> {
            Source source = running.source;
            states.setPausedAndHalt(source, true, null);
            running.part(SourceStore.class).writer().reset();
            running.part(SourceTables.class).reloadAll("The source was reset");
            forgetStream(source.id());
            running.part(ChangeStream.class).reset();
            Progress progress = state.progress().afterReset();
            progress.addDoubt(DoubtCode.SOURCE_RESET.of(name));
            states.saveProgress(source, progress);
            mirrors.ofSource(source.id()).forEach(mirror -> edits.settle(mirror, false));
        });
    }

    /** Drops the mirrors and all else that is stored of a source, even one that has left the configuration. Returns what stays on its server. */
    public Optional<String> detach(String name) {
        int id = states.findId(name).orElseGet(() -> sources.named(name).source.id());
        locks.retryLockingThenRun(() -> mirrors.lockSource(id), () -> {
            states.detach(id);
            forgetStream(id);
            writers.dropSome(id, DROPPED_AT_ONCE);
        });
        while (!mirrors.ofSource(id).isEmpty()) {
            locks.retryLockingThenRun(() -> mirrors.lockSource(id), () -> writers.dropSome(id, DROPPED_AT_ONCE));
        }
        return cleanups.stream()
                .flatMap(cleanup -> cleanup.releaseServer(id, sources.definitions()).stream())
                .findFirst();
    }

    /** Fills a mirror from a table that holds an export. The position is a commitTs or an LSN, as a number or as PostgreSQL prints it. */
    public void loadExport(String name, TableName table, TableName from, @Nullable String position) {
        withLocks(name, (running, state) -> running.part(SourceTables.class).loadExport(table, from, position));
    }

    /** Has a table loaded again through the source's connection, and optionally waits for that. */
    public void load(String name, TableName table, boolean wait) {
        requireConnection(sources.named(name), "load needs the field from, or it")
                .load(table, wait);
    }

    /** Has a mirror compared with the source, or all of them if no table is given, and optionally waits for that. */
    public void verify(String name, @Nullable TableName table, boolean repair, boolean wait) {
        requireConnection(sources.named(name), "verify").verify(table, repair, wait);
    }

    /** Returns the tables of a source that has a connection. For any other, it refuses the action that {@code what} names. */
    static CatalogBackedTables requireConnection(RunningSource running, String what) {
        return running.findPart(CatalogBackedTables.class)
                .orElseThrow(() -> ErrorCode.INVALID_REQUEST.error(
                        "%s needs a connection to the source. Set freshet.sources.%s.database.url."
                                .formatted(what, running.source.name())));
    }

    /** Deletes a source's stored events, dead letters and positions. */
    private void forgetStream(int sourceId) {
        spill.clear(sourceId);
        transactions.clear(sourceId);
        identities.clear(sourceId);
        watches.clear(sourceId);
        deadLetters.clear(sourceId);
        cleanups.forEach(cleanup -> cleanup.forgetPositions(sourceId));
    }

    /** Runs an action while no publisher and no reader of the source is at work, and then wakes the source and the scheduler. */
    private void withLocks(String name, BiConsumer<RunningSource, SourceStates.State> action) {
        RunningSource running = sources.named(name);
        locks.retryLockingThenRun(
                () -> {
                    mirrors.lockSource(running.source.id());
                    states.lockExclusively(running.source);
                },
                () -> action.accept(running, states.of(running.source)));
        running.wake();
        scheduler.wake();
    }
}
