package dev.freshet.source.slot;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.publish.WriteBehind;
import dev.freshet.source.slot.order.SlotPosition;
import dev.freshet.source.slot.order.SlotReading;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source's slot, hands each batch to the publisher while it decodes the next, and confirms a position only once it is stored. After any failure it gives its connection up,
 * and the next one begins at what is stored.
 */
@PerSource(ChangeOrigin.ReplicationSlot.class)
@RequiredArgsConstructor
final class SlotReader implements SourceWorker {
    private static final Duration STEP = Duration.ofSeconds(1);

    /** How long a commit may wait to be stored with later ones. */
    private static final Duration GATHERING = Duration.ofMillis(10);

    private static final Duration POLL = Duration.ofMillis(3);

    /** The publication did not exist where the slot stands, or the log there has been removed. */
    private static final Set<String> FOR_GOOD = Set.of("42704", "58P01");

    private final Source source;
    private final SlotOpener opener;
    private final SlotDecoders decoders;
    private final SlotIntake intake;
    private final SourceStates states;
    private final CatalogWatches watches;
    private final Publisher publisher;
    private final Limits limits;

    private volatile boolean stopped;
    private volatile @Nullable SlotConnection connection;
    private SlotOpener.@Nullable Opened opened;
    private SlotPosition position = SlotPosition.at(0);

    @Override
    public Loop loop() {
        return SourceWorker.slowingLoop(
                "reader", source, Duration.ZERO, watches.workSignal(source), this::readOrConnect);
    }

    /**
     * Connects if it must, or else reads the slot for a moment. Reads for a moment. A reader that does not read keeps no connection, since a
     * source waits for its readers when it shuts down.
     */
    private boolean readOrConnect() {
        try {
            if (stopped || !states.of(source).reads() || !watches.tryLease(source) || !intake.hasRoom()) {
                disconnect();
                return false;
            }
            SlotConnection current = connection;
            if (current == null || current.isClosed() || opened == null) {
                reconnect();
            } else {
                decoders.followMirrors(opened.decoder());
                readForAMoment(current, opened);
            }
        } catch (RuntimeException error) {
            handleFailure(error);
        }
        return true;
    }

    /** Returns the current connection to the slot, or null while it has none. */
    @Nullable
    SlotConnection connection() {
        return connection;
    }

    /** Closes the connection to the slot, from any thread. The next step opens another if the source is running. */
    void disconnect() {
        Optional.ofNullable(connection).ifPresent(SlotConnection::close);
    }

    @Override
    public void interrupt() {
        stopped = true;
        disconnect();
    }

    /** Opens a new connection to the slot in place of the last one. */
    private void reconnect() {
        disconnect();
        opened = null;
        connection = null;
        SlotConnection fresh = opener.connect();
        connection = fresh;
        if (stopped) {
            disconnect();
        }
        opened = opener.open(fresh).orElse(null);
        if (opened != null) {
            position = opened.stored();
            // That ends the report of a failure.
            watches.requestRead(source);
        }
    }

    /** Decodes the slot's messages for about a second, stores them in batches, and then confirms to the source what is stored. */
    private void readForAMoment(SlotConnection from, SlotOpener.Opened stream) {
        SlotReading reading = stream.reading();
        // After a failure, a write that is under way ends before the next connection takes over, or is refused.
        WriteBehind<Optional<SlotPosition>> writes = new WriteBehind<>(source);
        long began = System.nanoTime();
        long storedAt = began;
        for (long now = began; now - began < STEP.toNanos() && !from.isClosed(); now = System.nanoTime()) {
            byte[] message = from.pollMessage();
            if (message == null) {
                reading.idleAt(from.lastReceivedPosition());
            } else {
                source.shards()
                        .thin(stream.decoder()
                                .decode(message, limits.recordSize().toBytes()))
                        .forEach(reading::add);
            }
            if (reading.isFull()
                    || (reading.holdsCommit() && now - storedAt >= GATHERING.toNanos() && !writes.isBusy())) {
                startStoringBatch(from, stream, writes);
                storedAt = System.nanoTime();
            } else if (message == null) {
                Signal.sleep(POLL);
            }
        }
        startStoringBatch(from, stream, writes);
        awaitStoredBatch(from, writes);
        from.confirm(reading.continuesStoredLog() ? position.stored() : 0);
    }

    /** Waits for the last batch to be stored, and starts to store what has been read since, on another thread. */
    private void startStoringBatch(
            SlotConnection from, SlotOpener.Opened stream, WriteBehind<Optional<SlotPosition>> writes) {
        awaitStoredBatch(from, writes);
        SlotReading.Batch batch = stream.reading().takeBatch();
        if (from.isClosed() || (batch.events().isEmpty() && batch.position().equals(position))) {
            return;
        }
        writes.start(
                () -> intake.store(stream.slot(), batch, publisher) ? Optional.of(batch.position()) : Optional.empty());
    }

    /** Waits for the batch that is being stored, and notes its position. If it was refused, this closes the connection. */
    private void awaitStoredBatch(SlotConnection from, WriteBehind<Optional<SlotPosition>> writes) {
        writes.finish().ifPresent(stored -> stored.ifPresentOrElse(reached -> position = reached, from::close));
    }

    /** Disconnects after an error, and then gives the slot up, halts the source or throws for a retry, as the error calls for. */
    private void handleFailure(RuntimeException error) {
        boolean closedOnPurpose =
                Optional.ofNullable(connection).filter(SlotConnection::isClosed).isPresent();
        boolean streaming = opened != null;
        disconnect();
        connection = null;
        opened = null;
        if (closedOnPurpose) {
            return;
        }
        ErrorCode code = error instanceof FreshetException own ? own.code() : ErrorCode.UNAVAILABLE;
        if (error instanceof SlotReading.Diverged || (streaming && FOR_GOOD.contains(SqlErrors.state(error)))) {
            intake.giveUpSlot(SqlErrors.message(error));
        } else if (streaming
                && (code != ErrorCode.UNAVAILABLE || SqlErrors.state(error).matches("(22|54).*"))) {
            // The second is a value that the server cannot send, as one that is no text in its encoding.
            states.halt(
                    source,
                    new Halt(
                            code == ErrorCode.UNAVAILABLE ? ErrorCode.BAD_RECORD : code,
                            SqlErrors.message(error).replaceFirst("\\.?$", ".")
                                    + " To go on without it, skip: the tables are then loaded again.",
                            null,
                            null,
                            false));
        } else {
            watches.noteFailure(source, watches.of(source).asked(), SqlErrors.message(error));
            throw error;
        }
    }
}
