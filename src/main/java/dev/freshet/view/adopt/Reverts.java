package dev.freshet.view.adopt;

import dev.freshet.ErrorCode;
import dev.freshet.postgres.Database;
import dev.freshet.postgres.Locks;
import dev.freshet.postgres.sql.Sql;
import dev.freshet.postgres.sql.TableName;
import dev.freshet.view.View;
import dev.freshet.view.definition.Definitions;
import dev.freshet.view.inspect.QueryResolver;
import dev.freshet.view.storage.ViewTables;
import dev.freshet.view.tables.Replacement;
import lombok.RequiredArgsConstructor;
import org.springframework.stereotype.Component;

/** Makes an adopted view a materialized view again, in one transaction. */
@Component
@RequiredArgsConstructor
public final class Reverts {
    private final Database database;
    private final Locks locks;
    private final Definitions definitions;
    private final ViewTables tables;
    private final QueryResolver resolver;

    /** No task moves the view while the materialized one is filled, so its readers never see older rows after newer ones. */
    public void revert(View view, boolean discardRetained) {
        if (view.adopted() == null) {
            throw ErrorCode.CONFLICT.error(
                    "The view " + view.name()
                            + " has not replaced a materialized view of this database, so there is none to bring back. Drop it instead.");
        }
        definitions.refuseRemoval(view, discardRetained);
        locks.retryLockingThenRun(() -> locks.lockExclusively(view.lock()), () -> {
            if (!tables.hasTable(view)) {
                definitions.remove(view, discardRetained, () -> {});
                return;
            }
            TableName next = view.nextTable();
            tables.dropNext(view);
            database.execute("CREATE SCHEMA " + Sql.name(next.schema()));
            String query = resolver.enterAsCreated(view.revision());
            database.refusalOf(
                            () -> database.execute("CREATE MATERIALIZED VIEW " + next.sql() + query + "WITH NO DATA"))
                    .ifPresent(cause -> {
                        throw ErrorCode.INVALID_QUERY.error(
                                "PostgreSQL refuses the query of " + view.name() + " now: " + cause + ".");
                    });
            Replacement replacement = new Replacement(database, locks, view.table(), next);
            replacement.prepare(view.adopted(), true);
            definitions.remove(view, discardRetained, replacement::exchange);
        });
        definitions.forget(view);
    }

    /** Forgets a view, and leaves its table to its readers, with no name or comment of the service's on it. */
    public void leaveAsTable(View view) {
        locks.retryLockingThenRun(
                () -> locks.lockExclusively(view.lock()),
                () -> definitions.remove(view, true, () -> tables.disown(view)));
        definitions.forget(view);
    }
}
