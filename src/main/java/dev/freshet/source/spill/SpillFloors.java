package dev.freshet.source.spill;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.source.order.Placement;
import dev.freshet.source.order.Turn;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/**
 * Where each source's events begin in the spill's two indexes. While any old snapshot is open, PostgreSQL keeps every event that was
 * published, and a scan from the start would go through them all.
 *
 * <p>In every snapshot, no event lies below its source's floor, so a statement that reads both misses nothing. Three rules keep that so:
 *
 * <ul>
 *   <li>A listener lowers the floor in the transaction that stores a lower event.
 *   <li>It holds a shared lock until it commits, and the floor is raised only while nobody holds that.
 *   <li>The floor is raised in a transaction of its own. That still sees what a publisher has deleted and may yet roll back.
 * </ul>
 */
@Component
@RequiredArgsConstructor
final class SpillFloors {
    private static final int LOCKS = 0x46725346;

    private final Database database;

    /** Returns the SQL condition that an event's turn is at or past the floor. With both bounds, the planner takes the range for a small one. */
    static String fromFirstTurn(int sourceId) {
        return "turn BETWEEN coalesce((SELECT turn FROM freshet.spill_floor WHERE source_id = %d), %d) AND %d"
                .formatted(sourceId, -Long.MAX_VALUE, Long.MAX_VALUE);
    }

    /** Returns the SQL condition that the transaction of a waiting event is at or past the floor. */
    static String fromFirstTransaction(int sourceId) {
        return "transaction_id >= coalesce((SELECT transaction_id FROM freshet.spill_floor WHERE source_id = %d), '')"
                .formatted(sourceId);
    }

    /** Lowers a source's floor to these events, in the transaction that stores them. That is READ COMMITTED, so the update sees a floor that it has waited for. */
    void lowerFor(int sourceId, List<Placement.Ending> endings, List<Placement.Placed> events) {
        if (events.isEmpty() && endings.isEmpty()) {
            return;
        }
        long lowestTurn = Stream.concat(
                        events.stream().map(Placement.Placed::turn),
                        endings.stream().map(Placement.Ending::turn))
                .filter(Objects::nonNull)
                .mapToLong(Turn::value)
                .min()
                .orElse(Turn.NEVER.value());
        List<String> waiting = events.stream()
                .filter(placed -> placed.turn() == null)
                .map(Placement.Placed::transaction)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        database.execute(Sql.of("""
                SELECT pg_advisory_xact_lock_shared(${locks}, ${source});
                UPDATE freshet.spill_floor SET turn = least(turn, ${turn}), transaction_id = least(transaction_id, lowest)
                FROM (SELECT min(id COLLATE "C") FROM unnest(${waiting}) id) waiting (lowest)
                WHERE source_id = ${source} AND (turn > ${turn} OR transaction_id > lowest)""")
                .with("locks", LOCKS)
                .with("source", sourceId)
                .with("turn", lowestTurn)
                .with("waiting", Sql.array(waiting)));
    }

    /**
     * Raises a source's floor. Outside any transaction, given SELECTs of the first turn and the first waiting transaction. Where there is
     * none, any floor is right, and a high one serves best. It is one statement, so that a frozen replica never holds the lock. Returns false
     * if a listener is in the way.
     */
    boolean raise(int sourceId, String firstTurn, String firstTransaction) {
        try {
            database.execute(Sql.of("""
                    DO $$ BEGIN
                        SET LOCAL lock_timeout = '250ms';
                        SET LOCAL synchronous_commit = off;
                        PERFORM pg_advisory_xact_lock(${locks}, ${source});
                        INSERT INTO freshet.spill_floor VALUES (${source}, coalesce((${turn}), ${never}), coalesce((${transaction}), '~'))
                        ON CONFLICT (source_id) DO UPDATE SET turn = excluded.turn, transaction_id = excluded.transaction_id;
                    END $$""")
                    .with("locks", LOCKS)
                    .with("source", sourceId)
                    .with("turn", firstTurn)
                    .with("never", Turn.NEVER.value())
                    .with("transaction", firstTransaction));
            return true;
        } catch (RuntimeException error) {
            if (!SqlErrors.isLockBusy(error)) {
                throw error;
            }
            return false;
        }
    }
}
