package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.sql.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are dealt to partitions.
 *
 * @param function the function of the column that MySQL's bounds are written in
 */
public record Partitioning(
        @JsonProperty("kind") Kind kind,
        @JsonProperty("columns") List<String> columns,
        @JsonProperty("function") @Nullable BoundFunction function) {
    public enum Kind {
        /** Each partition has both its bounds. */
        RANGE,
        /** MySQL's ranges: each begins where the one before it ends, and the first takes NULL. */
        SUCCESSIVE_RANGE,
        LIST,
        /** By a hash, an expression or a collation that the service does not reproduce. */
        OPAQUE
    }

    public enum BoundFunction {
        YEAR,
        TO_DAYS,
        UNIX_TIMESTAMP;

        /** TO_DAYS('1970-01-01'). */
        public static final int EPOCH_DAYS = 719_528;
    }

    public static final Partitioning OPAQUE = new Partitioning(Kind.OPAQUE, List.of(), null);

    private static final Pattern BOUND_VALUE = Pattern.compile("(?:\\(|, )('(?:[^']|'')*+'|[^,)']+)");

    /** The types whose order and equality are the same everywhere. */
    private static final Pattern ORDERED =
            Pattern.compile("boolean|smallint|integer|bigint|numeric.*|uuid|date|timestamp.*");

    public Partitioning {
        columns = columns.stream().map(Sql::fit).toList();
    }

    public static Partitioning by(Kind kind, String column) {
        return new Partitioning(kind, List.of(column), null);
    }

    /**
     * Of a PostgreSQL table that is partitioned by one plain column.
     *
     * @param strategy r, l or h
     * @param type the column's, as it is printed, or "enum"
     * @param deterministic whether its collation tells all different strings apart
     */
    public static Partitioning ofPostgres(String strategy, String column, String type, boolean deterministic) {
        boolean listed = strategy.equals("l");
        boolean comparable =
                ORDERED.matcher(type).matches() || (listed && type.matches("text|character.*|enum") && deterministic);
        return comparable && !strategy.equals("h") ? by(listed ? Kind.LIST : Kind.RANGE, column) : OPAQUE;
    }

    /** From PostgreSQL's FOR VALUES FROM (a) TO (b), FOR VALUES IN (a, b) or DEFAULT. */
    public Bounds bounds(String clause) {
        if (kind == Kind.OPAQUE) {
            return new Bounds.Unknown();
        }
        List<@Nullable String> values = new ArrayList<>();
        BOUND_VALUE
                .matcher(clause)
                .results()
                .map(found -> found.group(1))
                .forEach(value -> values.add(
                        value.startsWith("'")
                                ? value.substring(1, value.length() - 1).replace("''", "'")
                                : value.matches("NULL|MINVALUE|MAXVALUE") ? null : value));
        return values.isEmpty()
                ? new Bounds.Rest()
                : kind == Kind.LIST ? Bounds.Values.of(values) : Bounds.Range.of(values.get(0), values.get(1));
    }

    /** The column whose plain values the bounds are, so that a view's partitions can follow it. */
    public Optional<String> followable() {
        boolean plain = kind != Kind.OPAQUE && columns.size() == 1 && !(kind == Kind.LIST && function != null);
        return plain ? Optional.of(columns.get(0)) : Optional.empty();
    }
}
