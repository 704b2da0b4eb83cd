package dev.freshet.plan.tree;

import dev.freshet.postgres.Sql;
import java.util.List;

/** A column to sort by, and what follows it in ORDER BY. */
public record SortKey(Column column, String direction) {
    /** Whether NULL counts as the greatest value, so that one index serves both directions. */
    public boolean isUsual() {
        return direction.matches("|DESC");
    }

    public static String clause(List<SortKey> order) {
        return order.isEmpty()
                ? ""
                : " ORDER BY " + Sql.list(order, key -> (key.column() + " " + key.direction()).strip());
    }
}
