package dev.freshet.source.order;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.event.Event;
import dev.freshet.event.TableChange;
import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import dev.freshet.source.publish.Batch;
import dev.freshet.source.spill.Spill;
import java.util.Optional;

/** Selects the spill's rows that have a turn: whole turns, oldest first, about a batch of them. */
record Turns(Database database, Source source) {
    /** Up to which turn a batch goes, and whether there are more below the bound. */
    record Range(long last, boolean more) {}

    Optional<Range> next(long below, Batch batch) {
        return database
                .query(
                        """
                WITH first AS (SELECT turn FROM freshet.spill WHERE source_id = %1$d AND turn < %2$d ORDER BY turn LIMIT %3$d),
                taken AS (SELECT DISTINCT turn FROM first ORDER BY turn LIMIT %4$d)
                SELECT max(turn), max(turn) < (SELECT max(turn) FROM first) OR (SELECT count(*) FROM first) = %3$d
                FROM taken HAVING count(*) > 0""".formatted(source.id(), below, Batch.EVENTS, batch.maxUnits()),
                        (row, number) -> new Range(row.getLong(1), row.getBoolean(2)))
                .stream()
                .findFirst();
    }

    String from(Range range) {
        return "freshet.spill s WHERE s.source_id = %d AND s.turn <= %d".formatted(source.id(), range.last());
    }

    /** Replayed rows converge. A replayed exchange or swap of names would put the old rows back. */
    private boolean refuseRepeatedSwap(Spill.Row row, Event.Changes event) {
        boolean swap = row.identity() != null
                && event.changes().stream()
                        .anyMatch(change -> change instanceof TableChange.ExchangePartition
                                || change instanceof TableChange.RenameTable);
        if (swap
                && database.execute("INSERT INTO freshet.applied_swap VALUES (%d, '%s') ON CONFLICT DO NOTHING"
                                .formatted(source.id(), row.identity()))
                        == 0) {
            throw new FreshetException(
                    ErrorCode.CANNOT_REPRODUCE,
                    "The producer has replayed DDL that swaps rows, and the rows before it. Load its tables. The statement: "
                            + event.statement());
        }
        return true;
    }

    /** Publishes events in the order of their arrival, and tells whether that was all of them. */
    boolean releaseArrived(Batch batch) {
        return releaseArrived(batch, this::refuseRepeatedSwap);
    }

    boolean releaseArrived(Batch batch, Batch.Gate gate) {
        Optional<Range> range = next(Long.MAX_VALUE, batch);
        range.ifPresent(found -> batch.apply(
                new Spill.Selection(from(found), "s.turn", "s.position", "false", "s.turn, s.ordinal"), gate));
        boolean more = range.isPresent() && range.get().more();
        batch.more(more);
        return !more;
    }
}
