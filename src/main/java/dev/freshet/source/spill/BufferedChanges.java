package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.CopyRows;
import java.util.List;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * A table's changes that are published while some of its rows are being read from the source. Those that the snapshot has not seen are applied
 * to the rows that were read.
 */
@Component
@RequiredArgsConstructor
public final class BufferedChanges {
    /** A SELECT of the texts that refer to shapes. */
    static final String TEXTS = "SELECT changes FROM freshet.held_change";

    private static final int FETCH_BYTES = 8 << 20;

    public record Entry(ChangeLog log, @Nullable String transaction, RowChange row) {}

    private final Database database;
    private final SpillShapes shapes;

    public void add(List<Entry> changes) {
        SpillShapes.Collector named = shapes.newCollector();
        CopyRows rows = new CopyRows();
        changes.forEach(buffered -> rows.add(buffered.log().id())
                .add(buffered.transaction())
                .add(SpillCodec.encode(Event.Changes.of(buffered.row(), Event.Order.ARRIVAL), named::digest))
                .endRow());
        named.store();
        if (!rows.isEmpty()) {
            database.copy("freshet.held_change (log_id, transaction_id, changes)", rows);
        }
    }

    /** Hands over a mirror's buffered changes in their order, and deletes them. It needs the source's lock, or one snapshot. */
    public void drain(ChangeLog log, Consumer<Entry> consumer) {
        String own = " FROM freshet.held_change WHERE log_id = ?";
        long longest = database.number("SELECT coalesce(max(octet_length(changes)), 0)" + own, log.id());
        database.stream(
                "SELECT transaction_id, changes" + own + " ORDER BY id",
                (int) Math.max(1, FETCH_BYTES / (longest + 100)),
                row -> consumer.accept(new Entry(
                        log, row.getString(1), (RowChange) SpillCodec.decode(row.getString(2), shapes::findByDigest)
                                .changes()
                                .get(0))),
                log.id());
        clear(log);
    }

    public void clear(ChangeLog log) {
        database.execute("DELETE FROM freshet.held_change WHERE log_id = ?", log.id());
    }
}
