package dev.freshet.ingest;

import dev.freshet.postgres.Database;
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

    /** Publishes events in the order of their arrival, and tells whether that was all of them. */
    boolean releaseArrived(Batch batch) {
        Optional<Range> range = next(Long.MAX_VALUE, batch);
        range.ifPresent(found -> batch.apply(
                new Spill.Selection(from(found), "s.turn", "s.position", "false", "s.turn, s.ordinal"),
                (row, event) -> true));
        boolean more = range.isPresent() && range.get().more();
        batch.more(more);
        return !more;
    }
}
