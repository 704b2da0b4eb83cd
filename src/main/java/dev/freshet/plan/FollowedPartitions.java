package dev.freshet.plan;

import dev.freshet.postgres.sql.TableName;
import dev.freshet.postgres.sql.TypedColumn;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How a view's partitions follow a table's.
 *
 * @param output the view's column
 * @param unit what {@code date_trunc} or a cast to date makes of the table's column, if anything
 * @param local whether each partition depends on its own range of the table alone
 */
public record FollowedPartitions(
        TableName table,
        TypedColumn column,
        String output,
        @Nullable Unit unit,
        boolean local) {
    public enum Unit {
        HOUR,
        DAY,
        WEEK,
        MONTH,
        QUARTER,
        YEAR;

        public String field() {
            return name().toLowerCase(Locale.ROOT);
        }

        public String interval() {
            return this == QUARTER ? "3 months" : "1 " + field();
        }
    }
}
