package dev.freshet.plan.delta.rule;

import dev.freshet.postgres.sql.RowMatch;

/** Sums the weights of identical rows, and drops those that come to nothing. */
public final class Netting {

    /** A SELECT of the columns, their net weight {@code w}, and any further aggregates. */
    public static String net(RowMatch match, String changes, String aggregates) {
        return "SELECT %s FROM (%s) t %s HAVING sum(w) <> 0"
                .formatted(
                        Node.list(String.join(", ", match.grouped()), "sum(w)::int AS w", aggregates),
                        changes,
                        match.columns().isEmpty() ? "" : "GROUP BY " + String.join(", ", match.grouping()));
    }
}
