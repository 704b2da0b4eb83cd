package dev.freshet.source.slot;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.DatabaseOptions;
import dev.freshet.source.connection.SourceDatabase;
import dev.freshet.source.connection.SourceSession;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.PGConnection;
import org.postgresql.PGProperty;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** A replication connection to a source. It takes statements until it starts to stream, and nothing else after that. */
final class SlotConnection {
    /** The driver's own reports are not used, but it takes this for the longest that one read may wait. */
    private static final int READ_SECONDS = 60;

    /** The log that the server writes, and where that ends. */
    record Log(String system, long timeline, long end) {}

    final SourceSession session;
    private volatile boolean closed;
    private volatile long streamingPid;
    private volatile long readAt = System.nanoTime();
    private @Nullable PGReplicationStream stream;

    SlotConnection(DatabaseOptions options) {
        Properties settings = options.driverProperties();
        PGProperty.REPLICATION.set(settings, "database");
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(settings, "14");
        PGProperty.PREFER_QUERY_MODE.set(settings, "simple");
        PGProperty.LOGIN_TIMEOUT.set(settings, 10);
        PGProperty.SOCKET_TIMEOUT.set(settings, READ_SECONDS);
        try {
            session = new SourceSession(new Driver().connect(requireNonNull(options.url()), settings));
        } catch (SQLException error) {
            throw SourceSession.toSourceError(error);
        }
    }

    /** Names the session, and gives it a backfill's settings for printing values. The server ends a reader that is silent for the timeout. */
    void configureSession(String name, Duration timeout) {
        session.execute(SourceDatabase.SETTINGS
                + "; SET lock_timeout = 0; SET application_name = %s; SET wal_sender_timeout = %d"
                        .formatted(Sql.literal(name), timeout.toMillis()));
    }

    /** Asks the server for its identifier, its timeline and the end of its log. */
    Log identifySystem() {
        return session.query(
                        "IDENTIFY_SYSTEM",
                        (row, number) -> new Log(
                                row.getString(1),
                                row.getLong(2),
                                LogSequenceNumber.valueOf(row.getString(3)).asLong()))
                .get(0);
    }

    /** Creates a slot, and returns where it starts. That waits for every transaction that is writing on the server, however long. */
    long createSlot(String slot) {
        session.call(connection -> {
            connection.setNetworkTimeout(Runnable::run, 0);
            return true;
        });
        return session.query(
                        "CREATE_REPLICATION_SLOT " + Sql.name(slot) + " LOGICAL pgoutput NOEXPORT_SNAPSHOT",
                        (row, number) ->
                                LogSequenceNumber.valueOf(row.getString(2)).asLong())
                .get(0);
    }

    /** Starts to stream from the slot, at the position that the slot itself has. */
    void startStreaming(Slots.Slot slot) {
        long pid = session.number("SELECT pg_backend_pid()");
        stream = session.call(connection -> connection
                .unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .logical()
                .withSlotName(Sql.name(slot.name()))
                .withSlotOption("proto_version", 1)
                .withSlotOption(
                        "publication_names", Sql.name(slot.publication()).replace("'", "''"))
                .withSlotOption("messages", true)
                .withStatusInterval(READ_SECONDS, TimeUnit.SECONDS)
                // Or the driver confirms positions that are not stored.
                .withAutomaticFlush(false)
                .start());
        streamingPid = pid;
    }

    /** Returns the process id of the server's session, or 0 until it streams. */
    long streamingPid() {
        return streamingPid;
    }

    /** Returns whether it streams, and its reader has not read from it for so long. Any thread may ask. */
    boolean isUnreadFor(Duration time) {
        return streamingPid != 0 && !closed && System.nanoTime() - readAt > time.toNanos();
    }

    /** Returns the next message of the stream without waiting, or null if none has come. */
    byte @Nullable [] pollMessage() {
        PGReplicationStream started = requireNonNull(stream);
        long since = System.nanoTime();
        readAt = since;
        ByteBuffer message =
                session.call(any -> Optional.ofNullable(started.readPending())).orElse(null);
        if (message != null) {
            byte[] bytes = new byte[message.remaining()];
            message.get(bytes);
            return bytes;
        }
        // The driver passes over a timeout, though it may have come in the middle of a message.
        if (started.isClosed() || System.nanoTime() - since >= TimeUnit.SECONDS.toNanos(READ_SECONDS)) {
            throw ErrorCode.UNAVAILABLE.error("The source has ended the stream, or has fallen silent.");
        }
        return null;
    }

    /** Returns how far the server has read its log. It is meant for between two transactions, when nothing more has been sent. */
    long lastReceivedPosition() {
        return requireNonNull(stream).getLastReceiveLSN().asLong();
    }

    /** Lets the source discard its log up to this position. With 0, it only says that this reader is alive. */
    void confirm(long position) {
        PGReplicationStream started = requireNonNull(stream);
        started.setFlushedLSN(LogSequenceNumber.valueOf(position));
        started.setAppliedLSN(LogSequenceNumber.valueOf(position));
        session.call(any -> {
            started.forceUpdateStatus();
            return true;
        });
    }

    /** Aborts the connection, from any thread. An orderly end would first read the rest of a transaction. */
    void close() {
        closed = true;
        session.abort();
    }

    boolean isClosed() {
        return closed;
    }
}
