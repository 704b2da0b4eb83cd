package dev.freshet.source.slot;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.connection.SourceSession;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A replication slot, as its server shows it.
 *
 * @param fits whether it is a slot of pgoutput in this database
 * @param pid of the session that reads it, or 0
 * @param readerName that session's application_name; null if it has just ended
 * @param confirmed null once it is invalidated
 * @param bound the server's max_slot_wal_keep_size, if it has one
 */
record SlotOnServer(
        String name,
        boolean fits,
        long pid,
        @Nullable String readerName,
        @Nullable Long confirmed,
        @Nullable Long retainedBytes,
        @Nullable String bound) {
    /** Reads the state of a slot from its server, if it exists. */
    static Optional<SlotOnServer> read(SourceSession session, String name) {
        return session
                .query(
                        """
                SELECT coalesce(database = current_database() AND plugin = 'pgoutput', false), active_pid,
                    (SELECT application_name FROM pg_stat_activity WHERE pid = active_pid),
                    CASE WHEN wal_status <> 'lost' AND to_jsonb(s) ->> 'invalidation_reason' IS NULL THEN (confirmed_flush_lsn - '0/0')::bigint END,
                    CASE WHEN NOT pg_is_in_recovery() THEN greatest(0, pg_current_wal_lsn() - restart_lsn)::bigint END,
                    nullif(current_setting('max_slot_wal_keep_size'), '-1')
                FROM pg_replication_slots s WHERE slot_name = %s""".formatted(Sql.literal(name)),
                        (row, number) -> new SlotOnServer(
                                name,
                                row.getBoolean(1),
                                row.getLong(2),
                                row.getString(3),
                                row.getObject(4, Long.class),
                                row.getObject(5, Long.class),
                                row.getString(6)))
                .stream()
                .findFirst();
    }

    /** Ends the session of another replica that still reads the slot, and returns the slot's state after that. It refuses a slot that is somebody else's. */
    static Optional<SlotOnServer> evictReader(SourceSession session, Slots.Slot own) {
        return read(session, own.name()).flatMap(found -> {
            if (found.isForeignTo(own)) {
                throw ErrorCode.NAME_TAKEN.error(
                        "The replication slot %s %s. Give this source a slot of its own, with the option slot."
                                .formatted(
                                        own.name(),
                                        found.fits
                                                ? "is being read by another program or deployment"
                                                : "is of another database or plug-in"));
            }
            if (found.pid == 0) {
                return Optional.of(found);
            }
            session.execute("SELECT pg_terminate_backend(" + found.pid + ", 5000)");
            return read(session, own.name());
        });
    }

    /** Drops the slot, and its publication if the service created that. What somebody else uses stays. */
    static void dropWithPublication(SourceSession session, Slots.Slot own) {
        if (session.number("SELECT pg_is_in_recovery()::int") == 1) {
            throw ErrorCode.UNAVAILABLE.error("The source is a standby, so its slot cannot be dropped from here.");
        }
        if (read(session, own.name()).filter(found -> found.isForeignTo(own)).isEmpty()) {
            evictReader(session, own).ifPresent(found -> found.drop(session));
            Publication.of(own).drop(session);
        }
    }

    void drop(SourceSession session) {
        session.execute("SELECT pg_drop_replication_slot(" + Sql.literal(name) + ")");
    }

    /** Returns whether the slot is somebody else's: of another database or plug-in, or read by another program. */
    private boolean isForeignTo(Slots.Slot own) {
        return !fits || (readerName != null && !readerName.equals(own.readerName()));
    }
}
