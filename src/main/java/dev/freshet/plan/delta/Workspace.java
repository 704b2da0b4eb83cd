package dev.freshet.plan.delta;

import dev.freshet.postgres.TableName;
import java.util.Optional;

/** The transaction that a delta runs in, as the rules see it. */
public interface Workspace {
    /** A SELECT of the weight and these columns of a table's change log, that the view has not applied; if any. */
    Optional<String> unapplied(TableName table, String weight, String columns);

    /** Runs a statement into a table that lasts for the transaction, and returns its name unless it is empty. */
    Optional<String> materialize(String statement);

    boolean exists(String select);

    long number(String select);

    long execute(String statements);
}
