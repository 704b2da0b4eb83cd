package dev.freshet.refresh.queue;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.sql.Sql;
import java.util.List;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The outbox of the results topic. An announcement commits with what it tells of, and goes once Kafka has it. */
@Component
@RequiredArgsConstructor
public final class Announcements {
    /** A SELECT of those that have not been sent. */
    public static final String WAITING = "SELECT FROM freshet.announcement";

    private static final int SENT_AT_ONCE = 200;

    /** Where finished tasks are announced, if anywhere. */
    public record Settings(@Nullable String topic) {}

    public record Announcement(@Nullable String view, String body) {}

    private final Database database;
    private final Settings settings;

    /** Adds a message for the results topic in the current transaction, if such a topic is configured. */
    public void add(@Nullable String view, Record body) {
        if (settings.topic() != null) {
            database.execute(
                    "INSERT INTO freshet.announcement (view_name, body) VALUES (?, ?)",
                    view == null ? null : Sql.storable(view),
                    JsonMapper.shared().writeValueAsString(body));
        }
    }

    /** Hands the oldest to a sender, and forgets them if it returns. Tells whether there were any. */
    public boolean drain(Consumer<List<Announcement>> sender) {
        return database.inTransaction(() -> {
            List<Announcement> oldest = database.query(
                    """
                    WITH taken AS (
                        DELETE FROM freshet.announcement
                        WHERE id IN (SELECT id FROM freshet.announcement ORDER BY id LIMIT %d FOR UPDATE SKIP LOCKED) RETURNING *)
                    SELECT view_name, body FROM taken ORDER BY id""".formatted(SENT_AT_ONCE), (row, number) -> new Announcement(row.getString(1), row.getString(2)));
            sender.accept(oldest);
            return !oldest.isEmpty();
        });
    }
}
