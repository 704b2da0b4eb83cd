package dev.freshet.source.state;

import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.source.config.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.UnaryOperator;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Stores each mirror's {@link Backfill}. */
@Component
@RequiredArgsConstructor
public final class Backfills {
    /** A SELECT of the {@code log_id} of each mirror that is due for a load. */
    static final String LOADING = "SELECT log_id FROM freshet.mirror_copy WHERE loading";

    /** A SELECT of each {@code log_id}, and of the {@code copy} that {@link #read} reads. */
    static final String ALL = "SELECT log_id, state AS copy FROM freshet.mirror_copy";

    /** An expression that changes with any mirror's backfill. */
    public static final String STAMP = "(SELECT sum(hashint8(xmin::text::bigint + log_id)) FROM freshet.mirror_copy)";

    private static final StoredFormat<StoredBackfill> FORMAT = StoredFormat.of("copy", 1, StoredBackfill.class);

    private final Database database;
    private final Mirrors mirrors;

    /** Reads the backfills of a source's mirrors, by their logs. A mirror that has never had one is left out. */
    public Map<ChangeLog, Backfill> of(int sourceId) {
        return database.map(
                ALL + " WHERE source_id = ?",
                (row, number) -> new ChangeLog(row.getInt(1)),
                (row, number) -> read(row),
                sourceId);
    }

    /** Reads one mirror's backfill, which is idle if it has never had one. */
    public Backfill of(Mirror mirror) {
        return database.first(
                        ALL + " WHERE log_id = ?",
                        (row, number) -> read(row),
                        mirror.log().id())
                .orElse(Backfill.NONE);
    }

    static Backfill read(ResultSet row) throws SQLException {
        String stored = row.getString("copy");
        return stored == null ? Backfill.NONE : FORMAT.read(stored).toBackfill();
    }

    /** Changes a mirror's backfill, stores it, and returns the result. The caller holds the source's lock. */
    public Backfill change(Mirror mirror, UnaryOperator<Backfill> change) {
        Backfill known = of(mirror);
        Backfill changed = change.apply(known);
        if (!changed.equals(known)) {
            database.execute(
                    "INSERT INTO freshet.mirror_copy VALUES (?, ?, ?, ?) ON CONFLICT (log_id) DO UPDATE SET loading = excluded.loading, state = excluded.state",
                    mirror.log().id(),
                    mirror.sourceId(),
                    changed.loadCause() != null,
                    FORMAT.write(StoredBackfill.of(changed)));
        }
        return changed;
    }

    /** Makes every mirror of a source due for a load, after changes of any table may have been lost. The caller holds the source's lock. */
    public void loadAll(Source source, String cause) {
        mirrors.ofSource(source.id()).forEach(mirror -> change(mirror, backfill -> backfill.needingLoad(cause, true)));
    }
}
