package dev.freshet.view.storage;

import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.Index;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.view.View;
import dev.freshet.view.Views;
import dev.freshet.view.tables.Replacement;
import java.util.List;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Keeps a view's primary key and its table's comment as its definition says. */
@Component
@RequiredArgsConstructor
public final class ViewKeys {
    private static final String COMMENT = Replacement.OWN_COMMENT;

    private final Database database;
    private final Locks locks;
    private final Views views;
    private final ViewTables tables;

    /** Before a task, whose rows need not fit the old key. It has a transaction of its own, so that readers do not wait for the task. */
    public void dropOld(View view) {
        locks.withLockTimeout(() -> {
            if (hasOther(view) && views.isCurrent(view).getAsBoolean()) {
                locks.lockExclusively(view.table());
                drop(view);
            }
            return true;
        });
    }

    /** At the end of a task. Readers go on while the index is built. */
    public void apply(View view) {
        List<String> key = view.options().key();
        if (!key.equals(current(view))) {
            if (hasOther(view)) {
                tables.lockAgainstReaders(view);
                drop(view);
            }
            if (!key.isEmpty()) {
                locks.cancelIndexBuilds(view.table());
                database.execute("CREATE UNIQUE INDEX %s ON %s (%s)"
                        .formatted(name(view), view.table().sql(), Sql.names(key)));
                tables.lockAgainstReaders(view);
                database.execute("ALTER TABLE %s ADD PRIMARY KEY USING INDEX %s, REPLICA IDENTITY DEFAULT"
                        .formatted(view.table().sql(), name(view)));
            }
        }
        comment(view);
    }

    /** One that somebody else has written stays. */
    private void comment(View view) {
        String wanted = COMMENT + view.options().query();
        String known = database.text(
                "SELECT coalesce(obj_description(?::regclass, 'pg_class'), '')",
                view.table().sql());
        if (!known.equals(wanted) && (known.isEmpty() || known.startsWith(COMMENT))) {
            locks.cancelIndexBuilds(view.table());
            database.execute("COMMENT ON TABLE " + view.table().sql() + " IS " + Sql.literal(wanted));
        }
    }

    private boolean hasOther(View view) {
        List<String> current = current(view);
        return !current.isEmpty() && !current.equals(view.options().key());
    }

    private void drop(View view) {
        database.execute("ALTER TABLE %1$s DROP CONSTRAINT %2$s; ALTER TABLE %1$s %3$s"
                .formatted(
                        view.table().sql(),
                        name(view),
                        Sql.list(current(view), column -> "ALTER " + Sql.name(column) + " DROP NOT NULL")));
    }

    private List<String> current(View view) {
        return database.texts("""
                SELECT a.attname::text FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY k (number, place), pg_attribute a
                WHERE c.conrelid = to_regclass(?) AND c.conname = ?::name AND a.attrelid = c.conrelid AND a.attnum = k.number
                ORDER BY k.place""", view.table().sql(), name(view));
    }

    static String name(View view) {
        return Index.PREFIX + "key_" + view.id();
    }
}
