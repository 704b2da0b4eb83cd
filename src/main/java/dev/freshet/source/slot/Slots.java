package dev.freshet.source.slot;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.config.ChangeOrigin;
import dev.freshet.source.config.Source;
import dev.freshet.source.slot.order.SlotLineage;
import dev.freshet.source.slot.order.SlotPosition;
import dev.freshet.source.state.CatalogWatches;
import dev.freshet.source.state.SourceStates;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores each slot's name and lineage, and how far it has been read. A number fences all connections but the last. */
@Component
@RequiredArgsConstructor
public final class Slots {
    /**
     * One source's.
     *
     * @param reader the number of the only connection that may store
     * @param maker tells this slot from an earlier one of the same name
     * @param batches grows with all that is stored
     * @param made null while a slot is still to be made
     * @param lost why the last one was given up, until there is another
     */
    public record Slot(
            String name,
            String publication,
            String readerName,
            long reader,
            long maker,
            long batches,
            @Nullable Made made,
            @Nullable String lost,
            @Nullable Long retainedBytes) {
        /** Lists what the source's report says of the slot: that it is being created or dropped, or keeps WAL while nobody reads it. */
        public List<String> warnings(SourceStates.State stored, CatalogWatches.Watch watch) {
            String slot = "The replication slot " + name;
            if (stored.detached()) {
                return List.of(slot + " keeps all WAL that the source writes from now on, which can fill its disk. "
                        + removalInstructions());
            }
            if (stored.reads()) {
                return made == null && watch.failure() == null
                        ? List.of(
                                slot
                                        + " is being made. That waits for the transactions that are writing on the source's server.")
                        : List.of();
            }
            if (made != null) {
                return List.of(slot
                        + " keeps all WAL that the source writes from now on. Past freshet.limits.retained-wal it is given up, "
                        + "and the tables must then be loaded again. Resume or detach this source.");
            }
            return retainedBytes == null
                    ? List.of()
                    : List.of(slot + " is being dropped, and keeps the source's WAL until then.");
        }

        /** Returns the sentence that tells an operator how to drop the slot and its publication by hand. */
        public String removalInstructions() {
            return "On the source, run SELECT pg_drop_replication_slot(%s), and DROP PUBLICATION %s if nothing else uses it."
                    .formatted(Sql.literal(name), Sql.name(publication));
        }
    }

    public record Made(SlotLineage lineage, SlotPosition position) {}

    private static final String UNMADE =
            "(system_id, timeline, publication_oid, position, last_end, last_identity) = (NULL, NULL, NULL, NULL, NULL, NULL)";

    private final Database database;

    public Optional<Slot> of(int sourceId) {
        return database.first("SELECT * FROM freshet.source_slot WHERE source_id = ?", Slots::read, sourceId);
    }

    /** Returns the ids of the sources that have a slot. */
    List<Integer> sourceIds() {
        return database.query("SELECT source_id FROM freshet.source_slot", (row, number) -> row.getInt(1));
    }

    /** Gives a new connection the next reader's number, so that no earlier connection can store anything more. */
    Slot takeOver(Source source, ChangeOrigin.ReplicationSlot configured) {
        return database.query(
                        "INSERT INTO freshet.source_slot AS s (source_id, name, publication) VALUES (?, ?, ?) ON CONFLICT (source_id) DO UPDATE SET reader = s.reader + 1 RETURNING *",
                        Slots::read,
                        source.id(),
                        configured.name(),
                        configured.publication())
                .get(0);
    }

    /** Stores the configured names before anything is created under them, so that all of it can be found again. */
    void rename(Source source, ChangeOrigin.ReplicationSlot configured) {
        update(
                "(name, publication) = (?, ?) WHERE source_id = ?",
                configured.name(),
                configured.publication(),
                source.id());
    }

    /** Stores the lineage and the start of a slot that has been created. Returns false if a later connection has taken over. */
    boolean markCreated(Source source, Slot reader, SlotLineage lineage, long start) {
        return update(
                        "(maker, lost, system_id, timeline, publication_oid) = (reader, NULL, ?, ?, ?) WHERE source_id = ? AND reader = ?",
                        lineage.system(),
                        lineage.timeline(),
                        lineage.publication(),
                        source.id(),
                        reader.reader())
                && advance(source, reader, SlotPosition.at(start));
    }

    /** Stores how far the slot has been read. Returns false if a later connection has taken over. */
    boolean advance(Source source, Slot reader, SlotPosition position) {
        return update(
                "(position, last_end, last_identity, batches) = (?, ?, ?, batches + 1) WHERE source_id = ? AND reader = ?",
                position.stored(),
                position.lastEnd(),
                position.lastIdentity(),
                source.id(),
                reader.reader());
    }

    /** Stores that the slot is given up and why, and fences the connection that reads it. */
    void markLost(Source source, String cause) {
        update(UNMADE + ", reader = reader + 1, lost = ? WHERE source_id = ?", Sql.storable(cause), source.id());
    }

    /** Stores how many bytes of WAL the slot keeps on the source. */
    void noteRetained(Source source, @Nullable Long bytes) {
        update(
                "retained_bytes = ?::bigint WHERE source_id = ? AND retained_bytes IS DISTINCT FROM ?::bigint",
                bytes,
                source.id(),
                bytes);
    }

    /** Deletes the record of a slot that the source's server no longer has. */
    void forget(int sourceId) {
        database.execute("DELETE FROM freshet.source_slot WHERE source_id = ?", sourceId);
    }

    /** Runs an UPDATE of the table, given what follows SET, and returns whether it has changed a row. */
    private boolean update(String clauses, @Nullable Object... parameters) {
        return database.execute("UPDATE freshet.source_slot SET " + clauses, parameters) > 0;
    }

    private static Slot read(ResultSet row, int number) throws SQLException {
        return new Slot(
                row.getString("name"),
                row.getString("publication"),
                row.getString("reader_name"),
                row.getLong("reader"),
                row.getLong("maker"),
                row.getLong("batches"),
                row.getString("system_id") == null
                        ? null
                        : new Made(
                                new SlotLineage(
                                        row.getString("system_id"),
                                        row.getLong("timeline"),
                                        row.getLong("publication_oid")),
                                new SlotPosition(
                                        row.getLong("position"),
                                        row.getLong("last_end"),
                                        row.getString("last_identity"))),
                row.getString("lost"),
                row.getObject("retained_bytes", Long.class));
    }
}
