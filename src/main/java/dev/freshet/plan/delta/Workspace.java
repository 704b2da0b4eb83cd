package dev.freshet.plan.delta;

import dev.freshet.postgres.TableName;
import java.util.Optional;

/** The transaction that a delta runs in, as the rules see it. */
public interface Workspace {
    /** A SELECT of the weight and these columns of a table's change log, from the view's position on; if any. */
    Optional<String> pending(TableName table, String weight, String columns);

    /** Runs a statement into a table that lasts for the transaction, and returns its name unless it is empty. */
    Optional<String> keep(String statement);

    boolean exists(String select);

    long number(String select);

    long execute(String statements);
}
