package dev.freshet.source.spill;

import dev.freshet.event.Event;
import dev.freshet.event.RowChange;
import dev.freshet.log.ChangeLog;
import dev.freshet.postgres.CopyRows;
import dev.freshet.postgres.Database;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** A table's changes that are published while some of it is being copied. Those that the copy has not seen are applied to it too. */
@Component
public final class HeldChanges {
    /** A SELECT of the texts that refer to shapes. */
    static final String TEXTS = "SELECT changes FROM freshet.held_change";

    private static final int FETCH_BYTES = 8 << 20;

    public record Held(ChangeLog log, @Nullable String transaction, RowChange row) {}

    private final Database database;
    private final SpillShapes shapes;

    HeldChanges(Database database, SpillShapes shapes) {
        this.database = database;
        this.shapes = shapes;
    }

    public void add(List<Held> changes) {
        SpillShapes.Named named = shapes.named();
        CopyRows rows = new CopyRows();
        changes.forEach(held -> rows.add(held.log().id())
                .add(held.transaction())
                .add(SpillCodec.write(Event.Changes.of(held.row(), Event.Order.ARRIVAL), named::digest))
                .endRow());
        named.store();
        if (!rows.isEmpty()) {
            database.copy("freshet.held_change (log_id, transaction_id, changes)", rows);
        }
    }

    /** Hands them over in their order, and deletes them. It needs the source's lock, or one snapshot. */
    public void drain(ChangeLog log, Consumer<Held> consumer) {
        String own = " FROM freshet.held_change WHERE log_id = " + log.id();
        long longest = database.number("SELECT coalesce(max(octet_length(changes)), 0)" + own);
        database.stream(
                "SELECT transaction_id, changes" + own + " ORDER BY id",
                (int) Math.max(1, FETCH_BYTES / (longest + 100)),
                row -> consumer.accept(
                        new Held(log, row.getString(1), (RowChange) SpillCodec.read(row.getString(2), shapes::find)
                                .changes()
                                .get(0))));
        clear(log);
    }

    public void clear(ChangeLog log) {
        database.execute("DELETE FROM freshet.held_change WHERE log_id = " + log.id());
    }
}
