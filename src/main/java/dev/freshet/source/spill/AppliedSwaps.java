package dev.freshet.source.spill;

import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import org.springframework.stereotype.Component;

/** The exchanges and renames of a stream with no commit positions, where a replay would undo them. */
@Component
public final class AppliedSwaps {
    private final Database database;

    AppliedSwaps(Database database) {
        this.database = database;
    }

    /** Returns whether this is the first time. */
    public boolean add(Source source, String identity) {
        return database.sql("INSERT INTO freshet.applied_swap VALUES (?, ?::uuid) ON CONFLICT DO NOTHING")
                        .params(source.id(), identity)
                        .update()
                > 0;
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.applied_swap WHERE source_id = " + sourceId);
    }
}
