package dev.freshet.source.state;

import dev.freshet.log.ChangeLog;
import dev.freshet.mirror.Mirror;
import dev.freshet.mirror.Mirrors;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.source.config.Source;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/** Stores each mirror's {@link Copy}. */
@Component
public final class Copies {
    /** A SELECT of the {@code log_id} of each mirror that is due for a load. */
    static final String LOADING = "SELECT log_id FROM freshet.mirror_copy WHERE loading";

    /** A SELECT of each {@code log_id}, and of the {@code copy} that {@link #read} reads. */
    static final String ALL = "SELECT log_id, state AS copy FROM freshet.mirror_copy";

    /** An expression that changes with any mirror's copy. */
    public static final String STAMP = "(SELECT sum(hashint8(xmin::text::bigint + log_id)) FROM freshet.mirror_copy)";

    private static final StoredFormat<Copy> COPY = StoredFormat.of("copy", 1, Copy.class);

    private final Database database;
    private final Mirrors mirrors;

    Copies(Database database, Mirrors mirrors) {
        this.database = database;
        this.mirrors = mirrors;
    }

    /** A mirror that has never had one is left out. */
    public Map<ChangeLog, Copy> of(int sourceId) {
        Map<ChangeLog, Copy> copies = new HashMap<>();
        database.stream(
                "SELECT log_id, state FROM freshet.mirror_copy WHERE source_id = " + sourceId,
                0,
                row -> copies.put(new ChangeLog(row.getInt(1)), COPY.read(row.getString(2))));
        return copies;
    }

    public Copy of(Mirror mirror) {
        return database
                .query(
                        "SELECT state FROM freshet.mirror_copy WHERE log_id = "
                                + mirror.log().id(),
                        (row, number) -> COPY.read(row.getString(1)))
                .stream()
                .findFirst()
                .orElse(Copy.NONE);
    }

    static Copy read(ResultSet row) throws SQLException {
        String copy = row.getString("copy");
        return copy == null ? Copy.NONE : COPY.read(copy);
    }

    /** Under the source's lock. */
    public Copy change(Mirror mirror, UnaryOperator<Copy> change) {
        Copy known = of(mirror);
        Copy changed = change.apply(known);
        if (!changed.equals(known)) {
            database.sql(
                            "INSERT INTO freshet.mirror_copy VALUES (?, ?, ?, ?) ON CONFLICT (log_id) DO UPDATE SET loading = excluded.loading, state = excluded.state")
                    .params(mirror.log().id(), mirror.sourceId(), changed.load() != null, COPY.write(changed))
                    .update();
        }
        return changed;
    }

    /** Under the source's lock, after records of any table may have been lost. */
    public void loadAll(Source source, String cause) {
        if (source.isConnected()) {
            mirrors.ofSource(source.id()).forEach(mirror -> change(mirror, copy -> copy.needingLoad(cause, true)));
        }
    }
}
