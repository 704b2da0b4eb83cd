package dev.freshet.plan.delta.rule;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.List;
import java.util.Optional;

/** The transaction that a delta runs in, as the rules see it. */
public interface Workspace {
    /** A SELECT of the weight and these columns of a table's change log, that the view has not applied; if any. */
    Optional<String> unapplied(TableName table, String weight, String columns);

    /**
     * Runs a SELECT and keeps these of its columns for the transaction, where the planner can tell how many rows they have. Returns a SELECT of them, unless there are none.
     *
     * @param writes a WITH clause that writes, or nothing
     */
    Optional<String> materialize(String writes, String select, List<TypedColumn> columns);

    /** A SELECT of at least these columns of rows that {@link #materialize} has kept, in which one is quickly found by them. */
    String searchable(String kept, List<TypedColumn> key);

    /** The SQL for the task's instant. */
    String now();

    /** The same for the instant as of which the view's rows are stored. */
    String then();

    boolean exists(String select);

    long number(String select);

    long execute(String statements);
}
