package dev.freshet.plan.delta.rule;

import dev.freshet.postgres.sql.TableName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one operator is maintained, for people to read. */
public record Explanation(
        String operator, Strategy strategy, @Nullable TableName table, List<String> warnings) {
    public enum Strategy {
        /** Reads a change log. */
        CHANGE_LOG,
        /** Never changes. */
        CONSTANT,
        /** Passes changed rows through. */
        LINEAR,
        /** Joins each side's changes with the other side. */
        BILINEAR,
        /** Adds changes to hidden counters. */
        ADDITIVE,
        /** Recomputes the groups that changes touch. */
        TOUCHED_KEYS,
        /** Reads the first rows of the groups that changes touch. */
        FIRST_ROWS,
        /** Recomputes the rows that stand near a change, in a window's order. */
        NEIGHBOURS,
        /** Recomputes the rows that changed or that match a changed row. */
        TOUCHED_ROWS,
        /** Reads the rows that a bound of the clock has passed. */
        CROSSINGS,
        /** Keeps rows in a hidden table, for another operator to look up. */
        STORED
    }

    Explanation(String operator, Strategy strategy) {
        this(operator, strategy, null, List.of());
    }
}
