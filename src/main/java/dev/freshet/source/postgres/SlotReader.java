package dev.freshet.source.postgres;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Signal;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.source.config.Source;
import dev.freshet.source.intake.SlotIntake;
import dev.freshet.source.intake.WriteBehind;
import dev.freshet.source.order.SlotPosition;
import dev.freshet.source.order.SlotReading;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.state.Halt;
import dev.freshet.source.state.SourceStates;
import dev.freshet.source.state.Watches;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a source's slot, hands each batch to the publisher while it decodes the next, and confirms a position only once it is stored. After any failure it gives its connection up,
 * and the next one begins at what is stored.
 */
final class SlotReader {
    private static final Duration STEP = Duration.ofSeconds(1);

    /** How long a commit may wait to be stored with later ones. */
    private static final Duration GATHERING = Duration.ofMillis(10);

    private static final Duration POLL = Duration.ofMillis(3);

    /** The publication did not exist where the slot stands, or the log there has been removed. */
    private static final Set<String> FOR_GOOD = Set.of("42704", "58P01");

    private final Source source;
    private final SlotOpener opener;
    private final SlotIntake intake;
    private final SourceStates states;
    private final Watches watches;
    private final Publisher publisher;
    private final long largestChange;

    private volatile boolean stopped;
    private volatile @Nullable SlotConnection connection;
    private SlotOpener.@Nullable Opened opened;
    private SlotPosition position = SlotPosition.at(0);

    SlotReader(
            Source source,
            SlotOpener opener,
            SlotIntake intake,
            SourceStates states,
            Watches watches,
            Publisher publisher,
            long largestChange) {
        this.source = source;
        this.opener = opener;
        this.intake = intake;
        this.states = states;
        this.watches = watches;
        this.publisher = publisher;
        this.largestChange = largestChange;
    }

    /** Reads for a moment. A reader that does not read keeps no connection, since a source waits for its readers when it shuts down. */
    boolean step() {
        try {
            if (stopped || !states.of(source).reads() || !watches.lease(source) || !intake.hasRoom(source)) {
                close();
                return false;
            }
            SlotConnection current = connection;
            if (current == null || current.isClosed() || opened == null) {
                open();
            } else {
                opener.followMirrors(opened);
                read(current, opened);
            }
        } catch (RuntimeException error) {
            fail(error);
        }
        return true;
    }

    /** Null while it has none. */
    @Nullable
    SlotConnection connection() {
        return connection;
    }

    /** From any thread. */
    void close() {
        Optional.ofNullable(connection).ifPresent(SlotConnection::close);
    }

    /** For good, from any thread. */
    void stop() {
        stopped = true;
        close();
    }

    private void open() {
        close();
        opened = null;
        connection = null;
        SlotConnection fresh = opener.connect();
        connection = fresh;
        if (stopped) {
            close();
        }
        opened = opener.open(fresh).orElse(null);
        if (opened != null) {
            position = opened.stored();
            // That ends the report of a failure.
            watches.ask(source);
        }
    }

    private void read(SlotConnection from, SlotOpener.Opened stream) {
        SlotReading reading = stream.reading();
        // After a failure, a write that is under way ends before the next connection takes over, or is refused.
        WriteBehind<Optional<SlotPosition>> writes = new WriteBehind<>(source);
        long began = System.nanoTime();
        long storedAt = began;
        for (long now = began; now - began < STEP.toNanos() && !from.isClosed(); now = System.nanoTime()) {
            byte[] message = from.next();
            if (message == null) {
                reading.idleAt(from.received());
            } else {
                source.shards()
                        .thin(stream.decoder().decode(message, largestChange))
                        .forEach(reading::add);
            }
            if (reading.isFull()
                    || (reading.holdsCommit() && now - storedAt >= GATHERING.toNanos() && !writes.isBusy())) {
                store(from, stream, writes);
                storedAt = System.nanoTime();
            } else if (message == null) {
                Signal.sleep(POLL);
            }
        }
        store(from, stream, writes);
        finish(from, writes);
        from.confirm(reading.isProved() ? position.stored() : 0);
    }

    private void store(SlotConnection from, SlotOpener.Opened stream, WriteBehind<Optional<SlotPosition>> writes) {
        finish(from, writes);
        SlotReading.Batch batch = stream.reading().take();
        if (from.isClosed() || (batch.events().isEmpty() && batch.position().equals(position))) {
            return;
        }
        writes.start(() -> intake.store(source, stream.slot(), batch, publisher)
                ? Optional.of(batch.position())
                : Optional.empty());
    }

    private void finish(SlotConnection from, WriteBehind<Optional<SlotPosition>> writes) {
        writes.finish().ifPresent(stored -> stored.ifPresentOrElse(reached -> position = reached, from::close));
    }

    private void fail(RuntimeException error) {
        boolean closedOnPurpose =
                Optional.ofNullable(connection).filter(SlotConnection::isClosed).isPresent();
        boolean streaming = opened != null;
        close();
        connection = null;
        opened = null;
        if (closedOnPurpose) {
            return;
        }
        ErrorCode code = error instanceof FreshetException own ? own.code() : ErrorCode.UNAVAILABLE;
        if (error instanceof SlotReading.Diverged || (streaming && FOR_GOOD.contains(SqlErrors.state(error)))) {
            intake.lose(source, SqlErrors.message(error));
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
            watches.failed(source, watches.of(source).asked(), SqlErrors.message(error));
            throw error;
        }
    }
}
