package dev.freshet.source.spill;

import dev.freshet.postgres.Database;
import dev.freshet.source.config.Source;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** The identities of events whose replay only this would tell: MySQL's statements, the edges of its snapshots, and Canal's exchanges and renames. */
@Component
@RequiredArgsConstructor
public final class AppliedIdentities {
    private final Database database;

    /** Stores an event's identity, and returns whether this is the first time. */
    public boolean add(Source source, String identity) {
        return database.execute(
                        "INSERT INTO freshet.applied_swap VALUES (?, ?::uuid) ON CONFLICT DO NOTHING",
                        source.id(),
                        identity)
                > 0;
    }

    public void clear(int sourceId) {
        database.execute("DELETE FROM freshet.applied_swap WHERE source_id = ?", sourceId);
    }
}
