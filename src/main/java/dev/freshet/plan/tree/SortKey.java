package dev.freshet.plan.tree;

import dev.freshet.postgres.sql.Sql;
import java.util.List;

/** A column to sort by, and what follows it in ORDER BY. */
public record SortKey(Column column, String direction) {
    /** Whether NULL counts as the greatest value, so that one index serves both directions. */
    public boolean isUsual() {
        return direction.matches("|DESC");
    }

    public SortKey reversed() {
        return new SortKey(column, opposite(direction));
    }

    /** Of a direction that names no operator. */
    static String opposite(String direction) {
        return switch (direction) {
            case "" -> "DESC";
            case "DESC" -> "";
            case "NULLS FIRST" -> "DESC NULLS LAST";
            case "DESC NULLS LAST" -> "NULLS FIRST";
            default -> throw new IllegalArgumentException("No index has the direction " + direction);
        };
    }

    public static String clause(List<SortKey> order) {
        return order.isEmpty()
                ? ""
                : " ORDER BY " + Sql.list(order, key -> (key.column() + " " + key.direction()).strip());
    }
}
