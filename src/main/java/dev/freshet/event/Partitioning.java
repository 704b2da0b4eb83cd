package dev.freshet.event;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.freshet.postgres.Sql;
import java.util.List;
import java.util.Optional;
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

    public Partitioning {
        columns = columns.stream().map(Sql::fit).toList();
    }

    public static Partitioning by(Kind kind, String column) {
        return new Partitioning(kind, List.of(column), null);
    }

    /** The column whose plain values the bounds are, so that a view's partitions can follow it. */
    public Optional<String> followable() {
        boolean plain = kind != Kind.OPAQUE && columns.size() == 1 && !(kind == Kind.LIST && function != null);
        return plain ? Optional.of(columns.get(0)) : Optional.empty();
    }
}
