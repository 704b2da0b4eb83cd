package dev.freshet.refresh.audit;

import static java.util.Objects.requireNonNull;


import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.StoredFormat;
import dev.freshet.refresh.queue.AuditResult;
import dev.freshet.view.View;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.springframework.stereotype.Component;

/** What each view's last audit found. The repair that follows a mismatch would otherwise leave no mark on the view. */
@Component
public final class LastAudits {
    private static final StoredFormat<AuditResult> RESULT = StoredFormat.of("audit", 1, AuditResult.class);

    public record Last(Instant auditedAt, @JsonUnwrapped AuditResult result) {}

    private final Database database;

    LastAudits(Database database) {
        this.database = database;
    }

    /** Stores the result of a view's audit, in the audit's own task. */
    void save(View view, AuditResult result) {
        database.sql(
                        "INSERT INTO freshet.last_audit VALUES (?, now(), ?) ON CONFLICT (view_id) DO UPDATE SET audited_at = now(), result = excluded.result")
                .params(view.id(), RESULT.write(result))
                .update();
    }

    /** Reads each view's last audit, by the view's id. */
    public Map<Integer, Last> all() {
        Map<Integer, Last> all = new HashMap<>();
        database.stream(
                "SELECT * FROM freshet.last_audit",
                0,
                row -> all.put(
                        row.getInt("view_id"),
                        new Last(
                                requireNonNull(Database.instant(row, "audited_at")),
                                RESULT.read(row.getString("result")))));
        return all;
    }
}
