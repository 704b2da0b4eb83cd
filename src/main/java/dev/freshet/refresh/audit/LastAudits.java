package dev.freshet.refresh.audit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.view.View;
import java.time.Instant;
import java.util.Map;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** What each view's last audit found. The repair that follows a mismatch would otherwise leave no mark on the view. */
@Component
@RequiredArgsConstructor
public final class LastAudits {
    private static final StoredFormat<AuditResult> RESULT = StoredFormat.of("audit", 1, AuditResult.class);

    public record Last(Instant auditedAt, @JsonUnwrapped AuditResult result) {}

    private final Database database;

    /** Stores the result of a view's audit, in the audit's own task. */
    void save(View view, AuditResult result) {
        database.execute(
                "INSERT INTO freshet.last_audit VALUES (?, now(), ?) ON CONFLICT (view_id) DO UPDATE SET audited_at = now(), result = excluded.result",
                view.id(),
                RESULT.write(result));
    }

    /** Reads each view's last audit, by the view's id. */
    public Map<Integer, Last> all() {
        return database.map(
                "SELECT * FROM freshet.last_audit",
                (row, number) -> row.getInt("view_id"),
                (row, number) -> new Last(
                        requireNonNull(Database.instant(row, "audited_at")), RESULT.read(row.getString("result"))));
    }
}
