package dev.freshet.control.sql;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.Limits;
import dev.freshet.control.http.Refusals;
import dev.freshet.control.http.SqlCaller;
import dev.freshet.control.report.StateReader;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Polls;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Takes the requests that the SQL procedures have stored, and answers them. Their callers wait as long as they hear from it. */
@Component
@Slf4j
@RequiredArgsConstructor
final class SqlRequests extends Background {
    private static final Duration INTERVAL = Duration.ofMillis(200);

    private record Request(String id, String routine, String viewName, String body, String caller) {}

    private final Database database;
    private final Procedures procedures;
    private final Refusals refusals;
    private final StateReader state;
    private final Limits limits;
    private final Polls polls;
    private final Set<String> running = ConcurrentHashMap.newKeySet();

    @Override
    protected Loop loop() {
        return polls.loop(
                "sql-requests",
                Polls.whenever("SELECT FROM freshet.sql_request WHERE heard_at IS NULL AND expires_at > now()"),
                INTERVAL,
                () -> {
                    for (Request request : take()) {
                        running.add(request.id());
                        Thread thread = new Thread(() -> answer(request), "sql-request");
                        thread.setDaemon(true);
                        thread.start();
                    }
                    return !running.isEmpty();
                });
    }

    /** It also keeps this replica's requests alive, and sweeps those whose caller has gone. */
    private List<Request> take() {
        return database.sql("""
                WITH alive AS (UPDATE freshet.sql_request SET heard_at = now() WHERE id = ANY (?::uuid[]) AND heard_at < now() - interval '1 s'),
                swept AS (DELETE FROM freshet.sql_request WHERE coalesce(heard_at, expires_at) < now() - interval '10 min')
                UPDATE freshet.sql_request SET heard_at = now() WHERE heard_at IS NULL AND expires_at > clock_timestamp()
                RETURNING id::text, routine, view_name, body, caller""")
                .param(running.toArray(String[]::new))
                .query(Request.class)
                .list();
    }

    private void answer(Request request) {
        try {
            String error = run(request);
            // So that the caller's next look at freshet.views shows what it has done.
            state.read();
            database.execute(
                    "UPDATE freshet.sql_request SET answered = true, error = ? WHERE id = ?::uuid",
                    error,
                    request.id());
        } catch (RuntimeException error) {
            log.warn("A request from SQL could not be answered: {}", SqlErrors.message(error));
        } finally {
            running.remove(request.id());
        }
    }

    private @Nullable String run(Request request) {
        try {
            if (running.size() > limits.openRequests()) {
                throw ErrorCode.LIMIT_EXCEEDED.error("Too many requests are waiting (freshet.limits.open-requests).");
            }
            procedures.call(new SqlCaller(request.caller()), request.routine(), request.viewName(), request.body());
            return null;
        } catch (RuntimeException error) {
            Refusals.Refusal refusal = requireNonNull(refusals.refuse(error).getBody());
            return Sql.storable(refusal.code() + ": " + refusal.message());
        }
    }
}
