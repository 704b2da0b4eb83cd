package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.SqlErrors;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.runtime.Background;
import dev.freshet.runtime.Loop;
import dev.freshet.runtime.Signal;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Builds indexes on large tables without stopping their writers. That can wait for any transaction, so it has a thread of its own. */
@Component
@RequiredArgsConstructor
final class IndexBuilder extends Background {
    /** Cancelled for DDL, overtaken by DDL, or made by another replica. The task that still needs the index asks again. */
    private static final String PASSING = "57014|40P01|42P01|42703|42P07|23505";

    private final Database database;
    private final Locks locks;
    private final Signal asked = new Signal();
    private final Set<Index> wanted = Collections.synchronizedSet(new LinkedHashSet<>());
    private final Map<Index, RuntimeException> failures = new ConcurrentHashMap<>();

    /** Returns at once, or throws what the last build of this index failed with. */
    void ask(Index index) {
        RuntimeException failure = failures.remove(index);
        if (failure != null) {
            throw failure;
        }
        wanted.add(index);
        asked.raise();
    }

    boolean isBuilt(Index index) {
        return database.exists(
                "SELECT FROM pg_index WHERE indisvalid AND indexrelid = to_regclass(%s) AND indrelid = to_regclass(%s)"
                        .formatted(
                                Sql.literal(index.name().sql()),
                                Sql.literal(index.table().sql())));
    }

    @Override
    protected Loop loop() {
        return new Loop("indexes", Duration.ofMinutes(1), asked, () -> {
            List.copyOf(wanted).forEach(this::build);
            return false;
        });
    }

    @Override
    public void stop() {
        List<Index> open = List.copyOf(wanted);
        wanted.clear();
        open.forEach(index -> locks.cancelIndexBuilds(index.table()));
        super.stop();
    }

    /** One of that name may be left from a build that was cut off, or have followed its table to a new name. */
    private void build(Index index) {
        try {
            if (wanted.contains(index) && !isBuilt(index) && !isBeingBuilt(index)) {
                database.execute(
                        "DROP INDEX CONCURRENTLY IF EXISTS " + index.name().sql());
                database.execute(index.create(true, database::exists));
                database.execute("ANALYZE (SKIP_LOCKED) " + index.table().sql());
            }
        } catch (RuntimeException error) {
            if (!SqlErrors.isUnreachable(error) && !SqlErrors.state(error).matches(PASSING)) {
                failures.put(index, error);
            }
        } finally {
            wanted.remove(index);
        }
    }

    private boolean isBeingBuilt(Index index) {
        return database.exists(
                "SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND index_relid = to_regclass("
                        + Sql.literal(index.name().sql()) + ")");
    }
}
